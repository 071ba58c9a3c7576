#pragma once

#include <cstdint>
#include <string>

namespace qpn {

/// The number `mantissa * 2^exponent`, which may be far outside a double's range. The mantissa need not be
/// near 1.
template <class T>
struct Scaled {
  T mantissa{};
  std::int64_t exponent = 0;
};

/// In scientific notation, such as `8.70981e-603`, to at most 15 significant digits. It must not be zero.
std::string scaled_text(Scaled<double> number, int digits);

}  // namespace qpn
