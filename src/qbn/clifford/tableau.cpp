#include "qbn/clifford/tableau.hpp"

#include <algorithm>

namespace qpn::clifford {
namespace {

/// Multiplies the bits of a row by another from the right, and gives what that adds to its phase.
unsigned multiply(std::uint64_t* __restrict product, const std::uint64_t* __restrict factor,
                  std::size_t words) {
  using Pair [[gnu::vector_size(16), gnu::aligned(8), gnu::may_alias]] = std::uint64_t;
  auto* const x = reinterpret_cast<Pair*>(product);
  const auto* const other = reinterpret_cast<const Pair*>(factor);
  const std::size_t pairs = words / 2;
  Pair swaps{};
  for (std::size_t at = 0; at < pairs; ++at) {
    swaps ^= x[pairs + at] & other[at];
    x[at] ^= other[at];
    x[pairs + at] ^= other[pairs + at];
  }
  return 2 * __builtin_parityll(swaps[0] ^ swaps[1]);
}

}  // namespace

Tableau::Tableau(std::size_t qubits)
    : words_((qubits + 127) / 128 * 2),
      bits_(4 * words_ * qubits),
      phases_(2 * qubits),
      occupied_(2 * qubits) {
  for (std::size_t k = 0; k < qubits; ++k)
    row(2 * k)[k / 64] = row(2 * k + 1)[words_ + k / 64] = std::uint64_t{1} << (k % 64);
}

void Tableau::apply(const Gate& gate, std::span<const std::uint32_t> qubits) {
  const auto length = 2 * words_;
  const auto count = 2 * qubits.size();
  const auto number = [&](std::size_t i) { return std::size_t{2} * qubits[i / 2] + i % 2; };
  // For each of the qubits' rows, the mask of those whose product it becomes.
  std::array<unsigned, 2 * widest_box> factors{};
  std::array<unsigned, 2 * widest_box> phases{};
  unsigned read_by_others = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const auto& image = i % 2 == 0 ? gate.x_before[i / 2] : gate.z_before[i / 2];
    for (std::size_t k = 0; k < qubits.size(); ++k)
      factors[i] |= ((image.x & gate.bit(k)) != 0 ? 1U : 0U) << 2 * k |
                    ((image.z & gate.bit(k)) != 0 ? 2U : 0U) << 2 * k;
    read_by_others |= factors[i] & ~(1U << i);
    phases[i] = image.phase;
  }
  scratch_.resize(2 * widest_box * length);
  unsigned in_scratch = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const unsigned own = 1U << i;
    const bool is_in_place = factors[i] == own || (factors[i] & ~read_by_others & own) != 0;
    const std::size_t first = is_in_place ? i : std::countr_zero(factors[i]);
    auto* const product = is_in_place ? row(number(i)) : scratch_.data() + i * length;
    if (!is_in_place) {
      std::copy_n(row(number(first)), length, product);
      in_scratch |= own;
    }
    // On its way to the front, a Z anticommutes only with the X of its own qubit.
    phases[i] += phases_[number(first)] + (first % 2 == 1 && (factors[i] & 1U << (first - 1)) != 0 ? 2 : 0);
    for (unsigned rest = factors[i] ^ 1U << first; rest != 0; rest &= rest - 1) {
      const auto factor = number(std::countr_zero(rest));
      phases[i] += phases_[factor] + multiply(product, row(factor), words_);
    }
  }
  for (std::size_t i = 0; i < count; ++i) {
    phases_[number(i)] = phases[i] % 4;
    occupied_[number(i)] = 0;
    if ((in_scratch & 1U << i) != 0) std::copy_n(scratch_.data() + i * length, length, row(number(i)));
  }
}

