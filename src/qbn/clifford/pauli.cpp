#include "qbn/clifford/pauli.hpp"

#include <algorithm>

namespace qpn::clifford {
namespace {

/// Relative to the largest entry: a few roundings, as of a gate with the angle 3π/2, on each side of a
/// product.
constexpr double clifford_tolerance = 1.5e-15;
constexpr std::array<Complex, 4> powers_of_i{{{1, 0}, {0, 1}, {-1, 0}, {0, -1}}};

/// Zero if the matrix is not square over a few qubits.
std::size_t qubits_of(const Matrix& matrix) {
  const bool fits =
      matrix.rows == matrix.columns && std::has_single_bit(matrix.rows) && matrix.rows <= 1U << widest_box;
  return fits ? std::countr_zero(matrix.rows) : 0;
}

/// The Pauli, with its phase, that a unitary matrix is.
std::optional<Pauli> signed_pauli(const Matrix& matrix) {
  const auto found = as_pauli(matrix);
  for (unsigned phase = 0; found && phase < 4; ++phase)
    if (std::abs(found->second - powers_of_i[phase]) < 1e-9)
      return Pauli{found->first.x, found->first.z, phase};
  return std::nullopt;
}

}  // namespace

Matrix matrix_of(Pauli pauli, std::size_t qubits) {
  Matrix matrix(std::size_t{1} << qubits, std::size_t{1} << qubits);
  for (unsigned column = 0; column < matrix.rows; ++column)
    matrix(column ^ pauli.x, column) = powers_of_i[(pauli.phase + 2 * std::popcount(column & pauli.z)) % 4];
  return matrix;
}

std::optional<std::pair<Pauli, Complex>> as_pauli(const Matrix& matrix) {
  const auto qubits = qubits_of(matrix);
  if (qubits == 0) return std::nullopt;
  Pauli pauli;
  for (unsigned row = 0; row < matrix.rows; ++row)
    if (std::abs(matrix(row, 0)) > std::abs(matrix(pauli.x, 0))) pauli.x = row;
  const Complex factor = matrix(pauli.x, 0);
  for (unsigned bit = 1; bit < matrix.rows; bit *= 2)
    if (std::abs(matrix(bit ^ pauli.x, bit) - factor) > std::abs(factor)) pauli.z |= bit;
  const auto exact = matrix_of(pauli, qubits);
  for (std::size_t i = 0; i < exact.entries.size(); ++i)
    if (std::abs(matrix.entries[i] - factor * exact.entries[i]) > clifford_tolerance * std::abs(factor))
      return std::nullopt;
  return std::pair(pauli, factor);
}

Pauli Gate::before(Pauli pauli) const {
  Pauli result{0, 0, pauli.phase};
  for (std::size_t k = 0; k < qubits; ++k) {
    if ((pauli.x & bit(k)) != 0) result = result * x_before[k];
    if ((pauli.z & bit(k)) != 0) result = result * z_before[k];
  }
  return result;
}

Gate Gate::inverse() const {
  Gate result{qubits, {}, {}};
  const auto after = [&](Pauli wanted) {
    // Commutation with the images of a basis gives the coordinates in that basis.
    Pauli found;
    for (std::size_t k = 0; k < qubits; ++k) {
      if (!wanted.commutes_with(z_before[k])) found.x |= bit(k);
      if (!wanted.commutes_with(x_before[k])) found.z |= bit(k);
    }
    found.phase = (4 - before(found).phase) % 4;
    return found;
  };
  for (std::size_t k = 0; k < qubits; ++k) {
    result.x_before[k] = after({bit(k), 0, 0});
    result.z_before[k] = after({0, bit(k), 0});
  }
  return result;
}

std::optional<Pauli> Gate::as_pauli() const {
  Pauli pauli;
  for (std::size_t k = 0; k < qubits; ++k) {
    if (x_before[k].x != bit(k) || x_before[k].z != 0 || z_before[k].x != 0 || z_before[k].z != bit(k))
      return std::nullopt;
    if (x_before[k].phase != 0) pauli.z |= bit(k);
    if (z_before[k].phase != 0) pauli.x |= bit(k);
  }
  return pauli;
}

std::optional<Gate> as_gate(const Matrix& unitary) {
  Gate gate{qubits_of(unitary), {}, {}};
  if (gate.qubits == 0) return std::nullopt;
  const auto inverse = adjoint(unitary);
  for (std::size_t k = 0; k < gate.qubits; ++k)
    for (const bool is_x : {true, false}) {
      const auto image = signed_pauli(
          inverse * matrix_of({is_x ? gate.bit(k) : 0, is_x ? 0 : gate.bit(k), 0}, gate.qubits) * unitary);
      if (!image) return std::nullopt;
      (is_x ? gate.x_before : gate.z_before)[k] = *image;
    }
  return gate;
}

std::optional<Gate> as_preparation(const Matrix& density) {
  Gate undoing{qubits_of(density), {}, {}};
  const auto qubits = undoing.qubits;
  if (qubits == 0) return std::nullopt;
  std::vector<Pauli> all;
  std::vector<Pauli> group{{}};
  std::size_t found = 0;
  for (unsigned code = 1; code < density.rows * density.rows; ++code) {
    auto pauli = all.emplace_back(Pauli::hermitian(code % density.rows, code / density.rows));
    const double mean = trace(matrix_of(pauli, qubits) * density).real();
    if (std::abs(mean) <= clifford_tolerance) continue;
    if (std::abs(std::abs(mean) - 1) > clifford_tolerance) return std::nullopt;
    if (std::ranges::any_of(group, [&](Pauli known) { return known.x == pauli.x && known.z == pauli.z; }))
      continue;
    if (found == qubits) return std::nullopt;
    if (mean < 0) pauli.phase ^= 2U;
    undoing.z_before[found++] = pauli;
    for (std::size_t i = 0, size = group.size(); i < size; ++i) group.push_back(group[i] * pauli);
  }
  if (found < qubits) return std::nullopt;
  // A mean is blind to a probability such as 1e-20 of another state, which a diagonal entry may hold.
  const double floor = clifford_tolerance * clifford_tolerance;
  for (std::size_t i = 0; i < density.rows; ++i)
    if (const double p = std::abs(density(i, i)); p > floor && p < 1e-9) return std::nullopt;
  for (std::size_t k = 0; k < qubits; ++k)
    undoing.x_before[k] = *std::ranges::find_if(all, [&](Pauli candidate) {
      for (std::size_t other = 0; other < qubits; ++other)
        if (candidate.commutes_with(undoing.z_before[other]) == (other == k) ||
            (other < k && !candidate.commutes_with(undoing.x_before[other])))
          return false;
      return true;
    });
  return undoing.inverse();
}

}  // namespace qpn::clifford
