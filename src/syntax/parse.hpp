#pragma once

#include <span>
#include <string_view>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"
#include "syntax/tree.hpp"

namespace qpn::syntax {

/// Parses a whole file. Each mistake is reported once, and the declaration that holds it is `Broken`.
Module parse_module(const SourceFile& file, Diagnostics& diagnostics);

/// Parses a file that is one expression, such as the text of `-q`. Throws an `Error` if it is not.
Expr parse_expression(const SourceFile& file);

/// Parses a file that is `NET` or `NET(values)`. Throws an `Error` if it is not.
NetRef parse_net_ref(const SourceFile& file);

/// What some text typed at a prompt amounts to.
enum class Entry : std::uint8_t {
  /// For `parse_expression`, which allows a final `;`.
  expression,
  /// For `parse_module`; there may be none.
  declarations,
  /// Declarations, but for the last `;`.
  lacks_semicolon,
  /// Right so far, but it stops short: more lines may complete it.
  unfinished,
  /// Starts as an expression would, and `parse_expression` says what is wrong.
  wrong_expression,
  /// `parse_module` says what is wrong.
  wrong_declarations,
};
Entry classify_entry(std::string_view text);

/// The words that `is_query_form` accepts.
std::span<const std::string_view> query_forms();

/// Whether `word` is `P`, `E`, `state` or another of the query forms. `do` is not one.
bool is_query_form(std::string_view word);

}  // namespace qpn::syntax
