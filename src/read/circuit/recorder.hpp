#pragma once

#include <map>
#include <optional>
#include <span>
#include <unordered_map>

#include "base/limits.hpp"
#include "read/circuit/circuit.hpp"

namespace qpn::formats {

/// A step becomes at least a box and a cut.
inline constexpr std::size_t most_steps = limits::links / 2;
/// Statements run, calls expanded and terms evaluated; loops and gates can ask for these without any step.
inline constexpr std::size_t most_work = 8 * most_steps;
/// The most qubits, or bits, in a circuit, and so the widest integer.
inline constexpr std::int64_t most_bits = 1'000'000;

/// An integer that may depend on measurements, lowest bit first.
using Bits = std::vector<Signal>;

/// Writes a circuit step by step. Logic on constants is folded.
class Recorder {
 public:
  using Qubits = std::span<const std::uint32_t>;

  explicit Recorder(const Reading& how) : reading(how) {}

  const Reading& reading;
  Circuit circuit;
  /// The statement at hand, which new steps and `limit` errors point to.
  Span place;
  /// Where new steps on qubits take effect.
  Signal active = always;
  /// Whether equal logic is written once, and `known` looks into it. That costs several steps' work for each.
  bool remembers_logic = true;
  /// Counts the steps on qubits, and whatever else its user must not do twice.
  std::size_t effects = 0;

  /// Counts work done, and throws a `limit` error once there is too much.
  void spend(std::size_t amount) {
    if ((work_ += amount) > most_work) refuse();
  }
  [[nodiscard]] std::size_t work() const { return work_; }
  [[noreturn]] void refuse() const;
  [[nodiscard]] bool is_noisy() const { return static_cast<bool>(reading.has_rule); }

  /// The position of this gate in the circuit's list.
  std::uint32_t gate(Circuit::Gate gate);
  void apply(std::uint32_t gate, Qubits qubits);
  /// Gives the outcome where the step is active, and `old` elsewhere.
  Signal measure(std::uint32_t qubit, Signal old);
  void reset(std::uint32_t qubit);
  Signal coin(double probability);
  /// These two do nothing unless there is a noise model.
  void noise(std::uint32_t gate, Qubits qubits);
  Signal readout(std::uint32_t gate, std::uint32_t qubit, Signal outcome);

  Signal both(Signal a, Signal b);
  Signal either(Signal a, Signal b) { return !both(!a, !b); }
  Signal differ(Signal a, Signal b);
  Signal choose(Signal condition, Signal when_true, Signal when_false);
  /// The same value from a new source, which an intervention can set apart.
  Signal copy(Signal signal);
  /// The signal's value wherever `active` holds, if that is plain from its conjunctions.
  std::optional<bool> known(Signal signal);
  /// Whether no outcomes of the measurements make it 1. It tries them all, and says no if they are too many.
  bool is_impossible(Signal signal);

 private:
  void add(Circuit::Step step, Qubits qubits);
  Signal produce(Circuit::Step step, Qubits qubits);
  Signal logic(Circuit::Step::Kind kind, Signal a, Signal b);

  std::size_t work_ = 0;
  std::unordered_map<std::string, std::uint32_t> gates_;
  std::string key_;
  std::map<std::tuple<Circuit::Step::Kind, Signal, Signal>, std::uint32_t> logic_;
  /// The operands of each source that is a conjunction.
  std::unordered_map<std::uint32_t, std::pair<Signal, Signal>> conjuncts_;
  /// Some value of `active`, and then signals that it implies.
  std::vector<Signal> implied_;
};

}  // namespace qpn::formats
