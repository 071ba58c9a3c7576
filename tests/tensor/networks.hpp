#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "tensor/contractor.hpp"
#include "tensor/kernel/scalar.hpp"

namespace qpn::tensor::testing {

/// The total of a network, and the share of it at each value of each index asked for.
struct IndexMarginals {
  IndexMarginals(Contractor&& contractor, const Network<double>& network, std::span<const Index> asked)
      : IndexMarginals(contractor, network, asked) {}
  IndexMarginals(Contractor& contractor, const Network<double>& network, std::span<const Index> asked) {
    const Contraction<double> sums = contractor.marginals(network, asked);
    total = sums[0];
    std::size_t next = 1;
    for (const Index index : asked)
      for (double& share : shares.emplace_back(network.shape().dimension(index)))
        share = ratio(sums[next++], total);
  }

  Scaled<double> total;
  std::vector<std::vector<double>> shares;
};

/// Makes seeded networks.
class Maker {
 public:
  explicit Maker(std::uint64_t seed) : random_(seed) {}

  std::uint32_t below(std::size_t bound) { return static_cast<std::uint32_t>(random_() % bound); }

  std::vector<Index> some_of(std::size_t indices, std::size_t count) {
    std::vector<Index> all(indices);
    std::iota(all.begin(), all.end(), 0);
    for (std::size_t i = 0; i < indices; ++i) std::swap(all[i], all[i + below(indices - i)]);
    all.resize(std::min(count, indices));
    return all;
  }

  /// Complex entries take any sign, and real ones if `signs`.
  template <class T>
  std::vector<T> entries(double count, bool signs = false, unsigned zeros_in_ten = 0) {
    std::vector<T> made(static_cast<std::size_t>(count));
    const auto part = [&](bool any) { return (below(1000) + 0.5) / (any ? 500 : 1000) - (any ? 1 : 0); };
    for (T& entry : made) {
      if (below(10) < zeros_in_ten) continue;
      if constexpr (std::is_same_v<T, double>) {
        entry = part(signs);
      } else {
        entry = {part(true), part(true)};
      }
    }
    return made;
  }

  /// Small enough to enumerate, with hyper-indices, scalars, functions, zeros and indices of one value.
  template <class T>
  Network<T> network(bool signs = false) {
    Network<T> made;
    const std::size_t most = 20 + below(700);
    for (std::size_t size = 1; size < most;) {
      const std::uint32_t dimension = below(8) == 0 ? 1 + below(9) : 2 + below(2);
      made.add_index(dimension);
      size *= dimension;
    }
    const Shape& shape = made.shape();
    for (std::size_t left = below(11); left > 0; --left) {
      std::vector<Index> indices = some_of(shape.index_count(), below(6));
      if (indices.empty() || below(6) != 0) {
        made.add(indices, entries<T>(shape.size(indices), signs, below(5) == 0 ? 8 : 0));
        continue;
      }
      const Index output = indices.back();
      indices.pop_back();
      std::vector<std::uint32_t> rows(static_cast<std::size_t>(shape.size(indices)));
      for (std::uint32_t& row : rows) row = below(12) == 0 ? no_output : below(shape.dimension(output));
      made.add_function(indices, output, rows);
    }
    return made;
  }

 private:
  std::mt19937_64 random_;
};

/// The contraction, by adding up every term.
template <class T>
std::vector<T> enumerated(const Network<T>& network, const std::vector<Index>& open) {
  const Shape& shape = network.shape();
  std::vector<std::vector<Index>> tensors;
  std::vector<std::uint32_t> limits(shape.index_count(), 1);
  for (std::size_t tensor = 0; tensor < shape.tensor_count(); ++tensor) {
    tensors.emplace_back(shape.indices(tensor).begin(), shape.indices(tensor).end());
    for (const Index index : tensors.back()) limits[index] = shape.dimension(index);
  }
  for (const Index index : open) limits[index] = shape.dimension(index);
  std::vector<std::uint32_t> values(limits.size());
  const auto position = [&](const std::vector<Index>& indices) {
    std::size_t at = 0;
    for (const Index index : indices) at = at * limits[index] + values[index];
    return at;
  };
  std::vector<T> sums(static_cast<std::size_t>(shape.size(open)));
  for (std::size_t carried = 0; carried < values.size();) {
    T term = 1;
    for (std::size_t tensor = 0; tensor < tensors.size() && term != 0.0; ++tensor) {
      const std::size_t at = position(tensors[tensor]);
      const void* leaf = network.leaves()[tensor];
      if (!shape.is_function(tensor)) {
        term *= static_cast<const T*>(leaf)[at];
      } else if (const Index out = tensors[tensor].back();
                 static_cast<const std::uint32_t*>(leaf)[at / limits[out]] != values[out]) {
        term = 0;
      }
    }
    sums[position(open)] += term;
    for (carried = 0; carried < values.size() && ++values[carried] == limits[carried]; ++carried)
      values[carried] = 0;
  }
  return sums;
}

/// The number times 2^shift.
template <class T>
T plain(const Scaled<T>& number, std::int64_t shift = 0) {
  return number.mantissa == 0.0
             ? T{}
             : number.mantissa * std::ldexp(1.0, static_cast<int>(number.exponent + shift));
}

inline double logarithm(const Scaled<double>& number) {
  return std::log(number.mantissa) + static_cast<double>(number.exponent) * std::log(2.0);
}

template <class T>
void check_close(const Contraction<T>& found, const std::vector<T>& expected, std::int64_t shift = 0) {
  REQUIRE(found.mantissas.size() == expected.size());
  double largest = 1e-4;
  double error = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    largest = std::max(largest, std::abs(expected[i]));
    error += std::abs(plain(found[i], shift) - expected[i]);
  }
  CHECK(error <= 1e-9 * largest);
}

/// Sends the smallest steps to the kernels that are meant for large ones, in a mix that depends on the seed.
inline Tuning eager_tuning(Maker& maker) {
  Tuning tuning;
  tuning.tiny_operations = maker.below(4) == 0 ? 16 : 0;
  if (maker.below(2) == 0) {
    tuning.gemm_operations = 1;
    tuning.gemm_side = 1 + maker.below(2);
    tuning.gemm_tile = 2 + maker.below(12);
  }
  if (maker.below(2) == 0) {
    tuning.stem_entries = 2 << maker.below(4);
    tuning.block_packets = 2 << maker.below(6);
  }
  tuning.threaded_work = 0;
  tuning.chunk_work = maker.below(3) == 0 ? 1 : 1e5;
  tuning.vector_width = 2U << maker.below(3);
  tuning.effort = maker.below(3) == 0 ? 300 : 1;
  return tuning;
}

}  // namespace qpn::tensor::testing
