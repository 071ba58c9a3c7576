#include "base/rounding.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <numbers>

#include "base/big_functions.hpp"

namespace qpn {

/// The finalizer of SplitMix64 (Steele, Lea and Flood, 2014).
double scatter(double number, unsigned seed) {
  std::uint64_t bits = std::bit_cast<std::uint64_t>(std::abs(number)) + 0x9E3779B97F4A7C15 * (seed + 1);
  bits = (bits ^ bits >> 30U) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27U) * 0x94D049BB133111EB;
  return static_cast<double>((bits ^ bits >> 31U) >> 11U) * 0x1p-52 - 1;
}

bool may_be_rounded(double number) {
  constexpr int exact_bits = 24;
  return std::countr_zero(std::bit_cast<std::uint64_t>(number)) < exact_bits;
}

BigFloat varied(double number, unsigned variant) {
  constexpr double change = 0x1p-49;
  const BigFloat big = number;
  if (variant == 0 || !may_be_rounded(number)) return big;
  return big + big * (change * scatter(number, variant));
}

BigFloat varied(const BigFloat& number, unsigned variant) {
  constexpr double change = 0x1p-226;
  return variant == 0 ? number : number + number * (change * scatter(number.mantissa(), variant));
}

BigFloat as_written(double number, unsigned variant) {
  static const BigFloat pi = big::arg(-1);
  if (is_right_angle(number)) return varied(pi * (std::round(2 * number / std::numbers::pi) / 2), variant);
  if (!may_be_rounded(number) || is_exact_integer(number)) return number;
  std::array<char, 32> text{};
  char* const end =
      std::to_chars(text.begin(), text.end(), std::abs(number), std::chars_format::scientific).ptr;
  char* const mark = std::find(text.begin(), end, 'e');
  char* const last = std::remove(text.begin(), mark, '.');
  // One result of arithmetic in a thousand is this short by chance. A row of nines is longer.
  constexpr int most_digits = 13, most_near_one = 15;
  const bool is_near_one = std::abs(std::abs(number) - 1) < 1e-9;
  const auto count = static_cast<int>(last - text.begin());
  if (count > (is_near_one ? most_near_one : most_digits)) return varied(number, variant);
  std::int64_t digits = 0;
  int exponent = 0;
  std::from_chars(text.begin(), last, digits);
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  return varied(
      std::copysign(static_cast<double>(digits), number) * big::pow(10, exponent + 1 - count).real(),
      variant);
}

}  // namespace qpn
