#pragma once

#include <functional>

#include "query/optimize/problem.hpp"

namespace qpn::optimize {

/// Where a local search ended.
struct Candidate {
  /// Empty if the objective was nowhere defined.
  Point point;
  double loss = HUGE_VAL;
  double violation = HUGE_VAL;
  /// Of the constraints, so that the search can be taken further.
  std::vector<double> multipliers;
  double penalty = 0;

  [[nodiscard]] bool is_feasible() const { return violation <= 1; }
  /// Feasible points come first, by their loss, and then the others by their violation.
  [[nodiscard]] bool beats(const Candidate& other) const {
    return is_feasible() && other.is_feasible() ? loss < other.loss : violation < other.violation;
  }
};

/// Finds a minimum near a start, precisely enough to compare it with others.
Candidate search_from(const Problem& problem, Objective& objective, Point start, Random& random);

/// Takes a minimum to full precision. A number that plays no part goes back to its place in `given`.
Candidate polish(const Problem& problem, Objective& objective, const Candidate& rough, const Point& given);

/// The last point at which `holds` is true on the way from `inside`, where it is, to `outside`, where it is
/// not.
Point boundary(Point inside, Point outside, const std::function<bool(const Point&)>& holds);

}  // namespace qpn::optimize
