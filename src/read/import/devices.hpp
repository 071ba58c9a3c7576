#pragma once

#include <optional>
#include <span>

#include "proofnet/component.hpp"
#include "qbn/table.hpp"
#include "read/circuit/circuit.hpp"

/// What a circuit needs from the language in order to become a net.
namespace qpn {

/// A box or net whose outputs have the sorts of its inputs.
struct Channel {
  /// Null unless it is a box.
  TablePtr table;
  /// Null for a table whose numbers are constants, from which others may be made.
  ComponentPtr net;
};

/// The standard library's boxes. Equal requests give the same objects.
class GateLibrary {
 public:
  GateLibrary() = default;
  GateLibrary(const GateLibrary&) = delete;
  GateLibrary& operator=(const GateLibrary&) = delete;
  virtual ~GateLibrary() = default;

  virtual Channel box(std::string_view name, std::span<const formats::Real> arguments) = 0;
  /// A unitary box, or `gphase`, to a whole power under controls, on `width` qubits in all.
  virtual Channel modified(std::string_view name, std::span<const formats::Real> arguments, double power,
                           const std::vector<bool>& controls, std::size_t width) = 0;
  /// A net that reads a bit first, and applies a channel on qubits where the bit has this value.
  virtual Channel guarded(const Channel& channel, bool value) = 0;
};

/// Says which channel belongs to each gate, measurement, reset and delay of a circuit.
class NoiseModel {
 public:
  NoiseModel() = default;
  NoiseModel(const NoiseModel&) = delete;
  NoiseModel& operator=(const NoiseModel&) = delete;
  virtual ~NoiseModel() = default;

  [[nodiscard]] virtual bool has_rule(std::string_view gate) const = 0;
  /// Throws an `import` error at a rule for a gate that the circuit cannot have.
  virtual void check(const formats::Circuit& circuit) const = 0;
  /// The channel of a noise or readout step whose qubits have these addresses: one on all of them, or on
  /// each. Null if there is none. It lives as long as the model.
  virtual const Channel* channel(const formats::Circuit& circuit, const formats::Circuit::Step& step,
                                 std::span<const std::uint32_t> addresses) = 0;
};

}  // namespace qpn
