#include "tensor/run/passes.hpp"

#include <algorithm>

namespace qpn::tensor {

StemPass pass_without_gates(const Program& program, const Step& step) {
  const Shape& shape = program.shape;
  const Pass& pass = program.passes[step.b];
  Axes axes;
  const auto common = [&](std::span<const Index> a, std::span<const Index> c) {
    match(shape, a, {}, c, axes);
    return only(axes, [](const Axis& axis) { return axis.stride.a != 0 && axis.stride.c != 0; });
  };
  const Axes outside = only(common(program.layout(step.a), program.layout(step.result)),
                            [&](const Axis& axis) { return !contains(pass.layout, axis.index); });
  StemPass stem{common(program.layout(step.a), pass.layout),
                common(program.layout(step.result), pass.gates.back().layout),
                only(outside, [&](const Axis& axis) { return !contains(pass.selectors, axis.index); }),
                only(outside, [&](const Axis& axis) { return contains(pass.selectors, axis.index); })};
  stem.gates.reserve(pass.gates.size());
  stem.packets = static_cast<std::size_t>(shape.size(pass.layout));
  for (const Pass::Gate& gate : pass.gates)
    stem.packets = std::max(stem.packets, static_cast<std::size_t>(shape.size(gate.layout)));
  return stem;
}

void match_gate(const Program& program, const Pass& pass, std::size_t gate, Axes& axes) {
  match(program.shape, gate == 0 ? pass.layout : pass.gates[gate - 1].layout,
        program.layout(pass.gates[gate].value), pass.gates[gate].layout, axes);
}

}  // namespace qpn::tensor
