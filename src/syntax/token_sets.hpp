#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "QpnLexer.h"

// Only the sources of this layer may include this file, since it brings in ANTLR.
namespace qpn::syntax {

/// A set of the generated lexer's token types, whatever numbers it gives them.
class TokenSet {
 public:
  constexpr TokenSet(std::initializer_list<std::size_t> types) {
    for (const auto type : types) members_.at(type) = true;
  }
  constexpr TokenSet operator|(TokenSet other) const {
    for (std::size_t type = 0; type < capacity; ++type) other.members_[type] |= members_[type];
    return other;
  }
  /// Whether the set has this type.
  constexpr bool operator()(std::size_t type) const { return type < capacity && members_[type]; }

  static constexpr std::size_t capacity = 96;

 private:
  std::array<bool, capacity> members_{};
};

using L = generated::QpnLexer;

/// The words that begin a declaration and, but for `net`, `type` and `box`, nothing else.
inline constexpr TokenSet starts_declaration{L::IMPORT, L::FN,    L::TYPE,  L::VAR,   L::BOX,
                                             L::NET,    L::PROOF, L::QUERY, L::ASSERT};
/// What the parser's rule `definition` begins with.
inline constexpr TokenSet starts_definition{L::IMPORT, L::CONST, L::FN, L::TYPE, L::VAR, L::BOX};
inline constexpr auto is_reserved =
    starts_declaration | TokenSet{L::CONST, L::WHERE, L::FOR, L::IN,  L::IF,  L::THEN,    L::ELSE,
                                  L::MATCH, L::AND,   L::OR,  L::XOR, L::NOT, L::DISCARD, L::CONCLUDE};
/// What the parser's rule `word` takes.
inline constexpr TokenSet is_word{L::IDENTIFIER, L::BOX_KIND, L::FORMULA_LINK, L::EDGE_LINK, L::GOAL,
                                  L::NET_CLASS,  L::NOISE,    L::PURE,         L::TABLES,    L::GIVEN,
                                  L::TO,         L::AS,       L::WITH,         L::ON,        L::O};
inline constexpr auto is_operand = is_word | TokenSet{L::NUMBER, L::STRING, L::KET, L::BRA, L::ROW};
inline constexpr auto starts_operand = is_operand | TokenSet{L::LEFT_PAREN, L::LEFT_BRACKET};
inline constexpr auto ends_operand =
    is_operand | TokenSet{L::RIGHT_PAREN, L::RIGHT_BRACKET, L::RIGHT_BRACE, L::DAGGER};
/// The tokens that no parser rule takes.
inline constexpr TokenSet is_mistake{L::OPEN_COMMENT, L::OPEN_QUOTE, L::STRAY};

}  // namespace qpn::syntax
