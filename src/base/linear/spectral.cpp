#include "base/linear/spectral.hpp"

#include <Eigen/Eigenvalues>
#include <algorithm>
#include <unsupported/Eigen/MatrixFunctions>

#include "base/linear/eigen_view.hpp"

namespace qpn {
namespace {

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXcd>;

std::vector<double> flushed_values(const Solver& solver) {
  const auto& values = solver.eigenvalues();
  const double magnitude = values.cwiseAbs().maxCoeff();
  std::vector<double> result;
  for (const double value : values) result.push_back(flush(value, magnitude));
  return result;
}

Matrix flushed(const Eigen::MatrixXcd& computed) {
  Matrix result = from_eigen(computed);
  const double magnitude = computed.cwiseAbs().maxCoeff();
  for (auto& entry : result.entries) entry = flush(entry, magnitude);
  return result;
}

}  // namespace

Spectrum spectrum(const Matrix& hermitian) {
  const Solver solver(Eigen::MatrixXcd(view(hermitian)), Eigen::ComputeEigenvectors);
  return {flushed_values(solver), flushed(solver.eigenvectors())};
}

std::vector<double> eigenvalues(const Matrix& hermitian) {
  // Those of a diagonal matrix are exact, however small.
  std::vector<double> diagonal(hermitian.rows);
  for (std::size_t i = 0; i < diagonal.size(); ++i) diagonal[i] = hermitian(i, i).real();
  if (std::ranges::count(hermitian.entries, Complex()) - std::ranges::count(diagonal, 0.0) ==
      std::ssize(hermitian.entries) - std::ssize(diagonal)) {
    std::ranges::sort(diagonal);
    return diagonal;
  }
  return flushed_values(Solver(Eigen::MatrixXcd(view(hermitian)), Eigen::EigenvaluesOnly));
}

Matrix exponential(const Matrix& square) { return flushed(Eigen::MatrixXcd(view(square)).exp()); }

Matrix square_root(const Matrix& square) {
  // Schur's method divides by zero on the repeated zero eigenvalues that density matrices often have.
  if (distance(square, adjoint(square)) > tolerance * view(square).cwiseAbs().maxCoeff())
    return flushed(Eigen::MatrixXcd(view(square)).sqrt());
  const auto [values, vectors] = spectrum(square);
  Matrix roots(values.size(), values.size());
  for (std::size_t i = 0; i < values.size(); ++i) roots(i, i) = std::sqrt(Complex(values[i]));
  return vectors * roots * adjoint(vectors);
}

}  // namespace qpn
