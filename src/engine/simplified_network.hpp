#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/raw_network.hpp"
#include "engine/scaled.hpp"

namespace qpn::engine {

/// Where an index of a raw network went.
struct Reading {
  /// In the simplified network, or `no_index` if one value is left. Several readings may share it.
  Index index = tensor::no_index;
  /// The value at each position.
  std::span<const std::uint32_t> values;
  std::uint32_t dimension = 1;
};

/// A network with the same sums as a raw network, without what cannot change them.
template <class T>
struct SimplifiedNetwork {
  /// If set, every sum is zero and the rest is empty.
  bool zero = true;
  tensor::Network<T> network;
  /// The raw network is the network times 2^exponent.
  std::int64_t exponent = 0;
  Domains domains;
  std::vector<Index> new_indices;
  Arena arena;
  /// What making it did to amplitudes, as in `Rounding`. These are set even if it is zero.
  double loss = 1;
  bool flushed = false;

  /// For indices that were kept.
  [[nodiscard]] std::vector<Reading> readings(std::span<const Index> indices) const {
    std::vector<Reading> result;
    result.reserve(indices.size());
    for (const Index index : indices)
      result.push_back({new_indices[index], domains.values(index), domains.dimension(index)});
    return result;
  }
};

/// Drops the values that cannot contribute, sums out each index that is not `kept` and that only one factor
/// has, takes from each factor the indices that it does not vary with, and makes one index of two that a
/// factor is diagonal in.
template <class T>
SimplifiedNetwork<T> simplify(RawNetwork<T> raw, std::span<const Index> kept);

/// The distinct indices behind some readings.
struct Asked {
  Asked(std::span<const Reading> readings, const tensor::Shape& shape);

  std::vector<Index> indices;
  /// For each reading, the place of its index among `indices`, or `no_index`.
  std::vector<std::uint32_t> slots;
};

/// Spreads a tensor over `Asked(readings).indices` out to all the values of the readings, with zeros between.
template <class T>
Contraction<T> spread(const Contraction<T>& values, std::span<const Reading> readings,
                      const tensor::Shape& shape);

/// A network with the indices of another, and no tensor yet.
template <class T>
tensor::Network<T> with_indices_of(const tensor::Shape& shape) {
  tensor::Network<T> network;
  for (Index index = 0; index < shape.index_count(); ++index) network.add_index(shape.dimension(index));
  return network;
}

}  // namespace qpn::engine
