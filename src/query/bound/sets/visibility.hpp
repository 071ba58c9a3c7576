#pragma once

#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

struct Visibility {
  double visibility = 1;
  /// Below 1, the coefficient of each cell in a Bell inequality. Uniform outcomes score 0, local models at
  /// most 1, and the behaviour `1 / visibility`.
  std::vector<double> inequality;
};

/// How much of a behaviour that does not signal, mixed with uniform outcomes, still has a local model.
Visibility local_visibility(const Scenario& scenario, std::span<const double> table);

}  // namespace qpn::bound
