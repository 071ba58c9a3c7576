#pragma once

#include <deque>
#include <string_view>
#include <vector>

#include "QpnParser.h"
#include "base/diagnostic.hpp"
#include "syntax/lexer.hpp"
#include "syntax/token_sets.hpp"

// Only the sources of this layer may include this file, since it brings in ANTLR.
namespace qpn::syntax {

using G = generated::QpnParser;

inline constexpr std::size_t end_of_text = antlr4::Token::EOF;

/// As little as ANTLR needs of a token.
class Token final : public antlr4::Token {
 public:
  Token(RawToken raw, std::size_t position) : raw(raw), position(position) {}

  std::size_t getType() const override { return raw.type != 0 ? raw.type : end_of_text; }
  std::size_t getTokenIndex() const override { return position; }
  std::size_t getStartIndex() const override { return raw.begin; }
  std::size_t getStopIndex() const override { return raw.end - 1; }
  std::size_t getChannel() const override { return DEFAULT_CHANNEL; }
  std::size_t getLine() const override { return 0; }
  std::size_t getCharPositionInLine() const override { return 0; }
  antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  antlr4::CharStream* getInputStream() const override { return nullptr; }
  std::string getText() const override { return {}; }
  std::string toString() const override { return {}; }

  RawToken raw;
  std::uint32_t position;
};

/// A file's tokens, read on demand and kept only for the fragment in hand.
class Tokens final : public antlr4::TokenStream {
 public:
  explicit Tokens(const SourceFile& file) : file(file), lexer_(file.text(), Lexer::Rows::whole) {}

  /// The token at a position in the fragment, just before it or anywhere after it.
  Token* at(std::size_t position);
  std::size_t type(std::size_t position) { return at(position)->getType(); }
  /// Forgets all but the last of the tokens that have been consumed.
  void start_fragment();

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

  antlr4::Token* LT(ssize_t distance) override;
  std::size_t LA(ssize_t distance) override { return static_cast<Token*>(LT(distance))->getType(); }
  void consume() override { ++next_; }
  std::size_t index() override { return next_; }
  void seek(std::size_t position) override { next_ = position; }
  antlr4::Token* get(std::size_t position) const override { return const_cast<Tokens*>(this)->at(position); }
  ssize_t mark() override { return -1; }
  void release(ssize_t /*marker*/) override {}
  std::size_t size() override { return first_ + kept_.size(); }
  std::string getSourceName() const override { return file.path(); }
  antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  std::string getText() override { return {}; }
  std::string getText(const antlr4::misc::Interval& /*range*/) override { return {}; }
  std::string getText(antlr4::RuleContext* /*rule*/) override { return {}; }
  std::string getText(antlr4::Token* /*start*/, antlr4::Token* /*stop*/) override { return {}; }

  const SourceFile& file;
  /// Those met so far.
  std::vector<Span> comments;

 private:
  Lexer lexer_;
  std::deque<Token> kept_;
  std::size_t first_ = 0;
  std::size_t next_ = 0;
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
/// rules throw a `Mismatch`, or an `Error` past the limit on nesting. They fill in labels, and no tree.
class FragmentParser final : public G {
 public:
  explicit FragmentParser(Tokens& tokens);

  /// Frees what the rules gave for the last fragment.
  void start_fragment();
  [[nodiscard]] Mismatch mismatch(const antlr4::Token* found);

  void enterRule(antlr4::ParserRuleContext* rule, std::size_t state, std::size_t index) override;

 private:
  struct OpenRule {
    const antlr4::ParserRuleContext* rule;
    std::size_t nesting;
  };
  Tokens& tokens_;
  std::vector<OpenRule> open_;
};

}  // namespace qpn::syntax
