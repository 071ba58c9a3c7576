#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/prepared/slots.hpp"
#include "engine/simplified_network.hpp"
#include "tensor/tape/schedule.hpp"

namespace qpn::engine {

/// A simplified network, some of whose tensors come from the pool.
template <class T>
struct VariableNetwork {
  /// Has the exponent, says whether the network is zero for all entries, and owns what the rest borrows.
  SimplifiedNetwork<T> simplified;
  /// The entries of its variable tensors are null.
  tensor::Network<T> network;
  tensor::Variables variables;
  /// For each double of the variables.
  std::vector<Source> sources;
  std::vector<SlotLayout::Conversion> conversions;
  /// An index for each of those that were to be `whole`.
  std::vector<Index> whole;
};

/// A raw network with variable tensors. The simplifier sees each as its two draws, along an index of its own,
/// the *marker*, by which it is found again afterwards.
template <class T>
class RawVariableNetwork {
 public:
  explicit RawVariableNetwork(RawNetwork<T> start) : raw(std::move(start)) {}

  /// `tensor` must outlive this. Returns its marker.
  Index add(std::span<const Index> indices, const VariableTensor& tensor, const double* draws = nullptr);

  /// Keeps both lists of indices. Each of `whole` is given back all its values, on an index that no other of
  /// either list shares.
  VariableNetwork<T> simplified(std::span<const Index> kept, std::span<const Index> whole) &&;

  RawNetwork<T> raw;

 private:
  struct Use {
    const VariableTensor* tensor;
    Index marker;
    std::vector<Index> indices;
  };
  std::vector<Use> uses_;
};

extern template class RawVariableNetwork<double>;
extern template class RawVariableNetwork<Complex>;

}  // namespace qpn::engine
