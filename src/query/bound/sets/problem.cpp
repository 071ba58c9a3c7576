#include "query/bound/sets/problem.hpp"

#include <algorithm>

#include "query/bound/sets/collins_gisin.hpp"

namespace qpn::bound {
namespace {

/// The constant functionals of combs are `Y ⊗ I` on the last step's outputs, where the trace of Y over that
/// step's inputs is a constant functional of the steps before.
bool is_constant_on_combs(Scenario scenario, std::vector<double> coefficients, double allowed) {
  while (!scenario.stages.empty()) {
    const auto size = scenario.dimension();
    const auto last = scenario.stages.back();
    scenario.stages.pop_back();
    const auto earlier_size = scenario.dimension(), out = last.dimension_out, own = last.dimension_in * out;
    std::vector<double> traced(scenario.coordinates());
    for (std::size_t index = 0; index < coefficients.size(); ++index) {
      const auto cell = index / size / size, i = index / size % size, j = index % size;
      const auto first = ((cell - cell % last.outcomes) * size + i - i % out) * size + j - j % out;
      if (std::abs(coefficients[index] - (i % out == j % out ? coefficients[first] : 0)) > allowed)
        return false;
      if (index == first && i % own == j % own)
        traced[(cell / last.outcomes / last.settings * earlier_size + i / own) * earlier_size + j / own] +=
            coefficients[index];
    }
    coefficients = std::move(traced);
  }
  return true;
}

}  // namespace

std::size_t Scenario::cells() const {
  std::size_t count = 1;
  for (const auto& stage : stages) count *= stage.settings * stage.outcomes;
  return count;
}

std::size_t Scenario::dimension() const {
  std::size_t size = 1;
  for (const auto& stage : stages) size *= stage.dimension_in * stage.dimension_out;
  return size;
}

double Functional::at(std::span<const double> coordinates) const {
  double value = constant;
  for (const auto& term : terms) value += term.value * coordinates[term.index];
  return value;
}

double Functional::largest_term() const {
  double largest = 0;
  for (const auto& term : terms) largest = std::max(largest, std::abs(term.value));
  return largest;
}

double Functional::size() const {
  double total = std::abs(constant);
  for (const auto& term : terms) total += std::abs(term.value);
  return total;
}

bool Functional::is_dyadic() const {
  std::vector<double> numbers{constant};
  for (const auto& term : terms) numbers.push_back(term.value);
  return add_up_exactly(numbers);
}

double Functional::uncertainty() const { return error + (is_dyadic() ? 0 : coefficient_rounding * size()); }

Lagrangian::Lagrangian(const Problem& problem, std::span<const double> multipliers)
    : coefficients(problem.scenario.coordinates()) {
  add(1, problem.objective);
  for (std::size_t k = 0; k < problem.constraints.size(); ++k)
    if (const auto& constraint = problem.constraints[k]; constraint.is_equality || multipliers[k] > 0)
      add(multipliers[k], constraint.functional);
}

void Lagrangian::add(double multiplier, const Functional& functional) {
  constant.add(multiplier, functional.constant);
  constant.widen(std::abs(multiplier) * functional.uncertainty());
  for (const auto& term : functional.terms) coefficients[term.index].add(multiplier, term.value);
}

Attempt verified_attempt(const Problem& problem, const SemidefiniteProgram& program,
                         const std::function<Attempt(const SemidefiniteSolution&)>& verify) {
  Attempt attempt;
  auto solution = solve(program);
  for (int round = 0; solution; solution = refine(program, *solution)) {
    attempt = verify(*solution);
    if (attempt.is_accurate(problem) || round++ == problem.refinements) break;
  }
  return attempt;
}

bool add_up_exactly(std::span<const double> numbers) {
  double size = 0;
  for (const double number : numbers) {
    if (const double units = number * 0x1p20; units != std::floor(units)) return false;
    size += std::abs(number);
  }
  return size < 0x1p30;
}

bool is_constant(const Scenario& scenario, const Functional& functional, double allowed) {
  if (scenario.has_parties)
    return std::ranges::all_of(CollinsGisin(scenario).functional(functional).terms,
                               [&](const Term& term) { return std::abs(term.value) <= allowed; });
  std::vector<double> coefficients(scenario.coordinates());
  for (const auto& term : functional.terms) coefficients[term.index] = term.value;
  return is_constant_on_combs(scenario, std::move(coefficients), allowed);
}

}  // namespace qpn::bound
