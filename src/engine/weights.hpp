#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "base/big_float.hpp"
#include "base/scaled.hpp"

namespace qpn {

/// A probability, or a mean, that a double may be unable to hold.
using Weight = Scaled<double>;

/// `value * 2^exponent`, for any exponent.
inline double scaled(double value, std::int64_t exponent) {
  constexpr std::int64_t beyond_doubles = 5000;
  return std::ldexp(value, static_cast<int>(std::clamp(exponent, -beyond_doubles, beyond_doubles)));
}

inline double to_double(Weight weight) { return scaled(weight.mantissa, weight.exponent); }
inline Weight to_weight(const BigFloat& number) { return {number.mantissa(), number.exponent()}; }
inline Weight to_weight(Weight weight) { return weight; }
inline BigFloat to_big(Weight weight) { return {weight.mantissa, weight.exponent}; }

inline bool is_zero(Weight weight) { return weight.mantissa == 0; }
inline Weight modulus(Weight weight) { return {std::abs(weight.mantissa), weight.exponent}; }

/// The same number with a mantissa of size 1/2 to 1.
inline Weight balanced(Weight weight) {
  int shift = 0;
  const double mantissa = std::frexp(weight.mantissa, &shift);
  return {mantissa, weight.exponent + shift};
}

inline Weight operator+(Weight a, Weight b) {
  if (is_zero(a) || is_zero(b)) return is_zero(a) ? b : a;
  if (a.exponent == b.exponent) return {a.mantissa + b.mantissa, a.exponent};
  a = balanced(a);
  b = balanced(b);
  if (a.exponent < b.exponent) std::swap(a, b);
  return {a.mantissa + scaled(b.mantissa, b.exponent - a.exponent), a.exponent};
}

inline Weight operator-(Weight a, Weight b) { return a + Weight{-b.mantissa, b.exponent}; }
inline bool operator<(Weight a, Weight b) { return (a - b).mantissa < 0; }

inline Weight operator*(Weight a, Weight b) {
  a = balanced(a);
  b = balanced(b);
  return {a.mantissa * b.mantissa, a.exponent + b.exponent};
}
inline Weight operator*(double factor, Weight weight) { return Weight{factor} * weight; }

inline Weight operator/(Weight a, Weight b) {
  a = balanced(a);
  b = balanced(b);
  return {a.mantissa / b.mantissa, a.exponent - b.exponent};
}

/// The square root of the size.
inline Weight root_of(Weight weight) {
  const std::int64_t odd = weight.exponent % 2;
  return {std::sqrt(scaled(std::abs(weight.mantissa), odd)), (weight.exponent - odd) / 2};
}

inline double log_of(Weight weight) {
  const double plain = to_double(weight);
  return std::isnormal(plain)
             ? std::log(plain)
             : std::log(weight.mantissa) + static_cast<double>(weight.exponent) * std::numbers::ln2;
}

}  // namespace qpn
