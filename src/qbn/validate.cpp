#include "qbn/validate.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"
#include "tensor/contractor.hpp"
#include "tensor/kernel/scalar.hpp"

namespace qpn {
namespace {

/// As the next, by one matrix product in the tensor engine.
void add_dense_effect(const Matrix& kraus, Matrix& sum) {
  tensor::Network<Complex> network;
  const tensor::Index o = network.add_index(kraus.rows);
  const std::array ij{network.add_index(kraus.columns), network.add_index(kraus.columns)};
  network.add_view(std::array{o, ij[0]}, kraus.entries.data());
  network.add(std::array{ij[1], o}, adjoint(kraus).entries);
  const tensor::Settings settings{.threads = 1};
  const auto product = tensor::Contractor(settings).contract(network, ij);
  for (std::size_t at = 0; at < sum.entries.size(); ++at)
    sum.entries[at] += tensor::shifted(product[at].mantissa, product[at].exponent);
}

/// Adds the transpose of K†K to the upper triangle of `sum`. The zeros of a gate cost nothing.
void add_effect(const Matrix& kraus, Matrix& sum) {
  constexpr std::size_t large = 32;
  if (kraus.rows >= large && kraus.columns >= large &&
      kraus.entries.size() - std::ranges::count(kraus.entries, Complex()) > large * kraus.rows)
    return add_dense_effect(kraus, sum);
  for (std::size_t i = 0; i < kraus.columns; ++i) {
    if (kraus.rows >= large) check_interrupt();
    for (std::size_t o = 0; o < kraus.rows; ++o) {
      const Complex x = kraus(o, i);
      if (x == 0.0) continue;
      for (std::size_t j = i; j < kraus.columns; ++j) {
        const Complex y = kraus(o, j);
        sum(i, j) +=
            Complex(x.real() * y.real() + x.imag() * y.imag(), x.imag() * y.real() - x.real() * y.imag());
      }
    }
  }
}

/// Adds the trace over the outputs to the upper triangle of `sum`.
void add_effect(const Choi& choi, Matrix& sum) {
  const std::size_t out = choi.matrix.rows / sum.rows;
  for (std::size_t i = 0; i < sum.rows; ++i)
    for (std::size_t j = i; j < sum.rows; ++j)
      for (std::size_t o = 0; o < out; ++o) sum(i, j) += choi.matrix(i * out + o, j * out + o);
}

/// Keeps a NaN, which must fail every test.
double larger(double a, double b) { return a > b || std::isnan(a) ? a : b; }

/// Only its upper triangle is set, to that of the transpose.
void sum_effects(std::span<const Operation> operations, const Shape& shape, Matrix& sum) {
  if (sum.rows != shape.dimension_in()) sum = Matrix(shape.dimension_in(), shape.dimension_in());
  std::ranges::fill(sum.entries, 0);
  for (const Operation& operation : operations) {
    if (const auto* choi = std::get_if<Choi>(&operation)) {
      add_effect(*choi, sum);
    } else {
      for (const Matrix& kraus : std::get<Kraus>(operation)) add_effect(kraus, sum);
    }
  }
}

double distance_from_identity(const Matrix& upper) {
  double error = 0;
  for (std::size_t i = 0; i < upper.rows; ++i)
    for (std::size_t j = i; j < upper.rows; ++j)
      error = larger(error, std::norm(upper(i, j) - (i == j ? 1.0 : 0.0)));
  return std::sqrt(error);
}

/// A row that is this near to exact is left as it was written.
constexpr double entry_rounding = 4 * std::numeric_limits<double>::epsilon();

/// Sets `is_exact` to whether a matrix that passes is also Hermitian and positive to within rounding.
std::optional<Flaw> check_positive(const Matrix& matrix, bool& is_exact) {
  double asymmetry = 0, least_diagonal = 0;
  bool dominant = true;
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    double radius = 0;
    for (std::size_t j = 0; j < matrix.rows; ++j) {
      asymmetry = larger(asymmetry, std::norm(matrix(i, j) - std::conj(matrix(j, i))));
      if (j != i) radius += std::sqrt(std::norm(matrix(i, j)));
    }
    dominant = dominant && matrix(i, i).real() >= radius * (1 - entry_rounding);
    least_diagonal = std::min(least_diagonal, matrix(i, i).real());
  }
  asymmetry = std::sqrt(asymmetry);
  if (!(asymmetry <= tolerance))
    return Flaw{matrix.rows == 1 ? Flaw::Kind::not_real : Flaw::Kind::not_hermitian, 0,
                matrix.rows == 1 ? asymmetry / 2 : asymmetry};
  // Gershgorin's discs settle the usual projectors and mixtures without an eigensolver.
  const double least = dominant ? 0 : eigenvalues(matrix).front();
  is_exact = least >= 0 && least_diagonal >= 0 && asymmetry <= entry_rounding;
  if (least >= -tolerance) return std::nullopt;
  return Flaw{Flaw::Kind::not_positive, 0, least};
}

/// Drops the part that is not Hermitian, and the negative eigenvalues.
void make_positive(Choi& choi, const Shape& shape) {
  choi.matrix += adjoint(choi.matrix);
  choi.matrix = choi_matrix(kraus_operators(Choi{0.5 * std::move(choi.matrix)}, shape), shape);
}

/// One step of the Newton-Schulz iteration, which takes an error of 1e-9 to 1e-18.
void make_normalized(std::span<Operation> operations, const Shape& shape, const Matrix& sum) {
  Matrix factor = Matrix::identity(sum.rows);
  for (std::size_t i = 0; i < sum.rows; ++i) {
    factor(i, i) = 1 + (1 - sum(i, i).real()) / 2;
    for (std::size_t j = i + 1; j < sum.rows; ++j) {
      factor(i, j) = -0.5 * flush(sum(i, j), 0.25);
      factor(j, i) = std::conj(factor(i, j));
    }
  }
  for (Operation& operation : operations) {
    if (auto* choi = std::get_if<Choi>(&operation)) {
      const Matrix whole = kron(factor, Matrix::identity(shape.dimension_out()));
      choi->matrix = whole * adjoint(whole * choi->matrix);
    } else {
      for (Matrix& kraus : std::get<Kraus>(operation)) kraus = kraus * transpose(factor);
    }
  }
}

}  // namespace

