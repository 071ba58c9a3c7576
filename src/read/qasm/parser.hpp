#pragma once

#include <QasmParser.h>

#include "base/antlr_adaptor.hpp"
#include "read/qasm/lexer.hpp"

namespace qpn::formats::qasm {

/// The lexer's tokens as ANTLR takes them.
class Tokens final : public antlr::TokenWindow<Word> {
 public:
  void open(const SourceFile& file, const antlr4::dfa::Vocabulary& vocabulary);
  [[nodiscard]] int version() const { return lexer_->version(); }

 private:
  std::pair<std::size_t, Word> read() override;

  std::optional<Lexer> lexer_;
};

inline Word word_of(const antlr4::Token* token) { return static_cast<const antlr::Token<Word>*>(token)->raw; }
inline Span span_of(const antlr4::ParserRuleContext* rule) {
  return word_of(rule->start).span.through(word_of(rule->stop).span);
}

/// The generated parser, made to stop at the first error and at the limit on nesting.
class Parser final : public antlr::FragmentParser<qpn_qasm::QasmParser, Word> {
 public:
  Parser(const SourceFile& file, Tokens& tokens);

  /// Frees the last statement and parses the next; null at the end of the file.
  StatementContext* next();

 private:
  [[noreturn]] void give_up(const antlr4::Token* found) override;
  std::size_t nesting_within(std::size_t rule_index, std::size_t around) override;

  Tokens& tokens_;
};

}  // namespace qpn::formats::qasm
