#pragma once

#include <algorithm>
#include <limits>
#include <vector>

#include "engine/raw_network.hpp"
#include "engine/scaled.hpp"

namespace qpn::engine {

/// A dense tensor over the positions of its indices, while it is being simplified. Its entries may be
/// shared, so each change makes new ones in `arena`. Axes are given by their place, with `a < b`.
template <class T>
struct DenseFactor {
  const Domains& domains;
  Arena& arena;
  std::vector<Index> indices;
  const T* entries = nullptr;

  [[nodiscard]] std::size_t size() const { return domains.size(indices); }

  /// To within rounding.
  [[nodiscard]] bool is_constant_along(std::size_t a) const {
    const std::size_t run = stride(a), block = run * length(a), total = size();
    for (std::size_t start = 0; start < total; start += block)
      for (std::size_t at = start + run; at < start + block; at += run)
        for (std::size_t k = 0; k < run; ++k)
          if (!are_alike(entries[at + k], entries[start + k])) return false;
    return true;
  }

  [[nodiscard]] bool is_diagonal_in(std::size_t a, std::size_t b) const {
    const std::size_t n = length(a), long_run = stride(a), run = stride(b), total = size();
    if (length(b) != n) return false;
    for (std::size_t start = 0; start < total; start += n * long_run)
      for (std::size_t i = 0; i < n; ++i)
        for (std::size_t block = start + i * long_run; block < start + (i + 1) * long_run; block += n * run)
          if (!is_zero(block, block + i * run) || !is_zero(block + (i + 1) * run, block + n * run))
            return false;
    return true;
  }

  /// Removes axis `b`, keeping the entries at its first position.
  void take_first(std::size_t b) {
    take(b, [](std::size_t) { return 0; });
  }

  /// Removes axis `b`, keeping the entries at which it equals axis `a`.
  void take_diagonal(std::size_t a, std::size_t b) {
    take(b, [long_run = stride(a), n = length(a)](std::size_t block) { return block / long_run % n; });
  }

 private:
  static bool are_alike(const T& a, const T& b) {
    if constexpr (tensor::is_big<T>) {
      return flush(a - b, magnitude(b)) == T{};
    } else {
      return magnitude(a - b) <= 8 * std::numeric_limits<double>::epsilon() * magnitude(b);
    }
  }

  [[nodiscard]] std::size_t length(std::size_t a) const { return domains.size(indices[a]); }
  [[nodiscard]] std::size_t stride(std::size_t a) const {
    return domains.size(std::span(indices).subspan(a + 1));
  }
  [[nodiscard]] bool is_zero(std::size_t from, std::size_t to) const {
    return std::all_of(entries + from, entries + to, [](T x) { return x == T{}; });
  }

  template <class Position>
  void take(std::size_t b, Position position_in) {
    const std::size_t n = length(b), run = stride(b), total = size();
    T* const result = arena.allocate<T>(total / n);
    T* next = result;
    for (std::size_t block = 0; block < total; block += n * run)
      next = std::copy_n(entries + block + position_in(block) * run, run, next);
    entries = result;
    indices.erase(indices.begin() + b);
  }
};

}  // namespace qpn::engine
