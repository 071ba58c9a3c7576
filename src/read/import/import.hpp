#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "base/sources.hpp"
#include "proofnet/component.hpp"
#include "qbn/table.hpp"

namespace qpn {

/// Gives the table of a box of `std.gates` or the prelude for these arguments, or null if there is no
/// such box. Equal requests give the same object.
using GateLibrary = std::function<TablePtr(std::string_view name, std::span<const double> arguments)>;

struct ImportOptions {
  GateLibrary gates;
  /// A one-qubit channel to follow each gate, or null. It is an error on anything but a circuit.
  TablePtr noise;
};

/// Whether the path's extension is that of another tool's format, in any letter case, gzipped or not.
bool is_foreign(std::string_view path);
/// Whether it is that of a circuit, which needs `gates`.
bool is_circuit(std::string_view path);

/// Reads another tool's file as a net. Throws an `Error` with its place.
ComponentPtr import_model(const SourceFile& file, std::string title, const ImportOptions& options);

/// Reads a UAI evidence file for an imported network: positions in its sequent, and of their labels.
std::vector<std::pair<NameId, std::uint32_t>> import_evidence(const SourceFile& file, const Sequent& sequent);

}  // namespace qpn
