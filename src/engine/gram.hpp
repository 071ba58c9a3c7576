#pragma once

#include "engine/method_selector.hpp"

namespace qpn::engine {

/// As `Engine::gram_matrices`.
std::optional<std::vector<ScaledMatrix>> gram_matrices(const Model& model, EngineCaches& caches);

/// As `Engine::is_pure`.
bool is_pure(const Model& model, EngineCaches& caches);

}  // namespace qpn::engine
