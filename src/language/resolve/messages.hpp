#pragma once

#include "base/diagnostic.hpp"
#include "language/value/scope.hpp"

/// The errors for unknown words, each with a suggestion if there is a likely one.
namespace qpn {

/// `kind` says what was wanted, and `nearby` are candidates that the scope does not have.
Error no_such_word(const syntax::Identifier& word, const Scope& scope, std::string_view kind,
                   std::vector<std::string> nearby);
Error no_such_net(const syntax::Identifier& name, const Scope& scope);
Error no_such_sort(const syntax::Identifier& word, const Scope& scope);
/// `var_place`, if it is known, is where a declaration would mend it.
Error name_without_sort(const Name& name, Span span, Span var_place);

}  // namespace qpn
