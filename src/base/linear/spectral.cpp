#include "base/linear/spectral.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <unsupported/Eigen/MatrixFunctions>

#include "base/linear/eigen_view.hpp"
#include "base/linear/matrix_function.hpp"
#include "base/linear/rounding.hpp"

namespace qpn {
namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>;

bool is_diagonal(const Matrix& square) {
  for (std::size_t at = 0; at < square.entries.size(); ++at)
    if (square.entries[at] != 0.0 && at % (square.rows + 1) != 0) return false;
  return true;
}

/// Zero for those within rounding of the largest; but a positive one of a diagonal matrix is exact.
std::vector<double> significant_values(const Solver& solver, bool of_diagonal) {
  const auto& values = solver.eigenvalues();
  const double magnitude = values.cwiseAbs().maxCoeff();
  std::vector<double> result;
  for (const double value : values)
    result.push_back(of_diagonal && value > 0 ? value : flush(value, magnitude));
  return result;
}

}  // namespace

Spectrum spectrum(const Matrix& hermitian) {
  const Solver solver(Eigen::MatrixXcd(view(hermitian)), Eigen::ComputeEigenvectors);
  return {significant_values(solver, is_diagonal(hermitian)),
          without_rounding(from_eigen(solver.eigenvectors()))};
}

std::vector<double> eigenvalues(const Matrix& hermitian) {
  if (!is_diagonal(hermitian))
    return significant_values(Solver(Eigen::MatrixXcd(view(hermitian)), Eigen::EigenvaluesOnly), false);
  std::vector<double> diagonal(hermitian.rows);
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i] = hermitian(i, i).real();
  std::ranges::sort(diagonal);
  return diagonal;
}

double largest_row_sum(const Matrix& matrix) {
  double largest = 0;
  for (std::size_t row = 0; row < matrix.rows; ++row) {
    double sum = 0;
    for (std::size_t column = 0; column < matrix.columns; ++column) sum += std::abs(matrix(row, column));
    largest = std::max(largest, sum);
  }
  return largest;
}

Matrix square_root(const Matrix& square) {
  // Schur's method divides by zero on the repeated zero eigenvalues that density matrices often have.
  if (!is_hermitian(square))
    return without_rounding(from_eigen(Eigen::MatrixXcd(Eigen::MatrixXcd(view(square)).sqrt())));
  const auto [values, vectors] = spectrum(square);
  Matrix roots(values.size(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) roots(i, i) = std::sqrt(Complex(values[i]));
  return vectors * roots * adjoint(vectors);
}

}  // namespace qpn
