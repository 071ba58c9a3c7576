#include "read/records/cells.hpp"

#include <fast_float/fast_float.h>

#include <cmath>

#include "base/text.hpp"

namespace qpn {
namespace {

/// For the code points that take two bytes. In these blocks, the cases lie a fixed distance apart.
unsigned lower_case(unsigned point) {
  constexpr unsigned times_sign = 0xD7;
  const auto is_in = [&](unsigned first, unsigned last) { return first <= point && point <= last; };
  if ((is_in(0xC0, 0xDE) && point != times_sign) || is_in(0x391, 0x3AB) || is_in(0x410, 0x42F))
    return point + 32;
  return is_in(0x400, 0x40F) ? point + 80 : point;
}

}  // namespace

std::string folded(std::string_view text) {
  std::string result(trimmed(text));
  for (std::size_t i = 0; i < result.size(); ++i) {
    const auto byte = static_cast<unsigned char>(result[i]);
    if (byte >= 'A' && byte <= 'Z') result[i] = static_cast<char>(byte - 'A' + 'a');
    if ((byte & 0xE0U) != 0xC0U || !continues_character(result[i + 1])) continue;
    const auto point = lower_case((byte & 0x1FU) << 6U | (static_cast<unsigned char>(result[i + 1]) & 0x3FU));
    result[i] = static_cast<char>(0xC0U | point >> 6U);
    result[++i] = static_cast<char>(0x80U | (point & 0x3FU));
  }
  return result;
}

std::optional<double> number_in(std::string_view cell, char decimal_point) {
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.find('.') != std::string_view::npos) decimal_point = '.';
  double number = 0;
  const auto* const end = cell.data() + cell.size();
  const auto [rest, error] = fast_float::from_chars_advanced(
      cell.data(), end, number, fast_float::parse_options(fast_float::chars_format::general, decimal_point));
  return error == std::errc() && rest == end && std::isfinite(number) ? std::optional(number) : std::nullopt;
}

bool marks_unobserved(std::string_view cell) {
  const auto mark = folded(cell);
  return mark.empty() || mark == "na" || mark == "nan" || mark == "?";
}

}  // namespace qpn
