#pragma once

#include <QasmParser.h>

#include "read/qasm/lexer.hpp"

namespace qpn::formats::qasm {

/// The lexer's tokens as ANTLR takes them. It holds those of one statement at a time.
class Tokens final : public antlr4::TokenStream {
 public:
  struct Token final : antlr4::CommonToken {
    Token() : CommonToken(INVALID_TYPE) {}
    Word word;
  };

  void open(const SourceFile& file, const antlr4::dfa::Vocabulary& vocabulary);
  [[nodiscard]] int version() const { return lexer_->version(); }
  /// Drops the tokens that have been consumed.
  void forget();

  antlr4::Token* LT(ssize_t k) override;
  size_t LA(ssize_t k) override { return LT(k)->getType(); }
  void consume() override { ++at_; }
  size_t index() override { return at_; }
  void seek(size_t index) override { at_ = index; }
  size_t size() override { return count_; }
  [[nodiscard]] antlr4::Token* get(size_t index) const override { return tokens_[index].get(); }

  // Only ANTLR's own error messages and unbuffered streams need the rest.
  ssize_t mark() override { return 0; }
  void release(ssize_t) override {}
  [[nodiscard]] std::string getSourceName() const override { return {}; }
  [[nodiscard]] antlr4::TokenSource* getTokenSource() const override { return nullptr; }
  std::string getText() override { return {}; }
  std::string getText(const antlr4::misc::Interval&) override { return {}; }
  std::string getText(antlr4::RuleContext*) override { return {}; }
  std::string getText(antlr4::Token*, antlr4::Token*) override { return {}; }

 private:
  std::optional<Lexer> lexer_;
  /// The first `count_` are in use, and the others wait to be used again.
  std::vector<std::unique_ptr<Token>> tokens_;
  std::size_t count_ = 0;
  std::size_t at_ = 0;
};

inline Word word_of(const antlr4::Token* token) { return static_cast<const Tokens::Token*>(token)->word; }
inline Span span_of(const antlr4::ParserRuleContext* rule) {
  return word_of(rule->start).span.through(word_of(rule->stop).span);
}

/// The generated parser, made to stop at the first error and at the limit on nesting.
class Parser final : public qpn_qasm::QasmParser {
 public:
  Parser(const SourceFile& file, Tokens& tokens);

  /// Frees the last statement and parses the next; null at the end of the file.
  StatementContext* next();

  void enterRule(antlr4::ParserRuleContext* rule, size_t state, size_t rule_index) override;

 private:
  Tokens& tokens_;
  std::vector<antlr4::tree::ParseTree*> open_rules_;
};

}  // namespace qpn::formats::qasm
