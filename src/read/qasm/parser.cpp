#include "read/qasm/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"

namespace qpn::formats::qasm {
namespace {

using qpn_qasm::QasmParser;

/// Throws an `Error` in the user's words where ANTLR would recover.
class StopAtError final : public antlr4::DefaultErrorStrategy {
 public:
  void sync(antlr4::Parser*) override {}
  void reportMatch(antlr4::Parser*) override {}
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException&) override { fail(*parser); }
  antlr4::Token* recoverInline(antlr4::Parser* parser) override { fail(*parser); }

 private:
  static std::string expected(antlr4::Parser& parser) {
    const auto types = parser.getExpectedTokens().toList();
    const auto allows = [&](std::size_t type) {
      return std::ranges::count(types, static_cast<ssize_t>(type)) > 0;
    };
    const auto text_of = [&](std::size_t type) {
      return std::string(parser.getVocabulary().getLiteralName(type));
    };
    if (parser.getContext()->getRuleIndex() == QasmParser::RuleStatement) return "a statement";
    if (allows(QasmParser::DURATION)) return "an expression";
    if (allows(QasmParser::NUMBER)) return "a version number";
    if (allows(QasmParser::STRING)) return "a file name in quotes";
    for (const std::string_view closer : {";", ")", "]", "}"})
      for (const auto type : types)
        if (text_of(type) == fmt::format("'{}'", closer)) return fmt::format("`{}`", closer);
    if (allows(QasmParser::PHYSICAL_QUBIT)) return "a register";
    if (allows(QasmParser::NAME) || types.empty()) return "a name";
    const auto last = text_of(types.back());
    return last.empty() ? "more" : fmt::format("`{}`", last.substr(1, last.size() - 2));
  }

  [[noreturn]] static void fail(antlr4::Parser& parser) {
    const auto wanted = expected(parser);
    const auto found = word_of(parser.getCurrentToken());
    const auto* const previous = parser.getTokenStream()->LT(-1);
    const auto before = previous != nullptr ? word_of(previous).span : found.span;
    const Span gap{before.file, before.end, before.end};
    if (found.text.empty())
      throw Error(Code::import, gap, fmt::format("expected {}, but the file ends here", wanted))
          .hint("the file may have been cut short");
    throw Error(Code::import, wanted == "`;`" ? gap : found.span,
                fmt::format("expected {}, but found `{}`", wanted, found.text));
  }
};

}  // namespace

void Tokens::open(const SourceFile& file, const antlr4::dfa::Vocabulary& vocabulary) {
  std::vector<std::string> literals(QasmParser::NUMBER);
  for (std::size_t type = 0; type < literals.size(); ++type) literals[type] = vocabulary.getLiteralName(type);
  lexer_.emplace(file, literals);
}

void Tokens::forget() {
  for (auto from = at_; from < count_; ++from) std::swap(tokens_[from - at_], tokens_[from]);
  count_ -= std::exchange(at_, 0);
}

antlr4::Token* Tokens::LT(ssize_t k) {
  if (k < 0) return at_ >= static_cast<std::size_t>(-k) ? get(at_ + k) : nullptr;
  for (; count_ < at_ + k; ++count_) {
    if (count_ == tokens_.size()) tokens_.push_back(std::make_unique<Token>());
    const auto [type, word] = lexer_->next();
    tokens_[count_]->setType(type);
    tokens_[count_]->word = word;
  }
  return get(at_ + k - 1);
}

Parser::Parser(const SourceFile& file, Tokens& tokens) : QasmParser(&tokens), tokens_(tokens) {
  tokens.open(file, getVocabulary());
  removeErrorListeners();
  setBuildParseTree(false);
  setErrorHandler(std::make_shared<StopAtError>());
  getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
}

QasmParser::StatementContext* Parser::next() {
  tokens_.forget();
  reset();
  return tokens_.LA(1) == end_of_file ? nullptr : statement();
}

void Parser::enterRule(antlr4::ParserRuleContext* rule, size_t state, size_t rule_index) {
  while (!open_rules_.empty() && open_rules_.back() != rule->parent) open_rules_.pop_back();
  open_rules_.push_back(rule);
  // A level of parentheses or braces is two rules deep, and an `if` with its block is four.
  if (open_rules_.size() > 4 * limits::nesting)
    throw Error(Code::limit, word_of(getCurrentToken()).span,
                fmt::format("this is nested more than {} deep", limits::nesting));
  QasmParser::enterRule(rule, state, rule_index);
}

}  // namespace qpn::formats::qasm
