#pragma once

#include <span>

#include "query/information/classical.hpp"

namespace qpn {

/// The entropy of some classical and quantum names together, as a term of a sum.
struct EntropyTerm {
  Group classical, quantum;
  bool is_subtracted = false;
};

/// In nats.
Weight sum_of_entropies(Inquiry& inquiry, std::span<const EntropyTerm> terms);

}  // namespace qpn
