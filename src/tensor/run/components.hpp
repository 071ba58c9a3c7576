#pragma once

#include "tensor/run/choice.hpp"

namespace qpn::tensor {

/// Tensors that indices not asked for connect, with the indices asked for that they have.
struct Component {
  std::vector<std::size_t> tensors;
  std::vector<Index> border;
};

std::vector<Component> components_of(const Shape& shape, std::span<const Index> asked);

/// Fixing the indices asked for cuts a network into components. This sums each component to a tensor over
/// those of them that it has, and chooses in the network of the sums, so that every sum comes before any
/// choice.
Choice choose_after_sums(Runner& runner, const Shape& shape, Leaves leaves, const ChoiceRequest& request);

/// What that would cost, given the cost of each job.
Cost cost_after_sums(Runner& runner, const Shape& shape, std::span<const Index> asked, Goal goal,
                     const std::function<Cost(Job&)>& cost_of);

}  // namespace qpn::tensor
