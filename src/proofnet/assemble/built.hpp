#pragma once

#include "proofnet/component.hpp"

namespace qpn {

/// A built net. It has a component even if it has a cycle, so that the cycle can be drawn.
struct Built {
  /// Null after any error but a cycle.
  ComponentPtr component;
  /// Whether no error was reported.
  bool correct = false;
};

}  // namespace qpn
