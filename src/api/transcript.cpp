#include "api/transcript.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "qbn/table_text.hpp"
#include "read/records/reader.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::repl {
namespace {

namespace fs = std::filesystem;
using namespace syntax;
using Kind = repl::Entry::Kind;

std::string less_primes(std::string_view word) {
  return std::string(word.substr(0, word.find_last_not_of('\'') + 1));
}

void classify(const Declaration& declaration, std::size_t start, repl::Entry& entry) {
  const auto declares = [&](Kind kind, const Identifier& name) {
    entry.kind = kind;
    entry.names.emplace_back(name.text.text());
  };
  const auto& node = declaration.node;
  if (const auto* constant = std::get_if<Const>(&node)) declares(Kind::value, constant->name);
  if (const auto* function = std::get_if<Function>(&node)) declares(Kind::value, function->name);
  if (const auto* type = std::get_if<Type>(&node)) declares(Kind::type, type->name);
  if (const auto* net = std::get_if<syntax::Net>(&node)) declares(Kind::net, net->name);
  if (const auto* noise = std::get_if<Noise>(&node)) declares(Kind::noise, noise->name);
  if (const auto* typing = std::get_if<Typing>(&node))
    for (const auto& name : typing->names) declares(Kind::var, name);
  if (const auto* import = std::get_if<Import>(&node)) {
    entry.kind = Kind::import;
    if (import->alias) declares(holds_records(import->path) ? Kind::value : Kind::net, *import->alias);
    if (import->is_standard) return;
    entry.imported = fs::absolute(fs::path(entry.input->path).parent_path() / import->path);
    entry.path_begin = import->path_span.begin - start;
    entry.path_end = import->path_span.end - start;
  }
}

bool has_one_name(const repl::Entry& entry) { return entry.kind != Kind::var && !entry.names.empty(); }

}  // namespace

bool Entry::uses_any(std::span<const std::string> others) const {
  return std::ranges::any_of(others,
                             [&](const std::string& name) { return words.contains(less_primes(name)); });
}

std::vector<Entry> entries_of(const std::shared_ptr<const Input>& input, Sources& sources,
                              Diagnostics& diagnostics) {
  const auto& file = sources.add(input->path, input->text);
  const auto module = parse_module(file, diagnostics);
  if (!diagnostics.empty()) return {};
  const auto text = file.text();
  const auto tokens = tokenize(file);
  auto token = tokens.begin();
  std::vector<Entry> entries;
  for (std::size_t i = 0, start = 0; i < module.declarations.size(); ++i) {
    const auto& declaration = module.declarations[i];
    Entry entry{input, i};
    classify(declaration, start, entry);
    for (; token != tokens.end() && token->span.begin < declaration.span.end; ++token)
      if (token->kind == Lexeme::Kind::word) entry.words.insert(less_primes(identifier_text(token->text)));
    std::size_t end = declaration.span.end;
    if (token != tokens.end() && token->kind == Lexeme::Kind::comment &&
        text.find('\n', end) > token->span.begin)
      end = token->span.end;
    if (i + 1 == module.declarations.size()) end = text.size();
    entry.text = text.substr(start, end - start);
    entry.begin = declaration.span.begin - start;
    entry.length = declaration.span.end - declaration.span.begin;
    start = end;
    entries.push_back(std::move(entry));
  }
  return entries;
}

bool Transcript::is_changed_by(std::span<const Entry> entries) const {
  return std::ranges::any_of(entries, [&](const Entry& entry) {
    return entry.hides_import || (has_one_name(entry) && declared_.contains({entry.kind, entry.names[0]}));
  });
}

void Transcript::add(std::span<Entry> entries) {
  // A name that one input declares twice replaces nothing the second time, and is then an error as in any
  // file.
  std::set<Key> own;
  std::vector<Entry> users;
  for (auto& entry : entries) {
    const auto is_used = [&](const Entry& user) {
      return has_one_name(user) && user.names != entry.names && entry.uses_any(user.names);
    };
    if (entry.kind != Kind::command && std::ranges::any_of(users, is_used))
      put_back(std::exchange(users, {}));
    entry.entered = entry.placed = ++clock_;
    if (entry.kind == Kind::command) continue;
    if (has_one_name(entry) && own.emplace(entry.kind, entry.names[0]).second)
      entry.is_late = !declared_.emplace(entry.kind, entry.names[0]).second || entry.hides_import;
    if (entry.is_late) {
      const auto is_old = [&](const Entry& old) {
        return old.kind == entry.kind && old.names == entry.names;
      };
      std::erase_if(users, is_old);
      const auto old = std::ranges::find_if(entries_, is_old);
      if (old != entries_.end() || entry.hides_import) {
        const auto first = old != entries_.end() ? old - entries_.begin() : 0;
        if (old != entries_.end()) entries_.erase(old);
        auto more = extract_users(entry.names[0], first);
        // Those taken out before may use these, but not the other way round.
        users.insert(users.begin(), more.begin(), more.end());
      }
    }
    entries_.push_back(entry);
  }
  put_back(std::move(users));
}

