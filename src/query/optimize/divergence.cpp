#include "query/optimize/divergence.hpp"

#include <array>

#include "query/optimize/descent.hpp"

namespace qpn::optimize {
namespace {

/// The gradient of the loss alone, with that loss; empty where there is none.
Point loss_gradient(const Problem& problem, Objective& objective, const Point& point, double& loss) {
  const auto* evaluation = objective.evaluate(point);
  if (evaluation == nullptr) return {};
  loss = evaluation->loss;
  if (!objective.has_gradient()) return {};
  Point gradient(point.size());
  objective.gradient(1, Point(problem.is_equation.size()), gradient);
  return gradient;
}

}  // namespace

bool is_unbounded(const Problem& problem, Objective& objective, const Point& start, const Point& end) {
  double loss = 0;
  const Point gradient = loss_gradient(problem, objective, end, loss);
  // How fast the loss falls at the end of the line from the start, whose length is 1.
  double fall = 0;
  bool is_far = false, is_cornered = true;
  for (std::size_t i = 0; i < gradient.size(); ++i) fall -= gradient[i] * (end[i] - start[i]);
  for (std::size_t i = 0; i < problem.plain_count; ++i) {
    const auto& coordinate = problem.coordinates[i];
    const bool is_open = std::isinf(end[i] > start[i] ? coordinate.high : coordinate.low);
    is_far = is_far || (is_open && std::abs(end[i]) > runaway_distance * coordinate.scale);
    is_cornered = is_cornered && (end[i] == coordinate.low || end[i] == coordinate.high);
  }
  if (loss < -runaway_value) return !is_cornered || problem.plain_count < end.size();

  // A logarithm gains the same with each factor of 1,000, and anything that has a limit gains less and less.
  const auto keeps_falling = [&](std::array<double, 3> shares, double last_step) {
    std::array<double, 3> losses{};
    Point probe(end.size());
    for (std::size_t k = 0; k < shares.size(); ++k) {
      for (std::size_t i = 0; i < probe.size(); ++i) probe[i] = std::lerp(start[i], end[i], shares[k]);
      const auto* evaluation = objective.evaluate(probe);
      if (evaluation == nullptr) return false;
      losses[k] = evaluation->loss;
    }
    const double first = losses[0] - losses[1], second = losses[1] - losses[2];
    return first > 0 && second > 0.9 * first && second > 1e-6 * std::abs(losses[2]) &&
           (gradient.empty() || std::abs(fall) * last_step > 0.01 * second);
  };
  return is_far ? keeps_falling({1e-6, 1e-3, 1}, 1)
                : keeps_falling({1 - 1e-1, 1 - 1e-4, 1 - 1e-7}, 1e-7) &&
                      !(is_cornered && problem.plain_count == end.size());
}

bool is_blocked(const Problem& problem, Objective& objective, const Point& end) {
  double loss = 0;
  const Point gradient = loss_gradient(problem, objective, end, loss);
  if (gradient.empty()) return false;
  double slope = 0;
  for (std::size_t i = 0; i < problem.plain_count; ++i)
    slope = std::hypot(slope, gradient[i] * problem.coordinates[i].scale);
  constexpr double step = 1e-6;
  if (slope <= step * problem.size_of(loss, 1)) return false;
  const auto beyond = [&](double length) {
    Point point = end;
    for (std::size_t i = 0; i < problem.plain_count; ++i) {
      const auto& coordinate = problem.coordinates[i];
      point[i] =
          coordinate.clamp(end[i] - length * coordinate.scale * (gradient[i] * coordinate.scale / slope));
    }
    return objective.evaluate(point);
  };
  if (beyond(step) != nullptr) return false;
  // A sharp minimum may lie nearer to a wall than that step, as the likeliest rate of a rare event does.
  constexpr double rounding = 1e-13;
  for (const double share : {1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6})
    if (const auto* nearer = beyond(share * step);
        nearer != nullptr && nearer->loss > loss + rounding * problem.size_of(loss, 1))
      return false;
  return beyond(step) == nullptr;
}

}  // namespace qpn::optimize
