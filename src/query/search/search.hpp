#pragma once

#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

/// Numerical searches over a few real parameters. They find a best point, and prove nothing.
namespace qpn::search {

struct Parameter {
  double start = 0;
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
};

/// Gives nothing where it is not defined.
using Objective = std::function<std::optional<double>(std::span<const double>)>;

struct Found {
  std::vector<double> point;
  double value = HUGE_VAL;
};

/// The least value found from the start and from a few seeded random points. It stops early once it has
/// `good_enough`. The point is empty if the objective was nowhere defined.
Found minimize(std::span<const Parameter> parameters, const Objective& objective, std::uint64_t seed,
               double good_enough = -HUGE_VAL);

/// The last point at which `holds` is true on the way from `inside`, where it is, to `outside`, where it is
/// not.
double boundary(double inside, double outside, const std::function<bool(double)>& holds);

}  // namespace qpn::search
