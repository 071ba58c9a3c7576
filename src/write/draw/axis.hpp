#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "write/draw/charts.hpp"

namespace qpn::drawing {

/// A range that holds the finite ones of some values, with ticks at round numbers. It is logarithmic where
/// they span decades, and a linear one would hide many of them.
class Axis {
 public:
  /// Bars start at 0 or, on a logarithmic axis, at the low end, where 0 is then drawn.
  enum class Ends : std::uint8_t { at_values, at_ticks, for_bars };
  Axis(std::span<const double> values, Ends ends);

  /// From 0 at the low end to 1 at the high one.
  [[nodiscard]] double share(double value) const;
  [[nodiscard]] std::vector<Bar> ticks() const;

 private:
  bool is_logarithmic_;
  /// Exponents of ten, if it is logarithmic.
  double low_;
  double high_;
  double step_ = 1;
};

}  // namespace qpn::drawing
