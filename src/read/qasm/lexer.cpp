#include "read/qasm/lexer.hpp"

#include <QasmParser.h>

#include <algorithm>

namespace qpn::formats::qasm {
namespace {

using qpn_qasm::QasmParser;

constexpr std::size_t unsupported_keyword = 0;
constexpr std::array<std::string_view, 10> version_2_keywords{
    "OPENQASM", "include", "qreg", "creg", "gate", "opaque", "measure", "reset", "barrier", "if"};
/// With what each stands for.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> unsupported_in_version_3{
    {{"complex", "`complex` numbers"},
     {"cal", "calibrations (`cal`)"},
     {"defcal", "calibrations (`defcal`)"},
     {"defcalgrammar", "calibrations (`defcalgrammar`)"}}};
constexpr std::array<std::string_view, 7> units{"dt", "ns", "us", "\u00B5s", "\u03BCs", "ms", "s"};

constexpr bool starts_name(char c) { return is_letter(c) || static_cast<unsigned char>(c) >= 0x80; }
constexpr bool continues_name(char c) { return starts_name(c) || is_digit(c); }

template <class Test>
std::size_t end_of_run(std::string_view text, std::size_t at, Test test) {
  while (at < text.size() && test(text[at])) ++at;
  return at;
}

std::size_t line_length(std::string_view text) { return std::min(text.find_first_of("\r\n"), text.size()); }

}  // namespace

Lexer::Lexer(const SourceFile& file, const std::vector<std::string>& literals)
    : in_(file, Comments::slashes), version_(find_version()) {
  const auto add = [&](std::string_view text, std::size_t type) {
    auto& alike = literals_[text.front()];
    alike.emplace(
        std::ranges::find_if(alike, [&](const auto& other) { return other.first.size() < text.size(); }),
        text, type);
  };
  for (std::size_t type = 0; type < literals.size(); ++type) {
    if (literals[type].empty()) continue;
    const auto text = std::string_view(literals[type]).substr(1, literals[type].size() - 2);
    if (version_ == 3 || !is_letter(text.front()) || std::ranges::count(version_2_keywords, text) > 0)
      add(text, type);
  }
  if (version_ == 3)
    for (const auto& entry : unsupported_in_version_3) add(entry.first, unsupported_keyword);
}

int Lexer::find_version() const {
  auto ahead = in_;
  if (ahead.accept("OPENQASM")) return ahead.peek() == '3' ? 3 : 2;
  constexpr std::array<std::string_view, 10> openers{"qubit", "bit", "for",   "while", "def",
                                                     "const", "int", "float", "array", "extern"};
  for (std::string_view previous = ";"; !ahead.at_end();) {
    const auto text = ahead.take(std::max<std::size_t>(end_of_run(ahead.rest(), 0, continues_name), 1)).text;
    const bool starts_statement = previous == ";" || previous == "}";
    if (text == "qelib1") return 2;
    if (text == "stdgates" || text == "@" || text == "$" || (previous == "=" && text == "measure") ||
        (starts_statement && std::ranges::count(openers, text) > 0))
      return 3;
    previous = text;
  }
  return 2;
}

Lexeme Lexer::next() {
  // An annotation is a hint to a compiler, up to the end of its line. Elsewhere `@` ends a modifier.
  while (starts_statement_ && in_.peek() == '@') in_.take(line_length(in_.rest()));
  const auto lexeme = token();
  const auto text = lexeme.word.text;
  starts_statement_ = text == ";" || text == "{" || text == "}" || lexeme.type == QasmParser::PRAGMA;
  return lexeme;
}

Lexeme Lexer::token() {
  if (in_.at_end()) return {end_of_file, in_.take(0)};
  const auto text = in_.rest();
  if (text.starts_with("#pragma") ||
      (version_ == 3 && text.starts_with("pragma") && (text.size() == 6 || !continues_name(text[6]))))
    return {QasmParser::PRAGMA, in_.take(line_length(text))};
  const bool digit_follows = text.size() > 1 && is_digit(text[1]);
  if (starts_name(text[0])) return name();
  if (is_digit(text[0]) || (text[0] == '.' && digit_follows)) return number();
  if (text[0] == '$' && digit_follows)
    return {QasmParser::PHYSICAL_QUBIT, in_.take(end_of_run(text, 1, is_digit))};
  if (text[0] != '"' && text[0] != '\'') return symbol();
  const auto close = text.find(text[0], 1);
  if (close == std::string_view::npos || line_length(text.substr(0, close)) < close)
    throw Error(Code::import, in_.here(), "this quotation mark is never closed");
  const auto quoted = in_.take(close + 1);
  require_utf8(quoted);
  return {QasmParser::STRING, quoted};
}

Lexeme Lexer::name() {
  const auto word = in_.take(end_of_run(in_.rest(), 1, continues_name));
  require_utf8(word);
  refuse_hard_space(word);
  if (is_letter(word.text.front())) {
    for (const auto& [keyword, type] : literals_[word.text.front()]) {
      if (keyword != word.text) continue;
      if (type == unsupported_keyword)
        for (const auto& [text, meaning] : unsupported_in_version_3)
          if (text == word.text) throw unsupported(word.span, meaning);
      return {type, word};
    }
  }
  return {QasmParser::NAME, word};
}

Lexeme Lexer::number() {
  const auto text = in_.rest();
  const auto has = [&](std::size_t at, std::string_view set) {
    return at < text.size() && std::ranges::find(set, text[at]) != set.end();
  };
  if (text[0] == '0' && has(1, "xXoObB"))
    return {QasmParser::NUMBER,
            in_.take(end_of_run(text, 2, [](char c) { return is_letter(c) || is_digit(c); }))};
  const auto in_digits = [](char c) { return is_digit(c) || c == '_'; };
  auto end = end_of_run(text, 0, in_digits);
  if (has(end, ".")) end = end_of_run(text, end + 1, in_digits);
  if (const auto digits = end + (has(end + 1, "+-") ? 2 : 1); has(end, "eE") && has(digits, "0123456789"))
    end = end_of_run(text, digits, is_digit);
  const auto gap = end_of_run(text, end, [](char c) { return c == ' ' || c == '\t'; });
  const auto after = end_of_run(text, gap, continues_name);
  const auto suffix = text.substr(gap, after - gap);
  if (suffix == "im") throw unsupported(in_.take(after).span, "`complex` numbers");
  if (suffix == "j" && gap == end) return {QasmParser::NUMBER, in_.take(after)};
  if (!suffix.empty() && std::ranges::count(units, suffix) > 0)
    return {QasmParser::DURATION, in_.take(after)};
  return {QasmParser::NUMBER, in_.take(end)};
}

Lexeme Lexer::symbol() {
  for (const auto& [text, type] : literals_[in_.peek()])
    if (text.size() == 1 || in_.rest().starts_with(text)) return {type, in_.take(text.size())};
  in_.fail("a name, a number or an operator");
}

}  // namespace qpn::formats::qasm
