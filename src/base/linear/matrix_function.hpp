#pragma once

#include <cstdint>
#include <optional>

#include "base/linear/spectral.hpp"

namespace qpn {

/// A function of numbers, applied to a square matrix through its eigenvalues, on the principal branch.
struct MatrixFunction {
  enum class Kind : std::uint8_t { exponential, logarithm, power };
  Kind kind = Kind::exponential;
  double exponent = 0;

  /// Its entries are not finite if there is no such matrix.
  [[nodiscard]] Matrix operator()(const Matrix& square) const;
  /// The Fréchet derivative at `square` in the direction of `change`. Where a power below 1 meets the kernel
  /// of a Hermitian matrix there is none, and the block of `change` within that kernel is left out.
  [[nodiscard]] Matrix derivative(const Matrix& square, const Matrix& change) const;
};

/// Whether it is, to within the tolerance times its largest entry.
bool is_hermitian(const Matrix& square);
/// The spectrum, with zero for the eigenvalues that rounding cannot tell from it.
Spectrum significant_spectrum(const Matrix& hermitian);

/// Nothing if it is singular to within rounding.
std::optional<Matrix> inverse(const Matrix& square);
Complex determinant(const Matrix& square);
/// The transposed matrix of cofactors: the determinant times the inverse, where there is one.
Matrix adjugate(const Matrix& square);

}  // namespace qpn
