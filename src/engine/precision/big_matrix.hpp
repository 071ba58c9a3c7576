#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "base/big_float.hpp"

namespace qpn {

/// A positive matrix as the sum of v v† over some columns v.
struct Cholesky {
  std::vector<std::vector<BigComplex>> columns;
  /// For each column, the basis state that it takes out of the matrix.
  std::vector<std::size_t> pivots;
};

/// Cholesky's method with the largest diagonal entry first (Higham, 1990), on a Hermitian matrix given by
/// rows. A diagonal entry that falls to `rounding` of what it was counts as zero. Zeros stay exact, and a
/// small block is as precise as a large one.
Cholesky pivoted_cholesky(std::vector<BigComplex> matrix, std::size_t side, double rounding);

/// The same with the pivots given.
Cholesky cholesky_at(std::vector<BigComplex> matrix, std::size_t side, std::span<const std::size_t> pivots);

/// The eigenvalues of a positive matrix that are not zero, each to nearly all its digits.
std::vector<BigFloat> positive_eigenvalues(std::vector<BigComplex> matrix, std::size_t side);

}  // namespace qpn
