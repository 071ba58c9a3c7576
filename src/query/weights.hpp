#pragma once

#include <algorithm>
#include <cmath>
#include <numbers>

#include "engine/engine.hpp"

namespace qpn {

/// `value * 2^exponent`, for any exponent.
inline double scaled(double value, std::int64_t exponent) {
  constexpr std::int64_t beyond_doubles = 5000;
  return std::ldexp(value, static_cast<int>(std::clamp(exponent, -beyond_doubles, beyond_doubles)));
}

inline bool is_zero(Weight weight) { return weight.mantissa == 0; }

/// The same number with a mantissa near 1.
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

inline Weight operator/(Weight a, Weight b) {
  a = balanced(a);
  b = balanced(b);
  return {a.mantissa / b.mantissa, a.exponent - b.exponent};
}

inline double to_double(Weight weight) { return scaled(weight.mantissa, weight.exponent); }

inline double log_of(Weight weight) {
  const double plain = to_double(weight);
  return std::isnormal(plain)
             ? std::log(plain)
             : std::log(weight.mantissa) + static_cast<double>(weight.exponent) * std::numbers::ln2;
}

}  // namespace qpn
