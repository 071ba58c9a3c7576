#pragma once

#include "read/circuit/recorder.hpp"

namespace qpn::formats::qasm {

/// Exact arithmetic on integers of any size whose bits may be measured ones, by the schoolbook circuits.
/// Operands and results are in two's complement and never empty: the last bit is the sign, and repeats for
/// ever.
class Integers {
 public:
  explicit Integers(Recorder& recorder) : recorder_(recorder) {}

  static Bits of(std::int64_t number);
  /// Without repeats of the sign.
  static Bits trimmed(Bits number);
  /// The lowest `width` bits.
  static Bits resized(Bits number, std::size_t width);
  static Bits complement(Bits number);
  /// Nothing if it is not constant, or needs over 64 bits.
  static std::optional<std::int64_t> small(const Bits& number);

  Bits add(const Bits& a, const Bits& b, Signal carry = never);
  Bits subtract(const Bits& a, const Bits& b) { return add(a, complement(b), always); }
  Bits multiply(const Bits& a, const Bits& b);
  /// The quotient, rounded towards zero, and the remainder.
  std::pair<Bits, Bits> divide(const Bits& a, const Bits& b);
  /// `operation` is one of `& | ^`.
  Bits bitwise(char operation, const Bits& a, const Bits& b);
  Bits choose(Signal condition, const Bits& when_true, const Bits& when_false);
  Signal equal(const Bits& a, const Bits& b);
  Signal less(const Bits& a, const Bits& b);

 private:
  Bits negated_if(Signal condition, const Bits& number);

  Recorder& recorder_;
};

}  // namespace qpn::formats::qasm
