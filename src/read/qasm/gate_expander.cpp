#include "read/qasm/gate_expander.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/interrupt.hpp"
#include "base/text.hpp"

namespace qpn::formats::qasm {
namespace {

using Gate = Circuit::Gate;

void require_count(Word gate, std::size_t needed, std::size_t given, std::string_view noun) {
  if (given != needed)
    throw Error(Code::import, gate.span,
                fmt::format("`{}` takes {}, not {}", gate.text, counted(needed, noun), given));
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
  std::unordered_map<std::string_view, std::uint32_t> qubits;
  std::unordered_map<std::string_view, std::uint32_t> parameters;
  for (const auto& [words, positions] :
       {std::tie(definition.qubits, qubits), std::tie(definition.parameters, parameters)})
    for (const auto& word : words)
      if (!positions.emplace(word.text, positions.size()).second)
        throw Error(Code::import, word.span, fmt::format("`{}` is listed twice", word.text));

  OwnGate gate{name, std::move(definition.parameters), qubits.size()};
  add_body(gate, qubits, definition.body);
  if (gate.depth > limits::nesting)
    throw Error(Code::limit, name.span,
                fmt::format("gate definitions are nested more than {} deep", limits::nesting));
  gates_.emplace(name.text, std::move(gate));
}

void GateExpander::add_body(OwnGate& gate, const std::unordered_map<std::string_view, std::uint32_t>& qubits,
                            Block& body) {
  for (auto& statement : body) {
    if (const auto* const instruction = std::get_if<Instruction>(&statement.form);
        instruction != nullptr && !instruction->resets)
      continue;
    auto* const call = std::get_if<GateCall>(&statement.form);
    if (call == nullptr) throw Error(Code::import, statement.span, "a gate's body may only apply gates");
    InnerCall inner{{}, find(call->name.text), {}};
    for (const auto& operand : call->operands) {
      const auto found = qubits.find(operand.name.text);
      if (found == qubits.end() || !operand.part.items.empty())
        throw Error(Code::import, operand.span,
                    fmt::format("this is not one of the qubits of `{}`", gate.name.text));
      inner.qubits.push_back(found->second);
    }
    inner.call = std::move(*call);
    gate.calls = std::min(gate.calls + (inner.callee != nullptr ? inner.callee->calls : 1), most_work);
    if (inner.callee != nullptr) gate.depth = std::max(gate.depth, inner.callee->depth + 1);
    gate.body.push_back(std::move(inner));
  }
}

void GateExpander::call(const GateCall& call, std::span<const std::uint32_t> qubits, Signal condition) {
  expand(call, find(call.name.text), qubits, {.condition = condition});
}

void GateExpander::expand(const GateCall& call, const OwnGate* callee, std::span<const std::uint32_t> qubits,
                          Context context) {
  recorder_.spend(2 + qubits.size() + context.controls.size());
  sorted_qubits_.assign(qubits.begin(), qubits.end());
  std::ranges::sort(sorted_qubits_);
  if (std::ranges::adjacent_find(sorted_qubits_) != sorted_qubits_.end())
    throw Error(Code::import, call.name.span,
                fmt::format("`{}` is given the same qubit twice", call.name.text));

  Gate gate{.name = std::string(call.name.text), .span = call.name.span};
  for (const auto& argument : call.arguments)
    gate.arguments.push_back(evaluator_.number(argument, context.arguments));
  recorder_.spend(call.modifiers.size());
  for (const auto& [keyword, amount] : call.modifiers) {
    if (keyword.text == "inv" || keyword.text == "pow") {
      gate.powers.push_back(amount.given() ? evaluator_.number(amount, context.arguments) : -1);
      continue;
    }
    const std::size_t count =
        amount.given() ? evaluator_.integer(amount, 1, most_bits, context.arguments) : 1;
    if (count > qubits.size())
      throw Error(Code::import, keyword.span, "there are too few qubits for these controls");
    context.controls.insert(context.controls.end(), count, keyword.text == "ctrl");
    context.control_qubits.insert(context.control_qubits.end(), qubits.begin(), qubits.begin() + count);
    qubits = qubits.subspan(count);
  }
  std::ranges::reverse(gate.powers);
  if (context.inverted) gate.powers.push_back(-1);
  gate.targets = qubits.size();

  if (callee != nullptr) {
    require_count(call.name, callee->parameters.size(), gate.arguments.size(), "argument");
    require_count(call.name, callee->qubit_count, qubits.size(), "qubit");
    context.arguments = {callee->parameters, gate.arguments};
    const bool repeats =
        std::ranges::all_of(gate.powers, [](double power) { return power == std::floor(power); });
    const double times =
        repeats ? std::accumulate(gate.powers.begin(), gate.powers.end(), 1.0, std::multiplies()) : 1;
    // Written to refuse a product that is not a number, too.
    if (!(std::abs(times) * static_cast<double>(callee->calls) <= 2 * most_steps)) recorder_.refuse();
    if (repeats) {
      context.inverted = times < 0;
      for (auto left = static_cast<std::size_t>(std::abs(times)); left > 0; --left)
        expand_body(*callee, qubits, context);
      return;
    }
    gate.base = Gate::Base::product;
    gate.factors = factors_of(*callee, context.arguments);
  } else if (call.name.text == "gphase") {
    require_count(call.name, 1, gate.arguments.size(), "argument");
    gate.base = Gate::Base::phase;
    gate.targets = 0;
    qubits = {};
  }
  gate.controls = std::move(context.controls);
  if (gate.controls.empty())
    return recorder_.apply(recorder_.gate(std::move(gate)), qubits, context.condition);
  context.control_qubits.insert(context.control_qubits.end(), qubits.begin(), qubits.end());
  recorder_.apply(recorder_.gate(std::move(gate)), context.control_qubits, context.condition);
}

void GateExpander::expand_body(const OwnGate& gate, std::span<const std::uint32_t> targets,
                               const Context& context) {
  check_interrupt();
  recorder_.spend(1);
  std::vector<std::uint32_t> qubits;
  for (std::size_t i = 0; i < gate.body.size(); ++i) {
    const auto& inner = gate.body[context.inverted ? gate.body.size() - 1 - i : i];
    qubits.clear();
    for (const auto position : inner.qubits) qubits.push_back(targets[position]);
    expand(inner.call, inner.callee, qubits, context);
  }
}

std::vector<Circuit::Step> GateExpander::factors_of(const OwnGate& gate, Arguments arguments) {
  std::vector<std::uint32_t> targets(gate.qubit_count);
  std::iota(targets.begin(), targets.end(), 0);
  auto outer_steps = std::exchange(recorder_.circuit.steps, {});
  expand_body(gate, targets, {.condition = Signal::constant(true), .arguments = arguments});
  return std::exchange(recorder_.circuit.steps, std::move(outer_steps));
}

}  // namespace qpn::formats::qasm
