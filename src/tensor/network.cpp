#include "tensor/network.hpp"

#include <algorithm>
#include <string_view>

namespace qpn::tensor {
namespace {

bool has_repeat(std::span<const Index> indices) {
  for (auto at = indices.begin(); at != indices.end(); ++at) {
    if (std::find(indices.begin(), at, *at) != at) return true;
  }
  return false;
}

}  // namespace

Index Shape::add_index(std::uint32_t dimension) {
  dimensions_.push_back(dimension);
  return static_cast<Index>(dimensions_.size() - 1);
}

void Shape::add_tensor(std::span<const Index> indices, bool function) {
  indices_.insert(indices_.end(), indices.begin(), indices.end());
  starts_.push_back(static_cast<std::uint32_t>(indices_.size()));
  functions_.push_back(function ? 1 : 0);
}

double Shape::size(std::span<const Index> indices) const {
  double size = 1;
  for (const Index index : indices) size *= dimensions_[index];
  return size;
}

std::size_t Shape::hash() const {
  const auto of = [](const std::vector<std::uint32_t>& numbers) {
    const std::string_view bytes(reinterpret_cast<const char*>(numbers.data()),
                                 numbers.size() * sizeof(std::uint32_t));
    return std::hash<std::string_view>{}(bytes);
  };
  return of(dimensions_) * 3 + of(indices_);
}

template <class T>
void Network<T>::add_view(std::span<const Index> indices, const T* entries) {
  if (!has_repeat(indices)) {
    shape_.add_tensor(indices);
    data_.push_back(entries);
    return;
  }
  std::vector<Index> distinct;
  std::vector<std::size_t> offsets{0};
  for (const Index index : indices) {
    if (std::ranges::find(distinct, index) != distinct.end()) continue;
    distinct.push_back(index);
    std::size_t stride = 0;
    for (const Index other : indices) stride = stride * shape_.dimension(other) + (other == index ? 1 : 0);
    std::vector<std::size_t> longer;
    for (const std::size_t offset : offsets) {
      for (std::size_t value = 0; value < shape_.dimension(index); ++value) {
        longer.push_back(offset + value * stride);
      }
    }
    offsets = std::move(longer);
  }
  std::vector<T> diagonal(offsets.size());
  std::ranges::transform(offsets, diagonal.begin(), [&](std::size_t offset) { return entries[offset]; });
  add(distinct, std::move(diagonal));
}

template <class T>
void Network<T>::add(std::span<const Index> indices, std::vector<T> entries) {
  const auto kept = std::make_shared<const std::vector<T>>(std::move(entries));
  owned_.push_back(kept);
  add_view(indices, kept->data());
}

template <class T>
void Network<T>::add_function_view(std::span<const Index> inputs, Index output, const std::uint32_t* rows) {
  std::vector<Index> indices(inputs.begin(), inputs.end());
  indices.push_back(output);
  shape_.add_tensor(indices, true);
  data_.push_back(rows);
}

template <class T>
void Network<T>::add_function(std::span<const Index> inputs, Index output, std::vector<std::uint32_t> rows) {
  const auto kept = std::make_shared<const std::vector<std::uint32_t>>(std::move(rows));
  owned_.push_back(kept);
  add_function_view(inputs, output, kept->data());
}

template class Network<double>;
template class Network<Complex>;
template class Network<BigFloat>;
template class Network<BigComplex>;

}  // namespace qpn::tensor
