// Methods from Higham, Functions of Matrices (2008): Hermitian matrices go through their spectrum, and their
// derivatives through divided differences (Daleckii and Krein; Theorem 3.11).

#include "base/linear/matrix_function.hpp"

#include <Eigen/LU>
#include <cfenv>
#include <limits>
#include <unsupported/Eigen/MatrixFunctions>

#include "base/linear/eigen_view.hpp"
#include "base/linear/rounding.hpp"

namespace qpn {
namespace {

using Kind = MatrixFunction::Kind;
using Factored = Eigen::FullPivLU<Eigen::MatrixXcd>;

Matrix undefined_like(const Matrix& a) { return Complex(std::numeric_limits<double>::quiet_NaN()) * a; }

Complex at_eigenvalue(const MatrixFunction& function, double x) {
  if (function.kind == Kind::logarithm) return std::log(Complex(x));
  if (x >= 0) return std::pow(x, function.exponent);
  const auto power = std::pow(Complex(x), function.exponent);
  return flush(power, std::abs(power));
}

/// (f(x) - f(y)) / (x - y) for a logarithm or a power, without cancellation where x is near y.
Complex divided_difference(const MatrixFunction& function, double x, double y) {
  const bool is_logarithm = function.kind == Kind::logarithm;
  if (x == 0 && y == 0) return 0;
  const double gap = (x - y) / y;
  if (!(std::abs(gap) < 0.5)) return (at_eigenvalue(function, x) - at_eigenvalue(function, y)) / (x - y);
  if (is_logarithm) return (gap == 0 ? 1 : std::log1p(gap) / gap) / y;
  const double power = function.exponent;
  return (gap == 0 ? power : std::expm1(power * std::log1p(gap)) / gap) * at_eigenvalue(function, y) / y;
}

/// The same for exp(unit x), where `unit` is 1 or i.
Complex exponential_difference(Complex unit, double x, double y) {
  const double half = std::abs(x - y) / 2;
  if (unit == 1.0) return std::exp(std::max(x, y)) * (half == 0 ? 1 : -std::expm1(-2 * half) / (2 * half));
  return std::polar(1.0, (x + y) / 2) * (half == 0 ? 1 : std::sin(half) / half);
}

template <class Dense, class Difference>
Matrix by_differences_as(const Spectrum& parts, const Matrix& change, const Difference& difference) {
  const Dense basis = view(parts.vectors), back = basis.adjoint();
  Dense turned = back * Dense(view(change)) * basis;
  for (Eigen::Index i = 0; i < turned.rows(); ++i) {
    for (Eigen::Index j = 0; j <= i; ++j) {
      const Complex slope = difference(parts.values[i], parts.values[j]);
      turned(i, j) *= slope;
      if (j < i) turned(j, i) *= slope;
    }
  }
  return without_rounding(from_eigen(Dense(basis * turned * back)));
}

/// A fixed size is twice as fast, and two qubits are the usual case.
template <class Difference>
Matrix by_differences(const Spectrum& parts, const Matrix& change, const Difference& difference) {
  return change.rows == 4 ? by_differences_as<Eigen::Matrix4cd>(parts, change, difference)
                          : by_differences_as<Eigen::MatrixXcd>(parts, change, difference);
}

/// f([[A, E], [0, A]]) has the derivative as its upper right block (Higham, equation 3.16).
Matrix by_doubling(const MatrixFunction& function, const Matrix& square, const Matrix& change) {
  const auto size = static_cast<Eigen::Index>(square.rows);
  const double scale = largest_entry(square) / largest_entry(change);
  Matrix doubled(2 * square.rows, 2 * square.rows);
  view(doubled).topLeftCorner(size, size) = view(doubled).bottomRightCorner(size, size) = view(square);
  view(doubled).topRightCorner(size, size) = scale * view(change);
  const auto result = function(doubled);
  return from_eigen(view(result).topRightCorner(size, size) / scale);
}

}  // namespace

bool is_hermitian(const Matrix& square) {
  const double allowed = tolerance * largest_entry(square);
  for (std::size_t i = 0; i < square.rows; ++i)
    for (std::size_t j = 0; j <= i; ++j)
      if (!(larger_part(square(i, j) - std::conj(square(j, i))) <= allowed)) return false;
  return true;
}

Spectrum significant_spectrum(const Matrix& hermitian) {
  // Relative to the largest: what a contraction and then the eigensolver leave of an exact zero.
  constexpr double rounding = 1e-13;
  auto parts = spectrum(hermitian);
  const double largest = std::max(-parts.values.front(), parts.values.back());
  for (double& value : parts.values)
    if (std::abs(value) <= rounding * largest) value = 0;
  return parts;
}

Matrix MatrixFunction::operator()(const Matrix& square) const {
  if (kind == Kind::exponential) return exponential(square);
  if (kind == Kind::power && exponent == 0.5) return square_root(square);
  if (is_hermitian(square)) {
    const auto [values, vectors] = spectrum(square);
    Matrix diagonal(values.size(), values.size());
    for (std::size_t i = 0; i < values.size(); ++i) diagonal(i, i) = at_eigenvalue(*this, values[i]);
    return vectors * diagonal * adjoint(vectors);
  }
  if (!inverse(square)) return undefined_like(square);
  auto logarithm = without_rounding(from_eigen(Eigen::MatrixXcd(Eigen::MatrixXcd(view(square)).log())));
  return kind == Kind::logarithm ? logarithm : exponential(exponent * std::move(logarithm));
}

Matrix MatrixFunction::derivative(const Matrix& square, const Matrix& change) const {
  if (largest_entry(change) == 0) return change;
  if (!view(change).allFinite()) return undefined_like(change);
  if (kind != Kind::exponential) {
    if (!is_hermitian(square)) return by_doubling(*this, square, change);
    return by_differences(kind == Kind::power ? significant_spectrum(square) : spectrum(square), change,
                          [&](double x, double y) { return divided_difference(*this, x, y); });
  }
  for (const Complex unit : {Complex(0, 1), Complex(1)}) {
    const auto generator = std::conj(unit) * square;
    if (!is_hermitian(generator)) continue;
    return by_differences(spectrum(generator), change,
                          [&](double x, double y) { return exponential_difference(unit, x, y); });
  }
  return by_doubling(*this, square, change);
}

std::optional<Matrix> inverse(const Matrix& square) {
  const Factored factored(view(square));
  if (!factored.isInvertible()) return std::nullopt;
  return without_rounding(from_eigen(Eigen::MatrixXcd(factored.inverse())));
}

Complex determinant(const Matrix& square) {
  const Factored factored(view(square));
  const auto value = factored.determinant();
  // As in `flush`, another direction of rounding is set only to see what rounding leaves.
  return factored.isInvertible() || std::fegetround() != FE_TONEAREST ? flush(value, std::abs(value)) : 0;
}

Matrix adjugate(const Matrix& square) {
  if (auto inverted = inverse(square)) return determinant(square) * *std::move(inverted);
  // With A v = 0 and u† A = 0, the adjugate is a multiple of v u†, which the determinant of A + u v† tells.
  const Factored factored(view(square)), transposed(view(square).adjoint());
  if (factored.dimensionOfKernel() != 1 || transposed.dimensionOfKernel() != 1)
    return {square.rows, square.rows};
  const Eigen::MatrixXcd v = Eigen::MatrixXcd(factored.kernel()).normalized(),
                         u = Eigen::MatrixXcd(transposed.kernel()).normalized();
  const double scale = square.rows == 1 ? 1 : largest_entry(square);
  return determinant(from_eigen(view(square) + scale * u * v.adjoint())) / scale *
         from_eigen(v * u.adjoint());
}

}  // namespace qpn
