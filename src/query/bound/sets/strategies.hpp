#pragma once

#include "query/bound/sets/problem.hpp"

namespace qpn::bound {

struct ScoredStrategy {
  double score;
  Strategy strategy;
};

/// Throws a `limit` error if the parties have too many strategies to enumerate.
void check_strategy_count(const Scenario& scenario);

/// The deterministic net whose cells have the greatest total of `gains`, and then up to `count - 1` other
/// good ones. With `shows_progress`, this is all the work of the bound.
std::vector<ScoredStrategy> best_strategies(const Scenario& scenario, std::span<const double> gains,
                                            std::size_t count, bool shows_progress = false);

/// How far a score that `best_strategies` compares may be from the exact one.
double score_error(const Scenario& scenario, std::span<const double> gains);

/// The cells in which a strategy has probability 1.
std::vector<std::size_t> cells_of(const Scenario& scenario, const Strategy& strategy);

}  // namespace qpn::bound
