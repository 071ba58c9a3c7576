#pragma once

#include <cstdint>
#include <vector>

#include "engine/conversions.hpp"
#include "engine/model.hpp"
#include "engine/simplified_network.hpp"

namespace qpn::engine {

/// Some steps of a model, multiplied out to one tensor.
struct Summary {
  /// A classical wire's value at each position of one axis; with `no_index` for the axis, its only value.
  struct Link {
    Wire wire;
    std::uint32_t axis;
    std::vector<std::uint32_t> values;
  };

  std::vector<std::uint32_t> axes;
  std::vector<Link> links;
  /// Over `axes`, and then the Hermitian coordinates of the model's open quantum wires.
  Contraction<double> entries;
  std::int64_t exponent = 0;
};

/// The model in probabilities and Hermitian coordinates, with its open wires kept. A summary stands for all
/// the quantum steps, which the model then lacks. The network borrows from the model and from
/// `conversions`.
SimplifiedNetwork<double> real_network(const Model& model, Conversions& conversions,
                                       const Summary* summary = nullptr);

/// The model in amplitudes, with its open wires kept.
struct AmplitudeNetwork {
  SimplifiedNetwork<Complex> simplified;
  /// The indices of the raw network that are summed only after squaring: random classical wires, the choices
  /// of Kraus operators, and traced wires.
  std::vector<Index> decohered;
};
AmplitudeNetwork amplitude_network(const Model& model, Conversions& conversions);

/// The shape of a box that has the open quantum wires of a model.
Shape quantum_shape(const Model& model);

}  // namespace qpn::engine
