#pragma once

#include "engine/engine.hpp"
#include "language/elaborate/instance.hpp"
#include "qpn/qfactor.hpp"

namespace qpn {

/// A net's semantics as the public `QFactor`.
QFactor semantic_factor(const Instance& net, Engine& engine);

}  // namespace qpn
