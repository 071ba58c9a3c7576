// Bounds over quantum combs (Chiribella, D'Ariano and Perinotti, Phys. Rev. A 80, 022339, 2009). A comb is a
// list of positive Choi matrices that meets some linear equations: no output depends on a later input, and
// the trace is fixed. The solver finds multipliers for these and for the constraints, with which the
// Lagrangian's matrices are negative. Its constant is then the bound.

#include <fmt/format.h>

#include <algorithm>
#include <bitset>
#include <unordered_map>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "query/bound/sets/sets.hpp"
#include "query/bound/solvers/semidefinite.hpp"

namespace qpn::bound {
namespace {

/// Changing the signs of basis states on one wire turns a comb into another. Averaging over all such changes
/// that the problem does not notice keeps a solution optimal, and leaves entries only within *sectors* of
/// basis states. Returns the sector of each. Two states share one if, modulo 2, they differ by a sum of the
/// problem's differences.
std::vector<std::uint32_t> sign_sectors(const Problem& problem) {
  using Levels = std::bitset<limits::semidefinite_rows>;
  const auto size = problem.scenario.dimension();
  std::vector<Levels> states(size);
  std::size_t stride = size, first = 0;
  for (const auto& step : problem.scenario.stages) {
    for (const auto dimension : {step.dimension_in, step.dimension_out}) {
      if (dimension == 1) continue;
      stride /= dimension;
      for (std::size_t i = 0; i < size; ++i) states[i].set(first + i / stride % dimension);
      first += dimension;
    }
  }
  const auto join = [&](const Functional& functional) {
    for (const auto& term : functional.terms) {
      const auto difference = states[term.index / size % size] ^ states[term.index % size];
      if (difference.none()) continue;
      std::size_t level = 0;
      while (!difference[level]) ++level;
      for (auto& state : states)
        if (state[level]) state ^= difference;
    }
  };
  join(problem.objective);
  for (const auto& constraint : problem.constraints) join(constraint.functional);
  std::unordered_map<Levels, std::uint32_t> numbers;
  std::vector<std::uint32_t> sectors;
  sectors.reserve(size);
  for (const auto& state : states)
    sectors.push_back(numbers.try_emplace(state, numbers.size()).first->second);
  return sectors;
}

/// Where coordinates are in the solver's real blocks, of which each cell has one for each sector. If the
/// problem is real, so is some solution. Otherwise the block of R + iJ is [R, -J; J, R].
class CombBlocks {
 public:
  explicit CombBlocks(const Problem& problem)
      : size_(problem.scenario.dimension()),
        cells_(problem.scenario.cells()),
        sectors_(sign_sectors(problem)) {
    const auto has_imaginary_part = [&](const Functional& functional) {
      return std::ranges::any_of(functional.terms, [&](const Term& term) {
        return term.index / size_ % size_ < term.index % size_;
      });
    };
    is_complex_ = has_imaginary_part(problem.objective) ||
                  std::ranges::any_of(problem.constraints, has_imaginary_part, &Constraint::functional);
    counts_.resize(std::ranges::max(sectors_) + 1);
    for (const auto sector : sectors_) positions_.push_back(counts_[sector]++);
  }

  /// Whether the coordinate (i, j) of a cell may be other than zero.
  [[nodiscard]] bool holds(std::size_t i, std::size_t j) const {
    return sectors_[i] == sectors_[j] && (is_complex_ || i >= j);
  }

  [[nodiscard]] std::vector<std::size_t> sizes() const {
    std::vector<std::size_t> sizes;
    for (std::size_t cell = 0; cell < cells_; ++cell)
      for (const auto count : counts_) sizes.push_back(is_complex_ && count > 1 ? 2 * count : count);
    return sizes;
  }

  /// Calls `visit(entry, is_diagonal)` for each entry of the matrix F with `F · blocks = coordinate`.
  template <class Visit>
  void each_entry(std::size_t coordinate, const Visit& visit) const {
    const auto i = coordinate / size_ % size_, j = coordinate % size_;
    const auto block = static_cast<std::uint32_t>(coordinate / size_ / size_ * counts_.size() + sectors_[i]);
    const auto count = counts_[sectors_[i]], row = positions_[i], column = positions_[j];
    const auto put = [&](std::size_t r, std::size_t c, double value) {
      visit(SemidefiniteProgram::Entry{block, static_cast<std::uint32_t>(packed(r, c)),
                                       r == c ? value : value / 2},
            r == c);
    };
    if (!is_complex_ || count == 1) return put(row, column, 1);
    if (i >= j) {
      put(row, column, 0.5);
      put(count + row, count + column, 0.5);
    } else {
      put(count + column, row, 0.5);
      put(count + row, column, -0.5);
    }
  }

  [[nodiscard]] SemidefiniteProgram::Sparse matrix(const Functional& functional, double factor) const {
    SemidefiniteProgram::Sparse entries;
    for (const auto& term : functional.terms)
      each_entry(term.index, [&](SemidefiniteProgram::Entry entry, bool) {
        entry.value *= factor * term.value;
        entries.push_back(entry);
      });
    return entries;
  }

  /// Calls `visit` with each coordinate that may be other than zero.
  template <class Visit>
  void each_coordinate(const Visit& visit) const {
    for (std::size_t index = 0; index < cells_ * size_ * size_; ++index)
      if (holds(index / size_ % size_, index % size_)) visit(index);
  }

  /// The trace of a comb's blocks is at most this many times its own.
  [[nodiscard]] double copies() const { return is_complex_ ? 2 : 1; }

