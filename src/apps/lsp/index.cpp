#include "apps/lsp/index.hpp"

#include <algorithm>

#include "apps/lsp/indexer.hpp"
#include "apps/lsp/workspace.hpp"
#include "language/value/builtins.hpp"
#include "syntax/parse.hpp"
#include "syntax/tokens.hpp"

namespace qpn::lsp {
namespace {

/// The parts of `f(a, b | c)` between its commas.
std::vector<Entity::Argument> arguments_of(std::string_view signature) {
  std::vector<Entity::Argument> arguments;
  auto rest = signature.substr(0, signature.find(')')).substr(signature.find('(') + 1);
  while (!rest.empty()) {
    const auto end = std::min(rest.find_first_of(",;|"), rest.size());
    const auto part = rest.substr(0, end);
    arguments.push_back({std::string(part.substr(0, part.find_last_not_of(' ') + 1))});
    rest.remove_prefix(std::min(end + 2, rest.size()));
  }
  return arguments;
}

std::vector<const Entity*> built_in(std::deque<Entity>& entities) {
  std::vector<const Entity*> made;
  const auto add = [&](Role role, std::string_view signature, std::string_view help) {
    auto& entity = entities.emplace_back(Entity{.role = role,
                                                .name = Symbol(signature.substr(0, signature.find('('))),
                                                .detail = std::string(signature),
                                                .doc = std::string(help)});
    if (role == Role::function) entity.arguments = arguments_of(signature);
    made.push_back(&entity);
  };
  for (const auto& builtin : builtins()) add(Role::function, builtin.signature, builtin.help);
  for (const auto& form : syntax::form_helps()) add(Role::function, form.signature, form.help);
  add(Role::value, "pi", "The circle's constant, also written `π`.");
  add(Role::type, "bit", "The labels 0 and 1.");
  add(Role::type, "qubit", "A quantum system of dimension 2.");
  add(Role::type, "qudit(d)", "A quantum system of dimension d.");
  return made;
}

}  // namespace

Index::Index(const std::string& path, const Loader& loader) : file(sources.add(path, loader(path))) {
  Indexer::Shared shared{.index = *this, .loader = loader, .built_in = built_in(entities)};
  shared.exports[identity_of(path)].first = file.id();
  Diagnostics ignored;
  Indexer(shared, file).read(syntax::parse_module(file, ignored));
  std::ranges::sort(uses, {}, &Use::span);
}

const Use* Index::use_at(std::size_t offset) const {
  const auto after = std::ranges::upper_bound(uses, offset, {},
                                              [](const Use& use) -> std::size_t { return use.span.begin; });
  return after != uses.begin() && offset <= after[-1].span.end ? &after[-1] : nullptr;
}

const Entity* Index::find(Symbol text, Role role, std::size_t offset) const {
  for (auto entry = visible.rbegin(); entry != visible.rend(); ++entry)
    if (entry->text == text && entry->entity->role == role && entry->begin <= offset && offset <= entry->end)
      return entry->entity;
  return nullptr;
}

}  // namespace qpn::lsp
