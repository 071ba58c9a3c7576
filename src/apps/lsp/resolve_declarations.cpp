#include <algorithm>
#include <filesystem>
#include <utility>

#include "apps/lsp/resolver.hpp"
#include "apps/lsp/workspace.hpp"
#include "base/ids.hpp"
#include "base/limits.hpp"
#include "base/scoped_value.hpp"
#include "base/text.hpp"
#include "read/import/import.hpp"
#include "syntax/parse.hpp"
#include "syntax/standard.hpp"

namespace qpn::lsp {

using namespace syntax;

Resolver::Scope::Scope(Resolver& resolver, std::uint32_t end)
    : resolver_(resolver),
      locals_(resolver.locals_.size()),
      outer_end_(std::exchange(resolver.scope_end_, end)) {}

Resolver::Scope::~Scope() {
  for (auto& locals = resolver_.locals_; locals.size() > locals_; locals.pop_back())
    resolver_.meanings_[index(locals.back()->role)][locals.back()->name].pop_back();
  resolver_.scope_end_ = outer_end_;
}

Resolver::Resolver(Shared& shared, const SourceFile& file)
    : shared_(shared), index_(shared.index), file_(file), is_main_(&file == &shared.index.file) {}

std::vector<const Entity*> Resolver::resolve(const Module& module) && {
  for (const auto* entity : shared_.built_in) add_global(*entity, false);
  bring_in("prelude", true);
  const auto& all = module.declarations;
  for (; declarations_ < all.size(); ++declarations_) {
    const auto& next = all[declarations_];
    declaration_ = next.span;
    // What is still being typed reaches as far as the next declaration.
    if (std::holds_alternative<Broken>(next.node))
      declaration_.end = &next == &all.back() ? file_.text().size() : all[declarations_ + 1].span.begin;
    const Scope scope(*this, declaration_.end);
    declaration(next);
    names_ = {};
  }
  return std::move(own_);
}

void Resolver::declaration(const Declaration& whole) {
  if (const auto* imported = std::get_if<Import>(&whole.node)) {
    import(*imported, whole);
  } else if (const auto* constant = std::get_if<Const>(&whole.node)) {
    expr(constant->value);
    add_global(make(Role::value, constant->name, whole, constant->value.span), true);
  } else if (const auto* function = std::get_if<Function>(&whole.node)) {
    auto& entity = make(Role::function, function->name, whole, function->body.span);
    for (const auto& parameter : function->parameters) {
      add_local(Role::value, parameter, text(parameter.span)).is_parameter = true;
      entity.arguments.push_back({text(parameter.span)});
    }
    const ScopedValue inside(in_function_, true);
    expr(function->body);
    add_global(entity, true);
  } else if (const auto* type = std::get_if<Type>(&whole.node)) {
    sort(type->sort);
    add_global(make(Role::type, type->name, whole, type->sort.span), true);
  } else if (const auto* typing = std::get_if<Typing>(&whole.node)) {
    sort(typing->sort);
    for (const auto& name : typing->names) {
      auto& entity = make(Role::name, name, whole, name.span);
      entity.detail = text(typing->sort.span);
      add_global(entity, true);
    }
  } else if (const auto* declared = std::get_if<Net>(&whole.node)) {
    net(*declared, whole);
  } else if (const auto* broken = std::get_if<Broken>(&whole.node)) {
    for (const auto& rest : broken->remains) {
      const auto* head = std::get_if<Net>(&rest.node);
      head != nullptr ? net(*head, whole) : command(rest);
    }
  } else {
    command(whole);
  }
}

void Resolver::import(const Import& import, const Declaration& whole) {
  const auto path = import.is_standard
                        ? import.path
                        : (std::filesystem::path(file_.path()).parent_path() / import.path).string();
  if (import.noise) call(import.noise->name, import.noise->arguments, true);
  const bool is_model = !import.is_standard && is_foreign(path);
  const auto imported = is_model ? FileId::none : bring_in(path, import.is_standard);
  if (is_main_)
    index_.imports.push_back({import.path_span, import.is_standard ? "std." + path : path, imported});
  if (is_model && import.alias) add_global(make(Role::net, *import.alias, whole, import.alias->span), true);
}

FileId Resolver::bring_in(const std::string& path, bool is_standard) {
  if (shared_.depth == limits::nesting) return FileId::none;
  const ScopedValue deeper(shared_.depth, shared_.depth + 1);
  const auto [entry, is_new] = shared_.exports.try_emplace(is_standard ? "std." + path : identity_of(path));
  auto& [id, exported] = entry->second;
  try {
    Diagnostics ignored;
    std::optional<Module> module;
    if (is_new && is_standard) module = load_standard_module(path, index_.sources);
    if (is_new && !is_standard)
      module = parse_module(index_.sources.add(path, shared_.loader(path)), ignored);
    if (module && !module->declarations.empty()) {
      id = module->declarations.front().span.file;
      exported = Resolver(shared_, index_.sources.file(id)).resolve(*module);
    }
  } catch (const Error&) {
    // The checker reports a file that cannot be read.
    return FileId::none;
  }
  for (const auto* entity : exported)
    if (entity->role != Role::name) add_global(*entity, false);
  return id;
}

void Resolver::net(const Net& net, const Declaration& whole) {
  auto& entity =
      make(Role::net, net.name, whole, net.where.empty() ? net.sequent.span : net.where.back().sort.span);
  {
    const Scope scope(*this, declaration_.end);
    for (const auto& parameter : net.parameters) {
      const auto written = (parameter.is_net ? "net " : "") + text(parameter.name.span);
      add_local(parameter.is_net ? Role::net : Role::value, parameter.name, written).is_parameter = true;
      entity.arguments.push_back({written, parameter.is_net});
    }
    for (const auto& typing : net.where) {
      sort(typing.sort);
      for (const auto& name : typing.names) add_local(Role::name, name, text(typing.sort.span));
    }
    sequent(net.sequent, &entity);
    if (!is_main_) {
      // Only the head is of use.
    } else if (const auto* box = std::get_if<BoxBody>(&net.body)) {
      expr(box->expr);
    } else if (const auto* block = std::get_if<Block>(&net.body)) {
      introduce_outputs(*block);
      statements(*block, declaration_.end);
    } else {
      links(std::get<std::vector<ProofLink>>(net.body));
    }
  }
  add_global(entity, true);
}

void Resolver::command(const Declaration& whole) {
  if (!is_main_) return;
  const Scope scope(*this, whole.span.begin == declaration_.begin ? declaration_.end : whole.span.end);
  if (const auto* query = std::get_if<Query>(&whole.node)) {
    ask(query->net, query->expr ? &*query->expr : nullptr);
  } else if (const auto* assertion = std::get_if<Assert>(&whole.node)) {
    ask(assertion->net, std::get_if<Expr>(&assertion->claim));
    if (const auto* other = std::get_if<NetRef>(&assertion->claim)) ask(*other, nullptr);
  } else if (const auto* sweep = std::get_if<Sweep>(&whole.node)) {
    expr(sweep->list);
    add_local(Role::value, sweep->variable, "for " + text(sweep->variable.span.through(sweep->list.span)));
    for (const auto& inner : sweep->body) command(inner);
  } else if (const auto* search = std::get_if<Search>(&whole.node)) {
    for (const auto& unknown : search->unknowns) {
      if (unknown.start) expr(*unknown.start);
      if (unknown.bounds) expr(*unknown.bounds);
    }
    for (const auto& unknown : search->unknowns)
      add_local(Role::value, unknown.name, text(unknown.name.span));
    ask(search->net, &search->objective);
    for (const auto& inner : search->body) command(inner);
  }
}

void Resolver::ask(const NetRef& net, const Expr* question) {
  const ScopedValue asking(asked_, call(net.name, net.arguments, true));
  if (question != nullptr) expr(*question);
}

void Resolver::sort(const SortExpr& sort) {
  for (const auto& pattern : sort.labels) {
    if (!pattern.label || pattern.label->is_integer()) continue;
    if (find(Role::label, pattern.label->word()) != nullptr) {
      label(*pattern.label, pattern.span);
    } else {
      add_global(make(Role::label, {pattern.label->word(), pattern.span}, text(sort.span)), true);
    }
  }
  if (!sort.expr) return;
  if (const auto* word = sort.expr->as<Word>())
    return use({word->text, sort.span}, find(Role::type, word->text));
  const auto* sized = sort.expr->as<Call>();
  if (sized == nullptr) return expr(*sort.expr);
  use(sized->callee, find(Role::type, sized->callee.text));
  exprs(sized->arguments);
}

Entity& Resolver::make(Role role, const Identifier& name, std::string detail) {
  auto& entity = index_.entities.emplace_back(
      Entity{.role = role, .name = name.text, .definition = name.span, .detail = std::move(detail)});
  use(name, &entity, {}, role == Role::edge);
  return entity;
}

Entity& Resolver::make(Role role, const Identifier& name, const Declaration& whole, Span head) {
  auto& entity = make(role, name, text(whole.span.through(head)));
  entity.declaration = whole.span;
  entity.doc = whole.doc;
  return entity;
}

void Resolver::add_global(const Entity& entity, bool is_own) {
  auto& meanings = meanings_[index(entity.role)][entity.name];
  // An import does not hide what the file has declared.
  if (!is_own && !meanings.empty() && meanings.front()->definition.file == file_.id()) return;
  // A local of the same name, if any, stays on top.
  const bool has_global = !meanings.empty() && std::ranges::find(locals_, meanings.front()) == locals_.end();
  if (has_global) meanings.erase(meanings.begin());
  meanings.insert(meanings.begin(), &entity);
  if (is_own) own_.push_back(&entity);
  const auto from = entity.role == Role::label ? declaration_.begin : declaration_.end;
  if (is_main_) index_.visible.push_back({entity.name, &entity, from, UINT32_MAX});
}

Entity& Resolver::add_local(Role role, const Identifier& name, std::string detail) {
  auto& entity = make(role, name, std::move(detail));
  meanings_[index(role)][name.text].push_back(&entity);
  locals_.push_back(&entity);
  if (is_main_) index_.visible.push_back({name.text, &entity, name.span.begin, scope_end_});
  return entity;
}

std::string Resolver::text(Span span) const {
  constexpr std::size_t longest = 600;
  auto written = index_.sources.text(span);
  if (written.size() <= longest) return std::string(written);
  auto length = longest;
  while (continues_character(written[length])) --length;
  return std::string(written.substr(0, length)) + " ...";
}

}  // namespace qpn::lsp
