#pragma once

#include <string>

#include "language/value/value.hpp"

namespace qpn {

/// An object that depends on no name, and so is not symbolic.
struct Constant : Object {
  [[nodiscard]] virtual std::string text() const = 0;
};

}  // namespace qpn
