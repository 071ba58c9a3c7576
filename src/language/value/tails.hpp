#pragma once

#include <cmath>
#include <utility>

#include "language/value/elementary.hpp"
#include "language/value/value.hpp"
#include "syntax/tree.hpp"

/// Arithmetic on a head and a tail (Dekker, 1971), so that `flip(1 - p)` and `1 - exp(-t)` keep the digits of
/// a tiny `p` or `t`. Tails start at a sum that swallows a small term, or at a result near 1, and other sums
/// end them.
namespace qpn::tails {

/// A larger share of a sum keeps ten digits without a tail.
inline constexpr double slight = 0x1p-20;

inline bool is_near_unit(double x) { return std::abs(std::abs(x) - 1) < slight; }

/// A number that has a tail as a sum of two, of which the first is the short decimal that it is near, if any.
/// The second is 0 for any other value.
std::pair<double, double> apart(const Value& value);

/// For two numbers that are not traced. Nothing if doubles do as well.
std::optional<Value> apply(syntax::Operator op, const Value& left, const Value& right);
std::optional<Value> apply(Elementary function, const Value& number);

/// With the tail of its decimal digits, if it is one such as 0.999999999999.
Value literal(Complex number);

}  // namespace qpn::tails
