#pragma once

#include <random>

#include "engine/engine.hpp"
#include "language/elaborate/program.hpp"
#include "query/result.hpp"

namespace qpn {

struct BoundOutcome {
  /// The net that was asked about.
  InstancePtr net;
  Result result;
  /// For the block: the unknown is a net that attains the bound.
  Scope scope;
};

/// Runs a `bound`. Unless it `solves`, it only checks the type and the net, and the result is empty.
BoundOutcome run_bound(const syntax::Search& search, const Scope& scope, Program& program, Engine& engine,
                       std::mt19937_64& random, bool solves);

/// A number to nine significant digits, rounded up.
std::string upper_text(double bound);

}  // namespace qpn
