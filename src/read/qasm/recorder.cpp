#include "read/qasm/recorder.hpp"

#include <fmt/format.h>

#include "base/diagnostic.hpp"

namespace qpn::formats::qasm {

using Kind = Circuit::Step::Kind;

void Recorder::refuse() const {
  throw Error(Code::limit, place, "the circuit is too large once its gates and loops are expanded")
      .hint(fmt::format("it may have up to {} operations", most_steps));
}

std::uint32_t Recorder::gate(Circuit::Gate gate) {
  if (gate.base != Circuit::Gate::Base::product) {
    key_ = gate.name;
    const auto append = [&](double number) {
      key_.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    key_ += '(';
    append(gate.targets);
    for (const auto* const numbers : {&gate.arguments, &gate.powers}) {
      append(static_cast<double>(numbers->size()));
      for (const double number : *numbers) append(number);
    }
    for (const bool control : gate.controls) key_ += control ? '1' : '0';
    const auto [entry, fresh] = gates_.try_emplace(key_, circuit.gates.size());
    if (!fresh) return entry->second;
  }
  // A table costs far more than a step: its entries, and the products of matrices that make it.
  const auto side = [](std::size_t qubits) {
    return std::size_t{1} << std::min(qubits, Circuit::widest_matrix);
  };
  const auto products = gate.factors.size() + 8 * gate.powers.size();
  const auto whole = side(gate.controls.size() + gate.targets);
  const auto base = side(gate.targets);
  spend(32 + 2 * whole * whole + products * (8 + base * base * base / 32));
  circuit.gates.push_back(std::move(gate));
  return circuit.gates.size() - 1;
}

void Recorder::add(Circuit::Step step, std::span<const std::uint32_t> qubits) {
  if (circuit.steps.size() == most_steps) refuse();
  step.first_operand = circuit.operands.size();
  step.span = place;
  circuit.steps.push_back(step);
  circuit.operands.insert(circuit.operands.end(), qubits.begin(), qubits.end());
}

void Recorder::apply(std::uint32_t gate, std::span<const std::uint32_t> qubits, Signal condition) {
  if (condition != Signal::constant(false))
    add({.kind = Kind::gate, .condition = condition, .subject = gate}, qubits);
}

Signal Recorder::measure(std::uint32_t qubit, Signal condition, Signal old) {
  if (condition == Signal::constant(false)) return old;
  add({.kind = Kind::measure,
       .condition = condition,
       .left = condition.is_constant() ? Signal() : old,
       .subject = circuit.source_count},
      {&qubit, 1});
  return {circuit.source_count++};
}

void Recorder::reset(std::uint32_t qubit, Signal condition) {
  if (condition != Signal::constant(false)) add({.kind = Kind::reset, .condition = condition}, {&qubit, 1});
}

Signal Recorder::logic(Kind kind, Signal a, Signal b) {
  const auto [entry, fresh] =
      logic_.try_emplace({kind, std::min(a, b), std::max(a, b)}, circuit.source_count);
  spend(fresh ? 32 : 4);
  if (fresh) add({.kind = kind, .left = a, .right = b, .subject = circuit.source_count++}, {});
  return {entry->second};
}

Signal Recorder::both(Signal a, Signal b) {
  if (a.is_constant()) return a.negated ? b : a;
  if (b.is_constant()) return b.negated ? a : b;
  if (a.source == b.source) return a == b ? a : Signal::constant(false);
  return logic(Kind::conjunction, a, b);
}

Signal Recorder::differ(Signal a, Signal b) {
  Signal result;
  if (a.source != b.source)
    result = a.is_constant() || b.is_constant() ? Signal{a.source + b.source}
                                                : logic(Kind::parity, {a.source}, {b.source});
  return a.negated != b.negated ? !result : result;
}

Signal Recorder::choose(Signal condition, Signal when_true, Signal when_false) {
  if (when_true == when_false) return when_true;
  return either(both(condition, when_true), both(!condition, when_false));
}

Signal Recorder::equal(const Bits& a, const Bits& b) {
  const auto width = std::max(a.size(), b.size());
  // A constant mismatch settles it, with no logic for the bits before it.
  for (std::size_t i = 0; i < width; ++i)
    if (bit_at(a, i) == !bit_at(b, i)) return Signal::constant(false);
  auto all = Signal::constant(true);
  for (std::size_t i = 0; i < width; ++i) all = both(all, !differ(bit_at(a, i), bit_at(b, i)));
  return all;
}

Signal Recorder::less(const Bits& a, const Bits& b) {
  auto so_far = Signal::constant(false);
  for (std::size_t i = 0; i < std::max(a.size(), b.size()); ++i) {
    const auto x = bit_at(a, i);
    const auto y = bit_at(b, i);
    so_far = either(both(!x, y), both(either(!x, y), so_far));
  }
  return so_far;
}

}  // namespace qpn::formats::qasm
