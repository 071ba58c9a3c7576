#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tensor/network.hpp"

namespace qpn::engine {

/// Some values of the open indices, at least one; all others have weight zero.
struct Outcomes {
  std::vector<double> weights;
  /// The variance of the rounding errors in the amplitudes of each, in units of the square of one rounding.
  std::vector<double> noise;
  /// For each open index, its value in each outcome.
  std::vector<std::vector<std::uint32_t>> values;
  /// Whether an amplitude was dropped for being within rounding of zero.
  bool flushed = false;
};

/// For each value of `open`, the sum over `hidden` of the squared size of the network's value. Applies the
/// tensors in their order to a list of the amplitudes that are not zero, so that a reset or a measurement
/// with a certain result costs nothing. Gives up once it expects to need over `budget` nanoseconds or
/// `memory` bytes, or if an amplitude would underflow. Each index is on some tensor.
std::optional<Outcomes> follow_branches(const tensor::Network<tensor::Complex>& network,
                                        std::span<const tensor::Index> open,
                                        std::span<const tensor::Index> hidden, double budget, double memory);

}  // namespace qpn::engine
