#pragma once

#include "query/optimize/problem.hpp"

/// Why a search ended where it did, if not at a minimum. `start` is a point at which the objective is
/// defined.
namespace qpn::optimize {

/// Whether the loss falls without bound beyond `end`: far away, or at a pole.
bool is_unbounded(const Problem& problem, Objective& objective, const Point& start, const Point& end);

/// Whether the loss still falls at `end`, into points that are not defined. If so, the last point evaluated
/// is one.
bool is_blocked(const Problem& problem, Objective& objective, const Point& end);

}  // namespace qpn::optimize
