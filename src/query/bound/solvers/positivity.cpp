// Proves a matrix positive by a Cholesky factorization in floating point. If that of A finishes, then A is
// within (n + 1) u trace(A) of a positive matrix, where u is the unit of rounding (Rump, BIT 46, 433, 2006).

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"
#include "query/bound/solvers/semidefinite.hpp"

namespace qpn::bound {
namespace {

using Extended = long double;

bool has_cholesky_factor(std::span<const double> matrix, std::size_t size, Extended shift) {
  std::vector<Extended> factor(matrix.begin(), matrix.end());
  for (std::size_t i = 0; i < size; ++i) {
    check_interrupt();
    Extended* row = &factor[packed(i, 0)];
    row[i] += shift;
    for (std::size_t j = 0; j <= i; ++j) {
      const Extended* earlier = &factor[packed(j, 0)];
      Extended rest = row[j];
      for (std::size_t k = 0; k < j; ++k) rest -= row[k] * earlier[k];
      if (j == i && !(rest > 0)) return false;
      row[j] = j == i ? std::sqrt(rest) : rest / earlier[j];
    }
  }
  return true;
}

}  // namespace

double positivity_defect(std::span<const double> matrix, std::size_t size) {
  if (size == 1) return std::max(-matrix[0], 0.0);
  Extended largest = 0, diagonal = 0;
  for (const double entry : matrix) largest = std::max<Extended>(largest, std::abs(entry));
  if (largest == 0) return 0;
  for (std::size_t i = 0; i < size; ++i) diagonal += std::abs(matrix[packed(i, i)]);
  // This is 2 u, which also covers the rounding of the shift and of the sums here.
  constexpr Extended rounding = std::numeric_limits<Extended>::epsilon();
  Extended shift = 0;
  while (!has_cholesky_factor(matrix, size, shift)) {
    if (!(shift <= 2 * largest * size)) return HUGE_VAL;
    shift = shift == 0 ? largest * std::numeric_limits<double>::epsilon() / 4 : 4 * shift;
  }
  return std::nextafter(static_cast<double>(shift + (size + 2) * rounding * (diagonal + size * shift)),
                        HUGE_VAL);
}

void Infeasibility::add(double amount, double price) {
  largest = std::max(largest, amount);
  gain += amount * std::abs(price);
}

void Infeasibility::add(std::span<const double> matrix, std::span<const double> prices, std::size_t size) {
  const double defect = positivity_defect(matrix, size);
  double trace = 0;
  for (std::size_t i = 0; i < size; ++i) trace += std::abs(prices[packed(i, i)]);
  if (defect * trace < tolerance) return add(defect, trace);
  // Large prices are mostly in other directions than the negative eigenvalues.
  const auto found = spectrum(unpacked(matrix, size));
  const auto priced = adjoint(found.vectors) * unpacked(prices, size) * found.vectors;
  for (std::size_t i = 0; i < size; ++i) add(std::max(-found.values[i], 0.0), priced(i, i).real());
}

Matrix unpacked(std::span<const double> block, std::size_t size) {
  Matrix matrix(size, size);
  for (std::size_t i = 0; i < size; ++i)
    for (std::size_t j = 0; j < size; ++j) matrix(i, j) = block[packed(i, j)];
  return matrix;
}

}  // namespace qpn::bound
