// Bounds over quantum behaviours, by one level of the NPA hierarchy.
//
// For a positive X, the sum of X's entries times those of a moment matrix is not negative. So that sum may be
// added to the Lagrangian, and the solver finds an X which cancels every moment but the constant. What it
// fails to cancel counts in full, since no moment is larger than 1.

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/linear/matrix.hpp"
#include "query/bound/sets/collins_gisin.hpp"
#include "query/bound/sets/elimination.hpp"
#include "query/bound/sets/moments.hpp"
#include "query/bound/sets/sets.hpp"
#include "query/bound/solvers/semidefinite.hpp"

namespace qpn::bound {
namespace {

/// If `sign * functional >= 0` can only just be met, by the best outcomes for every setting, adds the cells
/// of the other outcomes to `cells`. Such constraints say that something never happens, or that it always
/// does.
bool add_forbidden_cells(const Scenario& scenario, const Functional& functional, double sign,
                         std::vector<std::size_t>& cells) {
  constexpr double rounding = 1e-15, clearly_worse = 1e-9;
  if (functional.error > clearly_worse) return false;
  std::size_t outcomes = 1;
  for (const auto& party : scenario.stages) outcomes *= party.outcomes;
  // The cell with the same settings and the outcomes 0 stands for its row.
  const auto row_of = [&](std::size_t cell) {
    std::size_t row = 0, stride = 1;
    for (auto party = scenario.stages.rbegin(); party != scenario.stages.rend(); ++party) {
      const auto own = cell / stride % (party->settings * party->outcomes);
      row += (own - own % party->outcomes) * stride;
      stride *= party->settings * party->outcomes;
    }
    return row;
  };
  std::map<std::size_t, SparseRow> rows;
  for (const auto& term : functional.terms) rows[row_of(term.index)][term.index] = sign * term.value;
  SparseRow best;
  double most = sign * functional.constant, size = std::abs(most);
  for (const auto& [row, gains] : rows) {
    auto& gain = best[row] = gains.size() < outcomes ? 0 : -HUGE_VAL;
    for (const auto& entry : gains) gain = std::max(gain, entry.second);
    most += gain;
    size += std::abs(gain);
  }
  if (std::abs(most) > rounding * size) return false;
  for (std::size_t cell = 0; cell < scenario.cells(); ++cell)
    if (const auto row = rows.find(row_of(cell)); row != rows.end())
      if (row->second[cell] < best[row->first] - clearly_worse) cells.push_back(cell);
  return true;
}

class NpaProgram {
 public:
  NpaProgram(const Problem& problem, std::optional<std::size_t> level)
      : problem_(problem), marginals_(problem.scenario), matrix_(problem.scenario, level) {}

  Attempt run() {
    const auto objective = in_moments(problem_.objective);
    for (const auto& constraint : problem_.constraints) rows_.push_back(in_moments(constraint.functional));
    restrict_to_face();
    for (std::size_t k = 0; k < rows_.size(); ++k) {
      if (k < problem_.constraints.size() && !problem_.constraints[k].is_equality) continue;
      auto row = rows_[k];
      row[moments() + k] = 1;
      // If the equations contradict each other, their sum is a constant, and a multiple of it bounds
      // anything.
      if (auto rest = equations_.add(std::move(row)); std::abs(rest[0]) > tolerance) {
        std::vector<double> multipliers(rows_.size());
        add_origins(rest, -violation_cost / rest[0], multipliers);
        return {proved_bound(multipliers, {})};
      }
    }
    return verified_attempt(problem_, program_for(objective), [&](const SemidefiniteSolution& solution) {
      std::vector<double> multipliers(rows_.size());
      for (std::size_t i = 0; i < inequalities_.size(); ++i)
        multipliers[inequalities_[i]] = std::max(solution.dual[i + 1][0], 0.0);
      const auto rest = remainder(multipliers, solution.dual[0]);
      for (const auto& [moment, equation] : equations_.solved())
        add_origins(equation, -rest[moment].value(), multipliers);
      const double bound = proved_bound(multipliers, solution.dual[0]);
      return Attempt{bound, gap_to(bound, solution, objective)};
    });
  }

 private:
  [[nodiscard]] std::size_t moments() const { return matrix_.moments(); }

