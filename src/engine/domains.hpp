#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "tensor/network.hpp"

namespace qpn::engine {

using tensor::Index;

/// An index of a tensor that is laid out over all the values of its indices.
struct Axis {
  Index index;
  std::size_t stride;
};

/// For each index, the values that may still contribute, ascending. A value's place among them is its
/// *position*.
class Domains {
 public:
  void reserve(std::size_t count) { entries_.reserve(count); }
  Index add(std::uint32_t dimension);

  [[nodiscard]] std::size_t count() const { return entries_.size(); }
  [[nodiscard]] std::uint32_t dimension(Index index) const { return entries_[index].dimension; }
  [[nodiscard]] std::uint32_t size(Index index) const { return entries_[index].size; }
  [[nodiscard]] bool whole(Index index) const { return size(index) == dimension(index); }
  /// Good until the next change to any domain.
  [[nodiscard]] std::span<const std::uint32_t> values(Index index) const {
    return {whole(index) ? counting_.data() : pool_.data() + entries_[index].start, size(index)};
  }
  /// The product of the dimensions, and that of the sizes.
  [[nodiscard]] std::size_t dimension(std::span<const Index> indices) const;
  [[nodiscard]] std::size_t size(std::span<const Index> indices) const;

  /// Drops the values that fail `keep`, and says whether there were any.
  template <class Keep>
  bool retain(Index index, Keep keep) {
    Entry& entry = entries_[index];
    std::uint32_t kept = 0;
    while (kept < entry.size && keep(values(index)[kept])) ++kept;
    if (kept == entry.size) return false;
    if (whole(index)) {
      entry.start = pool_.size();
      for (std::uint32_t value = 0; value < entry.size; ++value)
        if (keep(value)) pool_.push_back(value);
      kept = pool_.size() - entry.start;
    } else {
      std::uint32_t* const own = &pool_[entry.start];
      for (std::uint32_t at = kept + 1; at < entry.size; ++at)
        if (keep(own[at])) own[kept++] = own[at];
    }
    entry.size = kept;
    return true;
  }

  /// Gives an index back all its values.
  void restore(Index index) { entries_[index].size = dimension(index); }

  /// Sets `axes` to those of a tensor over `indices`, the last varying fastest.
  void lay_out(std::span<const Index> indices, std::vector<Axis>& axes) const;
  /// Sets `offsets` to those of the entries whose values on `axes` all remain, the last varying fastest.
  void list_offsets(std::span<const Axis> axes, std::vector<std::size_t>& offsets) const;
  /// How many of `axes` to take as rows, so that the remaining entries are a roughly square matrix.
  [[nodiscard]] std::size_t leading(std::span<const Axis> axes) const;
  /// Equal for two lists of indices of the same dimensions just if their domains are.
  [[nodiscard]] std::vector<std::uint32_t> signature(std::span<const Index> indices) const;

 private:
  struct Entry {
    std::uint32_t dimension, size;
    std::size_t start;
  };

  std::vector<Entry> entries_;
  /// 0, 1, 2 and so on, which all whole domains share.
  std::vector<std::uint32_t> counting_;
  std::vector<std::uint32_t> pool_;
};

}  // namespace qpn::engine
