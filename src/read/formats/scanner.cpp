#include "read/formats/scanner.hpp"

#include <fast_float/fast_float.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/utf8.hpp"

namespace qpn::formats {
namespace {

constexpr Delimiters punctuation(",;(){}[]|=\"");

constexpr char lower(char c) { return 'A' <= c && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }
constexpr bool starts_number(char c) { return is_digit(c) || c == '.' || c == '-' || c == '+'; }

}  // namespace

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, {}, lower, lower);
}

void require_utf8(Word word) {
  if (first_invalid_utf8(word.text))
    throw Error(Code::import, word.span, "this text is not valid UTF-8").hint("save the file as UTF-8");
}

void refuse_hard_space(Word word) {
  if (word.text.find("\u00A0") != std::string_view::npos)
    throw Error(Code::import, word.span, "this text has a no-break space in it")
        .hint("use an ordinary space");
}

Error unsupported(Span span, std::string_view constructs) {
  return {Code::import, span, fmt::format("{} are not supported", constructs)};
}

Diagnostic remark(Severity severity, Span span, std::string message) {
  auto diagnostic = Error(Code::import, span, std::move(message)).diagnostic;
  diagnostic.severity = severity;
  return diagnostic;
}

Scanner::Scanner(const SourceFile& file, Comments comments)
    : Scanner(file.text(), file.span(0, file.text().size()), comments) {
  if (text_.substr(0, 4).find('\0') != std::string_view::npos)
    throw Error(Code::import, span(0, 0), "this file is UTF-16 or binary, not UTF-8 text")
        .hint("save it as UTF-8");
}

Scanner::Scanner(std::string_view text, Span origin, Comments comments)
    : text_(text), origin_(origin), comments_(comments) {
  skip_blanks();
}

bool Scanner::starts_comment(std::size_t at) const {
  if (text_[at] != static_cast<char>(comments_)) return false;
  return comments_ != Comments::slashes || text_.substr(at, 2) == "//" || text_.substr(at, 2) == "/*";
}

void Scanner::skip_blanks() {
  while (!at_end()) {
    if (const char c = text_[at_]; c == ' ' || ('\t' <= c && c <= '\r')) {
      ++at_;
    } else if (!starts_comment(at_)) {
      return;
    } else if (rest().starts_with("/*")) {
      const auto close = text_.find("*/", at_ + 2);
      if (close == std::string_view::npos)
        throw Error(Code::import, span(at_, at_ + 2), "this comment is never closed");
      at_ = close + 2;
    } else {
      while (!at_end() && text_[at_] != '\n' && text_[at_] != '\r') ++at_;
    }
  }
}

std::size_t Scanner::length_before(const Delimiters& delimiters) const {
  auto end = at_;
  while (end < text_.size() && !delimiters.has(text_[end]) && !starts_comment(end)) ++end;
  return end - at_;
}

std::size_t Scanner::quoted_length() const {
  for (auto end = at_ + 1; end < text_.size(); end += text_[end] == '\\' ? 2 : 1)
    if (text_[end] == '"') return end + 1 - at_;
  return 0;
}

void Scanner::expect(char symbol) {
  if (!accept(symbol)) fail(fmt::format("`{}`", symbol));
}

bool Scanner::accept(std::string_view keyword) {
  if (lower(peek()) != lower(keyword.front())) return false;
  if (!equal_ignoring_case(text_.substr(at_, length_before(punctuation)), keyword)) return false;
  advance(keyword.size());
  return true;
}

Word Scanner::word(const Delimiters& delimiters, std::string_view what) {
  if (peek() == '"') {
    const auto length = quoted_length();
    if (length == 0) throw Error(Code::import, here(), "this quotation mark is never closed");
    const auto quoted = take(length);
    return {quoted.text.substr(1, length - 2), quoted.span};
  }
  const auto length = length_before(delimiters);
  if (length == 0) fail(what);
  return take(length);
}

std::uint32_t Scanner::count(std::string_view what) {
  const auto* const begin = text_.data() + at_;
  const auto length = length_before(punctuation);
  std::uint32_t value = 0;
  const auto [end, error] = std::from_chars(begin, begin + length, value);
  if (error == std::errc::result_out_of_range)
    throw Error(Code::limit, span(at_, at_ + length), fmt::format("this is too large for {}", what));
  if (error != std::errc() || end != begin + length) fail(what);
  advance(length);
  return value;
}

double Scanner::number() {
  const auto* const begin = text_.data() + at_;
  const auto* const last = text_.data() + text_.size();
  double value = 0;
  // Out of range is no error here: too small reads as zero, and too large is not finite.
  const auto [end, error] = fast_float::from_chars(begin + (peek() == '+' ? 1 : 0), last, value);
  if (error == std::errc::invalid_argument || !std::isfinite(value) ||
      (end != last && !punctuation.has(*end) && !starts_comment(end - text_.data())))
    fail("a number");
  advance(end - begin);
  return value;
}

void Scanner::numbers(std::vector<double>& values) {
  while (starts_number(peek())) {
    values.push_back(number());
    accept(',');
  }
}

void Scanner::skip_past(char symbol) {
  const auto start = here();
  for (bool quotes_close = true; !at_end();) {
    if (accept(symbol)) return;
    const auto length = peek() == '"' && quotes_close ? quoted_length() : 1;
    quotes_close = quotes_close && length > 0;
    // Comments are not skipped in mid-text, where `//` may be part of an address.
    at_ += std::max<std::size_t>(length, 1);
  }
  throw Error(Code::import, start,
              fmt::format("the file ends before the `{}` that should close this", symbol));
}

void Scanner::fail(std::string_view expected) const {
  if (at_end())
    throw Error(Code::import, span(taken_, taken_),
                fmt::format("expected {}, but the file ends here", expected))
        .hint("the file may have been cut short");
  const auto length = std::max<std::size_t>(length_before(punctuation), 1);
  const Word found{text_.substr(at_, length), span(at_, at_ + length)};
  require_utf8(found);
  refuse_hard_space(found);
  if (static_cast<unsigned char>(peek()) < ' ' || length > 60)
    throw Error(Code::import, found.span, fmt::format("expected {} here", expected));
  throw Error(Code::import, found.span, fmt::format("expected {}, but found `{}`", expected, found.text));
}

}  // namespace qpn::formats
