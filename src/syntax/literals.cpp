#include "syntax/literals.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/diagnostic.hpp"

namespace qpn::syntax {
namespace {

Span part_of(Span span, std::size_t begin, std::size_t end) {
  return {span.file, static_cast<std::uint32_t>(span.begin + begin),
          static_cast<std::uint32_t>(span.begin + end)};
}

/// Reads the number at `at`, and moves past it.
double read_real(std::string_view token, Span span, std::size_t& at) {
  double value = 0;
  const auto begin = at;
  at = fast_float::from_chars(token.data() + at, token.data() + token.size(), value).ptr - token.data();
  if (!std::isfinite(value))
    throw Error(Code::value, part_of(span, begin, at), "this number is too large")
        .hint("numbers reach about 1.8e308");
  return value;
}

}  // namespace

Number read_number(std::string_view token, Span span) {
  std::size_t at = 0;
  const double value = read_real(token, span, at);
  return {token.ends_with('i') ? std::complex<double>(0, value) : value};
}

NumberRow read_row(std::string_view token, Span span, std::vector<Span>* spans) {
  NumberRow row;
  row.values.reserve(std::ranges::count(token, ',') + 1);
  for (std::size_t at = 1; at + 1 < token.size();) {
    if (token[at] <= ',') {
      ++at;
      continue;
    }
    const auto begin = at;
    // Adding zero turns -0 into 0.
    row.values.push_back(read_real(token, span, at) + 0.0);
    if (spans != nullptr) spans->push_back(part_of(span, begin, at));
  }
  return row;
}

std::string read_string(std::string_view token, Span span) {
  std::string text;
  for (std::size_t at = 1; at + 1 < token.size(); ++at) {
    if (token[at] == '\\') {
      const auto backslash = part_of(span, at, at + 1);
      if (token[++at] != '"' && token[at] != '\\')
        throw Error(Code::syntax, backslash, R"(a string has only the escapes `\"` and `\\`)")
            .hint(R"(write `\\` for a backslash, or `/` in a path)");
    }
    text += token[at];
  }
  return text;
}

Dirac read_dirac(std::string_view token) {
  Dirac dirac;
  auto* side = token.starts_with('|') ? &dirac.ket : &dirac.bra;
  for (const char byte : token.substr(1)) {
    if (byte == 'i') {
      side->back() = side->back() == '+' ? 'i' : 'j';
    } else if (byte == '0' || byte == '1' || byte == '+' || byte == '-') {
      *side += byte;
    } else {
      side = &dirac.bra;
    }
  }
  return dirac;
}

Label read_integer_label(bool negative, std::string_view token, Span span) {
  const auto text = fmt::format("{}{}", negative ? "-" : "", token);
  std::int64_t integer = 0;
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), integer);
  if (status == std::errc() && end == text.data() + text.size()) return Label(integer);
  const auto quoted = fmt::format("\"{}\"", text);
  throw Error(Code::syntax, span, "a label is a word, an integer or a string")
      .hint(fmt::format("write `{}`", quoted))
      .fix("Put the label in quotes", span, quoted);
}

}  // namespace qpn::syntax
