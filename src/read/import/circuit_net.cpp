#include <algorithm>
#include <optional>

#include "base/interrupt.hpp"
#include "read/import/nets.hpp"
#include "read/import/step_tables.hpp"
#include "read/import/unitaries.hpp"

namespace qpn {
namespace {

using formats::Circuit;
using formats::Signal;
using Kind = Circuit::Step::Kind;

constexpr auto always = Signal::constant(true);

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
      members.push_back({each.first + i,
                         {each.indexed ? Name(base, static_cast<std::int32_t>(i)) : Name(base), sort},
                         each.span});
  }
  return members;
}

Sequent sequent_of(std::span<const Member> outputs) {
  std::vector<Variable> variables;
  variables.reserve(outputs.size());
  for (const auto& output : outputs) variables.push_back(output.variable);
  return tensor_of(std::move(variables));
}

class CircuitNet {
 public:
  CircuitNet(const Circuit& circuit, std::string title, Span span, const ImportOptions& options)
      : circuit_(circuit),
        noise_(options.noise),
        gates_(gate_tables(circuit, options.gates)),
        declared_qubits_(members_of(circuit.qubit_registers, Sort::qubit())),
        declared_bits_(members_of(circuit.bit_registers, Sort())),
        builder_(std::move(title), sequent_of(declared_bits_.empty() ? declared_qubits_ : declared_bits_),
                 span),
        qubits_(circuit.qubit_count),
        sources_(circuit.source_count) {
    for (const auto& member : declared_qubits_) qubits_[member.number].variable = member.variable;
  }

  ComponentPtr build() && {
    const auto last_uses = find_last_uses();
    for (std::size_t i = 0; i < circuit_.steps.size(); ++i) {
      check_interrupt();
      add(circuit_.steps[i], last_uses[i]);
    }
    std::vector<Use> outputs;
    std::vector<bool> is_output(sources_.size());
    for (const auto& [number, variable, span] : declared_bits_) {
      span_ = span;
      const auto bit = circuit_.bits[number];
      // Each output needs a wire of its own.
      const bool is_source = !bit.is_constant() && !bit.negated && !is_output[bit.source];
      outputs.push_back({is_source ? sources_[bit.source]
                                   : compute(tables_.conjunction(bit, always), bit, always, variable),
                         span});
      if (is_source) is_output[bit.source] = true;
    }
    for (const auto& member : declared_qubits_) {
      span_ = member.span;
      if (declared_bits_.empty())
        outputs.push_back({wire_of(member.number), span_});
      else
        discard(member.number);
    }
    return finish_closed(std::move(builder_), outputs);
  }

 private:
  struct Qubit {
    Variable variable;
    /// None while it is a fresh |0>, or once it is of no more use.
    std::optional<WireId> wire;
  };

  [[nodiscard]] std::span<const std::uint32_t> qubits_of(const Circuit::Step& step) const {
    std::size_t count = step.kind == Kind::measure || step.kind == Kind::reset ? 1 : 0;
    if (step.kind == Kind::gate)
      count = circuit_.gates[step.subject].controls.size() + circuit_.gates[step.subject].targets;
    return std::span(circuit_.operands).subspan(step.first_operand, count);
  }

  /// For each step, whether nothing later needs the state of its first qubit.
  [[nodiscard]] std::vector<bool> find_last_uses() const {
    std::vector<bool> needed(circuit_.qubit_count, declared_bits_.empty());
    std::vector<bool> last(circuit_.steps.size());
    for (auto i = last.size(); i-- > 0;) {
      const auto& step = circuit_.steps[i];
      const auto qubits = qubits_of(step);
      last[i] = !qubits.empty() && !needed[qubits.front()];
      for (const auto qubit : qubits) needed[qubit] = step.kind != Kind::reset || step.condition != always;
    }
    return last;
  }

  void add(const Circuit::Step& step, bool is_last_use) {
    span_ = step.span;
    const auto qubits = qubits_of(step);
    switch (step.kind) {
      case Kind::gate: return gate(step, qubits);
      case Kind::measure: return measure(step, qubits.front(), is_last_use);
      case Kind::reset:
        if (step.condition == always) return discard(qubits.front());
        return transform(tables_.reset(), qubits, step.condition);
      case Kind::conjunction:
      case Kind::parity:
        const auto table = step.kind == Kind::parity ? tables_.parity(step.left, step.right)
                                                     : tables_.conjunction(step.left, step.right);
        sources_[step.subject] =
            compute(table, step.left, step.right, {Name(Symbol("test"), tests_++), Sort()});
    }
  }

