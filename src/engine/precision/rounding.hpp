#pragma once

#include <cstdint>

namespace qpn::engine {

/// What the way in which a model was reduced does to the digits of its answer.
struct Rounding {
  /// Where terms can cancel.
  enum class Cancelling : std::uint8_t {
    /// Each value keeps its digits, however small.
    nowhere,
    /// An exact zero comes out as 1e-32, which is also what the tables' own rounding leaves of it.
    in_amplitudes,
    /// An exact zero comes out as 1e-16.
    in_probabilities,
  };
  Cancelling cancelling = Cancelling::nowhere;
  /// The most by which preparing the network multiplied the relative error of an entry.
  double loss = 1;
  /// Whether an amplitude that was within rounding of zero may have been taken as zero.
  bool flushed = false;
  /// The least probability that the answer is a sum of multiples of, or 0 if that is not known.
  double least = 0;
};

}  // namespace qpn::engine
