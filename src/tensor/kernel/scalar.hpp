#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <tuple>
#include <type_traits>

#include "tensor/network.hpp"
#include "tensor/results.hpp"

/// Kernels work on `double` and `Complex`, and on the wide forms of both, `Scaled<T>`, whose range has no
/// end. The mantissa of a wide number is kept within 2^±256, or is zero. Big numbers count as wide, and are
/// their own plain form.
namespace qpn::tensor {

#define QPN_FOR_EACH_SCALAR(DO) \
  DO(double) DO(Complex) DO(Scaled<double>) DO(Scaled<Complex>) DO(BigFloat) DO(BigComplex)

template <class S>
inline constexpr bool is_wide = is_big<S>;
template <class T>
inline constexpr bool is_wide<Scaled<T>> = true;

template <class S>
struct PlainOf {
  using Type = S;
};
template <class T>
struct PlainOf<Scaled<T>> {
  using Type = T;
};
template <class S>
using Plain = typename PlainOf<S>::Type;

inline double magnitude(double x) { return std::abs(x); }
inline double magnitude(const Complex& x) { return std::max(std::abs(x.real()), std::abs(x.imag())); }

/// `x * 2^exponent`.
inline double shifted(double x, std::int64_t exponent) {
  return std::ldexp(x, static_cast<int>(std::clamp<std::int64_t>(exponent, -4096, 4096)));
}
inline Complex shifted(const Complex& x, std::int64_t exponent) {
  return {shifted(x.real(), exponent), shifted(x.imag(), exponent)};
}

/// Exponents move in large strides, so that most sums meet equal ones.
template <class T>
Scaled<T> widened(T mantissa, std::int64_t exponent = 0) {
  for (; magnitude(mantissa) > 0x1p256; exponent += 256) mantissa *= 0x1p-256;
  for (; magnitude(mantissa) < 0x1p-256 && mantissa != T{}; exponent -= 256) mantissa *= 0x1p256;
  return {mantissa, exponent};
}

inline const BigFloat& widened(const BigFloat& number) { return number; }
inline const BigComplex& widened(const BigComplex& number) { return number; }

/// An entry of a tensor, with the exponent that is beside the tensor unless its entries are wide.
template <class S>
auto as_wide(const S& entry, [[maybe_unused]] std::int64_t exponent) {
  if constexpr (is_wide<S>) {
    return entry;
  } else {
    return widened(entry, exponent);
  }
}

template <class T>
Scaled<T> operator*(const Scaled<T>& a, const Scaled<T>& b) {
  return widened(a.mantissa * b.mantissa, a.exponent + b.exponent);
}

template <class T>
Scaled<T> operator+(const Scaled<T>& a, const Scaled<T>& b) {
  if (a.exponent == b.exponent) return widened(a.mantissa + b.mantissa, a.exponent);
  if (a.mantissa == T{}) return b;
  if (b.mantissa == T{}) return a;
  const auto& [low, high] = a.exponent < b.exponent ? std::tie(a, b) : std::tie(b, a);
  if (high.exponent - low.exponent > 600) return high;
  return widened(high.mantissa + shifted(low.mantissa, low.exponent - high.exponent), high.exponent);
}

inline bool operator<(const Scaled<double>& a, const Scaled<double>& b) {
  return (a + Scaled<double>{-b.mantissa, b.exponent}).mantissa < 0;
}

/// `a / b`, for `b` that is not zero.
inline double ratio(const Scaled<double>& a, const Scaled<double>& b) {
  return shifted(a.mantissa / b.mantissa, a.exponent - b.exponent);
}

template <class S>
S unit() {
  return S{Plain<S>(1)};
}

/// What takes the place of a sum over an index.
enum class Fold : std::uint8_t { sum, max };

template <Fold fold, class S>
S folded(const S& a, const S& b) {
  if constexpr (fold == Fold::max && std::is_same_v<Plain<S>, double>) {
    return a < b ? b : a;
  } else {
    return a + b;
  }
}

}  // namespace qpn::tensor
