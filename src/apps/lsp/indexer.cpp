#include "apps/lsp/indexer.hpp"

#include <filesystem>

#include "apps/lsp/workspace.hpp"
#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "read/import/import.hpp"
#include "read/records/reader.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"

namespace qpn::lsp {

using syntax::Declaration;
using syntax::Identifier;

Indexer::Indexer(Shared& shared, const SourceFile& file)
    : Resolver(shared.index.entities, &file != &shared.index.file),
      shared_(shared),
      index_(shared.index),
      file_(file),
      is_main_(&file == &shared.index.file) {}

std::vector<const Entity*> Indexer::read(const syntax::Module& module) && {
  for (const auto* entity : shared_.built_in) add_global(*entity, false);
  bring_in("prelude", true);
  const auto& all = module.declarations;
  for (; declarations_ < all.size(); ++declarations_) {
    const auto& next = all[declarations_];
    declaration_ = next.span;
    // What is still being typed reaches as far as the next declaration.
    if (std::holds_alternative<syntax::Broken>(next.node))
      declaration_.end = &next == &all.back() ? file_.text().size() : all[declarations_ + 1].span.begin;
    resolve(next, declaration_);
  }
  return std::move(own_);
}

const Entity* Indexer::global(Role role, Symbol text) {
  const auto& words = globals_[index(role)];
  const auto found = words.find(text);
  return found != words.end() ? found->second : nullptr;
}

void Indexer::unknown(const Identifier& word, Wanted wanted, Symbol /*compared*/) {
  if (wanted != Wanted::sorted_name) used(word, nullptr, {}, false);
}

void Indexer::label_listed(const Identifier& label, Span sort) {
  if (const auto* known = global(Role::label, label.text)) return used(label, known, {}, false);
  add_global(make(Role::label, label, sort), true);
}

void Indexer::made(Entity& entity, std::string_view prefix, Span head) {
  entity.detail = std::string(prefix) + text(head);
}

void Indexer::declared(Entity& entity, const Declaration& whole) {
  entity.declaration = whole.span;
  entity.doc = whole.doc;
  add_global(entity, true);
}

void Indexer::imported(const syntax::Import& import, const Declaration& whole) {
  const auto path = import.is_standard
                        ? import.path
                        : (std::filesystem::path(file_.path()).parent_path() / import.path).string();
  const bool is_model = !import.is_standard && (is_foreign(path) || holds_records(path));
  const auto file = is_model ? FileId::none : bring_in(path, import.is_standard);
  if (is_main_) index_.imports.push_back({import.path_span, import.is_standard ? "std." + path : path, file});
  if (!is_model || !import.alias) return;
  auto& entity = make(holds_records(path) ? Role::value : Role::net, *import.alias,
                      whole.span.through(import.alias->span));
  for (const auto& parameter : import.parameters)
    entity.arguments.push_back({text(parameter.span), Role::value, local(Role::value, parameter.text)});
  declared(entity, whole);
}

void Indexer::used(const Identifier& word, const Entity* entity, Span target, bool binds) {
  if (!target.known() && entity != nullptr) target = entity->definition;
  if (is_main_) index_.uses.push_back({word.span, entity, word.text, target, binds, declarations_});
}

void Indexer::visible(Symbol text, const Entity& entity, Span where) {
  if (is_main_) index_.visible.push_back({text, &entity, where.begin, where.end});
}

std::string Indexer::text(Span span) const {
  constexpr std::size_t longest = 600;
  auto written = index_.sources.text(span);
  if (written.size() <= longest) return std::string(written);
  auto length = longest;
  while (continues_character(written[length])) --length;
  return std::string(written.substr(0, length)) + " ...";
}

FileId Indexer::bring_in(const std::string& path, bool is_standard) {
  if (shared_.depth == limits::nesting) return FileId::none;
  const ScopedValue deeper(shared_.depth, shared_.depth + 1);
  const auto [entry, is_new] = shared_.exports.try_emplace(is_standard ? "std." + path : identity_of(path));
  auto& [id, exported] = entry->second;
  try {
    Diagnostics ignored;
    std::shared_ptr<const syntax::Module> module;
    if (is_new && is_standard) module = syntax::load_standard_module(path, index_.sources);
    if (is_new && !is_standard)
      module = std::make_shared<const syntax::Module>(
          syntax::parse_module(index_.sources.add(path, shared_.loader(path)), ignored));
    if (module && !module->declarations.empty()) {
      id = module->declarations.front().span.file;
      exported = Indexer(shared_, index_.sources.file(id)).read(*module);
    }
  } catch (const Error&) {
    // The checker reports a file that cannot be read.
    return FileId::none;
  }
  for (const auto* entity : exported)
    if (entity->role != Role::name) add_global(*entity, false);
  return id;
}

void Indexer::add_global(const Entity& entity, bool is_own) {
  auto& meaning = globals_[index(entity.role)][entity.name];
  // An import does not hide what the file has declared.
  if (!is_own && meaning != nullptr && meaning->definition.file == file_.id()) return;
  meaning = &entity;
  if (is_own) own_.push_back(&entity);
  visible(entity.name, entity,
          {file_.id(), entity.role == Role::label ? declaration_.begin : declaration_.end, UINT32_MAX});
}

}  // namespace qpn::lsp
