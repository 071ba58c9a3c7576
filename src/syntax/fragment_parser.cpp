#include "syntax/fragment_parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/limits.hpp"

namespace qpn::syntax {

std::pair<std::size_t, RawToken> Tokens::read() {
  auto raw = lexer_.next();
  for (; raw.type == G::COMMENT; raw = lexer_.next()) comments.push_back(file.span(raw.begin, raw.end));
  return {raw.type != 0 ? raw.type : end_of_text, raw};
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

void FragmentParser::give_up(const antlr4::Token* found) {
  Mismatch result{.position = found->getTokenIndex()};
  if (result.position == tokens_.index())
    for (const auto type : getExpectedTokens().toList()) result.expected.push_back(type);
  for (const auto* rule = _ctx; rule != nullptr;
       rule = static_cast<const antlr4::ParserRuleContext*>(rule->parent)) {
    result.rules.push_back(rule->getRuleIndex());
    result.fragment_start = rule->start->getTokenIndex();
  }
  std::ranges::reverse(result.rules);
  throw Mismatch(std::move(result));
}

std::size_t FragmentParser::nesting_within(std::size_t rule_index, std::size_t around) {
  if (rule_index != RuleExpr && rule_index != RuleFormula) return around;
  check_interrupt();
  if (around == limits::nesting) throw too_deep(tokens_.span(getCurrentToken()));
  return around + 1;
}

}  // namespace qpn::syntax
