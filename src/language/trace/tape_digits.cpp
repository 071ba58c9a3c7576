// What a tape can tell of the digits of its values and slopes.

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/rounding.hpp"
#include "language/trace/tape.hpp"
#include "language/value/tails.hpp"

namespace qpn::tracing {

bool Tape::loses_digits() const {
  using tails::slight;
  bool swallows = false, cancels = false;
  for (const Instruction& at : code_) {
    const Op op = at.scalar.op;
    if (!(at.is_live || is_recording_) ||
        (op != Op::add && op != Op::subtract && op != Op::elementary && op != Op::power))
      continue;
    const double a = std::abs(values_[at.a].real()), b = std::abs(values_[at.b].real()),
                 result = std::abs(values_[at.result].real());
    // A function of a large number may well be far below it.
    const double remnant = slight * (op == Op::elementary ? std::min(a, 1.0) : a);
    if (op != Op::power && result != 0 && result + std::abs(values_[at.result].imag()) < remnant &&
        (op != Op::elementary || at.scalar.function != Elementary::exp))
      return true;
    swallows |= at.scalar.is_arithmetic()
                    ? a != 0 && b != 0 && std::min(a, b) < slight * std::max(a, b)
                    : a != 0 && a != 1 && (std::abs(result - 1) < slight || result == a);
    cancels |= op == Op::power ? std::abs(a - 1) < slight : result < remnant;
  }
  return swallows && cancels;
}

double Tape::loss_at(const Instruction& at) const {
  const Op op = at.scalar.op;
  if (!at.is_live || (op != Op::add && op != Op::subtract) || values_[at.result] == 0.0) return 1;
  const auto [lesser, greater] = std::minmax({tails::extent(values_[at.a]), tails::extent(values_[at.b])});
  // A sine or a cosine will take a right angle away again.
  const double left = lesser > 0 && is_right_angle(greater) ? lesser : tails::extent(values_[at.result]);
  return left < tails::small * greater ? greater / left : 1;
}

double Tape::loss_in_tables() const {
  double loss = 1;
  for (const Instruction& at : std::span(code_).first(answers_.empty() ? 0 : first_answer_))
    loss = std::max(loss, loss_at(at));
  return loss;
}

void Tape::shake_loss(const Instruction& at) {
  if (answers_.empty() || &at >= &code_[first_answer_] || loss_at(at) == 1) return;
  const double terms = std::max(tails::extent(values_[at.a]), tails::extent(values_[at.b]));
  values_[at.result] += shake(at.result) * std::numeric_limits<double>::epsilon() * terms;
}

bool Tape::underflows() const {
  return std::ranges::any_of(code_, [&](const Instruction& at) {
    const Op op = at.scalar.op;
    const bool scales = op == Op::multiply || op == Op::divide || op == Op::power;
    const bool is_nonzero = scales ? values_[at.a] != 0.0 && values_[at.b] != 0.0
                                   : op == Op::elementary && at.scalar.function == Elementary::exp;
    return at.is_live && is_nonzero && !std::isnormal(std::abs(values_[at.result]));
  });
}

bool Tape::has_entropies() const {
  return std::ranges::any_of(
      code_, [](const Instruction& at) { return at.is_live && at.scalar.op == Op::entropy_term; });
}

bool Tape::may_drop_eigenvalues() const { return std::ranges::any_of(blocks_, &Block::may_drop_eigenvalues); }

bool Tape::is_nearly_certain() const {
  return std::ranges::any_of(conditionals_,
                             [&](Register at) { return std::abs(std::abs(values_[at]) - 1) < tolerance; });
}

double Tape::seconds_for_zeros() const {
  // Enough for any arithmetic of the tape's own.
  double seconds = 0.1;
  for (const auto& block : blocks_) seconds = std::max(seconds, block->seconds_for_zeros(values_));
  return seconds;
}

}  // namespace qpn::tracing
