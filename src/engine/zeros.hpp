#pragma once

#include <functional>

#include "engine/scaled.hpp"

namespace qpn::engine {

/// Something computed from a network, whose terms are of size 1 at most once multiplied by 2^exponent.
template <class T>
struct Evaluation {
  std::function<Contraction<double>(const tensor::Network<T>&)> of;
  std::int64_t exponent = 0;
  /// Rounding cannot leave more than this of a sum that cancels.
  double suspicious = 1e-10;
  /// Whether the true values are never negative.
  bool probabilities = true;
};

/// Evaluates, and sets to zero each value that is only what rounding left of an exact cancellation. No
/// threshold can tell those from improbable values. Instead, where a value is suspiciously small and the
/// network has entries that can cancel, the entries are disturbed slightly, to see if it moves by more than
/// its own size.
template <class T>
Contraction<double> with_exact_zeros(const tensor::Network<T>& network, const Evaluation<T>& evaluation);

}  // namespace qpn::engine
