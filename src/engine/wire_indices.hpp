#pragma once

#include <span>
#include <variant>

#include "engine/model.hpp"
#include "engine/raw_network.hpp"

/// What every network of a model starts from.
namespace qpn::engine {

/// A raw network with an index for each wire, with the evidence applied.
template <class T>
RawNetwork<T> with_wire_indices(const Model& model, std::span<const Wire> open) {
  constexpr bool squared = !tensor::is_complex<T>;
  Flags used = model.touched();
  for (const Wire wire : open) used[wire] = true;
  RawNetwork<T> raw;
  raw.domains.reserve(model.wires.size());
  raw.factors.reserve(model.steps.size());
  raw.indices.reserve(model.ports.size());
  for (Wire wire = 0; wire < model.wires.size(); ++wire) {
    const Model::WireInfo& info = model.wires[wire];
    const std::uint32_t quantum_dimension = squared ? info.size * info.size : info.size;
    raw.domains.add(!info.quantum ? info.size : used[wire] ? quantum_dimension : 1);
    if (squared && info.quantum) {
      raw.diagonal_steps.resize(model.wires.size());
      raw.diagonal_steps[wire] = info.size + 1;
    }
    if (info.observed != Model::unobserved)
      raw.domains.retain(wire, [&](std::uint32_t value) { return value == info.observed; });
  }
  return raw;
}

/// A trace is the plain sum of the diagonal coordinates.
template <class R>
void keep_traces(RawNetwork<R>& raw, const Model& model) {
  for (const Wire wire : model.traced())
    raw.domains.retain(wire,
                       [step = model.wires[wire].size + 1](std::uint32_t at) { return at % step == 0; });
}

/// Adds a step as one function for each output, if it is deterministic.
template <class T, class Tables>
bool add_if_deterministic(RawNetwork<T>& raw, const Model::Step& step, const Model::Ports& ports,
                          Tables& tables) {
  if (!std::holds_alternative<Deterministic>((*step.table)->entries)) return false;
  for (std::size_t output = 0; output < ports.classical_out.size(); ++output)
    raw.add_function(ports.classical_in, ports.classical_out[output], tables.function(*step.table, output));
  return true;
}

}  // namespace qpn::engine
