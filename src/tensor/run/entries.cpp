#include "tensor/run/entries.hpp"

#include <algorithm>
#include <map>

#include "tensor/run/components.hpp"

namespace qpn::tensor {
namespace {

/// Whether, whatever the values of its other indices, at most one value of `index` gives a nonzero entry.
bool determines(const Network<double>& network, std::size_t tensor, Index index) {
  const Shape& shape = network.shape();
  const auto indices = shape.indices(tensor);
  if (shape.is_function(tensor)) return indices.back() == index;
  const auto stride =
      static_cast<std::size_t>(shape.size({std::ranges::find(indices, index) + 1, indices.end()}));
  const std::size_t span = stride * shape.dimension(index);
  const auto size = static_cast<std::size_t>(shape.size(indices));
  for (std::size_t start = 0; start < size; start += span) {
    for (std::size_t first = start; first < start + stride; ++first) {
      std::size_t nonzero = 0;
      for (std::size_t at = first; at < first + span; at += stride)
        nonzero += network.entries(tensor)[at] != 0 ? 1 : 0;
      if (nonzero > 1) return false;
    }
  }
  return true;
}

}  // namespace

std::vector<bool> signed_tensors(const Network<double>& network) {
  const Shape& shape = network.shape();
  std::vector<bool> found(shape.tensor_count());
  // Many tensors may share one large table.
  std::map<std::pair<const double*, std::size_t>, bool> known;
  for (std::size_t tensor = 0; tensor < found.size(); ++tensor) {
    if (shape.is_function(tensor)) continue;
    const std::span entries(network.entries(tensor),
                            static_cast<std::size_t>(shape.size(shape.indices(tensor))));
    const auto scan = [&] { return std::ranges::any_of(entries, [](double entry) { return entry < 0; }); };
    if (entries.size() <= 64) {
      found[tensor] = scan();
      continue;
    }
    const auto [place, is_new] = known.try_emplace({entries.data(), entries.size()});
    if (is_new) place->second = scan();
    found[tensor] = place->second;
  }
  return found;
}

std::vector<Index> with_determined(const Network<double>& network, std::span<const Index> asked) {
  const Shape& shape = network.shape();
  const std::vector<bool> is_signed = signed_tensors(network);
  std::vector<Index> all(asked.begin(), asked.end());
  std::vector<bool> settled(shape.index_count());
  for (const Index index : asked) settled[index] = true;
  const auto is_free = [&](Index index) { return !settled[index] && shape.dimension(index) > 1; };
  for (const Component& component : components_of(shape, asked)) {
    if (std::ranges::any_of(component.tensors, [&](std::size_t tensor) { return is_signed[tensor]; }))
      continue;
    // One round in causal order finds all that follow from their causes.
    for (const std::size_t tensor : component.tensors) {
      const auto indices = shape.indices(tensor);
      if (std::ranges::count_if(indices, is_free) != 1) continue;
      const Index index = *std::ranges::find_if(indices, is_free);
      if (!determines(network, tensor, index)) continue;
      settled[index] = true;
      all.push_back(index);
    }
  }
  return all;
}

}  // namespace qpn::tensor
