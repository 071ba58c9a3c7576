#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/name.hpp"
#include "base/sources.hpp"

namespace qpn::syntax {

/// A token as the formatter and editors see it.
struct Lexeme {
  enum class Kind : std::uint8_t { reserved, word, number, string, dirac, punctuation, comment, mistake };
  Kind kind = Kind::mistake;
  Span span;
  std::string_view text;
  /// A `;` between the parts of a query form, or a `,` that ends an unknown box.
  bool separates = false;
  /// A reserved word that begins a top-level declaration and nothing else.
  bool starts_declaration = false;
};

/// Every token of a file, comments included. Any text has tokens, whether or not it parses.
std::vector<Lexeme> tokenize(const SourceFile& file);

std::vector<std::string> reserved_words();

/// The words of `BoxKind`, in its order.
std::span<const std::string_view> box_kinds();

/// The words of the first six `ProofLink::Kind`s, in their order.
std::span<const std::string_view> link_words();

/// The words of `Search::Goal`, in its order.
std::span<const std::string_view> goal_words();

/// How a query form is written, and what it gives.
struct FormHelp {
  std::string_view signature;
  std::string_view help;
};
/// Those of `query_forms()`, in its order, and then that of `do`.
std::span<const FormHelp> form_helps();

/// The identifier that a word token spells: without backticks, and `pi` for `π`.
std::string_view identifier_text(std::string_view token);

/// How to write an identifier in source: as it is where it can be, else between backticks.
std::string spell_identifier(std::string_view text);
/// The same for a name, with its indices.
std::string spell(const Name& name);

}  // namespace qpn::syntax
