#pragma once

#include <optional>

#include "base/linear/big_matrix.hpp"
#include "base/rounding.hpp"
#include "language/trace/recording.hpp"

namespace qpn::tracing {

/// One replay of a tape in 256 bits. Its guards stay as doubles decided them.
struct BigPass {
  /// Which variant of the constants and the tables, and the most time for all contractions.
  unsigned variant = 0;
  double seconds = 0;
  /// If set, is given each number that is divided by, or whose logarithm or phase is taken.
  std::vector<BigComplex>* divisors = nullptr;
  /// If set, is made true when it is for its size that the replay cannot be had.
  bool* is_too_large = nullptr;

  /// Notes that, and is false.
  bool refuse() const {
    if (is_too_large != nullptr) *is_too_large = true;
    return false;
  }

  /// A constant that doubles computed, and so rounded, unless it is an integer.
  [[nodiscard]] BigFloat widen(double x) const;
  [[nodiscard]] BigComplex constant(Complex z) const { return {widen(z.real()), widen(z.imag())}; }
  /// The registers that some numbers come from; the numbers themselves where they are `fixed`.
  [[nodiscard]] std::vector<BigComplex> gather(std::span<const Complex> numbers,
                                               std::span<const Register> sources,
                                               std::span<const BigComplex> values) const;
};

/// A constant as a value of the tape, so that all that is done to it is recorded.
Value held(const Recording& recording, const Value& constant);

/// The outputs of a tape that has just been replayed at or near this point. Nothing if it has a step that big
/// numbers cannot take, or not in the time.
std::optional<std::vector<BigComplex>> replay_big(const Tape& tape, std::span<const BigFloat> point,
                                                  BigPass pass);

}  // namespace qpn::tracing
