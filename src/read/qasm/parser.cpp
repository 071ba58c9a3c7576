#include "read/qasm/parser.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/limits.hpp"

namespace qpn::formats::qasm {
namespace {

using qpn_qasm::QasmParser;

std::string expected(antlr4::Parser& parser) {
  const auto types = parser.getExpectedTokens().toList();
  const auto allows = [&](std::size_t type) {
    return std::ranges::count(types, static_cast<ssize_t>(type)) > 0;
  };
  const auto text_of = [&](std::size_t type) {
    return std::string(parser.getVocabulary().getLiteralName(type));
  };
  if (parser.getContext()->getRuleIndex() == QasmParser::RuleStatement) return "a statement";
  if (parser.getContext()->getRuleIndex() == QasmParser::RuleLoop && allows(QasmParser::PHYSICAL_QUBIT))
    return "a range such as `[0:2]`, a set in braces, or an array";
  if (parser.getContext()->getRuleIndex() == QasmParser::RuleType &&
      parser.getContext()->start == parser.getCurrentToken())
    return "a type, such as `int`";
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

}  // namespace

void Tokens::open(const SourceFile& file, const antlr4::dfa::Vocabulary& vocabulary) {
  std::vector<std::string> literals(QasmParser::NUMBER);
  for (std::size_t type = 0; type < literals.size(); ++type) literals[type] = vocabulary.getLiteralName(type);
  lexer_.emplace(file, literals);
}

std::pair<std::size_t, Word> Tokens::read() {
  const auto [type, word] = lexer_->next();
  return {type, word};
}

Parser::Parser(const SourceFile& file, Tokens& tokens) : FragmentParser(tokens), tokens_(tokens) {
  tokens.open(file, getVocabulary());
}

QasmParser::StatementContext* Parser::next() {
  start_fragment();
  return tokens_.LA(1) == end_of_file ? nullptr : statement();
}

void Parser::give_up(const antlr4::Token* /*found*/) {
  const auto wanted = expected(*this);
  const auto found = word_of(getCurrentToken());
  const auto* const previous = tokens_.LT(-1);
  const auto before = previous != nullptr ? word_of(previous).span : found.span;
  const Span gap{before.file, before.end, before.end};
  if (found.text.empty())
    throw Error(Code::import, gap, fmt::format("expected {}, but the file ends here", wanted))
        .hint("the file may have been cut short");
  if (getContext()->getRuleIndex() == QasmParser::RuleSignature && found.text == "angle")
    throw unsupported(found.span, "types on the parameters of a gate").hint("leave the type out");
  // Qiskit writes a device's other measurements as in `c = measure_2 q;`.
  if (getContext()->getRuleIndex() == QasmParser::RuleGateCall && previous != nullptr &&
      previous->getType() == QasmParser::NAME &&
      static_cast<GateCallContext*>(getContext())->value != nullptr &&
      word_of(previous).text.starts_with("measure"))
    throw unsupported(before, "measurements that only a calibration defines").hint("write `measure`");
  throw Error(Code::import, wanted == "`;`" ? gap : found.span,
              fmt::format("expected {}, but found `{}`", wanted, found.text));
}

std::size_t Parser::nesting_within(std::size_t /*rule_index*/, std::size_t around) {
  // A level of parentheses or braces is two rules deep, and an `if` with its block is four.
  if (around == 4 * limits::nesting)
    throw Error(Code::limit, word_of(getCurrentToken()).span,
                fmt::format("this is nested more than {} deep", limits::nesting));
  return around + 1;
}

}  // namespace qpn::formats::qasm
