#pragma once

#include "read/formats/circuit.hpp"
#include "read/import/import.hpp"

namespace qpn {

/// Whether a gate is so wide that its table has just one control, for the conjunction of them all.
bool has_joined_controls(const formats::Circuit::Gate& gate);

/// The table of each of a circuit's gates. Throws an `Error` at one that the library does not have.
std::vector<TablePtr> gate_tables(const formats::Circuit& circuit, const GateLibrary& library);

/// The table of a unitary on qubits.
TablePtr unitary_table(std::string title, Matrix unitary);

/// A unitary that acts only where the control qubits, which come first, have these values.
Matrix controlled(const Matrix& unitary, const std::vector<bool>& controls);

}  // namespace qpn