void Tableau::apply(Pauli pauli, std::span<const std::uint32_t> qubits) {
  for (auto qubit = qubits.rbegin(); qubit != qubits.rend(); ++qubit, pauli.x /= 2, pauli.z /= 2) {
    phases_[std::size_t{2} * *qubit] ^= pauli.z % 2 * 2;
    phases_[std::size_t{2} * *qubit + 1] ^= pauli.x % 2 * 2;
  }
}

std::uint64_t Tableau::find_occupied(std::size_t number) {
  std::uint64_t& occupied = occupied_[number];
  for (std::size_t w = 0; w < words_; ++w)
    occupied |= std::uint64_t{(row(number)[w] | row(number)[words_ + w]) != 0 ? 1U : 0U} << (w % 64);
  return occupied;
}

// If the measured operator is B before U, and has an X on some qubit whose Z is A, then the state that
// outcome 0 leaves is U V |0...0> for the Clifford unitary V = (A + B)/√2. V P V is P, -P, P B A or P A B, as
// P anticommutes with neither, both, just A or just B.
bool Tableau::measure(std::uint32_t qubit) {
  const auto measured = std::size_t{2} * qubit + 1;
  const auto* const first =
      std::find_if(row(measured), row(measured) + words_, [](std::uint64_t word) { return word != 0; });
  const std::size_t pivot_word = first - row(measured);
  if (pivot_word == words_) return phases_[measured] == 2;
  const auto pivot = *first & (~*first + 1);

  struct Word {
    std::size_t at;
    std::uint64_t x, z;
  };
  std::vector<Word> b;
  for (std::size_t w = 0; w < words_; ++w)
    if (const Word word{w, row(measured)[w], row(measured)[words_ + w]}; (word.x | word.z) != 0)
      b.push_back(word);
  const unsigned b_phase = phases_[measured];
  std::uint64_t b_occupied = 0;
  for (const auto& word : b) b_occupied |= std::uint64_t{1} << (word.at % 64);
  std::uint64_t* const occupied = occupied_.data();
  for (std::size_t number = 0, rows = phases_.size(); number < rows; ++number) {
    if (((occupied[number] != 0 ? occupied[number] : find_occupied(number)) & b_occupied) == 0) continue;
    auto* const x = row(number);
    auto* const z = x + words_;
    std::uint64_t z_on_x = 0;
    std::uint64_t x_on_z = 0;
    for (const auto& word : b) {
      z_on_x ^= z[word.at] & word.x;
      x_on_z ^= x[word.at] & word.z;
    }
    const bool against_a = (x[pivot_word] & pivot) != 0;
    const bool against_b = __builtin_parityll(z_on_x ^ x_on_z) == 1;
    if (against_a == against_b) {
      if (against_a) phases_[number] ^= 2U;
      continue;
    }
    for (const auto& word : b) {
      x[word.at] ^= word.x;
      z[word.at] ^= word.z;
    }
    z[pivot_word] ^= pivot;
    occupied[number] |= b_occupied;
    phases_[number] = (phases_[number] + b_phase + 2 * __builtin_parityll(z_on_x) + (against_b ? 2 : 0)) % 4;
  }
  return false;
}

int Tableau::mean(std::span<const std::pair<std::uint32_t, Pauli>> product) const {
  std::vector<std::uint64_t> before(2 * words_);
  unsigned phase = 0;
  for (const auto& [qubit, pauli] : product) {
    phase += pauli.phase;
    for (const std::size_t half : {0, 1}) {
      if ((half == 0 ? pauli.x : pauli.z) == 0) continue;
      const auto number = std::size_t{2} * qubit + half;
      phase += phases_[number] + multiply(before.data(), bits_.data() + 2 * words_ * number, words_);
    }
  }
  if (std::any_of(before.data(), before.data() + words_, [](std::uint64_t word) { return word != 0; }))
    return 0;
  return phase % 4 == 0 ? 1 : -1;
}

void Tableau::reset(std::uint32_t qubit) {
  if (measure(qubit)) apply(Pauli{1, 0, 0}, {&qubit, 1});
}

}  // namespace qpn::clifford
