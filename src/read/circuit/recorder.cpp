#include "read/circuit/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace qpn::formats {

using Kind = Circuit::Step::Kind;

void Recorder::refuse() const {
  throw Error(Code::limit, place, "the circuit is too large once its gates and loops are expanded")
      .hint(fmt::format("it may have up to {} operations", most_steps));
}

std::uint32_t Recorder::gate(Circuit::Gate gate) {
  if (gate.base != Circuit::Gate::Base::product) {
    key_ = gate.name;
    const auto append = [&](auto number) {
      key_.append(reinterpret_cast<const char*>(&number), sizeof number);
    };
    key_ += '(';
    append(gate.base);
    append(gate.shows_phase);
    append(gate.targets);
    append(static_cast<std::uint32_t>(gate.arguments.size()));
    for (const auto& [value, handle] : gate.arguments) {
      append(value);
      append(handle);
    }
    append(static_cast<std::uint32_t>(gate.powers.size()));
    for (const double power : gate.powers) append(power);
    for (const bool control : gate.controls) key_ += control ? '1' : '0';
    const auto [entry, fresh] = gates_.try_emplace(key_, circuit.gates.size());
    if (!fresh) return entry->second;
  }
  // A table costs far more than a step: its entries, and the products of matrices that make it.
  const auto side = [](std::size_t qubits) {
    return std::size_t{1} << std::min(qubits, Circuit::widest_matrix);
  };
  const auto products = gate.factors.size() + 8 * gate.powers.size();
  const auto whole = side(gate.width());
  const auto base = side(gate.targets);
  spend(32 + 2 * whole * whole + products * (8 + base * base * base / 32));
  circuit.gates.push_back(std::move(gate));
  return circuit.gates.size() - 1;
}

void Recorder::add(Circuit::Step step, Qubits qubits) {
  if (circuit.steps.size() == most_steps) refuse();
  step.first_operand = circuit.operands.size();
  step.span = place;
  circuit.steps.push_back(step);
  circuit.operands.insert(circuit.operands.end(), qubits.begin(), qubits.end());
  if (!qubits.empty()) ++effects;
}

Signal Recorder::produce(Circuit::Step step, Qubits qubits) {
  step.result = circuit.source_count++;
  add(step, qubits);
  return {step.result};
}

void Recorder::apply(std::uint32_t gate, Qubits qubits) {
  if (active != never) add({.kind = Kind::gate, .condition = active, .gate = gate}, qubits);
}

Signal Recorder::measure(std::uint32_t qubit, Signal old) {
  if (active == never) return old;
  return produce({.kind = Kind::measure, .condition = active, .left = active == always ? never : old},
                 {&qubit, 1});
}

void Recorder::reset(std::uint32_t qubit) {
  if (active != never) add({.kind = Kind::reset, .condition = active}, {&qubit, 1});
}

Signal Recorder::coin(double probability) {
  if (probability == 0) return never;
  const auto flip = gate(
      {.base = Circuit::Gate::Base::channel, .name = "flip", .arguments = {{probability}}, .span = place});
  return produce({.kind = Kind::coin, .gate = flip}, {});
}

void Recorder::noise(std::uint32_t gate, Qubits qubits) {
  if (is_noisy() && active != never && !qubits.empty())
    add({.kind = Kind::noise, .condition = active, .gate = gate}, qubits);
}

Signal Recorder::readout(std::uint32_t gate, std::uint32_t qubit, Signal outcome) {
  if (!is_noisy() || active == never) return outcome;
  return produce({.kind = Kind::readout, .condition = active, .left = outcome, .gate = gate}, {&qubit, 1});
}

Signal Recorder::logic(Kind kind, Signal a, Signal b) {
  if (!remembers_logic) return produce({.kind = kind, .left = a, .right = b}, {});
  const auto [entry, fresh] =
      logic_.try_emplace({kind, std::min(a, b), std::max(a, b)}, circuit.source_count);
  spend(fresh ? 32 : 4);
  if (fresh) produce({.kind = kind, .left = a, .right = b}, {});
  if (fresh && kind == Kind::conjunction) conjuncts_.try_emplace(entry->second, a, b);
  return {entry->second};
}

Signal Recorder::both(Signal a, Signal b) {
  if (a.is_constant()) return a.negated ? b : a;
  if (b.is_constant()) return b.negated ? a : b;
  if (a.source == b.source) return a == b ? a : never;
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
  if (condition.is_constant()) return condition.negated ? when_true : when_false;
  if (when_true == !when_false) return differ(condition, when_false);
  return either(both(condition, when_true), both(!condition, when_false));
}

Signal Recorder::copy(Signal signal) {
  return produce({.kind = Kind::conjunction, .left = signal, .right = always}, {});
}

std::optional<bool> Recorder::known(Signal signal) {
  if (signal.is_constant()) return signal.negated;
  // The conditions that were added last come first, and those are what callers ask about.
  constexpr std::size_t most_implied = 96;
  if (implied_.empty() || implied_.front() != active) {
    implied_ = {active};
    for (std::size_t i = 0; i < implied_.size() && implied_.size() < most_implied; ++i)
      if (const auto found = conjuncts_.find(implied_[i].source);
          found != conjuncts_.end() && !implied_[i].negated)
        implied_.insert(implied_.end(), {found->second.first, found->second.second});
  }
  spend(implied_.size() / 8);
  const auto found = std::ranges::find(implied_, signal.source, &Signal::source);
  return found == implied_.end() ? std::nullopt : std::optional(*found == signal);
}

bool Recorder::is_impossible(Signal signal) {
  constexpr std::size_t most_outcomes = 16;
  // The logic that it depends on, the last step first, and the measurements behind that.
  std::map<std::uint32_t, bool> values{{0, false}, {signal.source, false}};
  std::vector<const Circuit::Step*> logic;
  std::vector<std::uint32_t> outcomes;
  spend(circuit.steps.size() / 8);
  for (auto step = circuit.steps.rbegin(); step != circuit.steps.rend(); ++step) {
    if (step->result == 0 || !values.contains(step->result)) continue;
    // An intervention can give a copy any value.
    if ((step->kind != Kind::conjunction && step->kind != Kind::parity) || step->right == always) {
      outcomes.push_back(step->result);
      continue;
    }
    logic.push_back(&*step);
    values.insert({{step->left.source, false}, {step->right.source, false}});
  }
  if (outcomes.size() > most_outcomes) return false;
  spend(logic.size() << outcomes.size());
  const auto value = [&](Signal each) { return values[each.source] != each.negated; };
  for (std::size_t bits = 0; bits >> outcomes.size() == 0; ++bits) {
    for (std::size_t i = 0; i < outcomes.size(); ++i) values[outcomes[i]] = (bits >> i) % 2 == 1;
    for (auto step = logic.rbegin(); step != logic.rend(); ++step) {
      const bool left = value((*step)->left);
      values[(*step)->result] =
          (*step)->kind == Kind::parity ? left != value((*step)->right) : left && value((*step)->right);
    }
    if (value(signal)) return false;
  }
  return true;
}

}  // namespace qpn::formats
