#include <algorithm>
#include <optional>

#include "base/interrupt.hpp"
#include "proofnet/assemble/qbn_builder.hpp"
#include "read/import/nets.hpp"
#include "read/import/step_tables.hpp"
#include "read/import/unitaries.hpp"

namespace qpn {
namespace {

using formats::always;
using formats::Circuit;
using formats::Signal;
using Kind = Circuit::Step::Kind;

/// One qubit or bit of a register.
struct Member {
  std::uint32_t number = 0;
  Variable variable;
  Span span;
};

std::vector<Member> members_of(std::span<const Circuit::Register> registers, Sort sort) {
  std::vector<Member> members;
  for (const auto& each : registers) {
    const Symbol base(each.name);
    for (std::uint32_t i = 0; i < each.size; ++i)
      members.push_back(
          {each.first + i,
           {each.indexed ? Name(base, static_cast<std::int32_t>(each.first_index + i)) : Name(base), sort},
           each.span});
  }
  return members;
}

std::vector<Variable> variables_of(std::span<const Member> outputs) {
  std::vector<Variable> variables;
  variables.reserve(outputs.size());
  for (const auto& output : outputs) variables.push_back(output.variable);
  return variables;
}

class CircuitNet {
 public:
  CircuitNet(const Circuit& circuit, std::string title, const ImportOptions& options)
      : circuit_(circuit),
        library_(*options.gates),
        gates_(gate_boxes(circuit, options)),
        declared_qubits_(members_of(circuit.qubit_registers, Sort::qubit())),
        declared_bits_(members_of(circuit.bit_registers, Sort())),
        builder_(std::move(title), variables_of(declared_bits_.empty() ? declared_qubits_ : declared_bits_)),
        qubits_(circuit.qubit_count),
        sources_(circuit.source_count) {
    for (const auto& member : declared_qubits_) qubits_[member.number].variable = member.variable;
    if (options.noise != nullptr) find_noise(*options.noise);
  }

  ComponentPtr build(Span whole) && {
    const std::size_t ends = circuit_.qubit_count + circuit_.bits.size();
    builder_.reserve(circuit_.steps.size() + ends, circuit_.operands.size() + circuit_.source_count + ends);
    const auto last_uses = find_last_uses();
    for (std::size_t i = 0; i < circuit_.steps.size(); ++i) {
      check_interrupt();
      add(circuit_.steps[i], last_uses[i], noise_at(i));
    }
    std::vector<NameId> outputs;
    std::vector<bool> is_output(sources_.size());
    for (const auto& [number, variable, span] : declared_bits_) {
      span_ = span;
      const auto bit = circuit_.bits[number];
      // Each output needs a wire of its own.
      const bool is_source = !bit.is_constant() && !bit.negated && !is_output[bit.source];
      outputs.push_back(is_source ? sources_[bit.source]
                                  : compute(tables_.conjunction(bit, always), bit, always, variable));
      if (is_source) is_output[bit.source] = true;
    }
    for (const auto& member : declared_qubits_) {
      span_ = member.span;
      if (declared_bits_.empty()) outputs.push_back(wire_of(member.number));
    }
    return std::move(builder_).finish(outputs, whole);
  }

 private:
  struct Qubit {
    Variable variable;
    /// None while it is a fresh |0>, or once it is of no more use.
    std::optional<NameId> wire;
  };

  [[nodiscard]] std::span<const std::uint32_t> qubits_of(const Circuit::Step& step) const {
    std::size_t count =
        step.kind == Kind::measure || step.kind == Kind::reset || step.kind == Kind::readout ? 1 : 0;
    if (step.kind == Kind::gate || step.kind == Kind::noise) count = circuit_.gates[step.gate].width();
    return std::span(circuit_.operands).subspan(step.first_operand, count);
  }

  void find_noise(NoiseModel& model) {
    model.check(circuit_);
    std::vector<std::uint32_t> address_of(circuit_.qubit_count);
    for (const auto& each : circuit_.qubit_registers)
      for (std::uint32_t i = 0; i < each.size; ++i) address_of[each.first + i] = each.address + i;
    noise_.resize(circuit_.steps.size());
    std::vector<std::uint32_t> addresses;
    for (std::size_t i = 0; i < noise_.size(); ++i) {
      const auto& step = circuit_.steps[i];
      if (step.kind != Kind::noise && step.kind != Kind::readout) continue;
      addresses.clear();
      for (const auto qubit : qubits_of(step)) addresses.push_back(address_of[qubit]);
      noise_[i] = model.channel(circuit_, step, addresses);
    }
  }

