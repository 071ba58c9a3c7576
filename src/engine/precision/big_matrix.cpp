#include "engine/precision/big_matrix.hpp"

#include <algorithm>
#include <optional>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

void take_out(std::vector<BigComplex>& matrix, std::size_t side, std::size_t pivot, Cholesky& parts) {
  check_interrupt();
  const BigComplex factor = matrix[pivot * side + pivot].real().inverse_root();
  std::vector<BigComplex>& column = parts.columns.emplace_back(side);
  for (std::size_t i = 0; i < side; ++i) column[i] = matrix[i * side + pivot] * factor;
  column[pivot] = column[pivot].real();
  for (std::size_t i = 0; i < side; ++i) {
    for (std::size_t j = 0; j < side && !column[i].is_zero(); ++j) {
      if (column[j].is_zero()) continue;
      BigComplex& entry = matrix[i * side + j];
      entry = i == pivot || j == pivot ? BigComplex()
                                       : flush(entry - column[i] * conj(column[j]), magnitude(entry));
    }
  }
  parts.pivots.push_back(pivot);
}

}  // namespace

Cholesky pivoted_cholesky(std::vector<BigComplex> matrix, std::size_t side, double rounding) {
  const auto diagonal = [&](std::size_t i) -> const BigFloat& { return matrix[i * side + i].real(); };
  std::vector<BigFloat> floors(side);
  for (std::size_t i = 0; i < side; ++i) floors[i] = magnitude(diagonal(i)) * rounding;
  Cholesky parts;
  while (true) {
    std::optional<std::size_t> pivot;
    for (std::size_t i = 0; i < side; ++i)
      if (diagonal(i) > floors[i] && (!pivot || diagonal(i) > diagonal(*pivot))) pivot = i;
    if (!pivot) return parts;
    take_out(matrix, side, *pivot, parts);
  }
}

Cholesky cholesky_at(std::vector<BigComplex> matrix, std::size_t side, std::span<const std::size_t> pivots) {
  Cholesky parts;
  for (const std::size_t pivot : pivots)
    if (matrix[pivot * side + pivot].real() > 0) take_out(matrix, side, pivot, parts);
  return parts;
}

}  // namespace qpn
