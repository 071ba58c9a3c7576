#include "language/resolve/messages.hpp"

#include <fmt/format.h>

#include <cctype>

#include "language/elaborate/file.hpp"
#include "language/value/builtins.hpp"
#include "language/value/evaluator.hpp"
#include "syntax/parse.hpp"

namespace qpn {

Error no_such_word(const syntax::Identifier& word, const Scope& scope, std::string_view kind,
                   std::vector<std::string> nearby) {
  Error error(Code::unbound, word.span, fmt::format("there is no {} `{}`", kind, word.text.text()));
  if (suggest_declaration(error, word.text, scope, false)) return error;
  scope.list_locals(nearby);
  scope.globals->values.list(scope.horizon, nearby);
  scope.globals->labels.list(scope.horizon, nearby);
  for (const auto& builtin : builtins()) nearby.emplace_back(builtin.name);
  return with_suggestion(std::move(error), word.text.text(), nearby, word.span);
}

Error no_such_net(const syntax::Identifier& name, const Scope& scope) {
  Error error(Code::unbound, name.span, fmt::format("there is no box, net or proof `{}`", name.text.text()));
  if (syntax::is_query_form(name.text.text()))
    return std::move(error).hint(
        fmt::format("the net comes first: `query NET : {}(...);`", name.text.text()));
  if (scope.local(name.text) != nullptr)
    return std::move(error).hint(
        fmt::format("a parameter that takes a net is written `net {}`", name.text.text()));
  if (suggest_declaration(error, name.text, scope, true)) return error;
  std::vector<std::string> names;
  file_of(scope).nets.list(scope.horizon, names);
  return with_suggestion(std::move(error), name.text.text(), names, name.span);
}

Error no_such_sort(const syntax::Identifier& word, const Scope& scope) {
  std::vector<std::string> words{"bit", "qubit"};
  file_of(scope).types.list(scope.horizon, words);
  auto error =
      with_suggestion({Code::unbound, word.span, fmt::format("there is no sort `{}`", word.text.text())},
                      word.text.text(), words, word.span);
  if (!error.diagnostic.hints.empty()) return error;
  return std::move(error).hint("a sort is `bit`, `qubit`, `qudit(d)`, `a..b`, `{labels}` or a `type`");
}

Error name_without_sort(const Name& name, Span span, Span var_place) {
  auto base = name.base().text();
  base = base.substr(0, base.find_last_not_of('\'') + 1);
  // By the usual convention, lower case is quantum.
  const auto* guess =
      !base.empty() && std::islower(static_cast<unsigned char>(base[0])) != 0 ? "qubit" : "bit";
  const auto declaration = fmt::format("var {} : {};", base, guess);
  Error error =
      Error(Code::unbound, span, fmt::format("the name `{}` has no sort", name.text()))
          .hint(fmt::format("declare it, as in `{}`, or give it a sort after `where`", declaration));
  if (!var_place.known()) return error;
  return std::move(error).fix(fmt::format("Add `{}`", declaration), var_place, declaration + "\n");
}

}  // namespace qpn
