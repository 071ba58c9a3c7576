#pragma once

#include "proofnet/assemble/net_builder.hpp"
#include "read/circuit/circuit.hpp"
#include "read/formats/network.hpp"
#include "read/import/import.hpp"

namespace qpn {

/// These two throw an `Error` with its place. `span` stands for the file as a whole.
ComponentPtr net_of(formats::Network network, std::string title, Span span);
ComponentPtr net_of(const formats::Circuit& circuit, std::string title, Span span,
                    const ImportOptions& options);

/// The sequent `|- A * B * ...` of one or more outputs.
Sequent tensor_of(std::vector<Variable> outputs);

/// Finishes a net without inputs, and throws its first error if it has any.
ComponentPtr finish_closed(NetBuilder builder, std::span<const Use> outputs);

}  // namespace qpn