  [[nodiscard]] SparseRow in_moments(const Functional& of_cells) const {
    const auto functional = marginals_.functional(of_cells);
    SparseRow row{{0, functional.constant}};
    for (const auto& term : functional.terms) {
      if (flush(term.value, 1) == 0) continue;
      const auto moment = matrix_.moment_of(term.index);
      if (!moment)
        throw Error(Code::query,
                    "this level of the NPA hierarchy is too low for the correlations of so many parties")
            .hint("the level must be at least half the number of parties");
      row[*moment] = term.value;
    }
    return row;
  }

  /// Facial reduction. The projector of a cell that never happens annihilates the state, so no moment matrix
  /// is strictly positive, which an interior-point method needs. Each such vector gives equations, and drops
  /// a row.
  void restrict_to_face() {
    std::vector<std::size_t> cells;
    for (const auto& constraint : problem_.constraints)
      if (!add_forbidden_cells(problem_.scenario, constraint.functional, 1, cells) && constraint.is_equality)
        add_forbidden_cells(problem_.scenario, constraint.functional, -1, cells);
    Elimination kernel(1, matrix_.rows());
    for (const auto cell : cells) {
      const auto projector = marginals_.cell(cell);
      for (std::size_t row = 0; row < matrix_.rows(); ++row) {
        SparseRow vector;
        for (const auto& term : matrix_.product(row, projector).value_or(std::vector<Term>()))
          vector[term.index] += term.value;
        const auto known = kernel.solved().size();
        kernel.add(vector);
        for (std::size_t other = 0; kernel.solved().size() > known && other < matrix_.rows(); ++other) {
          auto& equation = rows_.emplace_back();
          for (const auto& [column, value] : vector)
            if (matrix_.at(other, column) != MomentMatrix::zero) equation[matrix_.at(other, column)] += value;
        }
      }
    }
    for (std::size_t row = 0; row < matrix_.rows(); ++row)
      if (!kernel.solved().contains(row)) kept_.push_back(row);
  }

  /// Calls `visit(moment, i, j)` for each entry of the lower triangle of the rows that are kept.
  template <class Visit>
  void each_entry(const Visit& visit) const {
    for (std::size_t i = 0; i < kept_.size(); ++i)
      for (std::size_t j = 0; j <= i; ++j)
        if (const auto moment = matrix_.at(kept_[i], kept_[j]); moment != MomentMatrix::zero)
          visit(moment, i, j);
  }

  /// Calls `visit(free moment, coefficient)` for each term of a moment, once the equations are solved.
  template <class Visit>
  void substitute(std::size_t moment, const Visit& visit) const {
    const auto found = equations_.solved().find(moment);
    if (found == equations_.solved().end()) return visit(moment, 1.0);
    for (const auto& [other, value] : found->second)
      if (other != moment && other < moments()) visit(other, -value);
  }

  /// Each equation carries the multiples of `rows_` that it is the sum of.
  void add_origins(const SparseRow& equation, double factor, std::vector<double>& multipliers) const {
    for (auto entry = equation.lower_bound(moments()); entry != equation.end(); ++entry)
      multipliers[entry->first - moments()] += factor * entry->second;
  }

  /// Block 0 is the moment matrix, and each other one an inequality.
  SemidefiniteProgram program_for(const SparseRow& objective) {
    SemidefiniteProgram program{.sizes = {kept_.size()}};
    std::vector<SemidefiniteProgram::Sparse> matrices(moments());
    const auto add = [&](std::size_t moment, std::size_t place, double value) {
      substitute(moment, [&](std::size_t free, double factor) {
        matrices[free].push_back({static_cast<std::uint32_t>(program.sizes.size() - 1),
                                  static_cast<std::uint32_t>(place), factor * value});
      });
    };
    each_entry([&](std::size_t moment, std::size_t i, std::size_t j) { add(moment, packed(i, j), 1); });
    for (std::size_t k = 0; k < problem_.constraints.size(); ++k) {
      if (problem_.constraints[k].is_equality || always_holds(rows_[k])) continue;
      inequalities_.push_back(k);
      program.sizes.push_back(1);
      for (const auto& [moment, value] : rows_[k]) add(moment, 0, value);
    }
    auto gains = substituted(objective);
    program.constant = std::move(matrices[0]);
    for (std::size_t moment = 1; moment < moments(); ++moment) {
      if (matrices[moment].empty()) continue;
      free_.push_back(moment);
      program.matrices.push_back(std::move(matrices[moment]));
      program.gains.push_back(gains[moment]);
    }
    if (problem_.seeks_contradiction) {
      // One more variable raises every diagonal entry, and is to be as small as it can.
      auto& identity = program.matrices.emplace_back();
      for (std::uint32_t block = 0; block < program.sizes.size(); ++block)
        for (std::size_t i = 0; i < program.sizes[block]; ++i)
          identity.push_back({block, static_cast<std::uint32_t>(packed(i, i)), 1});
      program.gains.push_back(-64);
    } else if (free_.empty()) {
      program.matrices.emplace_back();
      program.gains.push_back(0);
    }
    return program;
  }

