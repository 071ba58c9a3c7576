#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "query/bound/sets/limits.hpp"
#include "query/bound/solvers/linear.hpp"
#include "query/bound/solvers/semidefinite.hpp"
#include "query/bound/solvers/sum.hpp"

/// The sets of nets that types allow, and the best that each holds. Nothing here knows the language.
namespace qpn::bound {

/// A party or a step: how many values its classical inputs and outputs have, and the dimensions of the rest.
struct Stage {
  std::size_t settings = 1;
  std::size_t outcomes = 1;
  std::size_t dimension_in = 1;
  std::size_t dimension_out = 1;
};

/// A net has a Choi matrix for each *cell*, which is a setting and an outcome of each stage. Cells and tensor
/// factors both count stage by stage, inputs before outputs, with the last varying fastest.
///
/// A net's *coordinates* are real numbers between -1 and 1. At `(cell * dimension + i) * dimension + j` is
/// the real part of that matrix's entry (i, j) if i >= j, and otherwise the imaginary part of its entry (j,
/// i). Those of a classical net are thus its probabilities.
struct Scenario {
  std::vector<Stage> stages;
  /// Parties cannot signal to each other. Steps can, to later ones.
  bool has_parties = false;

  [[nodiscard]] std::size_t cells() const;
  [[nodiscard]] std::size_t dimension() const;
  [[nodiscard]] std::size_t coordinates() const { return cells() * dimension() * dimension(); }
};

/// Eight roundings, as a share of a number.
inline constexpr double coefficient_rounding = 0x1p-50;

/// An affine function of a net's coordinates. No index has two terms.
struct Functional {
  double constant = 0;
  std::vector<Term> terms;
  /// How far its value on any net may be off, by the rounding of what it was computed from.
  double error = 0;

  [[nodiscard]] double at(std::span<const double> coordinates) const;
  [[nodiscard]] double largest_term() const;
  /// The total of the absolute values of its numbers, which no value of it exceeds.
  [[nodiscard]] double size() const;
  /// Whether its numbers `add_up_exactly`.
  [[nodiscard]] bool is_dyadic() const;
  /// `error`, and the rounding of its own numbers unless they are dyadic.
  [[nodiscard]] double uncertainty() const;
};

/// Says that a functional is zero, or that it is not negative.
struct Constraint {
  Functional functional;
  bool is_equality = false;
};

struct Problem {
  Scenario scenario;
  Functional objective;
  std::vector<Constraint> constraints;
  /// How far above the optimum a bound may be, unless seven digits of it are less exact than that.
  double accuracy = 1e-6;
  /// How often a semidefinite program may be solved again to come that near.
  int refinements = 0;
  /// The objective is zero, and only a negative bound is wanted, which proves that nothing meets the
  /// constraints. A semidefinite program then limits the multipliers, which could otherwise grow without end.
  bool seeks_contradiction = false;
};

/// A deterministic net. For each party, it has the outcome of each setting. For each step, it has the outcome
/// of each list of the settings so far.
using Strategy = std::vector<std::vector<std::uint32_t>>;

struct WeightedStrategy {
  double weight;
  Strategy strategy;
};

/// What one run of a solver gives.
struct Attempt {
  /// Proved, whatever the solver did.
  double bound = HUGE_VAL;
  /// How far that is from the objective at the solver's point, plus what the point gains by its errors.
  double gap = HUGE_VAL;
  /// That point, if it is a classical net.
  std::vector<WeightedStrategy> mixture;
  /// Or its coordinates, if it is a quantum comb.
  std::vector<double> comb;

  [[nodiscard]] bool is_accurate(const Problem& problem) const {
    return std::isfinite(bound) && gap <= std::max(problem.accuracy, 1e-7 * std::abs(bound));
  }
};

/// Solves a program, and refines the solution until `verify` finds it accurate.
Attempt verified_attempt(const Problem& problem, const SemidefiniteProgram& program,
                         const std::function<Attempt(const SemidefiniteSolution&)>& verify);

/// The objective plus multiples of the constraints. No net that meets them has more of the objective than of
/// this.
struct Lagrangian {
  /// A negative multiplier of an inequality counts as zero.
  Lagrangian(const Problem& problem, std::span<const double> multipliers);
  void add(double multiplier, const Functional& functional);

  Sum constant;
  /// For each coordinate.
  std::vector<Sum> coefficients;
};

/// The simplex method pays this for each unit by which it breaks a constraint, so that it always has a
/// solution, and multipliers that prove the problem infeasible if it is.
inline constexpr double violation_cost = 0x1p20;

/// Whether these are multiples of 2^-20 whose sizes total less than 2^30, so that sums of them are exact.
bool add_up_exactly(std::span<const double> numbers);

/// Whether a functional has one value on all nets of a scenario, to within `allowed` in each coefficient.
bool is_constant(const Scenario& scenario, const Functional& functional, double allowed);

}  // namespace qpn::bound
