// Bounds over the no-signalling polytope. The solver gets the dual program, which has a row for each
// marginal: it adds multiples of the constraints and of the probabilities to the objective until only a
// constant is left.

#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/linear/matrix.hpp"
#include "query/bound/sets/collins_gisin.hpp"
#include "query/bound/sets/sets.hpp"

namespace qpn::bound {

void check_polytope_size(const Scenario& scenario) {
  if (const auto dimension = CollinsGisin(scenario).size() - 1; dimension > limits::polytope_dimension)
    throw Error(Code::limit,
                fmt::format("these behaviours form a polytope of dimension {}, and the limit is {}",
                            dimension, limits::polytope_dimension));
}

Attempt nonsignalling_bound(const Problem& problem) {
  const CollinsGisin marginals(problem.scenario);
  const auto cells = problem.scenario.cells(), count = problem.constraints.size();
  std::vector<double> sums(marginals.size());
  for (const auto& term : marginals.functional(problem.objective).terms) sums[term.index] = -term.value;
  LinearProgram program(sums);
  for (const auto& constraint : problem.constraints) {
    const auto column = marginals.functional(constraint.functional);
    program.add_column(column.terms, column.constant, constraint.is_equality ? -violation_cost : 0,
                       violation_cost);
  }
  for (std::size_t cell = 0; cell < cells; ++cell) {
    const auto column = marginals.cell(cell);
    const bool has_constant = column[0].index == 0;
    program.add_column(std::span(column).subspan(has_constant ? 1 : 0), has_constant ? 1 : 0, 0, HUGE_VAL);
  }
  if (!program.solve()) return {};

  const auto multipliers = program.weights();
  Lagrangian lagrangian(problem, multipliers.first(count));
  for (std::size_t cell = 0; cell < cells; ++cell)
    lagrangian.coefficients[cell].add(std::max(multipliers[count + cell], 0.0));
  const auto rest = marginals.coefficients(lagrangian);
  Sum bound = rest[0];
  // Each marginal is between 0 and 1.
  for (const auto& coefficient : std::span(rest).subspan(1)) bound.add(std::max(coefficient.upper(), 0.0));

  std::vector<double> point{1};
  for (const double price : program.prices().subspan(1)) point.push_back(-price);
  const auto table = marginals.table(std::move(point));
  const auto is_met = [&](const Constraint& constraint) {
    const double value = constraint.functional.at(table);
    return (constraint.is_equality ? std::abs(value) : -value) <= tolerance;
  };
  if (std::ranges::min(table) < -tolerance || !std::ranges::all_of(problem.constraints, is_met))
    return {bound.upper()};
  return {bound.upper(), std::abs(bound.upper() - problem.objective.at(table))};
}

}  // namespace qpn::bound
