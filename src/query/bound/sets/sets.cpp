#include "query/bound/sets/sets.hpp"

#include <algorithm>
#include <utility>

#include "base/diagnostic.hpp"
#include "query/bound/sets/strategies.hpp"

namespace qpn::bound {
namespace {

/// Divides by a power of two, which is exact, so that the largest coefficient is between 1 and 2. Returns
/// that power.
double normalize(Functional& functional) {
  const double largest = functional.terms.empty() ? std::abs(functional.constant) : functional.largest_term();
  if (largest == 0) return 1;
  const double scale = std::ldexp(1.0, std::ilogb(largest));
  functional.constant /= scale;
  functional.error /= scale;
  for (auto& term : functional.terms) term.value /= scale;
  return scale;
}

Attempt attempt_on(const NetSet& set, const Problem& problem) {
  switch (set.kind) {
    case NetSet::Kind::classical: return classical_bound(problem);
    case NetSet::Kind::nonsignalling: return nonsignalling_bound(problem);
    case NetSet::Kind::npa: return npa_bound(problem, set.level);
    default: return comb_bound(problem);
  }
}

Error unmet_constraints() { return {Code::impossible, "no net of this type meets these constraints"}; }

/// Drops each constraint whose constant outweighs all its terms, or throws if none can meet it.
void settle_constraints(std::vector<Constraint>& constraints) {
  std::erase_if(constraints, [](const Constraint& constraint) {
    const auto& functional = constraint.functional;
    double reach = functional.error;
    for (const auto& term : functional.terms) reach += 2 * std::abs(term.value);
    if (reach > 0 && std::abs(functional.constant) <= reach) return false;
    if (functional.constant < 0 || (constraint.is_equality && functional.constant > 0))
      throw unmet_constraints();
    return true;
  });
}

Attempt accurate_attempt(const NetSet& set, Problem& problem) {
  // Most programs that need refining need it once or twice.
  constexpr int most_refinements = 6;
  auto found = attempt_on(set, problem);
  if (found.is_accurate(problem)) return found;
  const Problem feasibility{
      .scenario = problem.scenario, .constraints = problem.constraints, .seeks_contradiction = true};
  if (!problem.constraints.empty() && attempt_on(set, feasibility).bound < 0) throw unmet_constraints();
  problem.refinements = most_refinements;
  if (set.kind == NetSet::Kind::npa || set.kind == NetSet::Kind::comb) found = attempt_on(set, problem);
  if (found.is_accurate(problem)) return found;
  Error error = solver_failure();
  if (problem.constraints.empty()) throw Error(std::move(error));
  throw std::move(error).hint(
      "constraints that can only just be met make a problem ill-conditioned; leave them a little room");
}

}  // namespace

void check_size(const Scenario& scenario, const NetSet& set) {
  if (set.kind == NetSet::Kind::classical) check_strategy_count(scenario);
  if (set.kind == NetSet::Kind::nonsignalling) check_polytope_size(scenario);
  if (set.kind == NetSet::Kind::npa) check_npa_size(scenario, set.level);
}

Attempt maximize(Problem problem, const NetSet& set) {
  settle_constraints(problem.constraints);
  for (auto& constraint : problem.constraints) normalize(constraint.functional);
  const Functional offset{.constant = std::exchange(problem.objective.constant, 0),
                          .error = std::exchange(problem.objective.error, 0)};
  const double scale = normalize(problem.objective);
  problem.accuracy = std::clamp(1e-6 / scale, 1e-7, 1e-5);
  auto found = accurate_attempt(set, problem);
  Sum total;
  total.add(offset.constant);
  total.add(scale, found.bound);
  total.widen(offset.uncertainty());
  found.bound = total.upper();
  found.gap = scale * found.gap + 2 * total.error();
  if (!std::isfinite(found.bound)) throw Error(Code::value, "the result is not a finite number");
  return found;
}

}  // namespace qpn::bound
