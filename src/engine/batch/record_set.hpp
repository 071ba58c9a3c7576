#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "engine/batch/batch.hpp"

namespace qpn::engine {

/// Distinct records, in the order in which they first came.
class RecordSet {
 public:
  explicit RecordSet(std::size_t columns) : columns_(columns) {}

  /// The record's number, which is the old `size()` if it is new.
  std::size_t insert(std::span<const Cell> record);
  void clear();

  [[nodiscard]] std::size_t size() const { return hashes_.size(); }
  [[nodiscard]] std::span<const Cell> records(std::size_t first, std::size_t count) const {
    return std::span(cells_).subspan(first * columns_, count * columns_);
  }

 private:
  std::size_t columns_;
  std::vector<Cell> cells_;
  std::vector<std::size_t> hashes_;
  /// Open addressing, at most half full: a record's number plus 1, or 0.
  std::vector<std::size_t> buckets_;
};

}  // namespace qpn::engine
