#include "proofnet/assemble/net_builder.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "proofnet/assemble/cycle_error.hpp"
#include "proofnet/assemble/linearity.hpp"

namespace qpn {

NetBuilder::NetBuilder(std::string title, Sequent sequent, Span span)
    : wiring_{std::move(title), std::move(sequent), span} {}

WireId NetBuilder::wire(Variable variable, Span span) {
  const auto id = static_cast<WireId>(wiring_.wires.size());
  wiring_.wires.push_back({.variable = variable, .span = span, .named_as = id});
  return id;
}

void NetBuilder::mark_fed_back(WireId wire) { wiring_.at(wire).fed_back = true; }

WireId NetBuilder::internal_wire(WireId like) {
  const WireId id = wire(wiring_.at(like).variable, wiring_.at(like).span);
  wiring_.at(id).is_internal = true;
  return id;
}

void NetBuilder::add_statement(Wiring::Statement statement) {
  unrolled_links_ += statement.callee ? statement.callee->unrolled_links : 1;
  unrolled_parts_ += statement.callee ? statement.callee->unrolled_parts : 1;
  // A wire takes about one link, and a port several parts.
  check_unrolled_size(wiring_.title, unrolled_links_ + wiring_.wires.size(),
                      unrolled_parts_ + 2 * wiring_.ports.size(), statement.span);
  statement.first_port = wiring_.ports.size();
  wiring_.statements.push_back(std::move(statement));
}

void NetBuilder::add_use(Use use, Role role, bool is_conclusion) {
  const std::uint32_t previous = std::exchange(wiring_.at(use.wire).last_use, wiring_.ports.size());
  wiring_.ports.push_back({use.wire, use.span, previous, EdgeId::none, role, is_conclusion});
}

void NetBuilder::add_producer(WireId wire, bool is_conclusion) {
  wiring_.at(wire).producer = wiring_.ports.size();
  wiring_.ports.push_back(
      {wire, wiring_.at(wire).span, Wiring::no_port, EdgeId::none, Role::produces, is_conclusion});
}

void NetBuilder::add_copy(Use from, WireId to) {
  add_statement(
      {.table = identity_table(wiring_.at(to).variable.sort), .span = from.span, .kind = Kind::copy});
  add_use(from, Role::reads, true);
  add_producer(to, true);
}

void NetBuilder::make_distinct(std::span<const Use> inputs, std::span<const WireId> outputs) {
  const std::uint32_t statement = ++statements_begun_;
  for (const WireId output : outputs) wiring_.at(output).taken_by = statement;
  arguments_.assign(inputs.begin(), inputs.end());
  for (Use& argument : arguments_) {
    if (std::exchange(wiring_.at(argument.wire).taken_by, statement) != statement) continue;
    const WireId copy = internal_wire(argument.wire);
    add_copy(argument, copy);
    argument.wire = copy;
  }
}

void NetBuilder::box(TablePtr table, std::span<const Use> inputs, std::span<const WireId> outputs,
                     Span span) {
  make_distinct(inputs, outputs);
  add_statement({.table = std::move(table), .span = span, .kind = Kind::box});
  for (const Use argument : arguments_) add_use(argument, Role::reads, true);
  for (const WireId output : outputs) add_producer(output, outputs.size() == 1);
}

void NetBuilder::call(ComponentPtr callee, std::span<const Use> inputs, std::span<const WireId> outputs,
                      Span span) {
  const Component& component = *callee;
  const Sequent& sequent = component.sequent;
  make_distinct(inputs, outputs);
  bindings_.assign(sequent.names.size(), {});
  for (std::size_t i = 0; i < arguments_.size(); ++i)
    bindings_[index(component.inputs[i])].use = arguments_[i];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Binding& binding = bindings_[index(component.outputs[i])];
    binding.result = outputs[i];
    if (!binding.use) continue;
    // A passed-through name comes out under the argument's name, and is copied to the result's.
    binding.result = internal_wire(outputs[i]);
    wiring_.at(*binding.result).named_as = binding.use->wire;
    add_copy({*binding.result, span}, outputs[i]);
  }

  add_statement({.callee = std::move(callee), .span = span, .kind = Kind::call});
  for (const FormulaId conclusion : sequent.conclusions) {
    const bool is_atom = sequent.formulas.kind(conclusion) == Formulas::Kind::atom;
    sequent.formulas.each_atom(conclusion, [&](Atom atom) {
      Binding& binding = bindings_[index(atom.name)];
      if (atom.sign == Sign::negative) return add_use(*binding.use, Role::reads, is_atom);
      if (!std::exchange(binding.is_produced, true)) return add_producer(*binding.result, is_atom);
      const WireId unused = internal_wire(*binding.result);
      wiring_.at(unused).named_as = *binding.result;
      add_producer(unused, is_atom);
    });
  }
}

