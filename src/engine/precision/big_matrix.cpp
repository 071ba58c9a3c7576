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

BigComplex inner_product(const std::vector<BigComplex>& u, const std::vector<BigComplex>& v) {
  BigComplex sum;
  for (std::size_t i = 0; i < u.size(); ++i) sum += conj(u[i]) * v[i];
  return sum;
}

/// Turns two columns in their plane until they are orthogonal. False if they were.
bool orthogonalize(std::vector<BigComplex>& u, std::vector<BigComplex>& v) {
  const BigComplex overlap = inner_product(u, v);
  const BigFloat a = inner_product(u, u).real(), b = inner_product(v, v).real();
  const BigFloat square = (conj(overlap) * overlap).real();
  if (!(square > shifted(a * b, -BigFloat::kept_bits))) return false;
  const BigFloat inverse_size = square.inverse_root(), cotangent = shifted((b - a) * inverse_size, -1);
  const BigFloat radicand = 1 + cotangent * cotangent;
  const BigFloat tangent =
      (cotangent < 0 ? -1 : 1) / (magnitude(cotangent) + radicand * radicand.inverse_root());
  const BigFloat cosine = (1 + tangent * tangent).inverse_root();
  const BigComplex sine = overlap * (cosine * tangent * inverse_size);
  for (std::size_t i = 0; i < u.size(); ++i) {
    const BigComplex first = u[i];
    u[i] = first * cosine - conj(sine) * v[i];
    v[i] = sine * first + v[i] * cosine;
  }
  return true;
}

}  // namespace

/// One-sided Jacobi on the columns of the Cholesky factor (Veselić and Hari, 1989).
std::vector<BigFloat> positive_eigenvalues(std::vector<BigComplex> matrix, std::size_t side) {
  constexpr int most_sweeps = 60;
  auto columns = pivoted_cholesky(std::move(matrix), side, 0x1p-208).columns;
  bool turned = true;
  for (int sweep = 0; turned && sweep < most_sweeps; ++sweep) {
    turned = false;
    for (std::size_t j = 0; j < columns.size(); ++j) {
      check_interrupt();
      for (std::size_t i = 0; i < j; ++i) turned |= orthogonalize(columns[i], columns[j]);
    }
  }
  std::vector<BigFloat> values;
  for (const auto& column : columns)
    if (const BigFloat value = inner_product(column, column).real(); value > 0) values.push_back(value);
  return values;
}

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
