#include <fmt/format.h>

#include <set>

#include "apps/lsp/features.hpp"
#include "syntax/tokens.hpp"

namespace qpn::lsp {
namespace {

/// Whether one word could be taken for either.
bool may_clash(Role a, Role b) {
  const auto is_operand = [](Role role) {
    return role == Role::value || role == Role::name || role == Role::label;
  };
  const auto is_declared = [](Role role) { return role == Role::value || role == Role::function; };
  return a == b || (is_operand(a) && is_operand(b)) || (is_declared(a) && is_declared(b));
}

/// Gathers the uses of one entity, which each file's index knows by the place of its definition.
class FileSearch {
 public:
  FileSearch(const Index& index, const Entity& entity, const Workspace& workspace, std::string_view new_name)
      : entity_(entity), home_(home_of(index, entity)), workspace_(workspace), new_name_(new_name) {}

  void add(const Index& index) {
    const auto uri = workspace_.uri_of(index.file);
    const auto* const wanted = counterpart(index);
    if (wanted == nullptr) return;
    auto positions = workspace_.positions(index.file);
    std::set<std::size_t> declarations;
    std::set<std::string> new_words;
    for (const auto& use : index.uses) {
      if (use.entity != wanted) continue;
      auto& reference =
          found.emplace_back(Reference{uri, positions.range(use.span), use.span == wanted->definition});
      if (new_name_.empty()) continue;
      // A name keeps its primes, and a label its quotes.
      const auto word = fmt::format("{}{}", new_name_, use.text.text().substr(entity_.name.text().size()));
      const bool is_string =
          index.sources.text(use.span).starts_with('"') && word.find_first_of("\"\\") == std::string::npos;
      reference.replacement = is_string ? '"' + word + '"' : syntax::spell_identifier(word);
      declarations.insert(use.declaration);
      new_words.insert(word);
    }
    for (const auto& use : index.uses) {
      const auto* other = use.entity;
      if (other == nullptr || other == wanted || !may_clash(other->role, wanted->role)) continue;
      const bool are_global = other->declaration.known() && wanted->declaration.known();
      if ((are_global || declarations.contains(use.declaration)) &&
          new_words.contains(std::string(use.text.text())))
        throw Error(Code::duplicate,
                    fmt::format("`{}` already means something else at {}:{}", use.text.text(),
                                index.file.path(), index.file.position(use.span.begin).line));
    }
  }

  std::vector<Reference> found;

 private:
  static std::string home_of(const Index& index, const Entity& entity) {
    return entity.definition.known() ? identity_of(index.sources.file(entity.definition.file).path()) : "";
  }

  [[nodiscard]] const Entity* counterpart(const Index& index) const {
    for (const auto& other : index.entities)
      if (other.name == entity_.name && other.role == entity_.role &&
          other.definition.begin == entity_.definition.begin && home_of(index, other) == home_)
        return &other;
    return nullptr;
  }

  const Entity& entity_;
  std::string home_;
  const Workspace& workspace_;
  std::string_view new_name_;
};

}  // namespace

void require_renamable(const Index& index, const Entity& entity) {
  if (!entity.definition.known() || is_standard(index.sources.file(entity.definition.file)))
    throw Error(Code::value, fmt::format("`{}` comes with qpnc, and cannot be renamed", entity.name.text()));
}

std::vector<Reference> references(const Index& index, const Entity& entity, const Workspace& workspace,
                                  const std::optional<std::string>& new_name) {
  std::string_view name;
  if (new_name) {
    require_renamable(index, entity);
    name = *new_name;
    if (name.size() >= 2 && name.starts_with('`') && name.ends_with('`'))
      name = syntax::identifier_text(name);
    if (name.empty() || name.find_first_of("`\r\n") != std::string_view::npos)
      throw Error(Code::syntax, "a name cannot be empty, or hold a backtick or a line break");
  }
  FileSearch search(index, entity, workspace, name);
  search.add(index);
  // Other files see a net's names, and in `derivative` its parameters, but not its other locals.
  if (!entity.declaration.known() && entity.definition.known() && !entity.is_parameter &&
      entity.role != Role::name && entity.role != Role::label)
    return std::move(search.found);

  auto paths = workspace.files_near(index.file.path());
  if (entity.definition.known() && !is_standard(index.sources.file(entity.definition.file))) {
    const auto beside_definition = workspace.files_near(index.sources.file(entity.definition.file).path());
    paths.insert(beside_definition.begin(), beside_definition.end());
  }
  paths.erase(identity_of(index.file.path()));
  const auto loader = workspace.loader();
  for (const auto& path : paths) {
    std::optional<Index> other;
    try {
      if (loader(path).find(entity.name.text()) != std::string::npos) other.emplace(path, loader);
    } catch (const Error&) {
      continue;
    }
    if (other) search.add(*other);
  }
  return std::move(search.found);
}

}  // namespace qpn::lsp
