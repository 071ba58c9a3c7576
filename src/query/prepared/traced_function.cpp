#include "query/prepared/traced_function.hpp"

#include <algorithm>

#include "base/rounding.hpp"
#include "engine/precision/errors.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"
#include "query/digits/held_constants.hpp"

namespace qpn {

using tracing::Replay;
using tracing::Verdict;

TracedFunction::Trace TracedFunction::trace(std::span<const double> point, bool holds_constants) {
  Program::Isolation isolation(*program_);
  Trace result{std::make_shared<tracing::Tape>(point), {}};
  const tracing::Recording recording(result.tape);
  std::optional<HeldConstants> constants;
  if (holds_constants) constants.emplace(*program_, recording);
  std::vector<tracing::Term> terms;
  try {
    Work::reset();
    for (const auto& output : record_(recording)) {
      std::ranges::copy(recording.terms(output), std::back_inserter(terms));
      result.shapes.push_back(tracing::untraced(output));
    }
  } catch (const AlreadyReported&) {
    if (isolation.diagnostics.empty()) throw;
    throw Error(isolation.diagnostics.all().front());
  }
  result.tape->finish(std::move(terms));
  return result;
}

Verdict TracedFunction::run(const Trace& trace, std::span<const double> point, Replay replay) {
  try {
    Work::reset();
    return trace.tape->replay(point, replay);
  } catch (const Error&) {
    // A new trace meets the same error, and knows its place.
    return Verdict::diverges;
  }
}

Verdict TracedFunction::replay(std::span<const double> point) {
  point_.assign(point.begin(), point.end());
  const auto verdict = trace_.tape ? run(trace_, point_, Replay::strict) : Verdict::diverges;
  is_at_point_ = verdict == Verdict::holds;
  if (is_at_point_) trace_.tape->read_outputs(numbers_);
  return verdict;
}

void TracedFunction::trace_point() {
  trace_ = trace(point_);
  trace_.tape->read_outputs(numbers_);
  is_at_point_ = true;
}

std::span<const Complex> TracedFunction::evaluate(std::span<const double> point) {
  if (replay(point) != Verdict::holds) trace_point();
  return numbers_;
}

std::span<const Complex> TracedFunction::evaluate_unless_invalid(std::span<const double> point) {
  const auto verdict = replay(point);
  if (verdict == Verdict::is_invalid) return {};
  if (verdict == Verdict::diverges) trace_point();
  return numbers_;
}

void TracedFunction::return_to_point() {
  if (!is_at_point_) evaluate(std::vector(point_));
}

std::vector<Value> TracedFunction::outputs() const {
  std::vector<Value> values;
  std::size_t first = 0;
  for (const auto& shape : trace_.shapes) values.push_back(tracing::with_numbers(shape, numbers_, first));
  return values;
}

Value TracedFunction::value_now(const Value& traced) const {
  if (!traced.holds_traced()) return traced;
  if (traced.traced() == nullptr)
    return map_items(traced, [&](const Value& item) { return value_now(item); });
  auto numbers = tracing::numbers_in(traced);
  tracing::refill(numbers, traced.traced()->sources, trace_.tape->values());
  return tracing::with_numbers(traced, numbers);
}

bool TracedFunction::has_six_digits() {
  if (trace_.tape->is_doubtful() || trace_.tape->loses_digits()) return false;
  const double loss = trace_.tape->loss_in_tables();
  is_at_point_ = false;
  if (run(trace_, point_, Replay::shaken) != Verdict::holds) return false;
  std::vector<Complex> shaken;
  trace_.tape->read_outputs(shaken);
  for (const int direction : rounding_directions) {
    const ScopedRounding rounding(direction);
    std::vector<Complex> rounded;
    if (run(trace_, point_, Replay::shaken) != Verdict::holds) return false;
    trace_.tape->read_outputs(rounded);
    const auto is_kept = [](Complex value, Complex moved) {
      return is_precise(std::abs(value), std::abs(moved - value));
    };
    if (!std::ranges::equal(shaken, rounded, is_kept)) return false;
  }
  // One draw may move a number far less than rounding could.
  constexpr double margin = 16;
  const auto keeps_digits = [&](double factor) {
    return std::ranges::equal(numbers_, shaken, [&](Complex value, Complex moved) {
      const auto error = (moved - value) * (factor / tracing::shake_size);
      return is_precise(value.real(), std::abs(error.real())) &&
             is_precise(value.imag(), std::abs(error.imag()));
    });
  };
  if (!keeps_digits(margin)) return false;
  if (loss <= margin || keeps_digits(loss)) return true;
  if (run(trace_, point_, Replay::with_shaken_tables) != Verdict::holds) return false;
  trace_.tape->read_outputs(shaken);
  return keeps_digits(margin / 2);
}

void TracedFunction::gradient(std::span<const Complex> weights, std::span<double> result) {
  return_to_point();
  if (trace_.tape->is_at_branch_point()) {
    // A root of about 1e-8 times its slope gives the limit of that product, to as many digits.
    is_at_point_ = false;
    if (run(trace_, point_, Replay::off_branch_points) != Verdict::holds) return_to_point();
  }
  trace_.tape->pull_back(weights, result);
}

double probing_step(double number) {
  // Its square must stand out from rounding, and it must stay on the number's own scale.
  constexpr double usual = 1e-4, most_share = 1e-2, least_share = 1e-8;
  const double size = std::abs(number);
  return size == 0 ? usual : std::clamp(usual, least_share * size, most_share * size);
}

}  // namespace qpn
