#pragma once

#include <optional>

#include "query/optimize/local.hpp"

namespace qpn::optimize {

/// The most coordinates for which standard errors are found.
inline constexpr std::size_t most_for_errors = 1000;

/// Where the loss is minus a log-likelihood, and `best` its minimum: the standard error of each plain number,
/// by the observed information. There is none for a number at a bound, or that the loss does not determine.
std::vector<std::optional<double>> standard_errors(const Problem& problem, Objective& objective,
                                                   const Candidate& best);

}  // namespace qpn::optimize
