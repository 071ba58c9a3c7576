#include "syntax/recovery.hpp"

#include "syntax/builder.hpp"

namespace qpn::syntax {
namespace {

/// Whether the token at `at` looks like the first of a new fragment, after one that lacks its end.
bool starts_fragment(Tokens& tokens, std::size_t at, bool in_brackets) {
  const auto type = tokens.type(at);
  const auto next = tokens.type(at + 1);
  const bool has_subject = is_word(next) || next == G::STRING;
  if (starts_declaration(type) || type == G::CONST || type == G::DISCARD || type == G::CONCLUDE)
    return has_subject && !((type == G::NET || type == G::TYPE) &&
                            (tokens.type(at + 2) == G::COMMA || tokens.type(at + 2) == G::RIGHT_PAREN));
  if (in_brackets || !tokens.starts_line(at) || !ends_operand(tokens.type(at - 1))) return false;
  if (type == G::FOR || type == G::IF || (type == G::GOAL && has_subject)) return true;
  return is_word(type) && (next == G::IS || next == G::TILDE || next == G::COMMA || next == G::LEFT_BRACKET ||
                           type == G::EDGE_LINK);
}

/// Whether a statement, and not the rest of a head, begins at `at`.
bool starts_body(Tokens& tokens, std::size_t at) {
  const auto type = tokens.type(at);
  if (is_reserved(type))
    return type != G::WHERE && (!starts_declaration(type) || !tokens.in_first_column(at));
  while (tokens.type(at) != G::SEMICOLON && tokens.type(at) != G::LEFT_BRACE &&
         tokens.type(at) != end_of_text)
    ++at;
  return is_word(type) && tokens.type(at) == G::SEMICOLON;
}

}  // namespace

bool skip_fragment(Tokens& tokens, std::size_t start, std::size_t mistake) {
  const auto first = tokens.type(start);
  const bool is_head =
      (first == G::NET || first == G::PROOF || first == G::FOR || first == G::IF || first == G::GOAL ||
       first == G::ELSE || (first == G::NOISE && is_word(tokens.type(start + 1)))) &&
      tokens.type(start + 1) != G::IS;
  std::size_t brackets = 0;
  std::size_t braces = 0;
  std::size_t matches = 0;
  bool tried_body = false;
  const auto stop = [&](std::size_t at, bool in_block) {
    tokens.seek(at);
    return in_block;
  };
  for (auto at = start;; ++at) {
    const auto type = tokens.type(at);
    const bool is_past = at >= mistake;
    if (type == end_of_text) return stop(at, false);
    if (is_past && at > start) {
      // A head that lacks its `{` still has a body, on the lines below.
      if (is_head && first != G::GOAL && !tried_body && brackets + braces == 0 && tokens.starts_line(at)) {
        if (starts_body(tokens, at)) return stop(at, true);
        tried_body = true;
      }
      // An unknown of a search looks like a declaration.
      constexpr TokenSet precedes_unknown{G::FOR, G::COMMA, G::NEXT_UNKNOWN, G::PURE, G::NET_CLASS};
      const bool is_unknown = (type == G::BOX || type == G::NET) && !tokens.in_first_column(at) &&
                              (first == G::GOAL || precedes_unknown(tokens.type(at - 1)));
      if (!is_unknown && (!is_head || starts_declaration(type)) &&
          starts_fragment(tokens, at, brackets + braces > 0))
        return stop(at, false);
    }
    if (type == G::MATCH) ++matches;
    if (type == G::LEFT_PAREN || type == G::LEFT_BRACKET) ++brackets;
    if ((type == G::RIGHT_PAREN || type == G::RIGHT_BRACKET) && brackets > 0) --brackets;
    if (type == G::LEFT_BRACE) {
      const auto before = at > start ? tokens.type(at - 1) : 0;
      constexpr TokenSet precedes_labels{G::COLON, G::IS, G::LEFT_PAREN, G::COMMA};
      const bool holds_labels = (precedes_labels(before) && tokens.type(at + 2) != G::IS) ||
                                (first == G::GOAL && tokens.type(at + 2) == G::COMMA);
      if (is_past && braces + matches == 0 && !holds_labels && (is_head || brackets == 0))
        return stop(at + 1, true);
      if (matches > 0) --matches;
      ++braces;
    }
    // No block ends before a comma.
    if (type == G::RIGHT_BRACE && (braces > 0 || tokens.type(at + 1) != G::COMMA)) {
      if (braces == 0) return stop(at > start ? at : at + 1, false);
      --braces;
    }
    if ((type == G::SEMICOLON || type == G::SEPARATOR) && is_past &&
        (brackets + braces == 0 || tokens.type(at + 1) == G::RIGHT_BRACE || tokens.starts_line(at + 1)))
      return stop(at + 1, false);
  }
}

void skip_block(Tokens& tokens) {
  for (std::size_t braces = 1; braces > 0 && tokens.LA(1) != end_of_text; tokens.consume()) {
    if (tokens.LA(1) == G::LEFT_BRACE) ++braces;
    if (tokens.LA(1) == G::RIGHT_BRACE) --braces;
  }
}

std::vector<Identifier> declared_names(Tokens& tokens) {
  const auto start = tokens.index();
  std::vector<Identifier> names;
  const auto first = tokens.type(start);
  if (first == G::QUERY || first == G::ASSERT || first == G::FOR || first == G::GOAL) return names;
  // After a misspelt keyword, too, comes the name.
  for (auto at = start + 1; tokens.type(at) != G::SEMICOLON && tokens.type(at) != end_of_text; ++at) {
    if (is_reserved(tokens.type(at))) break;
    const auto before = tokens.type(at - 1);
    const bool declares = first == G::IMPORT ? before == G::AS : at == start + 1 || before == G::COMMA;
    if (declares && is_word(tokens.type(at))) names.push_back(Builder(tokens).identifier(tokens.at(at)));
    if (first != G::IMPORT && (first != G::VAR || tokens.type(at) == G::COLON)) break;
  }
  return names;
}

}  // namespace qpn::syntax
