#include "language/value/circuit.hpp"

#include <map>
#include <unordered_map>

namespace qpn {
namespace {

struct Gate {
  std::vector<std::uint32_t> outcomes;
  std::uint32_t size = 0;
  std::size_t readers = 0;
  Named output;
};
using Gates = std::unordered_map<const Wire*, Gate>;

/// The computed wires under `root`, each after its inputs.
std::vector<const Wire*> in_order(const Wire& root, Gates& gates) {
  std::vector<const Wire*> order;
  std::vector<std::pair<const Wire*, std::size_t>> path{{&root, 0}};
  while (!path.empty()) {
    const auto* wire = path.back().first;
    if (path.back().second == wire->inputs.size()) {
      gates[wire].outcomes = wire->outcomes;
      gates[wire].size = wire->size;
      order.push_back(wire);
      path.pop_back();
    } else if (const auto* input = wire->inputs[path.back().second++].get();
               !input->name && gates[input].readers++ == 0) {
      path.emplace_back(input, 0);
    }
  }
  return order;
}

/// Merges the values of `input` that its only reader treats alike. `stride` is the input's in that table.
void merge_alike(Gate& input, Gate& reader, std::size_t stride) {
  const auto blocks = reader.outcomes.size() / stride / input.size;
  const auto slice = [&](std::size_t block, std::size_t value) {
    return std::span(reader.outcomes).subspan((block * input.size + value) * stride, stride);
  };
  std::map<std::vector<std::uint32_t>, std::uint32_t> classes;
  std::vector<std::uint32_t> class_of, kept, behaviour;
  for (std::uint32_t value = 0; value < input.size; ++value) {
    behaviour.clear();
    for (std::size_t block = 0; block < blocks; ++block)
      for (const auto outcome : slice(block, value)) behaviour.push_back(outcome);
    const auto [found, is_new] = classes.try_emplace(behaviour, kept.size());
    if (is_new) kept.push_back(value);
    class_of.push_back(found->second);
  }
  std::vector<std::uint32_t> outcomes;
  for (std::size_t block = 0; block < blocks; ++block)
    for (const auto value : kept)
      for (const auto outcome : slice(block, value)) outcomes.push_back(outcome);
  reader.outcomes = std::move(outcomes);
  for (auto& outcome : input.outcomes) outcome = class_of[outcome];
  input.size = kept.size();
}

}  // namespace

Named add_circuit(const Wire& root, const AddGate& add_gate) {
  if (root.name) return *root.name;
  Gates gates;
  const auto order = in_order(root, gates);
  for (auto wire = order.rbegin(); wire != order.rend(); ++wire) {
    std::size_t stride = 1;
    for (auto i = (*wire)->inputs.size(); i-- > 0;) {
      const auto* input = (*wire)->inputs[i].get();
      const bool merges = !input->name && gates[input].readers == 1;
      if (merges) merge_alike(gates[input], gates[*wire], stride);
      stride *= merges ? gates[input].size : input->size;
    }
  }
  for (const auto* wire : order) {
    std::vector<Named> inputs;
    for (const auto& input : wire->inputs)
      inputs.push_back(input->name ? *input->name : gates[input.get()].output);
    auto& gate = gates[wire];
    gate.output = add_gate(inputs, std::move(gate.outcomes), gate.size);
  }
  return gates[&root].output;
}

}  // namespace qpn
