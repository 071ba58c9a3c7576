#pragma once

#include <complex>
#include <cstddef>
#include <vector>

namespace qpn {

using Complex = std::complex<double>;

/// How far from exact a Q-cpt, `~=` or an equality of nets may be.
inline constexpr double tolerance = 1e-9;

/// A dense complex matrix, stored by rows. Eigen does the work, and stays out of this header.
struct Matrix {
  std::size_t rows = 0;
  std::size_t columns = 0;
  std::vector<Complex> entries;

  Matrix() = default;
  /// All zeros. Throws a `limit` error past the size of a table.
  Matrix(std::size_t row_count, std::size_t column_count);
  Matrix(std::size_t row_count, std::size_t column_count, std::vector<Complex> by_rows)
      : rows(row_count), columns(column_count), entries(std::move(by_rows)) {}
  static Matrix identity(std::size_t size);

  Complex& operator()(std::size_t row, std::size_t column) { return entries[row * columns + column]; }
  const Complex& operator()(std::size_t row, std::size_t column) const {
    return entries[row * columns + column];
  }
  friend bool operator==(const Matrix&, const Matrix&) = default;
};

/// Zero, if `sum` is within rounding of it after adding terms whose sizes total `magnitude`.
double flush(double sum, double magnitude);
Complex flush(Complex sum, double magnitude);

/// The matrix product, with entries that cancel to within rounding set to exactly zero.
Matrix operator*(const Matrix& a, const Matrix& b);
Matrix operator*(Complex factor, Matrix a);
Matrix& operator+=(Matrix& a, const Matrix& b);
Matrix kron(const Matrix& a, const Matrix& b);
Matrix transpose(const Matrix& a);
Matrix adjoint(const Matrix& a);
Complex trace(const Matrix& a);
/// The largest absolute difference between entries of two matrices of one shape.
double distance(const Matrix& a, const Matrix& b);

}  // namespace qpn
