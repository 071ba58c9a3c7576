// Turning a matched call into links: one call, one box, or the callee's boxes one by one.

#include <fmt/format.h>

#include <algorithm>

#include "base/ids.hpp"
#include "language/elaborate/calls.hpp"
#include "language/elaborate/table_writer.hpp"

namespace qpn {
namespace {

bool same_sorts(std::span<const Variable> a, std::span<const Variable> b) {
  return std::ranges::equal(a, b, {}, &Variable::sort, &Variable::sort);
}

bool same_wiring(const Qbn& a, const Qbn& b) {
  return same_sorts(a.names, b.names) && a.ports == b.ports && a.inputs == b.inputs &&
         a.outputs == b.outputs &&
         std::ranges::equal(a.nodes, b.nodes, [](const Qbn::Node& x, const Qbn::Node& y) {
           return x.input_count == y.input_count && x.output_count == y.output_count;
         });
}

Error not_only_boxes(std::string_view callee, Span span) {
  return Error(Code::value, span,
               fmt::format("an argument that reads names changes the sorts or the wiring of `{}`", callee))
      .hint(
          "such an argument may only reach the tables of boxes; sizes, loops and conditions need constants");
}

bool is_box(const Callee& callee) {
  if (callee.given) return callee.given->table != nullptr;
  return callee.declaration->syntax != nullptr &&
         std::holds_alternative<syntax::BoxBody>(callee.declaration->syntax->body);
}

}  // namespace

void Calls::check_sorts(const Head& head, std::span<const Argument> inputs) {
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const auto& wanted = head.signature->inputs[i];
    const auto sort = bindings_.variable(bindings_.resolve(inputs[i])).sort;
    bindings_.observe(inputs[i].span, sort);
    if (sort != wanted.sort)
      throw Error(Code::sort, inputs[i].span,
                  fmt::format("the input `{}` of `{}` is a `{}`, but this is a `{}`", wanted.name.text(),
                              head.name.text.text(), wanted.sort.text(), sort.text()));
    if (head.guard.test && sort.is_quantum() && !inputs[i].binding) throw unbound_under_condition(inputs[i]);
  }
}

void Calls::emit(const Head& head, std::vector<Argument> inputs, const std::vector<BindingId>& outputs) {
  const auto span = head.expr->span;
  const bool is_plain = head.variants && head.variants->reads.empty() && head.sample;
  if (!is_plain && !is_box(head.callee) && (head.sample || !head.variants))
    return emit_unrolled(head, inputs, outputs);
  feed_forward_.steer(inputs, outputs, span);
  bindings_.now_or_later(span, [this, head, inputs = std::move(inputs), outputs, is_plain, span] {
    check_sorts(head, inputs);
    // A box whose type has par links keeps them, as any other callee does.
    if (is_plain && head.sample->table && head.sample->component->unrolled_links == 1)
      return bindings_.add_box(head.sample->table, {}, inputs, outputs, span);
    if (is_plain) return bindings_.add_call(head.sample->component, inputs, outputs, span);
    const auto variants = head.variants ? *head.variants : variants_of(head);
    std::vector<TablePtr> tables;
    for (const auto& instance : variants.instances) {
      if (instance && !(same_sorts(instance->signature.inputs, head.signature->inputs) &&
                        same_sorts(instance->signature.outputs, head.signature->outputs)))
        throw not_only_boxes(head.name.text.text(), span);
      tables.push_back(instance ? instance->table : nullptr);
    }
    const auto table =
        bindings_.shared(head.expr, merge_tables(variants.reads, tables, head.signature->shape()));
    bindings_.add_box(table, variants.reads, inputs, outputs, span);
  });
}

void Calls::emit_unrolled(const Head& head, std::span<const Argument> inputs,
                          std::span<const BindingId> outputs) {
  const auto span = head.expr->span;
  const auto callee = head.name.text.text();
  if (!head.variants)
    throw Error(head.guard.test ? Code::control : Code::value, span,
                fmt::format("this call of the net `{}` depends on a name that is bound later", callee))
        .hint("bind that name before this statement");
  if (head.guard.test && head.sample->sequent().has_hole())
    throw Error(
        Code::control, span,
        fmt::format("`{}` has a hole, so it cannot be called under a condition that reads names", callee));
  const auto& net = head.sample->qbn();
  for (const auto& instance : head.variants->instances)
    if (instance && !same_wiring(instance->qbn(), net)) throw not_only_boxes(callee, span);
  bindings_.now_or_later(
      span, [this, head, given = std::vector(inputs.begin(), inputs.end())] { check_sorts(head, given); });

  const auto add_box = [&](const TablePtr& table, const std::vector<Named>& reads,
                           std::vector<Argument> taken, std::vector<BindingId> made) {
    feed_forward_.steer(taken, made, span);
    bindings_.now_or_later(span, [=, this] {
      for (const auto& argument : taken) bindings_.resolve(argument);
      bindings_.add_box(table, reads, taken, made, span);
    });
  };
  std::vector<std::optional<Argument>> wires(net.names.size());
  std::vector<bool> is_taken(net.names.size());
  for (std::size_t i = 0; i < inputs.size(); ++i) wires[index(net.inputs[i])] = inputs[i];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto name = index(net.outputs[i]);
    is_taken[name] = true;
    if (wires[name])
      add_box(identity_table(net.names[name].sort), {}, {*wires[name]}, {outputs[i]});
    else
      wires[name] = bindings_.argument(outputs[i], span);
  }

  for (std::size_t n = 0; n < net.nodes.size(); ++n) {
    const auto& node = net.nodes[n];
    std::vector<Argument> taken;
    std::vector<BindingId> made;
    for (const auto name : net.inputs_of(node)) {
      taken.push_back(*wires[index(name)]);
      is_taken[index(name)] = true;
    }
    for (const auto name : net.outputs_of(node)) {
      if (!wires[index(name)])
        wires[index(name)] = bindings_.argument(bindings_.hidden(net.names[index(name)], span), span);
      made.push_back(*wires[index(name)]->binding);
    }
    std::vector<TablePtr> tables;
    for (const auto& instance : head.variants->instances)
      tables.push_back(instance ? instance->qbn().nodes[n].table : nullptr);
    const auto is_same = [&](const TablePtr& table) { return table && same_entries(*table, *node.table); };
    if (std::ranges::all_of(tables, is_same))
      add_box(node.table, {}, std::move(taken), std::move(made));
    else
      add_box(
          bindings_.shared(node.table.get(), merge_tables(head.variants->reads, tables, node.table->shape)),
          head.variants->reads, std::move(taken), std::move(made));
  }
  for (std::size_t name = 0; name < wires.size(); ++name)
    if (wires[name] && !is_taken[name] && net.names[name].sort.is_quantum())
      feed_forward_.discard(*wires[name]);
}

}  // namespace qpn
