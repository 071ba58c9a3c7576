#pragma once

#include <cstddef>

namespace qpn {

/// Leaves ample room for the deepest nesting that the limits allow.
inline constexpr std::size_t stack_bytes = std::size_t{100} << 20U;

}  // namespace qpn
