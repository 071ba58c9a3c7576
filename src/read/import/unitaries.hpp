#pragma once

#include "read/circuit/circuit.hpp"
#include "read/import/import.hpp"

namespace qpn {

/// Whether a gate is so wide that its table has just one control, for the conjunction of them all.
bool has_joined_controls(const formats::Circuit::Gate& gate);

/// The box of each of a circuit's gates that is applied. Throws an `Error` at one that is not standard.
std::vector<Channel> gate_boxes(const formats::Circuit& circuit, const ImportOptions& options);

/// The table of a unitary on qubits.
TablePtr unitary_table(std::string title, Matrix unitary);

/// A unitary that acts only where the control qubits, which come first, have these values.
Matrix controlled(const Matrix& unitary, const std::vector<bool>& controls);

}  // namespace qpn
