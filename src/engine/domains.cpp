#include "engine/domains.hpp"

namespace qpn::engine {

Index Domains::add(std::uint32_t dimension) {
  while (counting_.size() < dimension) counting_.push_back(counting_.size());
  entries_.push_back({dimension, dimension, 0});
  return entries_.size() - 1;
}

std::size_t Domains::dimension(std::span<const Index> indices) const {
  std::size_t product = 1;
  for (const Index index : indices) product *= dimension(index);
  return product;
}

std::size_t Domains::size(std::span<const Index> indices) const {
  std::size_t product = 1;
  for (const Index index : indices) product *= size(index);
  return product;
}

void Domains::lay_out(std::span<const Index> indices, std::vector<Axis>& axes) const {
  axes.resize(indices.size());
  std::size_t stride = 1;
  for (std::size_t at = indices.size(); at-- > 0; stride *= dimension(indices[at]))
    axes[at] = {indices[at], stride};
}

void Domains::list_offsets(std::span<const Axis> axes, std::vector<std::size_t>& offsets) const {
  std::size_t count = 1;
  for (const Axis& axis : axes) count *= size(axis.index);
  offsets.resize(count);
  offsets[0] = 0;
  count = 1;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    const auto own = values(axis->index);
    for (std::size_t position = own.size(); position-- > 0;)
      for (std::size_t at = 0; at < count; ++at)
        offsets[position * count + at] = offsets[at] + own[position] * axis->stride;
    count *= own.size();
  }
}

std::size_t Domains::leading(std::span<const Axis> axes) const {
  std::size_t rows = 1, columns = 1, count = axes.size();
  for (const Axis& axis : axes) rows *= size(axis.index);
  while (rows > columns) {
    const std::uint32_t moved = size(axes[--count].index);
    rows /= moved;
    columns *= moved;
  }
  return count;
}

std::vector<std::uint32_t> Domains::signature(std::span<const Index> indices) const {
  std::vector<std::uint32_t> result;
  for (const Index index : indices) {
    result.push_back(size(index));
    if (!whole(index)) result.insert(result.end(), values(index).begin(), values(index).end());
  }
  return result;
}

}  // namespace qpn::engine