  [[nodiscard]] const Channel* noise_at(std::size_t step) const {
    return noise_.empty() ? nullptr : noise_[step];
  }

  /// For each step, whether nothing later needs the state of its first qubit.
  [[nodiscard]] std::vector<bool> find_last_uses() const {
    std::vector<bool> needed(circuit_.qubit_count, declared_bits_.empty());
    std::vector<bool> last(circuit_.steps.size());
    for (auto i = last.size(); i-- > 0;) {
      const auto& step = circuit_.steps[i];
      if (step.kind == Kind::readout || (step.kind == Kind::noise && noise_at(i) == nullptr)) continue;
      const auto qubits = qubits_of(step);
      last[i] = !qubits.empty() && !needed[qubits.front()];
      for (const auto qubit : qubits) needed[qubit] = step.kind != Kind::reset || step.condition != always;
    }
    return last;
  }

  void add(const Circuit::Step& step, bool is_last_use, const Channel* noise) {
    span_ = step.span;
    const auto qubits = qubits_of(step);
    switch (step.kind) {
      case Kind::gate: return gate(step, qubits);
      case Kind::measure: return measure(step, qubits.front(), is_last_use);
      case Kind::reset:
        if (step.condition == always) return discard(qubits.front());
        return transform({tables_.reset(), nullptr}, qubits, step.condition);
      case Kind::noise:
        if (noise == nullptr) return;
        if (noise->net->inputs.size() == qubits.size()) return transform(*noise, qubits, step.condition);
        for (const auto& qubit : qubits) transform(*noise, {&qubit, 1}, step.condition);
        return;
      case Kind::readout:
        sources_[step.result] = noise != nullptr ? misread(step, *noise) : sources_[step.left.source];
        return;
      case Kind::coin:
        sources_[step.result] = compute(gates_[step.gate].table, always, always, fresh_bit(coin_, coins_));
        return;
      case Kind::conjunction:
        sources_[step.result] = logic(&StepTables::conjunction, step.left, step.right);
        return;
      case Kind::parity: sources_[step.result] = logic(&StepTables::parity, step.left, step.right); return;
    }
  }

  static Variable fresh_bit(Symbol base, std::int32_t& count) { return {Name(base, count++), Sort()}; }

  NameId logic(TablePtr (StepTables::*table)(Signal, Signal), Signal a, Signal b) {
    return compute((tables_.*table)(a, b), a, b, fresh_bit(test_, tests_));
  }

  /// The recorded bit, which is the measured one where the step's condition fails.
  NameId misread(const Circuit::Step& step, const Channel& channel) {
    read(step.left, always);
    outputs_ = {builder_.name(fresh_bit(outcome_, outcomes_))};
    link(channel);
    if (step.condition == always) return outputs_.front();
    const auto as_signal = [&](NameId wire) {
      sources_.push_back(wire);
      return Signal{static_cast<std::uint32_t>(sources_.size() - 1)};
    };
    const auto differs = as_signal(logic(&StepTables::parity, as_signal(outputs_.front()), step.left));
    return logic(&StepTables::parity, as_signal(logic(&StepTables::conjunction, differs, step.condition)),
                 step.left);
  }

  void gate(const Circuit::Step& step, std::span<const std::uint32_t> qubits) {
    // A global phase.
    if (qubits.empty()) return;
    if (const auto& gate = circuit_.gates[step.gate]; has_joined_controls(gate))
      gate_with_ancillas(step, gate.controls, qubits);
    else
      transform(gates_[step.gate], qubits, step.condition);
  }

