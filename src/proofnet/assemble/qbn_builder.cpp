#include "proofnet/assemble/qbn_builder.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "base/pages.hpp"
#include "proofnet/assemble/net_builder.hpp"

namespace qpn {
namespace {

constexpr NameId no_name{UINT32_MAX};

/// Each name is the wire of the same number.
ProofNet proof_net_of(const Qbn& qbn, const std::string& title, Span span) {
  const auto shown = std::span(qbn.names).first(qbn.outputs.size());
  NetBuilder builder(title, tensor_of({shown.begin(), shown.end()}), span);
  for (const Variable& variable : qbn.names) builder.wire(variable, span);
  std::vector<bool> is_used(qbn.names.size());
  const auto uses_of = [&](std::span<const NameId> names) {
    std::vector<Use> uses;
    for (const NameId name : names) {
      uses.push_back({WireId(index(name)), span});
      is_used[index(name)] = true;
    }
    return uses;
  };
  std::vector<WireId> results;
  for (const Qbn::Node& node : qbn.nodes) {
    results.clear();
    for (const NameId name : qbn.outputs_of(node)) results.push_back(WireId(index(name)));
    builder.box(node.table, uses_of(qbn.inputs_of(node)), results, span);
  }
  const std::vector<Use> outputs = uses_of(qbn.outputs);
  for (const WireId wire : IdRange<WireId>{is_used.size()})
    if (!is_used[index(wire)]) builder.discard({wire, span});
  return std::move(builder).finish_unchecked(outputs);
}

}  // namespace

QbnBuilder::QbnBuilder(std::string title, std::vector<Variable> outputs)
    : title_(std::move(title)), sequent_(tensor_of(outputs)), qbn_{.names = std::move(outputs)} {}

void QbnBuilder::reserve(std::size_t boxes, std::size_t names) {
  reserve_pages(qbn_.nodes, qbn_.nodes.size() + boxes);
  reserve_pages(qbn_.names, qbn_.names.size() + names);
  reserve_pages(qbn_.ports, qbn_.ports.size() + 2 * names + boxes);
}

NameId QbnBuilder::name(const Variable& variable) {
  qbn_.names.push_back(variable);
  return NameId(qbn_.names.size() - 1);
}

void QbnBuilder::copy(NameId from, NameId to, Span span) {
  box(identity_table(qbn_.names[index(to)].sort), {&from, 1}, {&to, 1}, span);
}

void QbnBuilder::box(const TablePtr& table, std::span<const NameId> inputs, std::span<const NameId> outputs,
                     Span span) {
  for (std::size_t i = 1; i < inputs.size(); ++i) {
    if (std::ranges::count(inputs.first(i), inputs[i]) == 0) continue;
    std::vector<NameId> others(inputs.begin(), inputs.end());
    others[i] = name(Variable(qbn_.names[index(inputs[i])]));
    copy(inputs[i], others[i], span);
    return box(table, others, outputs, span);
  }
  qbn_.add_node(table, inputs, outputs);
  check_unrolled_size(title_, links(), parts(), span);
}

void QbnBuilder::call(const ComponentPtr& callee, std::span<const NameId> inputs,
                      std::span<const NameId> outputs, Span span) {
  if (!callees_.contains(callee)) callees_.emplace(callee, qbn_of(*callee));
  const Qbn& inner = callees_.at(callee);
  std::vector<NameId> own(inner.names.size(), no_name);
  for (std::size_t i = 0; i < inputs.size(); ++i) own[index(inner.inputs[i])] = inputs[i];
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (NameId& result = own[index(inner.outputs[i])]; result == no_name)
      result = outputs[i];
    else
      copy(result, outputs[i], span);
  }
  std::vector<NameId> ports;
  for (const Qbn::Node& node : inner.nodes) {
    ports.clear();
    for (const auto side : {inner.inputs_of(node), inner.outputs_of(node)}) {
      for (const NameId each : side) {
        if (own[index(each)] == no_name) own[index(each)] = name(inner.names[index(each)]);
        ports.push_back(own[index(each)]);
      }
    }
    box(node.table, std::span(ports).first(node.input_count), std::span(ports).subspan(node.input_count),
        span);
  }
}

ComponentPtr QbnBuilder::finish(std::span<const NameId> outputs, Span span) && {
  const std::size_t link_count = links(), part_count = parts();
  std::vector<NameId> moved(qbn_.names.size(), no_name);
  for (const NameId output : outputs) {
    invariant(moved[index(output)] == no_name, "each output has a name of its own");
    moved[index(output)] = qbn_.outputs.emplace_back(NameId(qbn_.outputs.size()));
  }
  std::size_t kept = outputs.size();
  for (std::size_t at = kept; at < moved.size(); ++at) {
    if (moved[at] != no_name) continue;
    qbn_.names[kept] = qbn_.names[at];
    moved[at] = NameId(kept++);
  }
  qbn_.names.resize(kept);
  for (NameId& port : qbn_.ports) port = moved[index(port)];

  const auto qbn = std::make_shared<const Qbn>(std::move(qbn_));
  LazyNet body([qbn, title = title_, span] { return proof_net_of(*qbn, title, span); });
  return std::make_shared<const Component>(Component{.title = std::move(title_),
                                                     .sequent = std::move(sequent_),
                                                     .body = std::move(body),
                                                     .unrolled_links = link_count,
                                                     .unrolled_parts = part_count,
                                                     .outputs = qbn->outputs,
                                                     .qbn = qbn});
}

}  // namespace qpn
