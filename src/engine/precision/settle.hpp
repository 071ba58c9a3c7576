#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "engine/weights.hpp"

namespace qpn {

/// Something computed in 256 bits. Variant 0 has the tables as they are. In each other one their entries are
/// moved by a few times their own rounding, or are as `ExactTables` has them.
using BigComputation = std::function<std::vector<BigFloat>(unsigned variant)>;

struct Settled {
  /// Exactly zero wherever the rounding of the tables could account for the whole value.
  std::vector<Weight> values;
  /// The places of the values of which it leaves some digits, but not six.
  std::vector<std::size_t> imprecise;
  /// The error of each of those.
  std::vector<Weight> errors;
};

struct Suspicion {
  /// Values that are larger than this are known not to depend on the rounding of the tables.
  std::optional<Weight> sure;
  /// Whether exact tables may show a zero to be none. The computation must then give 0 for its own rounding.
  bool covers_zeros = false;
};

/// Computes variants until it is plain which digits depend on the rounding of the tables.
Settled settle(const BigComputation& compute, const Suspicion& suspicion = {});

}  // namespace qpn
