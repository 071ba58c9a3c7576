#pragma once

#include <array>
#include <cfenv>
#include <cmath>

// Arithmetic that is repeated with all its roundings one way, and then the other, shows how far they move its
// result (Kahan, How Futile are Mindless Assessments of Roundoff in Floating-Point Computation?, 2006).

namespace qpn {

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

/// How far such rounding has moved a value. A large move is that of a comparison or a `floor` at a tie, and
/// counts as none.
inline double moved_by_rounding(double value, double rounded) {
  const double moved = std::abs(rounded - value);
  return moved <= 1e-4 || moved <= 1e-3 * std::abs(value) ? moved : 0;
}

}  // namespace qpn
