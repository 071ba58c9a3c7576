#pragma once

#include "language/value/random.hpp"

namespace qpn {

/// Makes a deterministic box that reads `inputs` and has `size` outcomes, and gives its output.
using AddGate = std::function<Named(std::span<const Named> inputs, std::vector<std::uint32_t> outcomes,
                                    std::uint32_t size)>;

/// Adds the boxes that compute a wire from names, and gives the name that holds its value. Values of an
/// inner wire that make no difference further on are merged: a parity of a sum keeps two.
Named add_circuit(const Wire& root, const AddGate& add_gate);

}  // namespace qpn
