#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <memory_resource>
#include <span>
#include <vector>

#include "engine/domains.hpp"

namespace qpn::engine {

/// Memory for the entries of tensors, all of which is freed together.
class Arena {
 public:
  /// Not initialized.
  template <class T>
  T* allocate(std::size_t count) {
    return static_cast<T*>(resource_->allocate(count * sizeof(T), alignof(T)));
  }

  template <class T>
  const T* copy(const std::vector<T>& items) {
    T* const result = allocate<T>(items.size());
    std::ranges::copy(items, result);
    return result;
  }

 private:
  std::unique_ptr<std::pmr::monotonic_buffer_resource> resource_ =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

/// A tensor network that has yet to be simplified. Only the values in `domains` count, but tensors are laid
/// out over all values. Entries are borrowed, or are in `arena`.
template <class T>
struct RawNetwork {
  /// Either dense, with `entries`, or a function from its other indices to its last, with `rows`.
  struct Factor {
    const T* entries = nullptr;
    const std::uint32_t* rows = nullptr;
    std::uint32_t first = 0;
    std::uint32_t rank = 0;
  };

  Domains domains;
  /// In causal order.
  std::vector<Factor> factors;
  std::vector<Index> indices;
  Arena arena;
  /// The network is its factors times 2^exponent.
  std::int64_t exponent = 0;
  /// For each index that holds the coordinates of a state, the step between those on its diagonal; otherwise
  /// 0 or absent. A sum over the others would cancel unseen, so simplifying never brings one about.
  std::vector<std::uint32_t> diagonal_steps;

  [[nodiscard]] std::span<const Index> indices_of(const Factor& factor) const {
    return {indices.data() + factor.first, factor.rank};
  }

  Factor make(std::span<const Index> own, const T* entries) {
    const Factor factor{entries, nullptr, static_cast<std::uint32_t>(indices.size()),
                        static_cast<std::uint32_t>(own.size())};
    indices.insert(indices.end(), own.begin(), own.end());
    return factor;
  }

  void add(std::span<const Index> own, const T* entries) { factors.push_back(make(own, entries)); }

  void add_function(std::span<const Index> inputs, Index output, const std::uint32_t* rows) {
    add(inputs, nullptr);
    indices.push_back(output);
    factors.back().rows = rows;
    ++factors.back().rank;
  }
};

/// Remembers something about a table under given domains, since many factors may share one table. It pays
/// from `memo_from` entries on.
template <class Value>
using Memo = std::map<std::pair<const void*, std::vector<std::uint32_t>>, Value>;
inline constexpr std::size_t memo_from = 512;

}  // namespace qpn::engine
