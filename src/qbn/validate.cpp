#include "qbn/validate.hpp"

#include <algorithm>
#include <array>
#include <cmath>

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
    check_interrupt();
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

}  // namespace

std::optional<Flaw> check_positive(const Matrix& matrix) {
  double asymmetry = 0;
  bool dominant = true;
  for (std::size_t i = 0; i < matrix.rows; ++i) {
    double radius = 0;
    for (std::size_t j = 0; j < matrix.rows; ++j) {
      asymmetry = larger(asymmetry, std::norm(matrix(i, j) - std::conj(matrix(j, i))));
      if (j != i) radius += std::sqrt(std::norm(matrix(i, j)));
    }
    dominant = dominant && matrix(i, i).real() - radius >= -tolerance;
  }
  asymmetry = std::sqrt(asymmetry);
  if (!(asymmetry <= tolerance))
    return Flaw{matrix.rows == 1 ? Flaw::Kind::not_real : Flaw::Kind::not_hermitian, 0,
                matrix.rows == 1 ? asymmetry / 2 : asymmetry};
  // Gershgorin's discs settle the usual projectors and mixtures without an eigensolver.
  if (dominant) return std::nullopt;
  const double least = eigenvalues(matrix).front();
  if (least >= -tolerance) return std::nullopt;
  return Flaw{Flaw::Kind::not_positive, 0, least};
}

std::optional<Flaw> check_row(std::span<double> probabilities) {
  // Tens of millions of terms would round a double by more than the tolerance.
  long double sum = 0;
  for (std::size_t outcome = 0; outcome < probabilities.size(); ++outcome) {
    double& probability = probabilities[outcome];
    if (probability < -tolerance) return Flaw{Flaw::Kind::not_positive, outcome, probability};
    sum += probability;
    if (probability <= 0) probability = 0;
  }
  if (std::abs(sum - 1) <= tolerance) return std::nullopt;
  return Flaw{Flaw::Kind::not_normalized, 0, static_cast<double>(std::abs(sum - 1))};
}

std::optional<Flaw> check_row(std::span<const Operation> operations, const Shape& shape) {
  Matrix sum(shape.dimension_in(), shape.dimension_in());
  for (std::size_t outcome = 0; outcome < operations.size(); ++outcome) {
    if (const auto* choi = std::get_if<Choi>(&operations[outcome])) {
      if (auto flaw = check_positive(choi->matrix)) {
        flaw->outcome = outcome;
        return flaw;
      }
      add_effect(*choi, sum);
    } else {
      for (const Matrix& kraus : std::get<Kraus>(operations[outcome])) add_effect(kraus, sum);
    }
  }
  double error = 0;
  for (std::size_t i = 0; i < sum.rows; ++i)
    for (std::size_t j = i; j < sum.rows; ++j)
      error = larger(error, std::norm(sum(i, j) - (i == j ? 1.0 : 0.0)));
  error = std::sqrt(error);
  if (error <= tolerance) return std::nullopt;
  return Flaw{Flaw::Kind::not_normalized, 0, error};
}

}  // namespace qpn
