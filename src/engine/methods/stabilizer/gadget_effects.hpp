#pragma once

#include <tuple>
#include <utility>

#include "engine/methods/stabilizer/stabilizer_part.hpp"

/// These work on any real `Number` that adds, subtracts and multiplies. A `Numbers` has that type, and says
/// what a `constant` double is, what the flat `entries` of a table are, and whether a number `is_zero`.
namespace qpn::engine::stabilizer {

template <class Number>
void walsh_hadamard(std::span<Number> values) {
  for (std::size_t half = 1; half < values.size(); half *= 2)
    for (std::size_t i = 0; i < values.size(); i = ((i | half) + 1) & ~half)
      std::tie(values[i], values[i | half]) =
          std::pair(values[i] + values[i | half], values[i] - values[i | half]);
}

template <class Number>
struct ComplexPair {
  Number real{};
  Number imag{};

  friend ComplexPair operator+(const ComplexPair& a, const ComplexPair& b) {
    return {a.real + b.real, a.imag + b.imag};
  }
  [[nodiscard]] ComplexPair times_conjugate(const ComplexPair& b) const {
    return {real * b.real + imag * b.imag, imag * b.real - real * b.imag};
  }
  /// Times i^phase.
  [[nodiscard]] ComplexPair turned(unsigned phase) const {
    const ComplexPair own = phase % 2 == 0 ? *this : ComplexPair{Number() - imag, real};
    return phase % 4 < 2 ? own : ComplexPair{Number() - own.real, Number() - own.imag};
  }
};

/// The sum of the entries of a flat matrix, each times that of the Hermitian Pauli with these bits.
template <class Number>
ComplexPair<Number> pauli_overlap(const Number* matrix, std::size_t side, unsigned x, unsigned z) {
  ComplexPair<Number> sum;
  for (unsigned column = 0; column < side; ++column) {
    const Number* const entry = matrix + 2 * ((column ^ x) * side + column);
    sum = sum + ComplexPair<Number>{entry[0], entry[1]}.turned(2 * std::popcount(column & z));
  }
  return sum.turned(std::popcount(x & z));
}

/// The flat Choi matrix of some flat Kraus operators.
template <class Number>
std::vector<Number> flat_choi(std::span<const Number> operators, const Shape& shape) {
  const std::size_t in = shape.dimension_in();
  const std::size_t out = shape.dimension_out();
  const std::size_t side = in * out;
  std::vector<Number> choi;
  for (std::size_t at = 0; at < side * side; ++at) {
    ComplexPair<Number> sum;
    for (std::size_t start = 0; start < operators.size(); start += 2 * side) {
      const auto entry = [&](std::size_t index) {
        const Number* const own = &operators[start + 2 * (index % out * in + index / out)];
        return ComplexPair<Number>{own[0], own[1]};
      };
      sum = sum + entry(at / side).times_conjugate(entry(at % side));
    }
    choi.insert(choi.end(), {sum.real, sum.imag});
  }
  return choi;
}

/// For a unitary that multiplies the two eigenvectors of its axis by u and v, the effect is I + cos X + sin
/// Y, at the angle of u times the conjugate of v.
template <class Number>
std::vector<Number> rotation_effect(clifford::Pauli axis, const std::vector<Number>& unitary) {
  const auto same = pauli_overlap(unitary.data(), 2, 0, 0);
  // The transpose of Y is -Y.
  const auto along = pauli_overlap(unitary.data(), 2, axis.x, axis.z).turned(2 * (axis.x & axis.z));
  const auto u = same + along;
  const auto v = same + along.turned(2);
  const auto turn = u.times_conjugate(v);
  return {Number(1), Number(0.25) * turn.real, Number(), Number(0.25) * turn.imag};
}

/// The coefficient of each value of a gadget's probes. For a box that is cut out, these are its Pauli
/// transfer matrices, transformed over its classical names.
template <class Numbers, class Number = typename Numbers::Number>
std::vector<Number> effect_of(const Gadget& gadget, const Numbers& numbers) {
  const Table& table = *gadget.table;
  const auto* const function = std::get_if<Deterministic>(&table.entries);
  const auto entries = function != nullptr ? std::vector<Number>() : numbers.entries(table);
  if (gadget.axis) return rotation_effect(*gadget.axis, entries);
  const auto* const operations = std::get_if<Operations>(&table.entries);
  const std::size_t side = std::size_t{1} << gadget.ancillas.size();
  const std::size_t outcomes = table.shape.outcomes();
  const std::size_t maps = table.shape.rows() * outcomes;
  // For each Pauli, its coefficient in each map.
  std::vector<Number> by_pauli(side * side * maps);
  const Number* next = entries.data();
  for (std::size_t map = 0; map < maps; ++map) {
    if (function != nullptr) {
      by_pauli[map] = Number(function->outcomes[map / outcomes] == map % outcomes ? 1 : 0);
    } else if (operations == nullptr) {
      by_pauli[map] = entries[map];
    } else {
      const Operation& operation = operations->maps[map];
      const std::span<const Number> own(next, 2 * entry_count({&operation, 1}));
      next += own.size();
      const auto choi = std::holds_alternative<Choi>(operation) ? std::vector(own.begin(), own.end())
                                                                : flat_choi(own, table.shape);
      for (unsigned pauli = 0; pauli < side * side; ++pauli)
        by_pauli[pauli * maps + map] = pauli_overlap(choi.data(), side, pauli % side, pauli / side).real;
    }
  }
  const Number scale(1 / static_cast<double>(table.shape.rows() * table.shape.dimension_in()));
  const bool is_likelihood = operations == nullptr && table.shape.classical_out.empty();
  std::vector<Number> effect(by_pauli.size());
  for (std::size_t pauli = 0; pauli < side * side; ++pauli) {
    const auto own = std::span(by_pauli).subspan(pauli * maps, maps);
    walsh_hadamard(own);
    // Preserving the trace fixes these. As sums, their slopes would cancel, and swallow any small one.
    const std::size_t out = table.shape.dimension_out();
    const bool traces_out = !is_likelihood && pauli % side % out == 0 && pauli / side % out == 0;
    for (std::size_t map = 0; map < maps; ++map)
      effect[map * side * side + pauli] =
          traces_out && map % outcomes == 0 ? Number(pauli == 0 && map == 0 ? 1 : 0) : scale * own[map];
  }
  return effect;
}

}  // namespace qpn::engine::stabilizer
