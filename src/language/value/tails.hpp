#pragma once

#include <cmath>
#include <utility>

#include "language/value/elementary.hpp"
#include "language/value/value.hpp"
#include "syntax/tree.hpp"

/// Arithmetic on a head and a tail (Dekker, 1971), so that `flip(1 - p)` and `1 - exp(-t)` keep the digits of
/// a small `p` or `t`. Tails start at a sum that swallows a slight term or leaves a right angle, or at a
/// result near 1, and other sums end them.
namespace qpn::tails {

/// A larger share of a sum keeps ten digits without a tail.
inline constexpr double slight = 0x1p-20;

/// A larger share keeps all but the last few bits, as estimates of error take a table's entries to do.
inline constexpr double small = 0x1p-5;

inline bool is_near_unit(double x, double within = small) { return std::abs(std::abs(x) - 1) < within; }

inline double extent(Complex z) { return std::abs(z.real()) + std::abs(z.imag()); }
/// How far a number is from 1 or -1 if it is near one of them, and else from 0.
double significant_part(const Value& number);
/// The size to which the rounding of a number is proportional; 0 for an integer.
double rounded_part(const Value& number);

/// A number that has a tail as a sum of two, of which the first is the short decimal or the right angle that
/// it is near, if any. The second is 0 for any other value.
std::pair<double, double> apart(const Value& value);
/// Whether one double would keep under ten digits of the second of those.
inline bool has_slight_rest(std::pair<double, double> parts) {
  return parts.second != 0 && std::abs(parts.second) < slight * std::abs(parts.first);
}

/// For two numbers that are not traced. Nothing if doubles do as well.
std::optional<Value> apply(syntax::Operator op, const Value& left, const Value& right);
std::optional<Value> apply(Elementary function, const Value& number);

/// With the tail of its decimal digits, if it is one such as 0.999999999999.
Value literal(Complex number);

}  // namespace qpn::tails
