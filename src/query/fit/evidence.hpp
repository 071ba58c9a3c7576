#pragma once

#include "engine/batch/record_set.hpp"
#include "language/elaborate/instance.hpp"
#include "read/records/observations.hpp"

namespace qpn {

/// Records as a net sees them. Equal ones are kept once, with the sum of their counts.
class Evidence {
 public:
  /// Throws unless the net has no quantum input, and the observations have each classical one.
  Evidence(const Instance& net, const RecordTable& records, const Observations& observations);

  /// `number` is the record's place in its file, from 0. One that weighs nothing is left out.
  void add(std::span<const Cell> record, double count, std::size_t number);

  [[nodiscard]] const std::vector<NameId>& columns() const { return columns_; }
  [[nodiscard]] std::size_t size() const { return weights_.size(); }
  /// So many records from the first on, or as many as there are.
  [[nodiscard]] std::span<const Cell> cells(std::size_t first = 0, std::size_t count = SIZE_MAX) const {
    return records_.records(first, std::min(count, size() - first));
  }
  /// The first records, which are enough to plan by.
  [[nodiscard]] std::span<const Cell> sample() const { return cells(0, 4096); }
  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  /// What a message calls a record.
  [[nodiscard]] std::string describe(std::size_t record) const;

 private:
  std::string origin_;
  std::vector<NameId> columns_;
  engine::RecordSet records_;
  std::vector<double> weights_;
  std::vector<std::size_t> numbers_;
};

}  // namespace qpn
