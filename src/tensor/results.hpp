#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "base/scaled.hpp"

namespace qpn::tensor {

using qpn::Scaled;

/// A tensor over the open indices, the last varying fastest. No entry has underflowed, and the square of
/// a mantissa that is not zero is a normal double.
template <class T>
struct Contraction {
  std::vector<T> mantissas;
  /// One for all entries, or one for each where they are too far apart for that.
  std::vector<std::int64_t> exponents;

  [[nodiscard]] Scaled<T> operator[](std::size_t entry) const {
    return {mantissas[entry], exponents[exponents.size() == 1 ? 0 : entry]};
  }
};

/// Unless the `weight` or the `total` of these answers is positive, the rest means nothing.
struct Maximum {
  /// The largest sum over the other indices, which `values` attain.
  Scaled<double> weight;
  std::vector<std::uint32_t> values;
};
struct Draws {
  Scaled<double> total;
  /// One sample after another.
  std::vector<std::uint32_t> values;
};

/// What is done with the indices asked for. Those of `squares` are its open ones and then its hidden ones.
enum class Task : std::uint8_t { contract, squares, marginals, maximize };

struct Cost {
  /// Roughly the nanoseconds of one core; comparable between real and complex networks and between tasks.
  double work = 0;
  /// Multiply-adds.
  double operations = 0;
  /// The base-2 logarithm of the entries of the largest tensor.
  double width = 0;
  double peak_bytes = 0;
};

}  // namespace qpn::tensor
