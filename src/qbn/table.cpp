#include "qbn/table.hpp"

#include <cmath>
#include <map>
#include <mutex>

#include "base/linear/spectral.hpp"

namespace qpn {
namespace {

std::size_t saturated_product(const std::vector<std::uint32_t>& sizes) {
  constexpr std::size_t ceiling = std::size_t{1} << 62U;
  std::size_t product = 1;
  for (const std::uint32_t size : sizes)
    if (__builtin_mul_overflow(product, size, &product) || product > ceiling) product = ceiling;
  return product;
}

Operation scalar_operation(double probability) {
  if (probability == 0) return Kraus{};
  return Choi{Matrix(1, 1, {probability})};
}

/// The basis states that entries of a Hermitian matrix connect to `first`, which are then marked as seen.
std::vector<std::size_t> block_of(const Matrix& hermitian, std::size_t first, std::vector<bool>& seen) {
  std::vector<std::size_t> block{first};
  seen[first] = true;
  for (std::size_t next = 0; next < block.size(); ++next) {
    for (std::size_t other = first; other < hermitian.rows; ++other) {
      if (seen[other] || hermitian(block[next], other) == 0.0) continue;
      seen[other] = true;
      block.push_back(other);
    }
  }
  return block;
}

}  // namespace

std::size_t Shape::rows() const { return saturated_product(classical_in); }
std::size_t Shape::outcomes() const { return saturated_product(classical_out); }
std::size_t Shape::dimension_in() const { return saturated_product(quantum_in); }
std::size_t Shape::dimension_out() const { return saturated_product(quantum_out); }

std::size_t entry_count(std::span<const Operation> operations) {
  std::size_t count = 0;
  for (const auto& operation : operations)
    for (const auto& matrix : matrices_of(operation)) count += matrix.entries.size();
  return count;
}

TablePtr identity_table(Sort sort) {
  static std::mutex guard;
  static std::map<std::pair<bool, std::uint32_t>, TablePtr> tables;
  const std::scoped_lock lock(guard);
  TablePtr& table = tables[{sort.is_quantum(), sort.size()}];
  if (!table) {
    Shape shape;
    shape.add_input(sort);
    shape.add_output(sort);
    table = std::make_shared<const Table>(Table{"id", std::move(shape), Identity{}});
  }
  return table;
}

Matrix choi_matrix(const Operation& operation, const Shape& shape) {
  if (const auto* choi = std::get_if<Choi>(&operation)) return choi->matrix;
  const auto& kraus = std::get<Kraus>(operation);
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out();
  Matrix columns(in * out, kraus.size());
  for (std::size_t k = 0; k < kraus.size(); ++k)
    for (std::size_t i = 0; i < in; ++i)
      for (std::size_t o = 0; o < out; ++o) columns(i * out + o, k) = kraus[k](o, i);
  return columns * adjoint(columns);
}

Kraus kraus_operators(const Operation& operation, const Shape& shape) {
  if (const auto* kraus = std::get_if<Kraus>(&operation)) return *kraus;
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out();
  const Matrix& choi = std::get<Choi>(operation).matrix;
  Kraus kraus;
  // Taking the diagonal blocks one by one keeps the zeros exact, and a small block as precise as a large one.
  std::vector<bool> seen(choi.rows);
  for (std::size_t first = 0; first < choi.rows; ++first) {
    if (seen[first]) continue;
    const std::vector<std::size_t> block = block_of(choi, first, seen);
    const std::size_t size = block.size();
    Matrix part(size, size);
    for (std::size_t at = 0; at < size * size; ++at)
      part.entries[at] = choi(block[at / size], block[at % size]);
    const Spectrum parts = size == 1 ? Spectrum{{part(0, 0).real()}, Matrix::identity(1)} : spectrum(part);
    const double noise = parts.values.back() * std::sqrt(size);
    for (std::size_t k = size; k-- > 0 && flush(parts.values[k], noise) > 0;) {
      Matrix& matrix = kraus.emplace_back(out, in);
      for (std::size_t at = 0; at < size; ++at)
        matrix(block[at] % out, block[at] / out) = std::sqrt(parts.values[k]) * parts.vectors(at, k);
    }
  }
  return kraus;
}

Operation operation_at(const Table& table, std::size_t row, std::size_t outcome) {
  const std::size_t at = row * table.shape.outcomes() + outcome;
  if (const auto* operations = std::get_if<Operations>(&table.entries)) return operations->maps[at];
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries))
    return scalar_operation(probabilities->values[at]);
  const auto* deterministic = std::get_if<Deterministic>(&table.entries);
  if (outcome != (deterministic ? deterministic->outcomes[row] : row)) return Kraus{};
  return Kraus{Matrix::identity(table.shape.dimension_in())};
}

}  // namespace qpn
