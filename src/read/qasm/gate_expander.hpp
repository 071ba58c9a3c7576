#pragma once

#include "read/qasm/evaluator.hpp"

namespace qpn::formats::qasm {

/// Keeps a program's own gates, and turns each call of a gate into steps of standard gates.
class GateExpander {
 public:
  GateExpander(Recorder& recorder, Evaluator& evaluator) : recorder_(recorder), evaluator_(evaluator) {}

  void define(Definition definition);
  /// Records a call on these qubits, which takes effect only where `condition` holds.
  void call(const GateCall& call, std::span<const std::uint32_t> qubits, Signal condition);

 private:
  struct OwnGate;
  /// A call in a gate's body, with its names looked up at the definition.
  struct InnerCall {
    GateCall call;
    /// Null for a standard gate.
    const OwnGate* callee = nullptr;
    std::vector<std::uint32_t> qubits;
  };
  struct OwnGate {
    Word name;
    std::vector<Word> parameters;
    std::size_t qubit_count = 0;
    std::vector<InnerCall> body;
    /// The calls of one expansion, or `most_work` if that is fewer; and how deep they nest.
    std::size_t calls = 1;
    std::size_t depth = 1;
  };
  /// What the calls around a call add to it.
  struct Context {
    Signal condition;
    Arguments arguments;
    bool inverted = false;
    std::vector<bool> controls;
    std::vector<std::uint32_t> control_qubits;
  };

  [[nodiscard]] const OwnGate* find(std::string_view name) const;
  void add_body(OwnGate& gate, const std::unordered_map<std::string_view, std::uint32_t>& qubits,
                Block& body);
  void expand(const GateCall& call, const OwnGate* callee, std::span<const std::uint32_t> qubits,
              Context context);
  void expand_body(const OwnGate& gate, std::span<const std::uint32_t> targets, const Context& context);
  /// The steps of a gate on its own qubits, counted from 0.
  std::vector<Circuit::Step> factors_of(const OwnGate& gate, Arguments arguments);

  Recorder& recorder_;
  Evaluator& evaluator_;
  std::unordered_map<std::string_view, OwnGate> gates_;
  std::vector<std::uint32_t> sorted_qubits_;
};

}  // namespace qpn::formats::qasm
