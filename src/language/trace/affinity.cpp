// Tapes whose outputs are affine in their inputs.

#include <algorithm>

#include "language/trace/tape.hpp"

namespace qpn::tracing {
namespace {

bool is_affine(Op op, bool first_varies, bool second_varies) {
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::conjugate:
    case Op::real:
    case Op::imaginary: return true;
    case Op::multiply: return !first_varies || !second_varies;
    case Op::divide:
    case Op::shift: return !second_varies;
    default: return false;
  }
}

}  // namespace

std::optional<Op> Tape::first_nonlinear() const {
  std::vector<bool> varies(values_.size());
  std::fill_n(varies.begin() + 1, input_count_, true);
  for (const auto& at : code_) {
    const bool decides = at.scalar.is_guard() || result_count(at) == 0;
    if ((at.is_live || (decides && !at.is_precondition)) &&
        !(at.scalar.op == Op::block ? blocks_[at.a]->is_affine(varies)
                                    : is_affine(at.scalar.op, varies[at.a], varies[at.b])))
      return at.scalar.op;
    std::fill_n(varies.begin() + at.result, result_count(at), true);
  }
  return std::nullopt;
}

void Tape::replay_outputs(std::span<const double> point) {
  std::ranges::copy(point, values_.begin() + 1);
  for (const auto& at : code_) {
    if (!at.is_live) continue;
    if (at.scalar.op == Op::block)
      blocks_[at.a]->forward(values_, std::span(values_).subspan(at.result, result_count(at)),
                             Replay::strict);
    else
      values_[at.result] = compute(at.scalar, values_[at.a], values_[at.b]);
  }
}

}  // namespace qpn::tracing
