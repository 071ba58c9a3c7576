#include "proofnet/assemble/net_builder.hpp"
#include "read/import/nets.hpp"

namespace qpn {
namespace {

Sort sort_of(const formats::Network::Node& node) {
  if (node.labels.empty()) return Sort::range(0, node.size);
  std::vector<Label> labels;
  labels.reserve(node.size);
  for (const auto& label : node.labels) labels.emplace_back(std::string_view(label));
  return Sort::of(labels);
}

}  // namespace

ComponentPtr net_of(formats::Network network, std::string title, Span span) {
  auto& nodes = network.nodes;
  std::vector<Variable> variables;
  std::vector<Variable> shown;
  for (const auto& node : nodes) {
    const auto number = static_cast<std::int32_t>(variables.size());
    variables.push_back(
        {network.numbered ? Name(Symbol("V"), number) : Name(Symbol(node.name)), sort_of(node)});
    if (!node.hidden) shown.push_back(variables.back());
  }

  NetBuilder builder(std::move(title), tensor_of(std::move(shown)), span);
  std::vector<WireId> wires;
  std::vector<Use> outputs;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    wires.push_back(builder.wire(variables[i], nodes[i].span));
    if (!nodes[i].hidden) outputs.push_back({wires.back(), nodes[i].span});
  }
  std::vector<Use> inputs;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    auto& node = nodes[i];
    auto table = std::make_shared<Table>();
    inputs.clear();
    for (const auto parent : node.parents) {
      inputs.push_back({wires[parent], node.table_span});
      table->shape.add_input(variables[parent].sort);
    }
    table->shape.add_output(variables[i].sort);
    table->entries = Probabilities{std::move(node.probabilities)};
    table->is_cpt = true;
    builder.box(std::move(table), inputs, {&wires[i], 1}, node.table_span);
  }
  Diagnostics diagnostics;
  auto built = std::move(builder).finish({}, outputs, diagnostics);
  if (!diagnostics.empty()) throw Error(diagnostics.all().front());
  return std::move(built.component);
}

}  // namespace qpn
