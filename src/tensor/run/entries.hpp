#pragma once

#include <span>
#include <vector>

#include "tensor/network.hpp"

/// What the entries of a real network show that its shape does not.
namespace qpn::tensor {

/// For each tensor, whether it has a negative entry.
std::vector<bool> signed_tensors(const Network<double>& network);

/// `asked`, followed by indices whose values theirs determine, so that to sum over those is also to maximize
/// over them. Indices that are connected to a negative entry are left out, since fixing one might leave
/// components whose sums are negative.
std::vector<Index> with_determined(const Network<double>& network, std::span<const Index> asked);

}  // namespace qpn::tensor
