#pragma once

#include "engine/model.hpp"

namespace qpn::engine {

/// Moves each likelihood with weights of both signs back through the functions that it factorizes over. The
/// sign of a parity then becomes a sign on each of its bits, and the mean of independent signs a product, in
/// which nothing nearly cancels.
void push_signs_back(Model& model);

}  // namespace qpn::engine
