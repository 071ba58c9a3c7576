#pragma once

#include "base/big_float.hpp"
#include "engine/methods/stabilizer/stabilizer_part.hpp"

namespace qpn::engine::stabilizer {

/// The Fourier coefficients of a stabilizer part's bits: the mean sign of each parity.
///
/// A rotation about a Pauli axis is a CX on to an ancilla in |0>, and then the effect I + cos X - sin Y on
/// that ancilla (Bravyi and Gosset, 2016). So a coefficient is a sum over the products of Paulis on the
/// ancillas that are certain without noise, and each rotation at most doubles their number. The terms cancel,
/// and are kept in 256 bits.
class Characters {
 public:
  /// The network's first `open` bits are asked for, its last are the part's ancillas, and those between must
  /// be 0. If there is a `product`, it is the last of those that are asked for. The part must outlive this.
  Characters(const StabilizerPart& part, ParityNetwork network, std::uint32_t open,
             std::span<const StabilizerPart::Factor> product);

  /// Roughly the nanoseconds for `sums`; infinite if it cannot be had.
  [[nodiscard]] double cost() const { return cost_; }

  struct Sums {
    /// For each subset of the open bits, the last being lowest, the mean of its sign times the evidence's
    /// indicator.
    std::vector<BigFloat> values;
    /// What the sizes of all their terms add up to.
    BigFloat size;
  };
  [[nodiscard]] Sums sums() const;

 private:
  /// A parity of the network's bits that no gauge flips.
  struct Character {
    /// On the ancillas, with the sign that it has without noise.
    clifford::Pauli pauli;
    std::uint32_t open = 0;
  };
  /// Random signs: a character is negated by each signature with which it shares an odd number of generators.
  struct Noise {
    std::vector<std::pair<std::uint32_t, double>> signatures;
  };

  [[nodiscard]] BigFloat bias(std::uint32_t character) const;

  const StabilizerPart* part_;
  std::uint32_t open_;
  std::uint32_t observed_;
  std::vector<Character> generators_;
  /// For each signature of errors, the product of their 1 - 2p.
  std::vector<std::pair<std::uint32_t, BigFloat>> errors_;
  std::vector<Noise> choices_;
  double cost_ = 0;
};

}  // namespace qpn::engine::stabilizer
