#pragma once

#include "engine/batch/scorer.hpp"

namespace qpn::engine {

/// The cheapest way to go through `records` distinct ones like those of `sample`.
Scorer choose_scorer(const BatchQuestion& question, std::span<const Cell> sample, double records);

}  // namespace qpn::engine
