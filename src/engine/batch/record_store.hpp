#pragma once

#include <cstdio>
#include <memory>

#include "engine/batch/record_set.hpp"

namespace qpn {

/// Weighted records that are gone through many times. Equal ones are kept once, with the sum of their
/// weights, until they fill the memory allowed. Those are then moved to a temporary file, and it starts
/// again.
class RecordStore {
 public:
  struct Page {
    std::vector<Cell> cells;
    std::vector<double> weights;
    /// The number that each was first added with.
    std::vector<std::uint64_t> numbers;
  };

  RecordStore(std::size_t columns, std::uint32_t most_values, std::size_t most_bytes = 1U << 22U);

  /// A record that weighs nothing is left out.
  void add(std::span<const Cell> record, double weight, std::uint64_t number);

  [[nodiscard]] std::size_t size() const { return filed_ + latest_.size(); }
  /// Sets `page` to so many records from the first on, or as many as there are. Threads may read at once.
  void read(std::size_t first, std::size_t count, Page& page) const;
  /// The cells of the first records, which are enough to plan by.
  [[nodiscard]] std::vector<Cell> sample() const;
  [[nodiscard]] bool is_ever_missing(std::size_t column) const { return highest_[column] == missing_cell; }
  [[nodiscard]] double least_weight() const { return least_weight_; }
  [[nodiscard]] double total_weight() const { return total_weight_; }

 private:
  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  void move_to_file();

  RecordSet latest_;
  std::size_t most_rows_;
  std::vector<Cell> highest_;
  double least_weight_ = std::numeric_limits<double>::infinity(), total_weight_ = 0;
  std::unique_ptr<std::FILE, Closer> file_;
  std::size_t filed_ = 0;
};

}  // namespace qpn
