#pragma once

#include <array>
#include <cfenv>
#include <cmath>
#include <numbers>

#include "base/big_float.hpp"

/// Ways to see how far rounding moves a result: its inputs are changed at random (Parker, Monte Carlo
/// Arithmetic, 1997), or all its roundings go one way and then the other (Kahan, How Futile are Mindless
/// Assessments of Roundoff in Floating-Point Computation?, 2006).
namespace qpn {

/// From -1 to 1, and the same for numbers of the same size, as their rounding is.
double scatter(double number, unsigned seed);

/// A number whose last bits are all zero, such as 1/2, was not.
bool may_be_rounded(double number);

inline bool is_exact_integer(double number) {
  return std::abs(number) <= 0x1p53 && number == std::trunc(number);
}

/// The nearest multiple of π/2, as doubles compute it.
inline double nearest_right_angle(double angle) {
  return std::round(angle / (std::numbers::pi / 2)) * (std::numbers::pi / 2);
}
/// Whether it is such a multiple, of no more than a few turns, and is not 0.
inline bool is_right_angle(double angle) {
  constexpr double few_turns = 26;
  return std::abs(angle) > 1 && std::abs(angle) < few_turns && angle == nearest_right_angle(angle);
}

/// A number in 256 bits. In any variant but 0, one that may have been rounded is moved by a few times that
/// rounding.
BigFloat varied(double number, unsigned variant);

/// The same for what was rounded to 256 bits.
BigFloat varied(const BigFloat& number, unsigned variant);

/// The same for a constant of a program, where a multiple of π/2, an integer and a short decimal are what
/// they spell.
BigFloat as_written(double number, unsigned variant);

inline constexpr std::array<int, 2> rounding_directions{FE_UPWARD, FE_DOWNWARD};

/// Sets the processor's direction of rounding until the end of the block.
class ScopedRounding {
 public:
  explicit ScopedRounding(int direction) { std::fesetround(direction); }
  ScopedRounding(const ScopedRounding&) = delete;
  ScopedRounding& operator=(const ScopedRounding&) = delete;
  ~ScopedRounding() { std::fesetround(earlier_); }

 private:
  int earlier_ = std::fegetround();
};

}  // namespace qpn
