// Bounds over mixtures of deterministic nets. With constraints this is column generation (Dantzig and Wolfe):
// a small linear program mixes the strategies found so far, and its prices ask for a better one.

#include <algorithm>
#include <set>

#include "base/linear/matrix.hpp"
#include "query/bound/progress.hpp"
#include "query/bound/sets/sets.hpp"
#include "query/bound/sets/strategies.hpp"

namespace qpn::bound {
namespace {

/// The strategies that have the most of a Lagrangian, and the bound that the best of them proves.
std::vector<ScoredStrategy> price(const Problem& problem, std::span<const double> multipliers,
                                  std::size_t count, double& bound) {
  const Lagrangian lagrangian(problem, multipliers);
  Sum total = lagrangian.constant;
  std::vector<double> gains;
  gains.reserve(lagrangian.coefficients.size());
  for (const auto& coefficient : lagrangian.coefficients) {
    gains.push_back(coefficient.value());
    total.widen(coefficient.error());
  }
  auto best = best_strategies(problem.scenario, gains, count, multipliers.empty());
  total.add(best[0].score);
  total.widen(score_error(problem.scenario, gains));
  bound = std::min(bound, total.upper());
  for (auto& each : best) each.score += lagrangian.constant.value();
  return best;
}

}  // namespace

Attempt classical_bound(const Problem& problem) {
  constexpr double wanted_gap = 1e-10;
  const auto& constraints = problem.constraints;
  const auto count = constraints.size();
  Attempt attempt;
  auto candidates = price(problem, std::vector<double>(count), 1, attempt.bound);
  if (count == 0) return {attempt.bound, attempt.bound - candidates[0].score, {{1, candidates[0].strategy}}};

  // Row k is constraint k, and the last says that the weights sum to 1. Two columns take up each row's slack.
  std::vector<double> sums(count + 1);
  sums.back() = 1;
  LinearProgram master(sums);
  for (std::size_t k = 0; k < count; ++k) {
    master.add_column({{{k, 1}}}, violation_cost, 0, HUGE_VAL);
    master.add_column({{{k, -1}}}, constraints[k].is_equality ? violation_cost : 0, 0, HUGE_VAL);
  }
  std::set<Strategy> seen;
  std::vector<const Strategy*> strategies;
  std::vector<double> table(problem.scenario.cells());
  for (double reached = -HUGE_VAL;;) {
    const auto known = strategies.size();
    for (auto& candidate : candidates) {
      if (candidate.score <= reached + wanted_gap) break;
      const auto [strategy, is_new] = seen.insert(std::move(candidate.strategy));
      if (!is_new) continue;
      strategies.push_back(&*strategy);
      const auto cells = cells_of(problem.scenario, *strategy);
      for (const auto cell : cells) table[cell] = 1;
      std::vector<Term> column{{count, 1}};
      for (std::size_t k = 0; k < count; ++k) column.push_back({k, constraints[k].functional.at(table)});
      master.add_column(column, -problem.objective.at(table), 0, HUGE_VAL);
      for (const auto cell : cells) table[cell] = 0;
    }
    if (strategies.size() == known) break;
    if (!master.solve()) return attempt;
    reached = -master.cost();
    candidates = price(problem, master.prices().first(count), count, attempt.bound);
    report_progress(std::log(std::max(attempt.bound - reached, wanted_gap)) / std::log(wanted_gap));
  }

  const auto weights = master.weights();
  for (std::size_t k = 0; k < count; ++k)
    if (weights[2 * k] > tolerance || (constraints[k].is_equality && weights[2 * k + 1] > tolerance))
      return attempt;
  for (std::size_t i = 0; i < strategies.size(); ++i) {
    const double weight = weights[2 * count + i];
    if (weight <= 0) continue;
    attempt.mixture.push_back({weight, *strategies[i]});
    for (const auto cell : cells_of(problem.scenario, *strategies[i])) table[cell] += weight;
  }
  attempt.gap = std::abs(attempt.bound - problem.objective.at(table));
  return attempt;
}

}  // namespace qpn::bound
