#pragma once

#include <array>
#include <vector>

#include "tensor/kernel/product.hpp"

namespace qpn::tensor {

/// Loops are vectorized along the fastest axes of a result only if each operand has all of those, evenly
/// spaced, or none. This copies an operand that does not into one that does, repeating its entries, where
/// that saves time. `axes` are as `match` lists them. They and `operands` then speak of the copies.
template <class T>
void line_up(Axes& axes, Operands<T>& operands, std::array<std::vector<T>, 2>& copies);

}  // namespace qpn::tensor
