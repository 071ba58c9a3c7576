#pragma once

#include "query/subject.hpp"

namespace qpn {

/// The value of an expression over query forms, for showing. Arithmetic such as `1 - P(...)` can cancel the
/// digits that the forms have; then they are found again in 256 bits, or there is an `imprecise` error.
Value value_with_digits(Subject& subject, const syntax::Expr& expr, const Scope& scope);

}  // namespace qpn
