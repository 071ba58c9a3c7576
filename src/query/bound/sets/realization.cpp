// A circuit for a comb (Bisio, D'Ariano, Perinotti and Chiribella, Phys. Rev. A 83, 022325, 2011). After each
// step, the memory purifies the Choi matrix of the steps so far, and the next step turns one purification
// into the next.

#include "query/bound/sets/realization.hpp"

#include <algorithm>

#include "base/interrupt.hpp"
#include "base/linear/spectral.hpp"

namespace qpn::bound {
namespace {

std::vector<Matrix> choi_matrices(const Scenario& scenario, std::span<const double> coordinates) {
  const auto size = scenario.dimension();
  std::vector<Matrix> matrices(scenario.cells(), Matrix(size, size));
  for (auto& matrix : matrices) {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        matrix(i, j) = {coordinates[i * size + j], i > j ? coordinates[j * size + i] : 0};
        matrix(j, i) = std::conj(matrix(i, j));
      }
    }
    coordinates = coordinates.subspan(size * size);
  }
  return matrices;
}

/// The comb of the steps before the last.
std::vector<Matrix> without_last(std::span<const Matrix> matrices, const Stage& last) {
  const auto own = last.dimension_in * last.dimension_out, size = matrices[0].rows / own;
  const auto cells = last.settings * last.outcomes;
  const auto inputs = static_cast<double>(last.settings * last.dimension_in);
  std::vector<Matrix> earlier(matrices.size() / cells, Matrix(size, size));
  for (std::size_t cell = 0; cell < matrices.size(); ++cell)
    for (std::size_t i = 0; i < size * own; ++i)
      for (std::size_t j = 0; j < size; ++j)
        earlier[cell / cells](i / own, j) += matrices[cell](i, j * own + i % own) / inputs;
  return earlier;
}

/// The eigenvectors with eigenvalues that matter, each times that power of its eigenvalue, as columns.
Matrix weighted_eigenvectors(const Spectrum& found, double power) {
  // Leaving out smaller ones moves a probability by less than the solver does.
  constexpr double negligible = 1e-11;
  const auto size = found.values.size();
  const auto rank =
      static_cast<std::size_t>(found.values.end() - std::ranges::upper_bound(found.values, negligible));
  Matrix columns(size, std::max<std::size_t>(rank, 1));
  for (std::size_t m = 0; m < rank; ++m) {
    const double weight = std::pow(found.values[size - 1 - m], power);
    for (std::size_t i = 0; i < size; ++i) columns(i, m) = found.vectors(i, size - 1 - m) * weight;
  }
  return columns;
}

/// Makes the sum of K† K over one setting's outcomes the identity. States that it loses go to the first
/// outcome.
void preserve_trace(std::span<Kraus> outcomes, std::size_t rows, std::size_t columns) {
  Matrix total(columns, columns);
  for (const auto& operators : outcomes)
    for (const auto& each : operators) total += adjoint(each) * each;
  const auto found = spectrum(total);
  // The eigenvalues are near 1, except on states that the comb all but never reaches.
  const auto lost =
      static_cast<std::size_t>(std::ranges::upper_bound(found.values, 1e-3) - found.values.begin());
  auto scaled = found.vectors;
  for (std::size_t i = 0; i < columns; ++i)
    for (std::size_t m = 0; m < columns; ++m) scaled(i, m) *= m < lost ? 0 : 1 / std::sqrt(found.values[m]);
  const auto correction = scaled * adjoint(found.vectors);
  for (auto& operators : outcomes)
    for (auto& each : operators) each = each * correction;
  for (std::size_t m = 0; m < lost; ++m) {
    if (m % rows == 0) outcomes[0].emplace_back(rows, columns);
    for (std::size_t i = 0; i < columns; ++i)
      outcomes[0].back()(m % rows, i) = std::conj(found.vectors(i, m));
  }
}

Tooth tooth_between(std::span<const Spectrum> before, std::size_t memory_in, std::span<const Spectrum> after,
                    const Stage& step, bool is_last) {
  std::vector<Matrix> roots;
  Tooth tooth;
  for (const auto& each : after) {
    roots.push_back(weighted_eigenvectors(each, 0.5));
    if (!is_last) tooth.memory = std::max(tooth.memory, roots.back().columns);
  }
  const auto in = step.dimension_in, out = step.dimension_out;
  const auto rows = out * tooth.memory, columns = memory_in * in;
  for (auto& root : roots) {
    check_interrupt();
    const auto inverse =
        adjoint(weighted_eigenvectors(before[tooth.maps.size() / step.outcomes / step.settings], -0.5));
    const auto rank = root.columns;
    const auto amplitudes = inverse * Matrix(inverse.columns, in * out * rank, std::move(root.entries));
    // The last step discards its memory, so each state of that is a Kraus operator.
    auto& operators = tooth.maps.emplace_back(is_last ? rank : 1, Matrix(rows, columns));
    for (std::size_t index = 0; index < amplitudes.entries.size(); ++index) {
      const auto next = index % rank, output = index / rank % out, column = index / rank / out;
      operators[is_last ? next : 0](output * tooth.memory + (is_last ? 0 : next), column) =
          amplitudes.entries[index];
    }
    if (tooth.maps.size() % step.outcomes == 0)
      preserve_trace(std::span(tooth.maps).last(step.outcomes), rows, columns);
  }
  return tooth;
}

}  // namespace

std::vector<Tooth> realize(const Scenario& scenario, std::span<const double> coordinates) {
  const auto& steps = scenario.stages;
  std::vector<std::vector<Spectrum>> spectra(steps.size() + 1);
  auto matrices = choi_matrices(scenario, coordinates);
  for (auto k = steps.size();; --k) {
    for (const auto& matrix : matrices) spectra[k].push_back(spectrum(matrix));
    if (k == 0) break;
    matrices = without_last(matrices, steps[k - 1]);
  }
  std::vector<Tooth> teeth;
  teeth.reserve(steps.size());
  for (std::size_t k = 0; k < steps.size(); ++k)
    teeth.push_back(tooth_between(spectra[k], k == 0 ? 1 : teeth.back().memory, spectra[k + 1], steps[k],
                                  k + 1 == steps.size()));
  return teeth;
}

}  // namespace qpn::bound
