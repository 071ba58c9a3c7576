#pragma once

#include <map>
#include <span>
#include <unordered_map>

#include "base/limits.hpp"
#include "read/formats/circuit.hpp"

namespace qpn::formats::qasm {

/// A step becomes at least a box and a cut.
inline constexpr std::size_t most_steps = limits::links / 2;
/// Statements run, calls expanded and terms evaluated; loops and gates can ask for these without any step.
inline constexpr std::size_t most_work = 8 * most_steps;

/// An unsigned integer that may depend on measurements, lowest bit first.
using Bits = std::vector<Signal>;

/// Writes a circuit step by step. Logic on constants is folded, and equal logic is written once.
class Recorder {
 public:
  Circuit circuit;
  /// The statement at hand, which new steps and `limit` errors point to.
  Span place;

  /// Counts work done, and throws a `limit` error once there is too much.
  void spend(std::size_t amount) {
    if ((work_ += amount) > most_work) refuse();
  }
  [[nodiscard]] std::size_t work() const { return work_; }
  [[noreturn]] void refuse() const;

  /// The position of this gate in the circuit's list.
  std::uint32_t gate(Circuit::Gate gate);
  void apply(std::uint32_t gate, std::span<const std::uint32_t> qubits, Signal condition);
  /// Gives the outcome where the condition holds, and `old` elsewhere.
  Signal measure(std::uint32_t qubit, Signal condition, Signal old);
  void reset(std::uint32_t qubit, Signal condition);

  Signal both(Signal a, Signal b);
  Signal either(Signal a, Signal b) { return !both(!a, !b); }
  Signal differ(Signal a, Signal b);
  Signal choose(Signal condition, Signal when_true, Signal when_false);
  Signal equal(const Bits& a, const Bits& b);
  Signal less(const Bits& a, const Bits& b);

 private:
  void add(Circuit::Step step, std::span<const std::uint32_t> qubits);
  Signal logic(Circuit::Step::Kind kind, Signal a, Signal b);

  std::size_t work_ = 0;
  std::unordered_map<std::string, std::uint32_t> gates_;
  std::string key_;
  std::map<std::tuple<Circuit::Step::Kind, Signal, Signal>, std::uint32_t> logic_;
};

/// Zero past the end.
inline Signal bit_at(const Bits& bits, std::size_t position) {
  return position < bits.size() ? bits[position] : Signal();
}

}  // namespace qpn::formats::qasm
