#pragma once

#include <optional>
#include <string>
#include <string_view>

/// What the text of a cell may mean, however it was typed.
namespace qpn {

/// Without the spaces, tabs and no-break spaces round it.
inline std::string_view trimmed(std::string_view text) {
  constexpr std::string_view no_break_space = "\xC2\xA0";
  while (!text.empty() && (text.front() == ' ' || text.front() == '\t' || text.starts_with(no_break_space)))
    text.remove_prefix(text.front() == no_break_space[0] ? 2 : 1);
  while (!text.empty() && (text.back() == ' ' || text.back() == '\t' || text.ends_with(no_break_space)))
    text.remove_suffix(text.back() == no_break_space[1] ? 2 : 1);
  return text;
}

/// Trimmed, and in lower case where it is Latin-1, Greek or Cyrillic. This does not depend on the locale.
std::string folded(std::string_view text);

/// Where semicolons separate the cells, numbers may have a decimal comma.
constexpr char decimal_point_of(char delimiter) { return delimiter == ';' ? ',' : '.'; }

/// A finite number.
std::optional<double> number_in(std::string_view cell, char decimal_point = '.');

/// Whether it is empty, `NA`, `NaN` or `?`.
bool marks_unobserved(std::string_view cell);

}  // namespace qpn
