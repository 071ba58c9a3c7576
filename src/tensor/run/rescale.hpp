#pragma once

#include <algorithm>
#include <cmath>
#include <span>

#include "tensor/kernel/scalar.hpp"

namespace qpn::tensor {

/// The exponent of a tensor's largest entry if that has strayed far from 1, and otherwise 0.
template <class T>
int stray_exponent(std::span<T> entries) {
  // One entry is a good enough guide, since the range flags catch whatever it hides.
  const auto first = std::ranges::find_if(entries, [](const T& entry) { return entry != T{}; });
  const auto middling = [](double size) { return size > 0x1p-96 && size < 0x1p96; };
  if (first == entries.end() || middling(magnitude(*first))) return 0;
  double largest = 0;
  for (const T& entry : entries) largest = std::max(largest, magnitude(entry));
  return middling(largest) || !std::isfinite(largest) ? 0 : std::clamp(std::ilogb(largest), -1000, 1000);
}

/// Divides by 2^exponent.
template <class T>
void scale_down(std::span<T> entries, int exponent) {
  if (exponent == 0) return;
  const double factor = shifted(1.0, -exponent);
  for (T& entry : entries) entry *= factor;
}

}  // namespace qpn::tensor
