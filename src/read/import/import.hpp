#pragma once

#include <string_view>

#include "base/sources.hpp"
#include "proofnet/component.hpp"
#include "read/import/devices.hpp"

namespace qpn {

/// Only a circuit needs the first three.
struct ImportOptions {
  GateLibrary* gates = nullptr;
  formats::Inputs* inputs = nullptr;
  /// Null for none. It is an error on anything but a circuit.
  NoiseModel* noise = nullptr;
  /// Where warnings and notes go, if anywhere.
  Diagnostics* remarks = nullptr;
};

/// Whether the path's extension is that of another tool's format, in any letter case, gzipped or not.
bool is_foreign(std::string_view path);
/// Whether it is that of a circuit, which needs `gates`.
bool is_circuit(std::string_view path);

/// The `input`s of a circuit, for which `ImportOptions::inputs` must have values.
std::vector<formats::InputName> import_inputs(const SourceFile& file);

/// Reads another tool's file as a net. Throws an `Error` with its place.
ComponentPtr import_model(const SourceFile& file, std::string title, const ImportOptions& options);

/// Reads a UAI evidence file for an imported network: positions in its sequent, and of their labels.
std::vector<std::pair<NameId, std::uint32_t>> import_evidence(const SourceFile& file, const Sequent& sequent);

}  // namespace qpn
