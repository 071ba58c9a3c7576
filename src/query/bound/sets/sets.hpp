#pragma once

#include "base/diagnostic.hpp"
#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

/// Each of these takes a problem whose functionals have coefficients of about 1. One that is too large is a
/// `limit` error, and the `check_` functions throw that from the scenario alone.

/// Mixtures of deterministic parties or steps.
Attempt classical_bound(const Problem& problem);

Attempt nonsignalling_bound(const Problem& problem);
void check_polytope_size(const Scenario& scenario);

/// The level counts the projectors in a product. Without one, a product has at most one for each party.
Attempt npa_bound(const Problem& problem, std::optional<std::size_t> level);
void check_npa_size(const Scenario& scenario, std::optional<std::size_t> level);

Attempt comb_bound(const Problem& problem);

/// The nets that a bound ranges over.
struct NetSet {
  enum class Kind : std::uint8_t { classical, nonsignalling, npa, comb };
  Kind kind;
  std::optional<std::size_t> level;
};

void check_size(const Scenario& scenario, const NetSet& set);

/// A proved bound, and a point that shows how near it is to the set's optimum. Throws an
/// `impossible` error if it is proved that nothing meets the constraints, and an `imprecise` one if a solver
/// fails.
Attempt maximize(Problem problem, const NetSet& set);

inline Error solver_failure() { return {Code::imprecise, "the solver failed to find this to within 1e-6"}; }

}  // namespace qpn::bound
