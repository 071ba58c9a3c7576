#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "base/big_float.hpp"

namespace qpn::tensor {

using Complex = std::complex<double>;

template <class T>
inline constexpr bool is_big = std::is_same_v<T, BigFloat> || std::is_same_v<T, BigComplex>;
template <class T>
inline constexpr bool is_complex = std::is_same_v<T, Complex> || std::is_same_v<T, BigComplex>;

/// Indices are numbered from 0 in the order in which they were added. One may be on any number of tensors.
using Index = std::uint32_t;
inline constexpr Index no_index = std::numeric_limits<Index>::max();

/// A network without its numbers, which is all that planning reads. Tensors are best added in causal
/// order, since that is one of the orders tried.
class Shape {
 public:
  explicit Shape(bool complex = false, bool big = false) : complex_(complex), big_(big) {}

  /// `dimension` is at least 1.
  Index add_index(std::uint32_t dimension);
  /// `indices` are distinct. With `function`, the last of them is determined by the others.
  void add_tensor(std::span<const Index> indices, bool function = false);
  /// Leaves `index` one value, as in a slice.
  void fix(Index index) { dimensions_[index] = 1; }

  [[nodiscard]] bool complex() const { return complex_; }
  /// Whether its numbers have 256 bits.
  [[nodiscard]] bool big() const { return big_; }
  [[nodiscard]] std::size_t index_count() const { return dimensions_.size(); }
  [[nodiscard]] std::size_t tensor_count() const { return functions_.size(); }
  [[nodiscard]] std::uint32_t dimension(Index index) const { return dimensions_[index]; }
  [[nodiscard]] std::span<const Index> indices(std::size_t tensor) const {
    return {indices_.data() + starts_[tensor], indices_.data() + starts_[tensor + 1]};
  }
  [[nodiscard]] bool is_function(std::size_t tensor) const { return functions_[tensor] != 0; }
  /// The product of the dimensions.
  [[nodiscard]] double size(std::span<const Index> indices) const;

  bool operator==(const Shape&) const = default;
  [[nodiscard]] std::size_t hash() const;

 private:
  bool complex_, big_;
  std::vector<std::uint32_t> dimensions_;
  std::vector<Index> indices_;
  std::vector<std::uint32_t> starts_{0};
  std::vector<std::uint8_t> functions_;
};

/// For each tensor of a shape, the address of its entries, or of its rows if it is a function.
using Leaves = std::span<const void* const>;

/// A row of a function at which the tensor is zero for every output.
inline constexpr std::uint32_t no_output = std::numeric_limits<std::uint32_t>::max();

/// A product of tensors over `double`, `Complex` or their big forms, to be summed over its indices. Entries
/// are finite and are listed with the last index varying fastest. An index that is on no tensor weighs 1 for
/// each of its values if it is asked for, and is otherwise ignored. Copies share their entries.
template <class T>
class Network {
 public:
  Index add_index(std::uint32_t dimension) { return shape_.add_index(dimension); }

  /// Borrows `entries`, which must outlive the network; many tensors may share them. An index that is
  /// listed twice takes the diagonal.
  void add_view(std::span<const Index> indices, const T* entries);
  void add(std::span<const Index> indices, std::vector<T> entries);

  /// The tensor that is 1 where `output` is `rows[inputs]` and 0 elsewhere, at the cost of its rows.
  /// `inputs` and `output` are all distinct. The first form borrows `rows`.
  void add_function_view(std::span<const Index> inputs, Index output, const std::uint32_t* rows);
  void add_function(std::span<const Index> inputs, Index output, std::vector<std::uint32_t> rows);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] Leaves leaves() const { return data_; }
  [[nodiscard]] const T* entries(std::size_t tensor) const { return static_cast<const T*>(data_[tensor]); }
  [[nodiscard]] const std::uint32_t* rows(std::size_t tensor) const {
    return static_cast<const std::uint32_t*>(data_[tensor]);
  }

 private:
  Shape shape_{is_complex<T>, is_big<T>};
  std::vector<const void*> data_;
  std::vector<std::shared_ptr<const void>> owned_;
};

extern template class Network<double>;
extern template class Network<Complex>;
extern template class Network<BigFloat>;
extern template class Network<BigComplex>;

}  // namespace qpn::tensor
