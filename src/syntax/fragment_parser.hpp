#pragma once

#include <string_view>
#include <vector>

#include "QpnParser.h"
#include "base/antlr_adaptor.hpp"
#include "base/diagnostic.hpp"
#include "syntax/lexer.hpp"
#include "syntax/token_sets.hpp"

// Only the sources of this layer may include this file, since it brings in ANTLR.
namespace qpn::syntax {

using G = generated::QpnParser;

inline constexpr std::size_t end_of_text = antlr4::Token::EOF;

using Token = antlr::Token<RawToken>;

class Tokens final : public antlr::TokenWindow<RawToken> {
 public:
  explicit Tokens(const SourceFile& file) : file(file), lexer_(file.text(), Lexer::Rows::whole) {}

  std::size_t type(std::size_t position) { return at(position)->getType(); }
  [[nodiscard]] Span span(const antlr4::Token* token) const {
    const auto& raw = static_cast<const Token*>(token)->raw;
    return {file.id(), raw.begin, raw.end};
  }
  [[nodiscard]] Span span(const antlr4::ParserRuleContext* rule) const {
    return span(rule->start).through(span(rule->stop));
  }
  [[nodiscard]] std::string_view text(const antlr4::Token* token) const {
    const auto place = span(token);
    return file.text().substr(place.begin, place.end - place.begin);
  }
  /// The empty span at the end of the token before this one, where something missing belongs.
  Span gap_before(std::size_t position);
  bool starts_line(std::size_t position);
  bool in_first_column(std::size_t position);

  const SourceFile& file;
  /// Those met so far.
  std::vector<Span> comments;

 private:
  std::pair<std::size_t, RawToken> read() override;

  Lexer lexer_;
};

/// Where the generated parser could not go on.
struct Mismatch {
  std::size_t position = 0;
  /// The token types that it wanted; none if it had looked ahead.
  std::vector<std::size_t> expected;
  /// The rules that it was in, outermost first.
  std::vector<std::size_t> rules;
  std::size_t fragment_start = 0;
};

/// A mismatch in the user's words.
Error explain(const Mismatch& mismatch, Tokens& tokens);

enum class Place : std::uint8_t { file, sweep, net, proof, noise };
/// The error for a next token that cannot begin anything in this place.
Error misplaced(Tokens& tokens, Place place);

Error too_deep(Span span);

/// The generated parser, used for one fragment at a time: a statement, a link or the head of a block. Its
/// rules throw a `Mismatch`, or an `Error` past the limit on nesting.
class FragmentParser final : public antlr::FragmentParser<G, RawToken> {
 public:
  explicit FragmentParser(Tokens& tokens) : antlr::FragmentParser<G, RawToken>(tokens), tokens_(tokens) {}

 private:
  [[noreturn]] void give_up(const antlr4::Token* found) override;
  std::size_t nesting_within(std::size_t rule_index, std::size_t around) override;

  Tokens& tokens_;
};

}  // namespace qpn::syntax
