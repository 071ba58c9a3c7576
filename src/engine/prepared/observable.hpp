#pragma once

#include <vector>

#include "base/ids.hpp"
#include "base/linear/matrix.hpp"

namespace qpn {

/// A sum of products of operators on named systems. Its expectation is the real part of the trace against
/// the state, so only the sum needs to be Hermitian, and no factor does.
struct Observable {
  /// A matrix over some quantum outputs of the net, the last varying fastest. Or one classical name, which
  /// may be derived, and a single column with a number for each of its values.
  struct Factor {
    std::vector<NameId> names;
    Matrix matrix;
  };
  /// No name is in two of its factors. With no factor and weight 1, its expectation is the probability.
  struct Term {
    Complex weight = 1;
    std::vector<Factor> factors;
  };

  std::vector<Term> terms;
};

}  // namespace qpn
