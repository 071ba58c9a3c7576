#pragma once

#include "read/circuit/circuit.hpp"
#include "read/formats/network.hpp"
#include "read/import/import.hpp"

namespace qpn {

/// These two throw an `Error` with its place. `span` stands for the file as a whole.
ComponentPtr net_of(formats::Network network, std::string title, Span span);
ComponentPtr net_of(const formats::Circuit& circuit, std::string title, Span span,
                    const ImportOptions& options);

}  // namespace qpn
