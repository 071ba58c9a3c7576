#pragma once

#include <utility>

#include "engine/methods/stabilizer/parity_network.hpp"

namespace qpn::engine::stabilizer {

/// The probabilities of 0 and of 1 for each bit of a network.
class BitMarginals {
 public:
  using Pair = std::pair<double, double>;

  /// Takes errors ahead of their network, as its `ErrorSink`.
  void add_errors(std::span<const ParityNetwork::Effect> errors);
  /// For the bits that are no bundles.
  std::vector<Pair> finish(const ParityNetwork& network) &&;

 private:
  /// Adds an independent bit to each of these.
  void add(const Flips& flips, Pair term);

  std::vector<Pair> sums_;
};

}  // namespace qpn::engine::stabilizer
