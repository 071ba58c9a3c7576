#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "qbn/table.hpp"
#include "tensor/network.hpp"

namespace qpn::engine {

/// A name of a model. It is also that name's index in a raw network.
using Wire = tensor::Index;
/// A yes or no for each wire, or for each step.
using Flags = std::vector<std::uint8_t>;

/// What one question needs of a net: no identity boxes, no `do`, and no box that nothing depends on.
struct Model {
  static constexpr std::uint32_t unobserved = tensor::no_index;

  struct WireInfo {
    std::uint32_t size = 1;
    std::uint32_t observed = unobserved;
    bool quantum = false;
  };

  /// A box, or a likelihood, which is a table with no output.
  struct Step {
    const TablePtr* table = nullptr;
    std::uint32_t first_port = 0;
  };

  /// A step's wires. `all` is the other four, in this order.
  struct Ports {
    std::span<const Wire> all, classical_in, classical_out, quantum_in, quantum_out;

    [[nodiscard]] bool quantum() const { return !quantum_in.empty() || !quantum_out.empty(); }
    [[nodiscard]] bool is_likelihood() const { return all.size() == classical_in.size(); }
    [[nodiscard]] bool produce_any(const Flags& flagged) const;
  };

  std::vector<WireInfo> wires;
  /// In causal order.
  std::vector<Step> steps;
  std::vector<Wire> ports;
  /// The wires of the answer. One may be listed twice.
  std::vector<Wire> asked, quantum_in, quantum_out;
  /// Whether some name is observed with two values.
  bool contradictory = false;
  /// The tables that it owns. Those of the likelihoods have been divided by 2^exponent in all.
  std::shared_ptr<std::deque<TablePtr>> likelihoods;
  std::int64_t exponent = 0;
  /// Whether some likelihood has a negative weight.
  bool is_signed = false;

  void add_likelihood(Wire wire, std::vector<double> weights);

  [[nodiscard]] Ports ports_of(const Step& step) const;
  /// `asked`, then `quantum_in`, then `quantum_out`.
  [[nodiscard]] std::vector<Wire> open() const;
  /// The wires that some step has.
  [[nodiscard]] Flags touched() const;
  /// The quantum wires that no step reads and that are not outputs of the answer.
  [[nodiscard]] std::vector<Wire> traced() const;
  /// Adds to `chosen`, which has a flag for each step, all the steps that those depend on.
  void add_ancestors(Flags& chosen) const;
  /// The steps that are likelihoods, or that produce an observed wire or one of `targets`.
  [[nodiscard]] Flags producers_of_evidence_and(std::span<const Wire> targets) const;
  /// The same wires, with only the steps whose flag is `wanted`.
  [[nodiscard]] Model part(const Flags& chosen, bool wanted = true) const;
};

inline Model::Ports Model::ports_of(const Step& step) const {
  const Shape& shape = (*step.table)->shape;
  const Wire* const first = ports.data() + step.first_port;
  const Wire* next = first;
  const auto take = [&](const std::vector<std::uint32_t>& sizes) {
    next += sizes.size();
    return std::span<const Wire>(next - sizes.size(), next);
  };
  Ports result{{},
               take(shape.classical_in),
               take(shape.classical_out),
               take(shape.quantum_in),
               take(shape.quantum_out)};
  result.all = {first, next};
  return result;
}

}  // namespace qpn::engine
