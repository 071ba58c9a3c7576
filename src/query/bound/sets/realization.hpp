#pragma once

#include "qbn/table.hpp"
#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

/// One step of a comb as an instrument, from the memory and the step's inputs to its outputs and the next
/// memory.
struct Tooth {
  /// The dimension of the memory that it passes on; 1 for the last step.
  std::size_t memory = 1;
  /// For each cell of the steps so far.
  std::vector<Kraus> maps;
};

/// Steps that make the comb with these coordinates. Each preserves the trace, even if they are slightly off.
std::vector<Tooth> realize(const Scenario& scenario, std::span<const double> coordinates);

}  // namespace qpn::bound