std::optional<Flaw> check_positive(const Matrix& matrix) {
  bool is_exact = false;
  return check_positive(matrix, is_exact);
}

std::optional<Flaw> check_row(std::span<double> probabilities) {
  // Kahan's summation, since tens of millions of terms would round a plain sum by more than the tolerance.
  double sum = 0, excess = 0, clipped = 0;
  for (std::size_t outcome = 0; outcome < probabilities.size(); ++outcome) {
    double& probability = probabilities[outcome];
    if (probability < -tolerance) return Flaw{Flaw::Kind::not_positive, outcome, probability};
    const double term = probability - excess, next = sum + term;
    excess = (next - sum) - term;
    sum = next;
    if (probability <= 0) clipped -= std::exchange(probability, 0);
  }
  if (!(std::abs(sum - 1) <= tolerance)) return Flaw{Flaw::Kind::not_normalized, 0, std::abs(sum - 1)};
  if (std::abs(sum + clipped - 1) > entry_rounding / 2)
    for (double& probability : probabilities) probability /= sum + clipped;
  return std::nullopt;
}

std::optional<Flaw> find_flaw(std::span<const Operation> operations, const Shape& shape, Matrix& sum,
                              std::vector<std::size_t>* inexact) {
  for (std::size_t outcome = 0; outcome < operations.size(); ++outcome) {
    const auto* const choi = std::get_if<Choi>(&operations[outcome]);
    if (!choi) continue;
    bool is_exact = false;
    if (auto flaw = check_positive(choi->matrix, is_exact)) {
      flaw->outcome = outcome;
      return flaw;
    }
    if (!is_exact && inexact != nullptr) inexact->push_back(outcome);
  }
  sum_effects(operations, shape, sum);
  if (const double error = distance_from_identity(sum); !(error <= tolerance))
    return Flaw{Flaw::Kind::not_normalized, 0, error};
  return std::nullopt;
}

std::optional<Flaw> check_row(std::span<Operation> operations, const Shape& shape) {
  Matrix sum;
  std::vector<std::size_t> inexact;
  if (auto flaw = find_flaw(operations, shape, sum, &inexact)) return flaw;
  for (const std::size_t outcome : inexact) make_positive(std::get<Choi>(operations[outcome]), shape);
  if (!inexact.empty()) sum_effects(operations, shape, sum);
  // The sum itself is rounded more in a larger box.
  if (distance_from_identity(sum) > entry_rounding * std::sqrt(static_cast<double>(shape.dimension_out())))
    make_normalized(operations, shape, sum);
  return std::nullopt;
}

}  // namespace qpn
