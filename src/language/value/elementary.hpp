#pragma once

#include <cstdint>

#include "base/linear/matrix.hpp"

/// Arithmetic on single numbers, which the evaluator and the tape share. It is real where that is defined, so
/// that real results are as exact as they can be. A result that does not exist is not finite.
namespace qpn {

enum class Elementary : std::uint8_t {
  sqrt,
  exp,
  log,
  log2,
  log10,
  sin,
  cos,
  tan,
  asin,
  acos,
  atan,
  sinh,
  cosh,
  tanh,
};

Complex evaluate(Elementary function, Complex z);

struct Slopes {
  Complex first;
  Complex second;
};
/// The derivatives at `z`, on the branch where the function has this `value`.
Slopes slopes_of(Elementary function, Complex z, Complex value);

bool is_on_branch_cut(Elementary function, Complex z);
/// Whether it is real at every real number.
bool keeps_real(Elementary function);

inline Complex quotient(Complex a, Complex b) { return b.imag() == 0 ? a / b.real() : a / b; }
/// Has the sign of the divisor.
double modulo(double dividend, double divisor);
Complex number_power(Complex base, Complex exponent);
/// In (-π, π], and 0 at 0.
double phase_of(Complex z);

/// `result` times a power of `base`, by repeated squaring.
template <class Base, class Multiply>
Base natural_power(Base base, std::uint64_t exponent, Base result, const Multiply& multiply) {
  for (; exponent > 0; exponent >>= 1U) {
    if ((exponent & 1U) != 0) result = multiply(result, base);
    if (exponent > 1) base = multiply(base, base);
  }
  return result;
}

}  // namespace qpn
