// The slopes of a traced function, as difference quotients in 256 bits.

#include <cmath>
#include <numbers>

#include "base/big_functions.hpp"
#include "base/rounding.hpp"
#include "language/trace/big_replay.hpp"
#include "query/digits/held_constants.hpp"
#include "query/prepared/traced_function.hpp"

namespace qpn {
namespace {

/// The error of a difference of second order is the square of its step, and the rounding of big numbers over
/// that step. Near zero a number is its own scale. At a kink, roots may leave an error of lower order.
BigFloat difference_step(double number, bool is_kink) {
  const double size = number == 0 ? 1 : std::abs(number);
  return {size < 1 ? std::pow(size, 2.0 / 3) : size, is_kink ? -108 : -72};
}

}  // namespace

std::vector<BigFloat> TracedFunction::big_point(unsigned variant) const {
  std::vector<BigFloat> point(point_.size());
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto [main, rest] = i < input_parts.size() ? input_parts[i] : std::pair<double, double>();
    point[i] =
        rest != 0 ? as_written(main, variant) + as_written(rest, variant) : as_written(point_[i], variant);
  }
  return point;
}

const tracing::Tape* TracedFunction::held_tape() {
  // In nanoseconds. With every table varying, a large question may lose its quick method.
  constexpr double most_cost = 1e6;
  using TapePtr = std::shared_ptr<tracing::Tape>;
  if (!trace_.held_tape)
    trace_.held_tape = tape().cost() > most_cost || program_->cpts() != nullptr
                           ? nullptr
                           : HeldConstants::attempt<TapePtr>([&] { return trace(point_, true).tape; });
  const TapePtr& held = *trace_.held_tape;
  const bool holds = held && held->cost() < 10 * most_cost && held->outputs().size() == numbers_.size() &&
                     run({held}, point_, tracing::Replay::strict) == tracing::Verdict::holds;
  return holds ? held.get() : nullptr;
}

// The first side is towards 1/2, which is inside the range of a probability.
double TracedFunction::open_side(std::span<const std::size_t> inputs) {
  double open = 0;
  for (const double share : {1.0, -1.0, 1e-6, -1e-6}) {
    auto nearby = point_;
    for (const std::size_t input : inputs)
      nearby[input] += share * std::copysign(probing_step(point_[input]), 0.5 - point_[input]);
    is_at_point_ = false;
    if (run(trace_, nearby, tracing::Replay::strict) != tracing::Verdict::holds) continue;
    open = std::copysign(1.0, share);
    break;
  }
  return_to_point();
  return open;
}

std::optional<std::vector<BigComplex>> TracedFunction::big_slopes(const tracing::Tape& tape,
                                                                  std::span<const BigFloat> point,
                                                                  std::span<const std::size_t> inputs,
                                                                  double side, bool is_kink,
                                                                  const tracing::BigPass& pass) const {
  // Each variant has a step of its own, so that the error of the difference shows as rounding does.
  const auto step = [&](std::size_t input) {
    const double sign = std::copysign(1.0, 0.5 - point_[input]) * side;
    return difference_step(point_[input], is_kink) *
           (sign * (1 + std::numbers::phi * pass.variant) * tracing::generic_weight(input));
  };
  std::vector<BigComplex> slopes(numbers_.size());
  for (const auto& [steps, weight] : {std::pair{1, 2.0}, {2, -0.5}, {0, -1.5}}) {
    std::vector<BigFloat> moved(point.begin(), point.end());
    for (const std::size_t input : inputs) moved[input] += steps * step(input);
    const auto outputs = tracing::replay_big(tape, moved, pass);
    if (!outputs) return std::nullopt;
    for (std::size_t i = 0; i < slopes.size(); ++i)
      slopes[i] = big::settled_sum(slopes[i], weight * (*outputs)[i]);
  }
  for (BigComplex& slope : slopes) slope = slope * step(inputs[0]).inverse();
  return slopes;
}

bool TracedFunction::big_jacobian(std::span<const BigFloat> point, std::span<BigComplex> jacobian,
                                  tracing::BigPass pass) {
  return_to_point();
  const std::size_t count = jacobian.size() / numbers_.size();
  const auto is_kink = trace_.tape->inputs_at_kinks();
  pass.seconds /= 3 * static_cast<double>(count);
  pass.divisors = nullptr;
  for (std::size_t input = 0; input < count; ++input) {
    const double side = open_side({&input, 1});
    const auto slopes =
        side != 0 ? big_slopes(tape(), point, {&input, 1}, side, is_kink[input], pass) : std::nullopt;
    if (!slopes) return false;
    for (std::size_t i = 0; i < slopes->size(); ++i) jacobian[i * count + input] = (*slopes)[i];
  }
  return true;
}

}  // namespace qpn
