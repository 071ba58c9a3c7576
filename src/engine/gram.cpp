// The Schmidt decomposition: where a state is M†M for a matrix of amplitudes M, MM† has the same eigenvalues.

#include "engine/gram.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/limits.hpp"
#include "engine/methods/quantum_part.hpp"
#include "engine/precision/errors.hpp"
#include "engine/quantum_profile.hpp"

namespace qpn::engine {
namespace {

/// `rows` by `columns` amplitudes times their adjoint, on the shorter side.
Matrix gram_matrix(const Complex* amplitudes, std::uint32_t rows, std::uint32_t columns,
                   tensor::Contractor& contractor) {
  std::vector<Complex> conjugates(std::size_t{rows} * columns);
  std::transform(amplitudes, amplitudes + conjugates.size(), conjugates.begin(),
                 [](Complex z) { return std::conj(z); });
  const std::uint32_t side = std::min(rows, columns);
  tensor::Network<Complex> network;
  const Index summed = network.add_index(std::max(rows, columns));
  const std::array open{network.add_index(side), network.add_index(side)};
  for (const Index index : open)
    network.add_view(rows < columns ? std::array{index, summed} : std::array{summed, index},
                     index == open[0] ? amplitudes : conjugates.data());
  const auto product = contractor.contract(network, open);
  Matrix matrix(side, side);
  for (std::size_t at = 0; at < matrix.entries.size(); ++at)
    matrix.entries[at] = shifted(product[at].mantissa, product[at].exponent);
  return matrix;
}

/// Blocks of amplitudes, one after another. Each has a column for each basis state of the quantum outputs,
/// and a row for each value of what is traced out.
struct AmplitudeBlocks {
  std::vector<Complex> entries;
  std::uint32_t rows = 0, columns = 0;
  /// That of their squares, and the sum of those without it.
  std::int64_t exponent = 0;
  double total = 0;
};

std::optional<AmplitudeBlocks> amplitude_blocks(const Model& model, EngineCaches& caches, double most_rows) {
  constexpr double most_amplitudes = limits::table / 4.0, most_blocks = 1U << 12U;
  const QuantumPart<double> part(model, caches.conversions);
  if (part.zero() || !part.rest().steps.empty() || part.amplitudes().loss > 1 / std::sqrt(double_rounding))
    return std::nullopt;

  // An index that is decohered, and is also one of the state's, splits the state into blocks as a classical
  // one does.
  std::vector<Index> blocks(part.row_indices().begin(), part.row_indices().end()), hidden;
  for (const Index index : part.hidden_indices())
    (std::ranges::count(part.quantum_readings(), index, &Reading::index) > 0 ? blocks : hidden)
        .push_back(index);
  const auto own = std::span(part.open_indices()).subspan(blocks.size() + hidden.size());
  const tensor::Shape& shape = part.shape();
  const double rows = shape.size(hidden), columns = shape.size(own), count = shape.size(blocks);
  if (count > most_blocks || count * rows * columns > most_amplitudes || rows > most_rows)
    return std::nullopt;
  std::vector<Index> open = blocks;
  open.insert(open.end(), hidden.begin(), hidden.end());
  open.insert(open.end(), own.begin(), own.end());
  auto amplitudes = caches.contractor.contract(part.amplitudes().network, open);
  if (amplitudes.exponents.size() > 1) return std::nullopt;

  AmplitudeBlocks found{std::move(amplitudes.mantissas), static_cast<std::uint32_t>(rows),
                        static_cast<std::uint32_t>(columns),
                        2 * (amplitudes.exponents[0] + part.amplitudes().exponent) + model.exponent};
  for (const Complex amplitude : found.entries) found.total += std::norm(amplitude);
  // Rare evidence may be what is left of a cancellation, which only the general way looks into.
  constexpr double least_evidence = 0x1p-20;
  if (Weight{found.total, found.exponent} < Weight{least_evidence}) return std::nullopt;
  return found;
}

}  // namespace

std::optional<std::vector<ScaledMatrix>> gram_matrices(const Model& model, EngineCaches& caches) {
  // A smaller state is cheap by any method.
  constexpr std::size_t large_dimension = 64;
  const QuantumProfile profile(model);
  const double dimension = static_cast<double>(quantum_shape(model).dimension_out());
  if (!profile.quantum || model.contradictory || (profile.open_bits > 0 && dimension < large_dimension))
    return std::nullopt;
  const auto found = amplitude_blocks(model, caches, 4 * dimension);
  if (!found) return std::nullopt;
  std::vector<ScaledMatrix> matrices;
  for (std::size_t start = 0; start < found->entries.size();
       start += std::size_t{found->rows} * found->columns)
    matrices.push_back({gram_matrix(&found->entries[start], found->rows, found->columns, caches.contractor),
                        found->exponent});
  return matrices;
}

// The amplitudes of a pure state have rank one. What a step of elimination leaves of them is squared only
// afterwards, so it is good to 1e-30 where an eigenvalue is good to 1e-16.
bool is_pure(const Model& model, EngineCaches& caches) {
  if (model.contradictory || !QuantumProfile(model).mostly_pure()) return false;
  const auto found = amplitude_blocks(model, caches, limits::table);
  if (!found || found->entries.size() != std::size_t{found->rows} * found->columns) return false;
  const std::vector<Complex>& entries = found->entries;
  const std::size_t columns = found->columns;
  const std::size_t pivot =
      std::ranges::max_element(entries, {}, [](Complex z) { return std::norm(z); }) - entries.begin();
  const Complex* const pivot_row = &entries[pivot - pivot % columns];
  double left = 0;
  for (std::size_t start = 0; start < entries.size(); start += columns) {
    const Complex ratio = entries[start + pivot % columns] / entries[pivot];
    for (std::size_t column = 0; column < columns; ++column)
      left += std::norm(entries[start + column] - ratio * pivot_row[column]);
  }
  const double rounding = 4 * double_rounding * std::sqrt(static_cast<double>(model.steps.size() + 8));
  return left <= rounding * rounding * found->total;
}

}  // namespace qpn::engine
