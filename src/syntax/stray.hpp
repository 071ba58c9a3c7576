#pragma once

#include <optional>
#include <string>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::syntax {

/// A token's text for a message: between backticks, and cut short if it is long.
std::string quote_token(std::string_view text);

/// The error for the `|` or `;` at `span`, in a call of something that is not a query form.
Error not_a_form(Span span, std::string_view separator, std::string_view callee);

/// The error for text that is no token, or for a comment, string or name that is never closed.
Error explain_stray(const SourceFile& file, Span span);

/// The error for what starts at `offset`, if it is how another language or a word processor writes
/// something of ours.
std::optional<Error> explain_foreign(const SourceFile& file, std::size_t offset);

}  // namespace qpn::syntax
