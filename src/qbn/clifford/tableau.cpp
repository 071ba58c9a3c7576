#include "qbn/clifford/tableau.hpp"

#include <algorithm>

namespace qpn::clifford {
namespace {

/// Multiplies the bits of a row by another from the right, and gives what that adds to its phase.
unsigned multiply(std::uint64_t* __restrict product, const std::uint64_t* __restrict factor,
                  std::size_t words) {
  std::uint64_t swaps = 0;
  for (std::size_t w = 0; w < words; ++w) swaps ^= product[words + w] & factor[w];
  for (std::size_t w = 0; w < 2 * words; ++w) product[w] ^= factor[w];
  return 2 * std::popcount(swaps);
}

}  // namespace

Tableau::Tableau(std::size_t qubits)
    : words_((qubits + 63) / 64), bits_(4 * words_ * qubits), phases_(2 * qubits) {
  for (std::size_t k = 0; k < qubits; ++k)
    row(2 * k)[k / 64] = row(2 * k + 1)[words_ + k / 64] = std::uint64_t{1} << (k % 64);
}

void Tableau::apply(const Gate& gate, std::span<const std::uint32_t> qubits) {
  const auto length = 2 * words_;
  scratch_.resize(2 * widest_box * length);
  std::array<unsigned, 2 * widest_box> phases{};
  std::array<bool, 2 * widest_box> changes{};
  for (std::size_t i = 0; i < 2 * qubits.size(); ++i) {
    const auto image = i % 2 == 0 ? gate.x_before[i / 2] : gate.z_before[i / 2];
    const auto own = gate.bit(i / 2);
    phases[i] = image.phase;
    changes[i] = image.x != (i % 2 == 0 ? own : 0) || image.z != (i % 2 == 0 ? 0 : own);
    auto* const product = scratch_.data() + i * length;
    if (changes[i]) std::fill_n(product, length, 0);
    for (std::size_t j = 0; j < 2 * qubits.size(); ++j) {
      if (((j % 2 == 0 ? image.x : image.z) & gate.bit(j / 2)) == 0) continue;
      const auto number = std::size_t{2} * qubits[j / 2] + j % 2;
      phases[i] += phases_[number];
      if (!changes[i]) continue;
      phases[i] += multiply(product, row(number), words_);
    }
  }
  for (std::size_t i = 0; i < 2 * qubits.size(); ++i) {
    const auto number = std::size_t{2} * qubits[i / 2] + i % 2;
    phases_[number] = phases[i] % 4;
    if (changes[i]) std::copy_n(scratch_.data() + i * length, length, row(number));
  }
}

void Tableau::apply(Pauli pauli, std::span<const std::uint32_t> qubits) {
  for (auto qubit = qubits.rbegin(); qubit != qubits.rend(); ++qubit, pauli.x /= 2, pauli.z /= 2) {
    phases_[std::size_t{2} * *qubit] ^= pauli.z % 2 * 2;
    phases_[std::size_t{2} * *qubit + 1] ^= pauli.x % 2 * 2;
  }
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
  for (std::size_t number = 0; number < phases_.size(); ++number) {
    auto* const x = row(number);
    auto* const z = x + words_;
    std::uint64_t z_on_x = 0;
    std::uint64_t x_on_z = 0;
    for (const auto& word : b) {
      z_on_x ^= z[word.at] & word.x;
      x_on_z ^= x[word.at] & word.z;
    }
    const bool against_a = (x[pivot_word] & pivot) != 0;
    const bool against_b = std::popcount(z_on_x ^ x_on_z) % 2 == 1;
    if (against_a == against_b) {
      if (against_a) phases_[number] ^= 2U;
      continue;
    }
    for (const auto& word : b) {
      x[word.at] ^= word.x;
      z[word.at] ^= word.z;
    }
    z[pivot_word] ^= pivot;
    phases_[number] = (phases_[number] + b_phase + 2 * std::popcount(z_on_x) + (against_b ? 2 : 0)) % 4;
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