void NetBuilder::discard(Use use) {
  if (!wiring_.at(use.wire).variable.sort.is_quantum()) return;
  add_statement({.span = use.span, .kind = Kind::discard});
  add_use(use, Role::discards, false);
}

std::vector<WireId> NetBuilder::add_sequent(std::span<const WireId> inputs, std::span<const Use> outputs) {
  const Sequent& sequent = wiring_.sequent;
  const std::vector<NameId> input_names = sequent.inputs();
  const std::vector<NameId> output_names = sequent.outputs();
  bindings_.assign(sequent.names.size(), {});
  for (std::size_t i = 0; i < inputs.size(); ++i) bindings_[index(input_names[i])].result = inputs[i];

  // Each name needs a wire of its own, except that a passed-through one has its input's.
  std::vector<Use> produced;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (!bindings_[index(output_names[i])].result) produced.push_back(outputs[i]);
  }
  make_distinct(produced, inputs);
  auto argument = arguments_.begin();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    Binding& binding = bindings_[index(output_names[i])];
    binding.use = binding.result ? outputs[i] : *argument++;
  }

  add_statement({.span = wiring_.span, .kind = Kind::sequent});
  for (const FormulaId conclusion : sequent.conclusions) {
    sequent.formulas.each_atom(conclusion, [&](Atom atom) {
      Binding& binding = bindings_[index(atom.name)];
      if (atom.sign == Sign::positive) return add_use(*binding.use, Role::reads, false);
      if (!std::exchange(binding.is_produced, true)) return add_producer(*binding.result, false);
      throw Error(Code::sequent, wiring_.span,
                  fmt::format("the input `{}` is listed twice", sequent.names[index(atom.name)].name.text()))
          .hint("list it once: a net may read a classical input any number of times");
    });
  }
  std::vector<WireId> wires;
  wires.reserve(bindings_.size());
  for (const Binding& binding : bindings_)
    wires.push_back(binding.result ? *binding.result : binding.use->wire);
  return wires;
}

Built NetBuilder::join(std::span<const WireId> sequent_wires, Diagnostics& diagnostics) {
  // A qubit that is used twice for want of an earlier value is a cycle too, and one mistake.
  const auto explains_cycle = [&](const Wiring::Wire& wire) {
    return wire.fed_back && wire.variable.sort.is_quantum() && wire.last_use != Wiring::no_port &&
           wiring_.ports[wire.last_use].previous_use != Wiring::no_port;
  };
  if (std::ranges::any_of(wiring_.wires, explains_cycle)) return {};
  ProofNet body = join_by_name(wiring_, sequent_wires);
  ComponentPtr component =
      make_component(std::move(wiring_.title), std::move(wiring_.sequent), std::move(body), wiring_.span);
  const bool correct = component->cycle.empty();
  if (!correct) diagnostics.report(cycle_error(*component, wiring_));
  wiring_ = {};
  return {std::move(component), correct};
}

Built NetBuilder::finish(std::span<const WireId> inputs, std::span<const Use> outputs,
                         Diagnostics& diagnostics, Span end) && {
  try {
    const std::vector<WireId> sequent_wires = add_sequent(inputs, outputs);
    const bool is_linear = wiring_.is_whole = check_linearity(wiring_, end, diagnostics);
    Built built = join(sequent_wires, diagnostics);
    return is_linear ? std::move(built) : Built();
  } catch (const Error& error) {
    diagnostics.report(error);
    return {};
  }
}

ProofNet NetBuilder::finish_unchecked(std::span<const Use> outputs) && {
  return join_by_name(wiring_, add_sequent({}, outputs));
}

void NetBuilder::check_remains(std::span<const WireId> inputs, std::span<const Use> outputs,
                               Diagnostics& diagnostics) && {
  wiring_.is_whole = false;
  std::vector<bool> is_input(wiring_.wires.size());
  for (const WireId input : inputs) is_input[index(input)] = true;
  try {
    for (const WireId wire : IdRange<WireId>{is_input.size()})
      if (wiring_.at(wire).producer == Wiring::no_port && !is_input[index(wire)])
        box(nullptr, {}, {&wire, 1}, wiring_.at(wire).span);
    join(add_sequent(inputs, outputs), diagnostics);
  } catch (const Error& error) {
    diagnostics.report(error);
  }
}

}  // namespace qpn
