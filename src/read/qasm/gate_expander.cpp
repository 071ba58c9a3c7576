#include "read/qasm/gate_expander.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/scoped_value.hpp"

namespace qpn::formats::qasm {
namespace {

using Gate = Circuit::Gate;

/// Gates defined by gates, and loops in them; each level takes about a kilobyte of stack.
constexpr std::size_t deepest_gate = 300;

/// The gate under the controls of one of Qiskit's gates that take any number of them.
std::string_view under_many_controls(std::string_view name) {
  if (name == "mcx" || name == "mcx_gray") return "x";
  return name == "mcphase" || name == "mcp" || name == "mcu1" ? "p" : "";
}

}  // namespace

const GateExpander::OwnGate* GateExpander::find(std::string_view name) const {
  const auto found = gates_.find(name);
  return found != gates_.end() ? &found->second : nullptr;
}

void GateExpander::define(Definition definition) {
  const auto name = definition.name;
  if (const auto* const earlier = find(name.text))
    throw Error(Code::import, name.span, fmt::format("the gate `{}` is defined twice", name.text))
        .related(earlier->name.span, "first defined here");
  (definition.is_opaque ? recorder_.circuit.opaque_gates : recorder_.circuit.own_gates)
      .emplace_back(name.text);
  // Qiskit numbers its delays of different lengths, as in `delay_1398`.
  if (definition.is_opaque && name.text.starts_with("delay_") &&
      std::ranges::all_of(name.text.substr(6), is_digit))
    delays_.insert(name.text);
  if (definition.is_opaque) return;
  Positions qubits;
  Positions parameters;
  for (const auto& [words, positions] :
       {std::tie(definition.qubits, qubits), std::tie(definition.parameters, parameters)})
    for (const auto& word : words)
      if (!positions.emplace(word.text, positions.size()).second)
        throw Error(Code::import, word.span, fmt::format("`{}` is listed twice", word.text));

  OwnGate gate{name, std::move(definition.parameters), qubits.size()};
  add_body(gate, qubits, definition.body, gate.body, 1);
  gates_.emplace(name.text, std::move(gate));
}

void GateExpander::add_body(OwnGate& gate, const Positions& qubits, Block& body, std::vector<Inner>& out,
                            std::size_t depth) {
  const auto note_reads = [&](const Expression& expression) {
    each_term(expression.terms, [&](const Term& term) {
      if (term.kind == Term::Kind::name) gate.reads.insert(term.word.text);
    });
  };
  for (auto& statement : body) {
    Inner inner;
    if (auto* const block = std::get_if<Block>(&statement.form)) {
      add_body(gate, qubits, *block, out, depth);
      continue;
    }
    if (auto* const loop = std::get_if<Loop>(&statement.form)) {
      add_body(gate, qubits, loop->body, inner.body, depth + 1);
      for (const auto* const part :
           {&loop->type.size, &loop->values.first, &loop->values.step, &loop->values.last})
        note_reads(*part);
      inner.loop = std::move(*loop);
    } else if (auto* const call = std::get_if<GateCall>(&statement.form)) {
      inner.callee = find(call->name.text);
      inner.call = std::move(*call);
    } else if (auto* const instruction = std::get_if<Instruction>(&statement.form)) {
      if (instruction->keyword.text == "barrier") continue;
      inner.call = {
          {}, instruction->keyword, {std::move(instruction->time)}, std::move(instruction->operands)};
    } else {
      throw Error(Code::import, statement.span, "a gate's body may only apply gates, and loop over them");
    }
    std::ranges::for_each(inner.call.arguments, note_reads);
    std::ranges::for_each(inner.call.modifiers, note_reads, &Modifier::amount);
    for (const auto& operand : inner.call.operands) {
      const auto found = qubits.find(operand.name.text);
      if (found != qubits.end() && !operand.parts.empty())
        throw unsupported(operand.span, "indices on the qubits of a gate")
            .hint("each is one qubit; a subroutine, with `def`, can take a register");
      if (found == qubits.end())
        throw Error(Code::import, operand.span,
                    fmt::format("this is not one of the qubits of `{}`", gate.name.text));
      inner.qubits.push_back(found->second);
    }
    gate.calls = std::min(gate.calls + (inner.callee != nullptr ? inner.callee->calls : 1), most_work);
    gate.depth = std::max(gate.depth, depth + (inner.callee != nullptr ? inner.callee->depth : 0));
    if (gate.depth > deepest_gate)
      throw Error(Code::limit, gate.name.span,
                  fmt::format("gate definitions are nested more than {} deep", deepest_gate));
    out.push_back(std::move(inner));
  }
}

void GateExpander::call(const GateCall& call, Qubits qubits) {
  expand(call, find(call.name.text), qubits, {});
}

void GateExpander::delay(const Expression& time, Qubits qubits) {
  auto length = evaluator_.value(time, true);
  if (!recorder_.is_noisy()) return;
  if (length.type.kind != Type::Kind::duration) length = {.ticks = calculator_.number(length, time.span)};
  const auto seconds =
      calculator_.binary({"/", time.span}, Value::number(length.real), Value::number({1e9}), true).real;
  const auto site = recorder_.gate({.base = Gate::Base::delay,
                                    .name = "delay",
                                    .arguments = {seconds, {length.ticks}},
                                    .targets = 1,
                                    .span = time.span});
  for (const auto& qubit : qubits) recorder_.noise(site, {&qubit, 1});
}

void GateExpander::reset(Qubits qubits, bool takes_noise) {
  for (const auto& qubit : qubits) {
    recorder_.reset(qubit);
    if (takes_noise && recorder_.is_noisy())
      recorder_.noise(
          recorder_.gate({.base = Gate::Base::reset, .name = "reset", .targets = 1, .span = recorder_.place}),
          {&qubit, 1});
  }
}

GateExpander::Qubits GateExpander::modify(const GateCall& call, Gate& gate, Qubits qubits, Context& context) {
  const auto add_controls = [&](std::size_t count, bool value) {
    context.controls.insert(context.controls.end(), count, value);
    context.control_qubits.insert(context.control_qubits.end(), qubits.begin(), qubits.begin() + count);
    context.shows_phase = true;
    qubits = qubits.subspan(count);
  };
  recorder_.spend(call.modifiers.size());
  for (const auto& [keyword, amount] : call.modifiers) {
    if (keyword.text == "inv" || keyword.text == "pow") {
      gate.powers.push_back(amount.given() ? calculator_.number(evaluator_.value(amount, true), amount.span)
                                           : -1);
      if (gate.powers.back() != std::floor(gate.powers.back())) context.shows_phase = true;
      continue;
    }
    const std::size_t count = amount.given() ? evaluator_.integer(amount, 1, most_bits) : 1;
    if (count > qubits.size())
      throw Error(Code::import, keyword.span, "there are too few qubits for these controls");
    add_controls(count, keyword.text == "ctrl");
  }
  std::ranges::reverse(gate.powers);
  if (const auto base = under_many_controls(gate.name);
      !base.empty() && !qubits.empty() && gate.base == Gate::Base::standard) {
    add_controls(qubits.size() - 1, true);
    gate.name = base;
  }
  return qubits;
}

// Qiskit gives its own gates arguments that they do not read, and that need not be OpenQASM, as in
// `diagonal(1, 1j)` and `pauli(XYZ)`.
bool GateExpander::needs_argument(const GateCall& call, const OwnGate* callee, std::size_t position) const {
  return callee == nullptr || position >= callee->parameters.size() ||
         callee->reads.contains(callee->parameters[position].text) ||
         has_call(call.arguments[position].terms) ||
         (recorder_.is_noisy() && recorder_.reading.has_rule(call.name.text));
}

void GateExpander::expand(const GateCall& call, const OwnGate* callee, Qubits qubits, Context context) {
  recorder_.spend(2 + qubits.size() + context.controls.size() + call.arguments.size());
  scratch_.assign(qubits.begin(), qubits.end());
  std::ranges::sort(scratch_);
  if (std::ranges::adjacent_find(scratch_) != scratch_.end())
    throw Error(Code::import, call.name.span,
                fmt::format("`{}` is given the same qubit twice", call.name.text));
  if (callee == nullptr && call.name.text == "nop") return;
  // The specification has no `reset` in a gate, but Qiskit writes `initialize` so.
  if (call.name.text == "reset") {
    if (context.inverted || context.shows_phase)
      throw unsupported(call.name.span, "modifiers on gates that reset a qubit");
    return reset(qubits, !context.is_quiet);
  }
  if (callee == nullptr && call.name.text.starts_with("delay") && delays_.contains(call.name.text)) {
    require_count(call.name, 1, call.arguments.size(), "argument");
    if (!context.is_quiet) delay(call.arguments[0], qubits);
    return;
  }

  Gate gate{.base = callee != nullptr ? Gate::Base::own : Gate::Base::standard,
            .name = std::string(call.name.text),
            .span = call.name.span};
  for (const auto& argument : call.arguments)
    gate.arguments.push_back(needs_argument(call, callee, gate.arguments.size())
                                 ? calculator_.real(evaluator_.value(argument, true), argument.span)
                                 : Real());
  qubits = modify(call, gate, qubits, context);
  if (context.inverted) gate.powers.push_back(-1);
  if (callee != nullptr) {
    require_count(call.name, callee->parameters.size(), gate.arguments.size(), "argument");
    require_count(call.name, callee->qubit_count, qubits.size(), "qubit");
    return expand_own(*callee, std::move(gate), qubits, context);
  }
  if (call.name.text == "gphase") {
    require_count(call.name, 1, gate.arguments.size(), "argument");
    gate.base = Gate::Base::phase;
    qubits = {};
  }
  record(std::move(gate), qubits, context);
}

void GateExpander::record(Gate gate, Qubits targets, const Context& context) {
  const bool is_applied = gate.base != Gate::Base::own;
  gate.targets = targets.size();
  gate.controls = context.controls;
  gate.shows_phase = context.shows_phase;
  scratch_ = context.control_qubits;
  scratch_.insert(scratch_.end(), targets.begin(), targets.end());
  const auto number = recorder_.gate(std::move(gate));
  if (is_applied && !context.inverted) recorder_.apply(number, scratch_);
  if (!context.is_quiet) recorder_.noise(number, scratch_);
  if (is_applied && context.inverted) recorder_.apply(number, scratch_);
}

void GateExpander::expand_own(const OwnGate& callee, Gate gate, Qubits targets, const Context& context) {
  auto& steps = recorder_.circuit.steps;
  const bool repeats =
      std::ranges::all_of(gate.powers, [](double power) { return power == std::floor(power); });
  const double times =
      repeats ? std::accumulate(gate.powers.begin(), gate.powers.end(), 1.0, std::multiplies()) : 1;
  // Written to refuse a product that is not a number, too.
  if (!(std::abs(times) * static_cast<double>(callee.calls) <= 2 * most_steps)) recorder_.refuse();
  if (!repeats) {
    std::vector<std::uint32_t> own_qubits(targets.size());
    std::iota(own_qubits.begin(), own_qubits.end(), 0);
    const auto start = std::ssize(steps);
    expand_body(callee, gate.arguments, own_qubits, {.is_quiet = true, .shows_phase = true});
    gate.base = Gate::Base::product;
    gate.factors.assign(steps.begin() + start, steps.end());
    steps.resize(start);
    return record(std::move(gate), targets, context);
  }

  const bool is_whole = !context.is_quiet && recorder_.is_noisy() && recorder_.reading.has_rule(gate.name);
  auto inner = context;
  inner.inverted = times < 0;
  inner.is_quiet = context.is_quiet || is_whole;
  if (is_whole && context.inverted) record(gate, targets, context);
  const auto start = std::ssize(steps);
  for (auto left = static_cast<std::size_t>(std::abs(times)); left > 0; --left)
    expand_body(callee, gate.arguments, targets, inner);
  if (inner.inverted != context.inverted) std::reverse(steps.begin() + start, steps.end());
  if (is_whole && !context.inverted) record(std::move(gate), targets, context);
}

void GateExpander::expand_body(const OwnGate& callee, std::span<const Real> arguments, Qubits targets,
                               const Context& context) {
  check_interrupt();
  recorder_.spend(1);
  std::vector<Argument> named;
  named.reserve(arguments.size());
  for (const auto& argument : arguments)
    named.push_back({callee.parameters[named.size()].text, Value::number(argument)});
  const Memory::Scope scope(memory_, true);
  const ScopedValue<std::span<const Argument>> visible(evaluator_.arguments, named);
  const auto& circuit = recorder_.circuit;
  const auto sources = circuit.source_count;
  expand_all(callee.body, targets, context);
  // Steps that are reversed, or multiplied together, cannot wait for each other's results.
  if (circuit.source_count != sources && (context.inverted || context.shows_phase))
    throw unsupported(callee.name.span, "modifiers on gates that read measured bits");
}

void GateExpander::expand_all(std::span<const Inner> body, Qubits targets, const Context& context) {
  std::vector<std::uint32_t> qubits;
  for (const auto& inner : body) {
    if (inner.loop) {
      std::vector<Argument> named(evaluator_.arguments.begin(), evaluator_.arguments.end());
      named.push_back({inner.loop->name.text, {}});
      evaluator_.for_each(*inner.loop, [&](const Value& item) {
        named.back().value = item;
        const ScopedValue<std::span<const Argument>> visible(evaluator_.arguments, named);
        expand_all(inner.body, targets, context);
        return true;
      });
      continue;
    }
    qubits.clear();
    for (const auto position : inner.qubits) qubits.push_back(targets[position]);
    expand(inner.call, inner.callee, qubits, context);
  }
}

}  // namespace qpn::formats::qasm
