#pragma once

#include "tensor/kernel/stem.hpp"
#include "tensor/plan/program.hpp"

/// The passes of a program, in the strides that their kernel takes.
namespace qpn::tensor {

StemPass pass_without_gates(const Program& program, const Step& step);

/// Sets `axes` to those of the `GateKernel` of a gate.
void match_gate(const Program& program, const Pass& pass, std::size_t gate, Axes& axes);

}  // namespace qpn::tensor