  void gate(const Circuit::Step& step, std::span<const std::uint32_t> qubits) {
    // A global phase.
    if (qubits.empty()) return;
    if (const auto& gate = circuit_.gates[step.subject]; has_joined_controls(gate))
      gate_with_ancillas(step, gate.controls, qubits);
    else
      transform(gates_[step.subject], qubits, step.condition);
    if (noise_)
      for (const auto& qubit : qubits) transform(noise_, {&qubit, 1}, step.condition);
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
      transform(tables_.toffoli(i > 0 || controls[0], controls[i + 1]),
                std::array{i > 0 ? first + i - 1 : qubits[0], qubits[i + 1], first + i}, always);
    };
    for (std::uint32_t i = 0; i < count; ++i) join(i);
    std::vector<std::uint32_t> operands(qubits.begin() + count, qubits.end());
    operands.front() = first + count - 1;
    transform(gates_[step.subject], operands, step.condition);
    for (auto i = count; i-- > 0;) {
      join(i);
      discard(first + i);
    }
  }

  void measure(const Circuit::Step& step, std::uint32_t qubit, bool is_last_use) {
    const auto wire = wire_of(qubit);
    read(step.condition, step.left);
    inputs_.push_back({wire, span_});
    sources_[step.subject] = builder_.wire({Name(Symbol("outcome"), outcomes_++), Sort()}, span_);
    outputs_ = {sources_[step.subject]};
    qubits_[qubit].wire.reset();
    if (!is_last_use) outputs_.push_back(renew(qubit));
    builder_.box(tables_.measure(step.condition, step.left, is_last_use), inputs_, outputs_, span_);
  }

  /// Sends qubits through a channel where the condition holds.
  void transform(const TablePtr& channel, std::span<const std::uint32_t> qubits, Signal condition) {
    read(condition, always);
    outputs_.clear();
    for (const auto qubit : qubits) {
      inputs_.push_back({wire_of(qubit), span_});
      outputs_.push_back(renew(qubit));
    }
    builder_.box(tables_.conditional(condition, channel), inputs_, outputs_, span_);
  }

  WireId compute(TablePtr table, Signal a, Signal b, Variable result) {
    read(a, b);
    const auto wire = builder_.wire(result, span_);
    builder_.box(std::move(table), inputs_, {&wire, 1}, span_);
    return wire;
  }

  /// Starts the inputs of a box with the signals that are not constant.
  void read(Signal a, Signal b) {
    inputs_.clear();
    for (const auto signal : {a, b})
      if (!signal.is_constant()) inputs_.push_back({sources_[signal.source], span_});
  }

  WireId renew(std::uint32_t qubit) {
    return qubits_[qubit].wire.emplace(builder_.wire(qubits_[qubit].variable, span_));
  }

  WireId wire_of(std::uint32_t qubit) {
    if (const auto wire = qubits_[qubit].wire) return *wire;
    const auto wire = renew(qubit);
    builder_.box(tables_.zero(), {}, {&wire, 1}, span_);
    return wire;
  }

  void discard(std::uint32_t qubit) {
    if (const auto wire = std::exchange(qubits_[qubit].wire, {})) builder_.discard({*wire, span_});
  }

  const Circuit& circuit_;
  TablePtr noise_;
  std::vector<TablePtr> gates_;
  StepTables tables_;
  std::vector<Member> declared_qubits_;
  std::vector<Member> declared_bits_;
  NetBuilder builder_;
  /// The circuit's qubits, and then any ancillas.
  std::vector<Qubit> qubits_;
  std::vector<WireId> sources_;
  std::int32_t tests_ = 0;
  std::int32_t outcomes_ = 0;
  /// The place, inputs and outputs of the box at hand.
  Span span_;
  std::vector<Use> inputs_;
  std::vector<WireId> outputs_;
};

}  // namespace

ComponentPtr net_of(const Circuit& circuit, std::string title, Span span, const ImportOptions& options) {
  if (options.noise && options.noise->shape != Shape{.quantum_in = {2}, .quantum_out = {2}})
    throw Error(Code::import, "noise must be a box that takes one qubit and gives one back")
        .hint("for example, `depolarize(0.01)`");
  return CircuitNet(circuit, std::move(title), span, options).build();
}

}  // namespace qpn
