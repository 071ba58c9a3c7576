#pragma once

#include <cstdint>

#include "engine/raw_network.hpp"
#include "tensor/network.hpp"

namespace qpn::engine {

/// Whether some entry is negative or not real. Sums over any other network keep their relative precision.
template <class T>
bool can_cancel(const tensor::Network<T>& network);

/// Moves the entries of networks slightly, to show how their rounding reaches an answer.
class Disturbance {
 public:
  /// The relative change in a double: far above its rounding, and small enough to act linearly on a long
  /// chain.
  static constexpr double of_doubles = 0x1p-30;
  /// That in a big number, which is a few times its rounding.
  static constexpr double of_big = 0x1p-216;

  explicit Disturbance(unsigned seed) : seed_(seed) {}

  /// The result borrows from this and from `network`.
  template <class T>
  tensor::Network<T> of(const tensor::Network<T>& network);

 private:
  double change(double entry);
  double moved(double entry) { return entry + entry * (of_doubles * change(entry)); }
  BigFloat moved(const BigFloat& entry) { return entry + entry * (of_big * change(entry.mantissa())); }

  unsigned seed_;
  double count_ = 0;
  Arena arena_;
};

}  // namespace qpn::engine
