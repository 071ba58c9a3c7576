#pragma once

#include "language/value/builtins.hpp"
#include "language/value/evaluator.hpp"

// `labels(X)` and `dimension(q)`, which ask about a name without reading it.
namespace qpn {

/// The argument of one of these: a `Named` that has the sort of the name, or else whatever the expression is.
Value name_argument(Evaluator& evaluator, Names* names, const syntax::Expr& expr, const Scope& scope);

Value labels_of_name(Arguments arguments);
Value dimension_of_name(Arguments arguments);

/// Of a classical sort.
Value labels_of(Sort sort);

}  // namespace qpn
