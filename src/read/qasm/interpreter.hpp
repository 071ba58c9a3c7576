#pragma once

#include "read/qasm/gate_expander.hpp"

namespace qpn::formats::qasm {

/// Runs a program's statements, recording what they do to qubits. Both branches of a condition on measured
/// bits are run, each with the recorder active only where it is taken.
class Interpreter {
 public:
  Interpreter(const Reading& reading, const Pins& pins);

  void run_top_level(Statement& statement, int version);
  [[nodiscard]] Pins wanted_pins() const { return memory_.wanted_pins(); }
  Circuit finish(const SourceFile& file) &&;

 private:
  using Numbers = std::vector<std::uint32_t>;
  using Action = std::function<void()>;

  /// Where the innermost loop was left by `break`, and its present round by `continue`.
  struct Exits {
    Signal broken = never;
    Signal continued = never;
  };
  /// A subroutine that is running.
  struct Frame {
    std::optional<Place> result;
  };

  // In interpreter.cpp
  void run(const Statement& statement);
  void run(const Block& block);
  static void run(const Definition& definition);
  static void run(const Subroutine& subroutine);
  void run(const Declaration& declaration);
  void run(const Alias& alias);
  void run(const GateCall& call);
  void run(const Measurement& measurement);
  void run(const Assignment& assignment);
  void run(const Instruction& instruction);
  void run(const Pragma& pragma);
  Place new_register(const Declaration& declaration);
  Place new_place(const Declaration& declaration);
  Value input_value(const Declaration& declaration, Type type);
  Value value_of(const Source& source);
  void assign(const Place& place, const Source& source, Span span);
  void measure_into(const Operand& qubits, const Place& place, Span span);

  // In control_flow.cpp
  void run(const Branch& branch);
  void run(const Switch& choice);
  void run(const Loop& loop);
  void run(const While& loop);
  void run(const Jump& jump);
  /// Runs one action where the signal is 1, and the other where it is 0.
  void fork(Signal signal, const Action& when_true, const Action& when_false);
  /// Runs an action; if it needs a number that depends on measured bits, once for each of their values.
  template <class Run>
  void by_cases(const Run& action) {
    const auto effects = recorder_.effects;
    const auto active = recorder_.active;
    try {
      action();
    } catch (const Undecided& undecided) {
      recorder_.active = active;
      split(undecided, effects == recorder_.effects, action);
    }
  }
  void split(const Undecided& undecided, bool can_repeat, const Action& action);
  /// Runs one round of a loop, and tells whether there can be another.
  bool run_round(const Block& body, Exits& exits);
  std::optional<Value> call(Word name, std::span<const Expression> arguments);
  Place bind(const Declaration& parameter, const std::variant<Place, Value>& given, Span span);

  Recorder recorder_;
  Calculator calculator_{recorder_};
  Memory memory_;
  Evaluator evaluator_;
  GateExpander gates_{recorder_, calculator_, memory_, evaluator_};
  std::unordered_map<std::string_view, Subroutine> subroutines_;
  std::size_t inputs_ = 0;
  std::uint32_t declared_qubits_ = 0;

  Exits* loop_ = nullptr;
  Frame* frame_ = nullptr;
  /// How many jumps have been run that are still on their way out, and how many of these go past all loops.
  std::size_t jumps_ = 0;
  std::size_t far_jumps_ = 0;
  std::size_t depth_ = 0;
  std::size_t splits_ = 0;
};

}  // namespace qpn::formats::qasm
