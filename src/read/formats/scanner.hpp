#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"

namespace qpn::formats {

/// A piece of a file, such as a name or a label.
struct Word {
  std::string_view text;
  Span span;
};

/// The characters that end a word: white space, and those given.
class Delimiters {
 public:
  explicit constexpr Delimiters(std::string_view characters) {
    for (int c = 0; c <= ' '; ++c) members_[c] = true;
    for (const char c : characters) members_[static_cast<unsigned char>(c)] = true;
  }
  [[nodiscard]] constexpr bool has(char c) const { return members_[static_cast<unsigned char>(c)]; }

 private:
  std::array<bool, 256> members_{};
};

/// What starts a comment. `slashes` stands for both `//` and `/* */`.
enum class Comments : char { none = ' ', slashes = '/', percent = '%', hash = '#' };

constexpr bool is_digit(char c) { return '0' <= c && c <= '9'; }
constexpr bool is_letter(char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z') || c == '_'; }
bool equal_ignoring_case(std::string_view a, std::string_view b);

/// Throws an `import` error unless the word is UTF-8.
void require_utf8(Word word);
/// Throws an `import` error if the word has a no-break space, which looks like the end of it.
void refuse_hard_space(Word word);
/// The `import` error for a construct, named in the plural, that has no meaning as a net.
Error unsupported(Span span, std::string_view constructs);

/// A warning or note of the code `import`.
Diagnostic remark(Severity severity, Span span, std::string message);

/// A cursor in a text. It always rests on something other than white space or a comment, and throws an
/// `import` error at whatever it did not expect.
class Scanner {
 public:
  Scanner(const SourceFile& file, Comments comments);
  /// For a part of a file, which starts at `origin`.
  Scanner(std::string_view text, Span origin, Comments comments = Comments::none);

  [[nodiscard]] bool at_end() const { return at_ == text_.size(); }
  [[nodiscard]] char peek() const { return at_end() ? '\0' : text_[at_]; }
  [[nodiscard]] std::string_view rest() const { return text_.substr(at_); }
  /// The next character.
  [[nodiscard]] Span here() const { return span(at_, at_ + 1); }
  /// From the start of `first` to the end of what was last taken.
  [[nodiscard]] Span since(Span first) const { return first.through(span(taken_, taken_)); }

  Word take(std::size_t length) {
    const Word word{{text_.data() + at_, length}, span(at_, at_ + length)};
    advance(length);
    return word;
  }
  bool accept(char symbol) {
    if (peek() != symbol) return false;
    advance(1);
    return true;
  }
  void expect(char symbol);
  /// Takes this keyword, in any letter case, if it is next.
  bool accept(std::string_view keyword);

  /// Text in double quotes, without them, or else text up to a delimiter. `what` is for the message.
  Word word(const Delimiters& delimiters, std::string_view what);
  std::uint32_t count(std::string_view what);
  double number();
  /// Appends numbers, with or without commas between them, for as long as they come.
  void numbers(std::vector<double>& values);
  /// Goes past the rest of this line.
  void skip_line() { advance(std::min(rest().find_first_of("\r\n"), rest().size())); }
  /// Goes past the next `symbol` that is not in quotes.
  void skip_past(char symbol);

  [[noreturn]] void fail(std::string_view expected) const;

 private:
  [[nodiscard]] Span span(std::size_t begin, std::size_t end) const;
  void advance(std::size_t length) {
    taken_ = at_ += length;
    if (peek() == ' ') ++at_;
    if (static_cast<unsigned char>(peek()) <= ' ' || peek() == static_cast<char>(comments_)) skip_blanks();
  }
  void skip_blanks();
  [[nodiscard]] bool starts_comment(std::size_t at) const;
  [[nodiscard]] std::size_t length_before(const Delimiters& delimiters) const;
  /// With both quotes; zero if the text is never closed.
  [[nodiscard]] std::size_t quoted_length() const;

  std::string_view text_;
  Span origin_;
  Comments comments_;
  std::size_t at_ = 0;
  std::size_t taken_ = 0;
};

inline Span Scanner::span(std::size_t begin, std::size_t end) const {
  const auto place = [&](std::size_t at) {
    return static_cast<std::uint32_t>(std::min<std::size_t>(origin_.begin + at, origin_.end));
  };
  return {origin_.file, place(begin), place(end)};
}

}  // namespace qpn::formats
