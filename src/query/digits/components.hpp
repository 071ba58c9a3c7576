#pragma once

#include <span>
#include <vector>

#include "language/value/value.hpp"

namespace qpn {

/// The real part and then the imaginary part of each number in a constant, in order.
std::vector<double> components_of(const Value& value);

/// A value of the same shape with other components.
Value with_components(const Value& value, std::span<const double> components);

}  // namespace qpn
