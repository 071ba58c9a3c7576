#pragma once

#include <algorithm>

#include "base/linear/matrix.hpp"

namespace qpn {

/// The larger of its two parts, which unlike a square neither overflows nor underflows.
inline double larger_part(Complex z) { return std::max(std::abs(z.real()), std::abs(z.imag())); }

inline double largest_entry(const Matrix& a) {
  double largest = 0;
  for (const auto& entry : a.entries) largest = std::max(largest, larger_part(entry));
  return largest;
}

/// With zero for the entries that are within rounding of the largest.
inline Matrix without_rounding(Matrix a) {
  const double magnitude = largest_entry(a);
  for (auto& entry : a.entries) entry = flush(entry, magnitude);
  return a;
}

}  // namespace qpn
