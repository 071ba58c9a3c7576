#pragma once

#include <memory>
#include <span>
#include <vector>

#include "base/sort.hpp"

namespace qpn {

/// The numbers of a box, which this layer carries and never reads.
struct Table;

/// A quantum Bayesian network, possibly with open inputs. Each name has at most one producer, and a
/// quantum name at most one reader; one with no reader that is not an output is traced out.
struct Qbn {
  struct Node {
    std::shared_ptr<const Table> table;
    /// The node's inputs and then its outputs are at this place in `ports`.
    std::uint32_t first_port = 0;
    std::uint32_t input_count = 0;
    std::uint32_t output_count = 0;
  };

  /// The names of the net's sequent come first, at the positions that they have there.
  std::vector<Variable> names;
  /// Each after the producers of its inputs.
  std::vector<Node> nodes;
  std::vector<NameId> ports;
  /// The sequent's inputs and outputs. A passed-through name is in both.
  std::vector<NameId> inputs;
  std::vector<NameId> outputs;

  /// Classical and quantum names in the order written; the table lists each kind in this order.
  [[nodiscard]] std::span<const NameId> inputs_of(const Node& node) const {
    return {ports.data() + node.first_port, node.input_count};
  }
  [[nodiscard]] std::span<const NameId> outputs_of(const Node& node) const {
    return {ports.data() + node.first_port + node.input_count, node.output_count};
  }

  void add_node(std::shared_ptr<const Table> table, std::span<const NameId> node_inputs,
                std::span<const NameId> node_outputs) {
    nodes.push_back({std::move(table), static_cast<std::uint32_t>(ports.size()),
                     static_cast<std::uint32_t>(node_inputs.size()),
                     static_cast<std::uint32_t>(node_outputs.size())});
    ports.insert(ports.end(), node_inputs.begin(), node_inputs.end());
    ports.insert(ports.end(), node_outputs.begin(), node_outputs.end());
  }
};

}  // namespace qpn
