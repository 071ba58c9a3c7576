#include "syntax/fragment_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/limits.hpp"

namespace qpn::syntax {
namespace {

/// Gives up a fragment at its first mistake.
class GiveUp final : public antlr4::ANTLRErrorStrategy {
 public:
  antlr4::Token* recoverInline(antlr4::Parser* parser) override {
    throw static_cast<FragmentParser*>(parser)->mismatch(parser->getCurrentToken());
  }
  void reportError(antlr4::Parser* parser, const antlr4::RecognitionException& error) override {
    throw static_cast<FragmentParser*>(parser)->mismatch(error.getOffendingToken());
  }
  void reset(antlr4::Parser* /*parser*/) override {}
  void recover(antlr4::Parser* /*parser*/, std::exception_ptr /*error*/) override {}
  void sync(antlr4::Parser* /*parser*/) override {}
  bool inErrorRecoveryMode(antlr4::Parser* /*parser*/) override { return false; }
  void reportMatch(antlr4::Parser* /*parser*/) override {}
};

}  // namespace

Token* Tokens::at(std::size_t position) {
  while (position >= size()) {
    const auto raw = lexer_.next();
    if (raw.type == G::COMMENT) {
      comments.push_back(file.span(raw.begin, raw.end));
    } else {
      kept_.emplace_back(raw, size());
    }
  }
  return &kept_[position - first_];
}

antlr4::Token* Tokens::LT(ssize_t distance) {
  if (distance > 0) return at(next_ + distance - 1);
  return next_ > 0 ? at(next_ - 1) : nullptr;
}

void Tokens::start_fragment() {
  for (; first_ + 1 < next_; ++first_) kept_.pop_front();
}

Span Tokens::gap_before(std::size_t position) {
  const auto end = position > 0 ? at(position - 1)->raw.end : at(position)->raw.begin;
  return file.span(end, end);
}

bool Tokens::starts_line(std::size_t position) {
  const auto from = gap_before(position).end;
  const auto gap = file.text().substr(from, at(position)->raw.begin - from);
  return position == 0 || gap.find_first_of("\r\n") != std::string_view::npos;
}

bool Tokens::in_first_column(std::size_t position) {
  const auto begin = at(position)->raw.begin;
  return begin == 0 || file.text()[begin - 1] == '\n' || file.text()[begin - 1] == '\r';
}

Error too_deep(Span span) {
  return Error(Code::limit, span, fmt::format("this is nested more than {} deep", limits::nesting))
      .hint("name some of the inner parts, or use a loop");
}

FragmentParser::FragmentParser(Tokens& tokens) : G(&tokens), tokens_(tokens) {
  setBuildParseTree(false);
  removeErrorListeners();
  setErrorHandler(std::make_shared<GiveUp>());
  getInterpreter<antlr4::atn::ParserATNSimulator>()->setPredictionMode(antlr4::atn::PredictionMode::SLL);
}

void FragmentParser::start_fragment() {
  _tracker.reset();
  _ctx = nullptr;
  _matchedEOF = false;
  setState(antlr4::atn::ATNState::INVALID_STATE_NUMBER);
  open_.clear();
  tokens_.start_fragment();
}

Mismatch FragmentParser::mismatch(const antlr4::Token* found) {
  Mismatch result{.position = found->getTokenIndex(),
                  .fragment_start = open_.front().rule->start->getTokenIndex()};
  if (result.position == tokens_.index())
    for (const auto type : getExpectedTokens().toList()) result.expected.push_back(type);
  for (const antlr4::tree::ParseTree* rule = _ctx; rule != nullptr; rule = rule->parent)
    result.rules.push_back(static_cast<const antlr4::RuleContext*>(rule)->getRuleIndex());
  std::ranges::reverse(result.rules);
  return result;
}

void FragmentParser::enterRule(antlr4::ParserRuleContext* rule, std::size_t state, std::size_t index) {
  G::enterRule(rule, state, index);
  // ANTLR has no hook for leaving a rule, but the new rule's parent shows which have been left.
  while (!open_.empty() && open_.back().rule != rule->parent) open_.pop_back();
  auto nesting = open_.empty() ? 0 : open_.back().nesting;
  if (index == RuleExpr || index == RuleFormula) {
    check_interrupt();
    if (++nesting > limits::nesting) throw too_deep(tokens_.span(rule->start));
  }
  open_.push_back({rule, nesting});
}

}  // namespace qpn::syntax
