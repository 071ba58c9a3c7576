#include "api/transcript.hpp"

#include <algorithm>
#include <filesystem>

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
  if (const auto* typing = std::get_if<Typing>(&node))
    for (const auto& name : typing->names) declares(Kind::var, name);
  if (const auto* import = std::get_if<Import>(&node)) {
    entry.kind = Kind::import;
    if (import->alias) declares(Kind::net, *import->alias);
    if (import->is_standard) return;
    entry.imported = fs::absolute(fs::path(entry.input->path).parent_path() / import->path);
    entry.path_begin = import->path_span.begin - start;
    entry.path_end = import->path_span.end - start;
  }
}

bool uses_any(const repl::Entry& entry, const std::set<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) { return entry.words.contains(name); });
}

}  // namespace

bool Transcript::add(const std::shared_ptr<const Input>& input, Sources& sources, Diagnostics& diagnostics) {
  const auto& file = sources.add(input->path, input->text);
  const auto module = parse_module(file, diagnostics);
  if (!diagnostics.empty()) return false;
  const auto text = file.text();
  const auto tokens = tokenize(file);
  auto token = tokens.begin();
  std::set<std::pair<Kind, std::string>> earlier;
  for (const auto& entry : entries_)
    if (entry.kind != Kind::var && !entry.names.empty()) earlier.emplace(entry.kind, entry.names[0]);

  bool replaces = false;
  std::vector<Entry> users;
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

    if (!entry.names.empty() && earlier.erase({entry.kind, entry.names[0]}) > 0) {
      const auto is_old = [&](const Entry& old) {
        return old.kind == entry.kind && old.names == entry.names;
      };
      replaces = true;
      std::erase_if(users, is_old);
      if (const auto old = std::ranges::find_if(entries_, is_old); old != entries_.end()) {
        auto more = extract(old - entries_.begin());
        // Those taken out before may use these, but not the other way round.
        users.insert(users.begin(), more.begin(), more.end());
      }
    }
    entries_.push_back(std::move(entry));
  }
  // The users may have brought older `var`s along, which must not outlast them.
  std::vector<Entry> vars;
  if (std::ranges::any_of(users, [](const Entry& user) { return user.kind == Kind::var; }))
    std::ranges::copy_if(entries_, std::back_inserter(vars),
                         [](const Entry& entry) { return entry.kind == Kind::var; });
  entries_.insert(entries_.end(), users.begin(), users.end());
  entries_.insert(entries_.end(), vars.begin(), vars.end());
  return replaces;
}

std::vector<Entry> Transcript::extract(std::size_t place) {
  std::set<std::string> replaced{less_primes(entries_[place].names[0])};
  std::vector<Entry> kept(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(place)), users;
  for (auto i = place + 1; i < entries_.size(); ++i) {
    auto& entry = entries_[i];
    if (!uses_any(entry, replaced)) {
      kept.push_back(entry);
      continue;
    }
    const auto changes_its_sorts = [&](const Entry& later) {
      return later.kind == Kind::var && std::ranges::any_of(later.names, [&](const std::string& name) {
               return entry.words.contains(less_primes(name));
             });
    };
    if (entry.kind == Kind::net &&
        std::any_of(entries_.begin() + static_cast<std::ptrdiff_t>(i), entries_.end(), changes_its_sorts))
      std::ranges::copy_if(kept, std::back_inserter(users), changes_its_sorts);
    for (const auto& name : entry.names) replaced.insert(less_primes(name));
    entry.is_stale = true;
    users.push_back(entry);
  }
  entries_ = std::move(kept);
  return users;
}

std::vector<std::string> Transcript::forget(const std::string& name) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.kind != Kind::var && entry.names == std::vector{name};
  });
  if (found == entries_.end()) return {};
  std::vector<std::string> gone{name};
  for (const auto& user : extract(found - entries_.begin()))
    if (user.is_stale) gone.insert(gone.end(), user.names.begin(), user.names.end());
  return gone;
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

std::string string_literal(std::string_view text) {
  std::string literal = "\"";
  for (const char letter : text) literal.append(letter == '"' || letter == '\\' ? "\\" : "") += letter;
  return literal + '"';
}

}  // namespace qpn::repl
