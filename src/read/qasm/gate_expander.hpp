#pragma once

#include <unordered_set>

#include "read/qasm/evaluator.hpp"

namespace qpn::formats::qasm {

/// Keeps a program's own gates, and turns each call of a gate into steps of standard gates.
class GateExpander {
 public:
  using Qubits = Recorder::Qubits;

  GateExpander(Recorder& recorder, Calculator& calculator, Memory& memory, Evaluator& evaluator)
      : recorder_(recorder), calculator_(calculator), memory_(memory), evaluator_(evaluator) {}

  void define(Definition definition);
  /// Records a call on these qubits.
  void call(const GateCall& call, Qubits qubits);
  /// Records that qubits wait. A time that is a plain number counts `dt`.
  void delay(const Expression& time, Qubits qubits);
  void reset(Qubits qubits, bool takes_noise);

 private:
  struct OwnGate;
  /// A call or a loop in a gate's body, with its names looked up at the definition.
  struct Inner {
    GateCall call;
    /// Null for a standard gate.
    const OwnGate* callee = nullptr;
    std::vector<std::uint32_t> qubits;
    std::optional<Loop> loop;
    std::vector<Inner> body;
  };
  struct OwnGate {
    Word name;
    std::vector<Word> parameters;
    std::size_t qubit_count = 0;
    std::vector<Inner> body;
    /// The calls of one expansion with each loop run once, or `most_work` if that is fewer; and how deep they
    /// nest.
    std::size_t calls = 1;
    std::size_t depth = 1;
    /// The names in the expressions of its body.
    std::unordered_set<std::string_view> reads;
  };
  /// What the calls around a call add to it.
  struct Context {
    /// Whether the steps will be put in reverse order.
    bool inverted = false;
    /// Whether they are part of what counts as one gate for noise.
    bool is_quiet = false;
    bool shows_phase = false;
    std::vector<bool> controls;
    std::vector<std::uint32_t> control_qubits;
  };
  using Positions = std::unordered_map<std::string_view, std::uint32_t>;

  [[nodiscard]] const OwnGate* find(std::string_view name) const;
  void add_body(OwnGate& gate, const Positions& qubits, Block& body, std::vector<Inner>& out,
                std::size_t depth);
  /// Whether the argument at this position can make a difference.
  [[nodiscard]] bool needs_argument(const GateCall& call, const OwnGate* callee, std::size_t position) const;
  void expand(const GateCall& call, const OwnGate* callee, Qubits qubits, Context context);
  /// Moves the modifiers into the gate's powers and the context's controls, and gives the qubits that remain.
  Qubits modify(const GateCall& call, Circuit::Gate& gate, Qubits qubits, Context& context);
  void expand_own(const OwnGate& callee, Circuit::Gate gate, Qubits targets, const Context& context);
  void expand_body(const OwnGate& callee, std::span<const Real> arguments, Qubits targets,
                   const Context& context);
  void expand_all(std::span<const Inner> body, Qubits targets, const Context& context);
  /// Records a gate under the context's controls, or only the noise that follows it.
  void record(Circuit::Gate gate, Qubits targets, const Context& context);

  Recorder& recorder_;
  Calculator& calculator_;
  Memory& memory_;
  Evaluator& evaluator_;
  std::unordered_map<std::string_view, OwnGate> gates_;
  std::unordered_set<std::string_view> delays_{"delay"};
  std::vector<std::uint32_t> scratch_;
};

}  // namespace qpn::formats::qasm
