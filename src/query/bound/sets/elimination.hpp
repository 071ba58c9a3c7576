#pragma once

#include <map>
#include <vector>

namespace qpn::bound {

using SparseRow = std::map<std::size_t, double>;

/// Gauss-Jordan elimination of sparse equations `row · x = 0`, whose coefficients are about 1.
class Elimination {
 public:
  /// Only the unknowns from `first` up to `end` are solved for. The others are carried along.
  Elimination(std::size_t first, std::size_t end) : first_(first), end_(end) {}

  /// Adds an equation. If it has nothing left to solve for, returns what remains of it.
  SparseRow add(SparseRow row);
  /// For each unknown that has been solved for, an equation in which it has the coefficient 1, and no other
  /// such unknown occurs.
  [[nodiscard]] const std::map<std::size_t, SparseRow>& solved() const { return solved_; }

 private:
  std::size_t first_, end_;
  std::map<std::size_t, SparseRow> solved_;
};

}  // namespace qpn::bound