void Transcript::put_back(std::vector<Entry> users) {
  // The users may have brought older `var`s along, which must not outlast them.
  const auto is_var = [](const Entry& entry) { return entry.kind == Kind::var; };
  if (std::ranges::any_of(users, is_var)) std::ranges::copy_if(entries_, std::back_inserter(users), is_var);
  for (auto& user : users) {
    user.placed = ++clock_;
    entries_.push_back(std::move(user));
  }
}

std::vector<Entry> Transcript::extract_users(const std::string& name, std::size_t first) {
  std::set<std::string> replaced{less_primes(name)};
  const auto is_replaced = [&](const std::string& word) { return replaced.contains(word); };
  std::vector<Entry> kept, users;
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    auto& entry = entries_[i];
    if (i < first || std::ranges::none_of(entry.words, is_replaced)) {
      kept.push_back(std::move(entry));
      continue;
    }
    const auto changes_its_sorts = [&](const Entry& later) {
      return later.kind == Kind::var && entry.uses_any(later.names);
    };
    if (entry.kind == Kind::net &&
        std::any_of(entries_.begin() + static_cast<std::ptrdiff_t>(i), entries_.end(), changes_its_sorts))
      std::ranges::copy_if(kept, std::back_inserter(users), changes_its_sorts);
    for (const auto& own : entry.names) replaced.insert(less_primes(own));
    entry.is_late = true;
    users.push_back(std::move(entry));
  }
  entries_ = std::move(kept);
  return users;
}

std::vector<std::string> Transcript::forget(const std::string& name) {
  const auto found = std::ranges::find_if(
      entries_, [&](const Entry& entry) { return has_one_name(entry) && entry.names[0] == name; });
  if (found == entries_.end()) return {};
  declared_.erase({found->kind, name});
  std::vector<std::string> gone{name};
  const auto first = found - entries_.begin();
  entries_.erase(found);
  for (const auto& user : extract_users(name, first)) {
    if (!user.is_late) continue;
    gone.insert(gone.end(), user.names.begin(), user.names.end());
    if (has_one_name(user)) declared_.erase({user.kind, user.names[0]});
  }
  return gone;
}

std::vector<Transcript::Placed> Transcript::with_commands(std::span<const Entry> others) const {
  std::multimap<std::size_t, Placed> order;
  std::map<std::string, std::size_t> late;
  for (const auto& entry : entries_) {
    order.emplace(entry.placed, Placed{&entry});
    if (!entry.is_late) continue;
    for (const auto& name : entry.names) late[less_primes(name)] = entry.placed;
  }
  for (const auto& command : others) {
    if (command.kind != Kind::command) continue;
    auto place = command.placed;
    for (const auto& word : command.words)
      if (const auto found = late.find(word); found != late.end()) place = std::max(place, found->second);
    order.emplace(place, Placed{&command, place != command.placed});
  }
  std::vector<Placed> all;
  all.reserve(order.size());
  for (const auto& each : order) all.push_back(each.second);
  return all;
}

std::string text_for(const Entry& entry, const std::string& folder) {
  auto text = entry.text;
  if (!entry.imported.empty())
    text.replace(entry.path_begin, entry.path_end - entry.path_begin,
                 string_literal(fs::proximate(entry.imported, folder.empty() ? "." : folder).string()));
  // It began where the declaration before it ended.
  const auto first_break = text.find_first_not_of(" \r");
  text.erase(0,
             first_break != std::string::npos && text[first_break] == '\n' ? first_break + 1 : first_break);
  return text.erase(text.find_last_not_of(" \r\n") + 1) + "\n";
}

}  // namespace qpn::repl