  /// Computes the conjunction of the controls into fresh qubits, applies the gate under the last of these,
  /// and returns them to |0>.
  void gate_with_ancillas(const Circuit::Step& step, const std::vector<bool>& controls,
                          std::span<const std::uint32_t> qubits) {
    const std::uint32_t first = circuit_.qubit_count;
    const std::uint32_t count = controls.size() - 1;
    while (qubits_.size() < first + count)
      qubits_.push_back(
          {{Name(Symbol("ancilla"), static_cast<std::int32_t>(qubits_.size() - first)), Sort::qubit()}, {}});
    const auto join = [&](std::uint32_t i) {
      transform({tables_.toffoli(i > 0 || controls[0], controls[i + 1]), nullptr},
                std::array{i > 0 ? first + i - 1 : qubits[0], qubits[i + 1], first + i}, always);
    };
    for (std::uint32_t i = 0; i < count; ++i) join(i);
    std::vector<std::uint32_t> operands(qubits.begin() + count, qubits.end());
    operands.front() = first + count - 1;
    transform(gates_[step.gate], operands, step.condition);
    for (auto i = count; i-- > 0;) {
      join(i);
      discard(first + i);
    }
  }

  void measure(const Circuit::Step& step, std::uint32_t qubit, bool is_last_use) {
    const auto wire = wire_of(qubit);
    read(step.condition, step.left);
    inputs_.push_back(wire);
    sources_[step.result] = builder_.name(fresh_bit(outcome_, outcomes_));
    outputs_ = {sources_[step.result]};
    discard(qubit);
    if (!is_last_use) outputs_.push_back(renew(qubit));
    builder_.box(tables_.measure(step.condition, step.left, is_last_use), inputs_, outputs_, span_);
  }

  /// Sends qubits through a channel where the condition holds.
  void transform(const Channel& channel, std::span<const std::uint32_t> qubits, Signal condition) {
    read(condition, always);
    outputs_.clear();
    for (const auto qubit : qubits) {
      inputs_.push_back(wire_of(qubit));
      outputs_.push_back(renew(qubit));
    }
    if (condition == always)
      link(channel);
    else if (channel.net)
      link(library_.guarded(channel, !condition.negated));
    else
      builder_.box(tables_.conditional(condition, channel.table), inputs_, outputs_, span_);
  }

  void link(const Channel& channel) {
    if (channel.table)
      builder_.box(channel.table, inputs_, outputs_, span_);
    else
      builder_.call(channel.net, inputs_, outputs_, span_);
  }

  NameId compute(const TablePtr& table, Signal a, Signal b, Variable result) {
    read(a, b);
    const auto wire = builder_.name(result);
    builder_.box(table, inputs_, {&wire, 1}, span_);
    return wire;
  }

  /// Starts the inputs of a box with the signals that are not constant.
  void read(Signal a, Signal b) {
    inputs_.clear();
    for (const auto signal : {a, b})
      if (!signal.is_constant()) inputs_.push_back(sources_[signal.source]);
  }

  NameId renew(std::uint32_t qubit) {
    return qubits_[qubit].wire.emplace(builder_.name(qubits_[qubit].variable));
  }

  NameId wire_of(std::uint32_t qubit) {
    if (const auto wire = qubits_[qubit].wire) return *wire;
    const auto wire = renew(qubit);
    builder_.box(tables_.zero(), {}, {&wire, 1}, span_);
    return wire;
  }

  void discard(std::uint32_t qubit) { qubits_[qubit].wire.reset(); }

  const Circuit& circuit_;
  GateLibrary& library_;
  std::vector<Channel> gates_;
  /// For each step, if there is a noise model.
  std::vector<const Channel*> noise_;
  StepTables tables_;
  std::vector<Member> declared_qubits_;
  std::vector<Member> declared_bits_;
  QbnBuilder builder_;
  /// The circuit's qubits, and then any ancillas.
  std::vector<Qubit> qubits_;
  std::vector<NameId> sources_;
  Symbol test_{"test"};
  Symbol outcome_{"outcome"};
  Symbol coin_{"coin"};
  std::int32_t coins_ = 0;
  std::int32_t tests_ = 0;
  std::int32_t outcomes_ = 0;
  /// The place, inputs and outputs of the box at hand.
  Span span_;
  std::vector<NameId> inputs_;
  std::vector<NameId> outputs_;
};

}  // namespace

ComponentPtr net_of(const Circuit& circuit, std::string title, Span span, const ImportOptions& options) {
  return CircuitNet(circuit, std::move(title), options).build(span);
}

}  // namespace qpn
