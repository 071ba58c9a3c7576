#include "tensor/run/machine.hpp"

#include "tensor/run/passes.hpp"
#include "tensor/run/rescale.hpp"

namespace qpn::tensor {
namespace {

/// The work after which a run that has left the range of a double is given up.
constexpr double check_interval = 1e5;

}  // namespace

template <class S>
Machine<S>::Machine(const Program& program, Buffer& arena, Workers& workers)
    : program_(program),
      workers_(workers),
      arena_(arena.reserve<S>(program.arena_entries)),
      exponents_(program.value_count() - program.one()) {}

template <class S>
bool Machine<S>::run(Leaves leaves) {
  leaves_ = leaves;
  for (auto value = static_cast<Value>(leaves.size()); value < program_.one(); ++value) {
    ones_.resize(std::max(ones_.size(), static_cast<std::size_t>(program_.size(value))), unit<S>());
  }
  std::feclearexcept(range_flags);
  double checked = done_;
  for (const Step& step : program_.steps) {
    const KernelResources resources{program_.model, workers_, step.work};
    switch (step.kind) {
      case Step::Kind::product: run_product(step, resources); break;
      case Step::Kind::pass: run_pass(step, resources); break;
      case Step::Kind::emit: emit(step.a, step.b, resources); break;
      case Step::Kind::draw:
        std::fill_n(place(step.result), static_cast<std::size_t>(program_.size(step.result)), S{});
        draw(step, place(step.result));
        break;
    }
    done_ += step.work;
    workers_.reach(done_);
    if (is_wide<S> || done_ < checked + check_interval) continue;
    if (range_exceeded()) return false;
    checked = done_;
  }
  return is_wide<S> || !range_exceeded();
}

template <class S>
const S* Machine<S>::entries(Value value, [[maybe_unused]] std::size_t side) {
  if (!program_.is_given(value)) return place(value);
  if (value >= leaves_.size()) return ones_.data();
  const auto* given = static_cast<const Plain<S>*>(leaves_[value]);
  if constexpr (is_wide<S>) {
    std::vector<S>& copy = widened_[side];
    copy.resize(static_cast<std::size_t>(program_.size(value)));
    for (S& entry : copy) entry = widened(*given++);
    return copy.data();
  } else {
    return given;
  }
}

template <class S>
void Machine<S>::run_product(const Step& step, const KernelResources& resources) {
  match(program_.shape, program_.layout(step.a), program_.layout(step.b), program_.layout(step.result),
        axes_);
  if (program_.is_function(step.a)) {
    apply_function(axes_, program_.shape.indices(step.a).back(), rows(step.a), entries(step.b),
                   place(step.result), resources);
  } else {
    multiply<S>(axes_, {entries(step.a, 0), entries(step.b, 1), place(step.result)}, resources);
  }
  if (after_product)
    after_product({place(step.result), static_cast<std::size_t>(program_.size(step.result))});
  settle(step.result, exponent(step.a) + exponent(step.b));
}

template <class S>
void Machine<S>::run_pass([[maybe_unused]] const Step& step,
                          [[maybe_unused]] const KernelResources& resources) {
  if constexpr (!is_wide<S>) {
    const Pass& pass = program_.passes[step.b];
    StemPass stem = pass_without_gates(program_, step);
    std::int64_t scale = exponent(step.a);
    for (std::size_t at = 0; at < pass.gates.size(); ++at) {
      const Pass::Gate& gate = pass.gates[at];
      match_gate(program_, pass, at, axes_);
      stem.gates.emplace_back(axes_, stem.selectors, entries(gate.value), gate.in_place);
      scale += exponent(gate.value) + stem.gates.back().exponent();
    }
    tensor::run_pass(stem, entries(step.a), place(step.result), resources);
    settle(step.result, scale);
  }
}

template <class S>
void Machine<S>::settle([[maybe_unused]] Value value, [[maybe_unused]] std::int64_t exponent) {
  if constexpr (!is_wide<S>) {
    const std::span all(place(value), static_cast<std::size_t>(program_.size(value)));
    const int shift = stray_exponent(all);
    scale_down(all, shift);
    exponents_[value - program_.one()] = exponent + shift;
  }
}

#define QPN_INSTANTIATE(S) template class Machine<S>;
QPN_FOR_EACH_SCALAR(QPN_INSTANTIATE)

}  // namespace qpn::tensor
