#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <numeric>
#include <span>
#include <vector>

#include "tensor/plan/random.hpp"

/// Numerical searches, which know nothing of nets. They find a best point, and prove nothing.
namespace qpn::optimize {

using Point = std::vector<double>;
using tensor::Random;
using tensor::uniform;

inline double dot(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

/// A standard normal number, by the method of Box and Muller.
inline double normal(Random& random) {
  const double radius = std::sqrt(-2 * std::log1p(-uniform(random)));
  return radius * std::cos(2 * std::numbers::pi * uniform(random));
}

struct Coordinate {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;
  /// A change that is expected to matter.
  double scale = 1;

  [[nodiscard]] double clamp(double value) const { return std::clamp(value, low, high); }
};

struct Evaluation {
  double loss = 0;
  /// One for each constraint, of about size 1 where it is far from met: zero for an equation that holds, and
  /// at most zero for an inequality.
  std::vector<double> residuals;
  /// The worst miss of a constraint, in units of what it may be missed by.
  double violation = 0;

  [[nodiscard]] bool is_feasible() const { return violation <= 1; }
};

/// What is minimized. An object is for one thread.
class Objective {
 public:
  Objective() = default;
  Objective(const Objective&) = delete;
  Objective& operator=(const Objective&) = delete;
  virtual ~Objective() = default;

  /// Valid until the next call. Null where it is not defined.
  virtual const Evaluation* evaluate(std::span<const double> point) = 0;
  /// At the last point, that of `loss_weight * loss` plus the residuals times their `weights`.
  virtual void gradient(double loss_weight, std::span<const double> weights, std::span<double> result) = 0;
  [[nodiscard]] virtual bool has_gradient() const = 0;
  /// Whether it takes a minimum, a maximum or an absolute value, or chooses by a comparison.
  [[nodiscard]] virtual bool may_have_kinks() const { return false; }
  /// Where many points stand for the same thing, moves to one at which the coordinates are well conditioned.
  virtual void recentre(std::span<double> point) = 0;
  /// How many tables of probabilities a point has.
  [[nodiscard]] virtual std::size_t table_count() const { return 0; }
  /// After `gradient`, moves one of them in `point` to its best response: each row becomes certain of the
  /// outcome that has the least slope. Gives the change that the slopes foretell.
  virtual double respond(std::size_t /*table*/, std::span<double> /*point*/) { return 0; }
};

struct Problem {
  std::vector<Coordinate> coordinates;
  /// So many of them, the first ones, are the user's own numbers, which can run away or meet errors.
  std::size_t plain_count = 0;
  /// For each constraint.
  std::vector<bool> is_equation;
  /// Whether any feasible point will do. The loss is then 0.
  bool only_solves = false;
  /// Roughly how much the loss varies. Positive.
  double loss_range = 1;

  /// What a change of the loss is measured against. Near a loss of 0, that is not the loss itself.
  [[nodiscard]] double size_of(double loss, double share_of_range) const {
    return std::max(std::abs(loss), share_of_range * std::min(loss_range, 1.0));
  }
};

}  // namespace qpn::optimize
