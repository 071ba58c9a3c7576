#pragma once

#include <unordered_map>
#include <vector>

#include "engine/conversions.hpp"
#include "engine/model.hpp"
#include "engine/precision/errors.hpp"

namespace qpn::engine {

/// Tables as tensors of big numbers, laid out as by `Conversions`. Each row is positive and sums to the
/// identity to that precision, so the rounding of a table can turn an amplitude, but cannot leak probability.
class BigTables {
 public:
  /// In any variant but 0, each entry that may have been rounded is first moved by a few times that rounding.
  BigTables(Conversions& conversions, const Widening& widening)
      : conversions_(conversions), widening_(widening) {}

  /// `flip(1 - p)` has 1 - (1 - p), whose last bits are not those of p. Where a model has both, this makes
  /// them one number, so that a symmetric channel is symmetric.
  void match_complements(const Model& model);

  const BigFloat* real(const TablePtr& table);
  const StackedKraus<BigComplex>& amplitudes(const TablePtr& table);
  const std::uint32_t* function(const TablePtr& table, std::size_t output) {
    return conversions_.function(table, output);
  }

  /// Roughly the nanoseconds that `amplitudes` takes.
  static double work(const Table& table);

 private:
  [[nodiscard]] const Table* key_of(const TablePtr& table) const;
  /// Empty unless the table's entries are given in big numbers.
  [[nodiscard]] std::span<const BigComplex> given(const TablePtr& table) const;

  Conversions& conversions_;
  Widening widening_;
  /// Each p, under 1 - (1 - p).
  std::unordered_map<double, double> originals_;
  std::unordered_map<const Table*, std::vector<BigFloat>> real_;
  std::unordered_map<const Table*, StackedKraus<BigComplex>> amplitudes_;
};

}  // namespace qpn::engine