  [[nodiscard]] SparseRow substituted(const SparseRow& row) const {
    SparseRow result;
    for (const auto& entry : row)
      substitute(entry.first,
                 [&](std::size_t free, double factor) { result[free] += factor * entry.second; });
    return result;
  }

  [[nodiscard]] bool always_holds(const SparseRow& inequality) const {
    return std::ranges::all_of(substituted(inequality), [](const auto& entry) {
      return (entry.first == 0 ? -entry.second : std::abs(entry.second)) <= 1e-12;
    });
  }

  /// The coefficient of each moment in the Lagrangian plus X. That of marginals which are no moments comes
  /// last.
  [[nodiscard]] std::vector<Sum> remainder(std::span<const double> multipliers,
                                           std::span<const double> x) const {
    std::vector<Sum> rest(moments() + 1);
    const auto coefficients = marginals_.coefficients(Lagrangian(problem_, multipliers));
    for (std::size_t marginal = 0; marginal < coefficients.size(); ++marginal) {
      if (const auto moment = matrix_.moment_of(marginal))
        rest[*moment] = coefficients[marginal];
      else
        rest.back().add(coefficients[marginal].largest_size());
    }
    for (auto k = problem_.constraints.size(); k < rows_.size(); ++k)
      for (const auto& [moment, value] : rows_[k]) rest[moment].add(multipliers[k], value);
    if (!x.empty())
      each_entry([&](std::size_t moment, std::size_t i, std::size_t j) {
        rest[moment].add(i == j ? 1 : 2, x[packed(i, j)]);
      });
    return rest;
  }

  [[nodiscard]] double proved_bound(std::span<const double> multipliers, std::span<const double> x) const {
    const auto rest = remainder(multipliers, x);
    Sum bound = rest[0];
    for (const auto& coefficient : std::span(rest).subspan(1)) bound.add(coefficient.largest_size());
    // The trace of a moment matrix is at most its size.
    if (!x.empty()) bound.add(static_cast<double>(kept_.size()), positivity_defect(x, kept_.size()));
    return bound.upper();
  }

  [[nodiscard]] double gap_to(double bound, const SemidefiniteSolution& solution,
                              const SparseRow& objective) const {
    std::vector<double> values(moments());
    values[0] = 1;
    for (std::size_t i = 0; i < free_.size(); ++i) values[free_[i]] = solution.y[i];
    const auto at = [&](const SparseRow& row) {
      double total = 0;
      for (const auto& [moment, value] : substituted(row)) total += value * values[moment];
      return total;
    };
    std::vector<double> matrix(packed(kept_.size(), 0));
    each_entry([&](std::size_t moment, std::size_t i, std::size_t j) {
      matrix[packed(i, j)] = at({{moment, 1}});
    });
    Infeasibility off;
    off.add(matrix, solution.dual[0], kept_.size());
    for (std::size_t i = 0; i < inequalities_.size(); ++i)
      off.add(std::max(-at(rows_[inequalities_[i]]), 0.0), solution.dual[i + 1][0]);
    return off.largest <= tolerance ? std::abs(bound - at(objective)) + off.gain : HUGE_VAL;
  }

  const Problem& problem_;
  const CollinsGisin marginals_;
  const MomentMatrix matrix_;
  /// The constraints as functions of moments, and then the equations of the face.
  std::vector<SparseRow> rows_;
  Elimination equations_{1, matrix_.moments()};
  /// The rows of the matrix, the constraints and the moments that the solver sees.
  std::vector<std::size_t> kept_, inequalities_, free_;
};

}  // namespace

void check_npa_size(const Scenario& scenario, std::optional<std::size_t> level) {
  const MomentMatrix within_limits(scenario, level);
}

Attempt npa_bound(const Problem& problem, std::optional<std::size_t> level) {
  return NpaProgram(problem, level).run();
}

}  // namespace qpn::bound
