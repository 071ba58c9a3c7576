#pragma once

#include <span>
#include <vector>

#include "engine/engine.hpp"

namespace qpn::oracle {

/// What `Engine::operators` should give, found by applying each box's instrument in causal order to a density
/// matrix for each value of all the classical names (App. C.2). It prunes nothing and plans nothing.
std::vector<Matrix> operators(const Qbn& net, const Question& question, std::span<const NameId> open,
                              std::span<const NameId> quantum_in, std::span<const NameId> quantum_out);

/// What `Engine::joint` should give.
std::vector<double> joint(const Qbn& net, const Question& question, std::span<const NameId> open);

}  // namespace qpn::oracle
