#pragma once

#include <cstdint>
#include <vector>

#include "engine/scaled.hpp"
#include "qbn/table.hpp"

namespace qpn::engine {

/// Changes between a Choi matrix and the real matrix of its map, which has an axis for each quantum input
/// and then each quantum output. On a wire of dimension d, coordinate `i * d + j` of a state is its entry
/// (i, i) if i = j, the real part of (i, j) if i < j, and the imaginary part of (j, i) if i > j.
class Coordinates {
 public:
  explicit Coordinates(const Shape& shape);

  /// The number of rows of the Choi matrix.
  [[nodiscard]] std::size_t dimension() const { return rows_.size(); }
  /// The number of entries of either matrix.
  [[nodiscard]] std::size_t size() const { return dimension() * dimension(); }

  /// Spoils `choi`.
  template <class R>
  void to_real(ComplexOf<R>* choi, R* real) const;
  template <class R>
  void to_choi(const R* real, ComplexOf<R>* choi) const;
  [[nodiscard]] Matrix to_choi(const double* real) const;

 private:
  template <class C, class Mix>
  void mix_mirrored_entries(C* matrix, Mix mix) const;

  std::vector<std::uint32_t> dimensions_;
  std::size_t inputs_;
  /// Entry (r, c) of the Choi matrix corresponds to entry `rows_[r] + columns_[c]` of the real one.
  std::vector<std::size_t> rows_, columns_;
};

}  // namespace qpn::engine
