#pragma once

#include "engine/methods/stabilizer/parity_network.hpp"
#include "engine/model.hpp"

namespace qpn::engine::stabilizer {

/// Puts a box for a table that it owns before the model's other steps.
void prepend_source(Model& model, std::span<const Wire> wires, std::vector<double> probabilities);

/// Puts coins and exclusive-ors before the model's other steps, which make these wires the bits of the
/// network. Each bit adds up its errors in the same order, so that a contraction can be as narrow as a sweep.
void prepend_network(Model& model, std::span<const Wire> wires, const ParityNetwork& network);

}  // namespace qpn::engine::stabilizer
