#include "read/import/reference_run.hpp"

#include <fmt/format.h>

#include <random>

#include "base/interrupt.hpp"
#include "qbn/clifford/tableau.hpp"

namespace qpn {
namespace {

/// Runs a circuit once on a tableau. Beside it go 64 Pauli frames, one in each bit of a word, that differ
/// from it by random stabilizers: a parity that is not certain differs from the run in half of them.
class ReferenceRun {
 public:
  ReferenceRun(const formats::Circuit& circuit, GateLibrary& library)
      : circuit_(circuit),
        tableau_(circuit.qubit_count),
        frames_(circuit.qubit_count),
        values_(circuit.source_count) {
    for (auto& frame : frames_) frame.z = random_();
    for (const auto& gate : circuit.gates) {
      auto& known = gates_.emplace_back();
      if (gate.base != formats::Circuit::Gate::Base::library) continue;
      const auto table = library.box(gate.name, {}).table;
      known = clifford::as_gate(kraus_operators(operation_at(*table, 0, 0), table->shape).front());
      invariant(known.has_value(), "each of Stim's gates is a Clifford gate");
    }
    for (const auto& step : circuit.steps) run(step);
  }

  [[nodiscard]] bool value(formats::Signal signal) const {
    return values_[signal.source].value != signal.negated;
  }
  [[nodiscard]] std::uint64_t flips(formats::Signal signal) const { return values_[signal.source].flips; }

 private:
  struct Frame {
    std::uint64_t x = 0;
    std::uint64_t z = 0;
  };
  struct Outcome {
    bool value = false;
    std::uint64_t flips = 0;
  };

  void run(const formats::Circuit::Step& step) {
    using enum formats::Circuit::Step::Kind;
    const auto* const qubits = circuit_.operands.data() + step.first_operand;
    const auto in_frames = [&](formats::Signal signal) {
      return value(signal) ? ~flips(signal) : flips(signal);
    };
    switch (step.kind) {
      case gate:
        if (const auto& known = gates_[step.gate]) apply(*known, {qubits, known->qubits}, step.condition);
        break;
      case measure:
        check_interrupt();
        values_[step.result] = {tableau_.measure(*qubits), frames_[*qubits].x};
        frames_[*qubits].z = random_();
        break;
      case reset:
        tableau_.reset(*qubits);
        frames_[*qubits] = {0, random_()};
        break;
      case conjunction: {
        const bool both = value(step.left) && value(step.right);
        const auto lanes = in_frames(step.left) & in_frames(step.right);
        values_[step.result] = {both, both ? ~lanes : lanes};
        break;
      }
      case parity:
        values_[step.result] = {value(step.left) != value(step.right), flips(step.left) ^ flips(step.right)};
        break;
      case readout: values_[step.result] = values_[step.left.source]; break;
      case coin:
      case noise: break;
    }
  }

  void apply(const clifford::Gate& gate, std::span<const std::uint32_t> qubits, formats::Signal condition) {
    if (value(condition)) tableau_.apply(gate, qubits);
    if (circuit_.certain.empty()) return;
    if (const auto pauli = gate.as_pauli(); pauli && !condition.is_constant()) {
      frames_[qubits[0]].x ^= pauli->x * flips(condition);
      frames_[qubits[0]].z ^= pauli->z * flips(condition);
      return;
    }
    // A frame has an X on a qubit if it anticommutes with that qubit's Z.
    const auto against = [&](clifford::Pauli pauli) {
      std::uint64_t lanes = 0;
      for (std::size_t k = 0; k < qubits.size(); ++k)
        lanes ^= ((pauli.z & gate.bit(k)) != 0 ? frames_[qubits[k]].x : 0) ^
                 ((pauli.x & gate.bit(k)) != 0 ? frames_[qubits[k]].z : 0);
      return lanes;
    };
    std::array<Frame, clifford::widest_box> after;
    for (std::size_t k = 0; k < qubits.size(); ++k)
      after[k] = {against(gate.z_before[k]), against(gate.x_before[k])};
    for (std::size_t k = 0; k < qubits.size(); ++k) frames_[qubits[k]] = after[k];
  }

  const formats::Circuit& circuit_;
  clifford::Tableau tableau_;
  std::vector<std::optional<clifford::Gate>> gates_;
  std::vector<Frame> frames_;
  std::vector<Outcome> values_;
  std::mt19937_64 random_;
};

}  // namespace

void subtract_reference_run(formats::Circuit& circuit, GateLibrary& library) {
  if (circuit.first_relative_bit >= circuit.bits.size()) return;
  if (circuit.qubit_count > clifford::Tableau::most_qubits)
    throw Error(Code::limit, circuit.qubit_registers.back().span,
                fmt::format("a circuit with detectors or observables may have {} qubits",
                            clifford::Tableau::most_qubits));
  const ReferenceRun run(circuit, library);
  for (const auto& [signal, span] : circuit.certain)
    if (run.flips(signal) != 0)
      throw Error(Code::import, span, "this observable has Pauli targets, and no certain value without noise")
          .hint("it must commute with the other observables, and with each measurement and reset");
  for (auto& bit : std::span(circuit.bits).subspan(circuit.first_relative_bit))
    if (run.value(bit)) bit = !bit;
}

}  // namespace qpn