 private:
  std::size_t size_, cells_;
  std::vector<std::uint32_t> sectors_;
  /// The size of each sector, and the position of each basis state in its own.
  std::vector<std::size_t> counts_, positions_;
  bool is_complex_ = false;
};

/// Independent equations that make a comb of positive matrices. Each traces out the outputs of one step and
/// all later ones, with the later inputs at 0, and says that what is left is the identity on that step's
/// inputs.
std::vector<Functional> comb_equations(const Scenario& scenario, const CombBlocks& blocks) {
  const auto size = scenario.dimension();
  std::vector<Functional> equations;
  std::size_t count = 1;
  // From a coordinate whose digits are 0 from some outputs on, the way to each term of the trace over those.
  std::vector<std::size_t> traced{0};
  std::size_t cell_stride = size * size, stride = 1;
  for (auto step = scenario.stages.rbegin(); step != scenario.stages.rend(); ++step) {
    std::vector<std::size_t> longer;
    for (std::size_t a = 0; a < step->outcomes; ++a)
      for (std::size_t o = 0; o < step->dimension_out; ++o)
        for (const auto offset : traced) longer.push_back(offset + a * cell_stride + o * stride * (size + 1));
    traced = std::move(longer);
    cell_stride *= step->outcomes;
    stride *= step->dimension_out;
    for (std::size_t row = 0; row < scenario.coordinates() / cell_stride; ++row) {
      for (std::size_t i = 0; i < size; i += stride) {
        for (std::size_t j = 0; j < size; j += stride) {
          const auto setting = row % step->settings, input = i / stride % step->dimension_in;
          const bool is_diagonal = input == j / stride % step->dimension_in;
          if (!blocks.holds(i, j) || (is_diagonal && setting == 0 && input == 0)) continue;
          if (++count > limits::semidefinite_unknowns) continue;
          const auto first = row * cell_stride + i * size + j;
          const auto reference = first - setting * cell_stride - input * stride * (size + 1);
          auto& terms = equations.emplace_back().terms;
          for (const auto offset : traced) {
            terms.push_back({first + offset, 1});
            if (is_diagonal) terms.push_back({reference + offset, -1});
          }
        }
      }
    }
    cell_stride *= step->settings;
    stride *= step->dimension_in;
  }
  if (count > limits::semidefinite_unknowns)
    throw Error(Code::limit,
                fmt::format("the semidefinite program for this type has {} unknowns, and the limit is {}",
                            count, limits::semidefinite_unknowns));
  auto& trace = equations.emplace_back(Functional{1});
  for (const auto offset : traced) trace.terms.push_back({offset, -1});
  return equations;
}

/// The bound is the Lagrangian's constant, plus the most that a comb could gain where its matrices fail to be
/// negative. The problem has the equations of combs among its constraints.
Attempt verified_comb(const Problem& problem, const CombBlocks& blocks,
                      const SemidefiniteSolution& solution) {
  const Lagrangian lagrangian(problem, solution.y);
  const auto sizes = blocks.sizes();
  std::vector<std::vector<double>> slack;
  slack.reserve(sizes.size());
  for (const auto size : sizes) slack.emplace_back(packed(size, 0));
  Sum bound = lagrangian.constant;
  std::vector<double> comb(problem.scenario.coordinates());
  blocks.each_coordinate([&](std::size_t index) {
    const auto& coefficient = lagrangian.coefficients[index];
    bound.widen(coefficient.error());
    blocks.each_entry(index, [&](const SemidefiniteProgram::Entry& entry, bool is_diagonal) {
      slack[entry.block][entry.place] = -entry.value * coefficient.value();
      comb[index] += (is_diagonal ? 1 : 2) * entry.value * solution.dual[entry.block][entry.place];
    });
  });

  double defect = 0, trace = blocks.copies();
  for (const auto& step : problem.scenario.stages)
    trace *= static_cast<double>(step.settings * step.dimension_in);
  Infeasibility off;
  for (std::size_t block = 0; block < sizes.size(); ++block) {
    defect = std::max(defect, positivity_defect(slack[block], sizes[block]));
    off.add(solution.dual[block], slack[block], sizes[block]);
  }
  bound.add(trace, defect);
  for (std::size_t k = 0; k < problem.constraints.size(); ++k) {
    const double value = problem.constraints[k].functional.at(comb);
    off.add(problem.constraints[k].is_equality ? std::abs(value) : std::max(-value, 0.0), solution.y[k]);
  }
  const double gap = std::abs(bound.upper() - problem.objective.at(comb)) + off.gain;
  return {.bound = bound.upper(), .gap = off.largest <= 1e-7 ? gap : HUGE_VAL, .comb = std::move(comb)};
}

}  // namespace

Attempt comb_bound(const Problem& problem) {
  const CombBlocks blocks(problem);
  auto whole = problem;
  for (auto& equation : comb_equations(problem.scenario, blocks))
    whole.constraints.push_back({std::move(equation), true});

  SemidefiniteProgram program{.sizes = blocks.sizes(), .constant = blocks.matrix(problem.objective, -1)};
  for (const auto& constraint : whole.constraints) {
    auto& matrix = program.matrices.emplace_back(blocks.matrix(constraint.functional, -1));
    program.gains.push_back(-constraint.functional.constant);
    const auto keep_positive = [&](double constant, double factor) {
      const auto block = static_cast<std::uint32_t>(program.sizes.size());
      program.sizes.push_back(1);
      program.constant.push_back({block, 0, constant});
      matrix.push_back({block, 0, factor});
    };
    if (!constraint.is_equality) keep_positive(0, 1);
    if (problem.seeks_contradiction && program.gains.size() <= problem.constraints.size())
      for (const double sign : {1, -1}) keep_positive(1, sign / 1024);
  }
  return verified_attempt(problem, program, [&](const SemidefiniteSolution& solution) {
    return verified_comb(whole, blocks, solution);
  });
}

}  // namespace qpn::bound
