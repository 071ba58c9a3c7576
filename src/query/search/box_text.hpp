#pragma once

#include "language/elaborate/instance.hpp"

namespace qpn {

/// A box as a declaration that can be pasted into any program, to full precision.
std::string declaration_of(const Instance& box);

}  // namespace qpn
