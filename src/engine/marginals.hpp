#pragma once

#include "engine/method_selector.hpp"

namespace qpn::engine {

/// The marginal of each wire that the model asks for. One pass over the whole model gives them all, but the
/// ancestors of a few wires may be so much narrower that several passes over such parts are cheaper.
Marginals find_marginals(Model model, EngineCaches& caches);

}  // namespace qpn::engine
