// Padé's method gives each entry to the rounding of the largest, which loses a small rate or the weight of an
// excited state. Where there may be such entries, Taylor's series of a shifted matrix gives each to its own
// rounding (Xue and Ye, Computing exponentials of essentially non-negative matrices entrywise, 2013).

#include <cmath>
#include <optional>
#include <unsupported/Eigen/MatrixFunctions>

#include "base/interrupt.hpp"
#include "base/linear/eigen_view.hpp"
#include "base/linear/rounding.hpp"
#include "base/linear/spectral.hpp"

namespace qpn {
namespace {

template <class Dense>
Matrix by_pade(const Matrix& square) {
  return from_eigen(Dense(Dense(view(square)).exp()));
}

/// Nothing cancels in this if the entries off the diagonal are not negative.
Matrix by_shifted_series(Matrix square) {
  const double shift = view(square).diagonal().real().minCoeff();
  view(square).diagonal().array() -= shift;
  int halvings = 0;
  std::frexp(std::max(largest_row_sum(square), std::abs(shift)), &halvings);
  halvings = std::max(halvings, 0);
  view(square) *= std::ldexp(1.0, -halvings);

  auto term = Matrix::identity(square.rows), sum = term;
  const auto is_settled = [&] {
    return std::ranges::equal(term.entries, sum.entries, [](Complex last, Complex all) {
      return !(larger_part(last) > 0x1p-60 * larger_part(all));
    });
  };
  // With a norm under 1, later terms underflow.
  constexpr int most_terms = 180;
  for (int k = 1; k < most_terms && !is_settled(); ++k) {
    check_interrupt();
    sum += term = (1.0 / k) * (square * term);
  }
  view(sum) *= std::exp(std::ldexp(shift, -halvings));
  for (; halvings > 0; --halvings) sum = sum * sum;
  return sum;
}

/// The exponential of this is at least that of the matrix, in each entry.
Matrix majorant_of(const Matrix& square) {
  auto majorant = from_eigen(view(square).cwiseAbs().cast<Complex>());
  view(majorant).diagonal() = view(square).diagonal().real().cast<Complex>();
  return majorant;
}

}  // namespace

Matrix exponential(const Matrix& square) {
  // Searches take those of one and two qubits by the million, and fixed sizes are three times as fast.
  auto result = square.rows == 2   ? by_pade<Eigen::Matrix2cd>(square)
                : square.rows == 4 ? by_pade<Eigen::Matrix4cd>(square)
                                   : by_pade<Eigen::MatrixXcd>(square);
  const double largest = largest_entry(result);
  // Under this share of the largest, an entry may lack its ninth digit.
  const double small = 1e-7 * largest;
  const auto is_doubtful = [&](Complex entry) { return entry != 0.0 && larger_part(entry) < small; };
  if (!std::isfinite(largest) || std::ranges::none_of(result.entries, is_doubtful))
    return without_rounding(std::move(result));

  const auto bound = by_shifted_series(majorant_of(square));
  std::optional<Matrix> precise;
  for (std::size_t i = 0; i < result.entries.size(); ++i) {
    auto& entry = result.entries[i];
    // An entry that is small though its terms are not has cancelled, as a cosine does at a right angle.
    const double terms = bound.entries[i].real();
    const bool has_small_terms = is_doubtful(entry) && terms < largest;
    if (has_small_terms && !precise) precise = by_shifted_series(square);
    entry = has_small_terms ? flush(precise->entries[i], terms) : flush(entry, largest);
  }
  return result;
}

}  // namespace qpn
