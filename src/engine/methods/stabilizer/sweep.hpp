#pragma once

#include "engine/engine.hpp"
#include "engine/methods/stabilizer/sweep_plan.hpp"

namespace qpn::engine::stabilizer {

/// For each value of the bits that are asked for, the last varying fastest, its probability together with the
/// other bits being 0. Nothing if those differ by more than doubles can hold.
std::optional<ParityTable> sweep(const SweepPlan& plan);

}  // namespace qpn::engine::stabilizer
