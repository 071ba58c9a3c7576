#pragma once

#include <cmath>
#include <limits>

#include "base/linear/matrix.hpp"

namespace qpn::tracing {

/// How a number leaves its value as a parameter takes a step ε > 0: by `half` √ε + `slope` ε, and then by a
/// power above 1. These are the first terms of a Puiseux series. They carry the square roots in Kraus
/// operators, whose products have derivatives though they have none. A coefficient is *unknown* where all
/// that can be said is that the change is of a higher power than the term before.
struct Jet {
  Complex half;
  Complex slope;
  friend bool operator==(const Jet&, const Jet&) = default;
};

inline constexpr Complex unknown = std::numeric_limits<double>::quiet_NaN();

inline bool is_known(Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); }

/// The sum, or zero in a part where the terms cancel to within rounding.
inline Complex settled_sum(Complex a, Complex b) {
  const auto part = [](double x, double y) {
    constexpr double rounding = 16 * std::numeric_limits<double>::epsilon();
    return std::abs(x + y) < rounding * std::abs(x) ? 0 : x + y;
  };
  return {part(a.real(), b.real()), part(a.imag(), b.imag())};
}

/// The product, in which zero outweighs an unknown.
inline Complex times(Complex a, Complex b) { return a == 0.0 || b == 0.0 ? 0.0 : a * b; }

inline Jet operator+(const Jet& a, const Jet& b) {
  return {settled_sum(a.half, b.half), settled_sum(a.slope, b.slope)};
}
inline Jet operator*(Complex factor, const Jet& a) { return {times(factor, a.half), times(factor, a.slope)}; }
inline Jet conjugate(const Jet& a) { return {std::conj(a.half), std::conj(a.slope)}; }

/// The jet of a product.
inline Jet product_jet(Complex a, const Jet& da, Complex b, const Jet& db) {
  const bool is_lost =
      (!is_known(da.half) && !is_known(db.slope)) || (!is_known(db.half) && !is_known(da.slope));
  return b * da + a * db + Jet{0, is_lost ? unknown : times(da.half, db.half)};
}

}  // namespace qpn::tracing
