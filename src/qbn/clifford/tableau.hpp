#pragma once

#include <span>

#include "qbn/clifford/pauli.hpp"

namespace qpn::clifford {

/// A stabilizer state U|0...0>, by what U† P U is for the X and the Z of each qubit: the inverse tableau of
/// Gidney, "Stim: a fast stabilizer circuit simulator" (2021). A gate, or a measurement whose outcome is
/// certain, takes time in the number of qubits, and any other measurement in at most its square.
class Tableau {
 public:
  /// It takes half a byte for each pair of qubits.
  static constexpr std::size_t most_qubits = 40'000;

  /// The state |0...0>.
  explicit Tableau(std::size_t qubits);

  void apply(const Gate& gate, std::span<const std::uint32_t> qubits);
  void apply(Pauli pauli, std::span<const std::uint32_t> qubits);
  /// Measures Z. An outcome that is not certain is 0.
  bool measure(std::uint32_t qubit);
  void reset(std::uint32_t qubit);
  /// The mean of a product of Paulis on one qubit each: 1, -1 or 0.
  [[nodiscard]] int mean(std::span<const std::pair<std::uint32_t, Pauli>> product) const;

 private:
  /// The bits of X and then those of Z. The X of qubit k has row 2k, and its Z the next.
  std::uint64_t* row(std::size_t number) { return bits_.data() + 2 * words_ * number; }
  std::uint64_t find_occupied(std::size_t number);

  /// Of half a row. They are even, to be taken two at a time.
  std::size_t words_;
  std::vector<std::uint64_t> bits_;
  std::vector<std::uint8_t> phases_;
  /// For each row, bit w % 64 if its X or its Z may have bits in word w, which lets a measurement pass over
  /// distant qubits. It is 0 while that is not known.
  std::vector<std::uint64_t> occupied_;
  std::vector<std::uint64_t> scratch_;
};

}  // namespace qpn::clifford
