#pragma once

#include "language/value/evaluator.hpp"

namespace qpn {

/// A number of links that a loop is sure to make, found without running it.
double fewest_links(const syntax::For& loop, const Scope& scope, Evaluator& evaluator);

}  // namespace qpn
