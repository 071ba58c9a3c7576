// Exact derivatives. Where every step of the tape is smooth, they come from its linearization. An input that
// reaches a kink, a root at 0 or a tied comparison is taken one side at a time: a short step shows whether
// the net exists on that side and which branches it takes there, and jets then give the one-sided derivative
// of those branches.

#include <fmt/format.h>

#include <algorithm>

#include "base/interrupt.hpp"
#include "query/digits/refine.hpp"
#include "query/prepared/traced_function.hpp"

namespace qpn {
namespace {

using tracing::generic_weight;

/// Whether two numbers differ by no more than rounding, beside a value of this size.
bool agree(Complex a, Complex b, double size) {
  return std::abs(a - b) <= tolerance * std::max(std::abs(a), std::abs(b)) + 1e-12 * size;
}

}  // namespace

struct TracedFunction::Side {
  enum class Kind : std::uint8_t { has_slopes, is_outside, jumps, is_steep };
  Kind kind;
  std::vector<Complex> slopes;
  /// Whether the root of a number that was 0 turns imaginary there.
  bool has_imaginary_root = false;
};

bool TracedFunction::may_lose_eigenvalues() const {
  constexpr double small = 1e-3;
  const auto is_near_an_end = [](double x) {
    return x != 0 && x != 1 && std::min(std::abs(x), std::abs(1 - x)) < small;
  };
  return std::ranges::any_of(point_, is_near_an_end) && tape().may_drop_eigenvalues();
}

bool TracedFunction::keeps_normalization(std::size_t count, const std::vector<bool>& is_skipped) {
  if (trace_.free_inputs >= count) return true;
  is_at_point_ = false;
  // At an edge, a negative entry hides a wrong sum on one of the two sides.
  for (const double sign : {1.0, -1.0}) {
    auto nearby = point_;
    for (std::size_t i = 0; i < count; ++i)
      if (!is_skipped[i]) nearby[i] += sign * generic_weight(i) * probing_step(nearby[i]);
    if (run(trace_, nearby, tracing::Replay::normalization) != tracing::Verdict::holds) return false;
  }
  if (std::ranges::count(is_skipped, true) == 0) trace_.free_inputs = count;
  return true;
}

TracedFunction::Side TracedFunction::side(std::size_t input, double sign) {
  using tracing::Verdict;
  is_at_point_ = false;
  // A shorter step is tried if the first has crossed some other threshold.
  for (const double share : {1.0, 1e-3, 1e-6}) {
    const double step = sign * share * probing_step(point_[input]);
    auto nearby = point_;
    nearby[input] += step;
    auto branch = trace_;
    const auto verdict = run(branch, nearby, tracing::Replay::strict);
    if (verdict == Verdict::is_invalid) return {Side::Kind::is_outside};
    try {
      if (verdict == Verdict::diverges) branch = trace(nearby);
    } catch (const Error& error) {
      const auto code = error.diagnostic.code;
      if (code == Code::limit || code == Code::internal || code == Code::imprecise) throw;
      return {Side::Kind::is_outside};
    }
    auto& tape = *branch.tape;
    const std::vector<Complex> registers(tape.values().begin(), tape.values().end());
    if (run(branch, point_, tracing::Replay::from_one_side) != Verdict::holds) continue;
    std::vector<Complex> limits;
    tape.read_outputs(limits);
    const bool is_continuous =
        std::ranges::equal(limits, numbers_, [](Complex a, Complex b) { return agree(a, b, 1e-3); });
    const auto jets = is_continuous ? tape.push_forward(input, step, registers) : std::nullopt;
    Side result{jets ? Side::Kind::has_slopes : Side::Kind::jumps, {}, tape.has_imaginary_root(registers)};
    for (std::size_t i = 0; jets && i < jets->size(); ++i) {
      const auto [half, slope] = (*jets)[i];
      if (!tracing::is_known(slope) || !agree(half, 0, std::abs(slope) + std::abs(numbers_[i])))
        result.kind = Side::Kind::is_steep;
      result.slopes.push_back(sign * slope + 0.0);
    }
    return result;
  }
  return {Side::Kind::jumps};
}

std::vector<Complex> TracedFunction::at_kink(std::size_t input, const Describe& describe) {
  const auto none = [&](std::string_view why) {
    return_to_point();
    if (may_lose_eigenvalues())
      return Error(
          Code::imprecise,
          fmt::format(
              "some eigenvalues are so near each other or 0 that doubles cannot follow them as {} changes",
              describe(input)));
    return Error(Code::value, fmt::format("there is no derivative by {} here: {}", describe(input), why));
  };
  std::vector sides{side(input, 1), side(input, -1)};
  std::erase_if(sides, [](const Side& each) { return each.kind == Side::Kind::is_outside; });
  if (sides.empty())
    throw none("any change of it alone is an error")
        .hint("if some parameters must sum to 1, divide them by their sum inside the net");
  // A table's tolerance can hide that the domain of a root has ended.
  if (sides.size() == 2 && sides[0].has_imaginary_root != sides[1].has_imaginary_root)
    std::erase_if(sides, [](const Side& each) { return each.has_imaginary_root; });
  for (const auto& each : sides) {
    if (each.kind == Side::Kind::jumps)
      throw none("the value jumps, or its formula has no limit at this point");
    if (each.kind == Side::Kind::is_steep)
      throw none("it passes through something whose slope is not finite, as a root or an entropy at 0");
  }
  const auto &above = sides.front().slopes, &below = sides.back().slopes;
  for (std::size_t i = 0; i < above.size(); ++i)
    if (!agree(above[i], below[i], std::max(std::abs(numbers_[i]), 0.1)))
      throw none(fmt::format("the slope is {} from above and {} from below", number_text(above[i]),
                             number_text(below[i])));
  return above;
}

double TracedFunction::fill_smooth(std::vector<Complex>& jacobian, const std::vector<bool>& is_kink,
                                   bool needs_digits) {
  auto& tape = *trace_.tape;
  const std::size_t count = is_kink.size(), outputs = numbers_.size();
  const auto smooth_inputs = static_cast<std::size_t>(std::ranges::count(is_kink, false));
  std::size_t real_outputs = 0;
  for (const auto& output : tape.outputs())
    real_outputs += output.source == tracing::fixed ? 0 : tape.is_real(output) ? 1 : 2;
  std::vector<Complex> weights(outputs);
  std::vector<double> gradient(count);
  double noise = 0;
  const auto note_noise = [&] {
    if (needs_digits) noise = std::max(noise, tape.noise() + double_rounding * tape.amplification());
  };
  const bool goes_forward = real_outputs > 2 * smooth_inputs;
  if (needs_digits) undropped_.assign(goes_forward ? 0 : jacobian.size(), 0);
  if (goes_forward) {
    for (std::size_t input = 0; input < count; ++input) {
      if (is_kink[input]) continue;
      check_interrupt();
      const auto jets = tape.push_forward(input, 1, tape.values());
      invariant(jets.has_value(), "a smooth tape has no jump");
      for (std::size_t i = 0; i < outputs; ++i) jacobian[i * count + input] = (*jets)[i].slope + 0.0;
    }
    for (std::size_t i = 0; i < outputs; ++i) weights[i] = Complex(generic_weight(i), generic_weight(i + 1));
    if (needs_digits) tape.pull_back(weights, gradient);
    note_noise();
    return noise;
  }
  for (std::size_t i = 0; i < outputs; ++i) {
    const auto output = tape.outputs()[i];
    for (const Complex part : {Complex(1), Complex(0, 1)}) {
      if (output.source == tracing::fixed || (part != 1.0 && tape.is_real(output))) continue;
      check_interrupt();
      weights[i] = part;
      tape.pull_back(weights, gradient);
      weights[i] = 0;
      for (std::size_t input = 0; needs_digits && input < count; ++input)
        undropped_[i * count + input] += part * gradient[input];
      if (needs_digits) tape.drop_rounding(gradient);
      for (std::size_t input = 0; input < count; ++input)
        if (!is_kink[input]) jacobian[i * count + input] += part * gradient[input];
      note_noise();
    }
  }
  return noise;
}

std::vector<Complex> TracedFunction::jacobian(std::size_t count, const Describe& describe,
                                              bool needs_digits) {
  return_to_point();
  if (trace_.tape->is_estimated())
    throw Error(Code::query, "a derivative cannot be taken of an expression that has `derivative` in it");
  const auto pinned = trace_.tape->pinned_inputs();
  for (std::size_t input = 0; input < count; ++input)
    if (pinned[input])
      throw Error(Code::value,
                  fmt::format("there is no derivative by {}: it sets a size, a sort, a label, an index, a "
                              "likelihood or the length of a loop",
                              describe(input)));
  check_size(static_cast<double>(count) * static_cast<double>(numbers_.size()));
  auto is_kink = trace_.tape->inputs_at_kinks();
  is_kink.resize(count);
  if (!keeps_normalization(count, is_kink)) is_kink.assign(count, true);
  std::vector<Complex> result(numbers_.size() * count);
  for (std::size_t input = 0; input < count; ++input) {
    if (!is_kink[input]) continue;
    check_interrupt();
    const auto slopes = at_kink(input, describe);
    for (std::size_t i = 0; i < slopes.size(); ++i) result[i * count + input] = slopes[i];
  }
  return_to_point();
  const double noise = fill_smooth(result, is_kink, needs_digits);
  if (!std::ranges::all_of(result, tracing::is_known))
    throw Error(Code::value, "the derivative is not a finite number");
  if (!needs_digits) return result;
  const auto is_tiny = [](Complex z) { return !std::isnormal(std::abs(z.real()) + std::abs(z.imag())); };
  for (std::size_t output = 0; output < numbers_.size(); ++output)
    if (is_tiny(numbers_[output]) &&
        std::ranges::all_of(std::span(result).subspan(output * count, count), is_tiny) &&
        trace_.tape->outputs()[output].source != tracing::fixed && trace_.tape->underflows())
      throw too_small_for_doubles();
  settle_digits(result, is_kink, noise);
  return result;
}

}  // namespace qpn
