#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "language/value/value.hpp"
#include "syntax/tree.hpp"

/// Arithmetic on many random values, put off until its use is known. An expectation then needs no table of
/// the sum's values, and a comparison only those that leave its verdict open.
namespace qpn {

/// Bounds on a real value. They are infinite for one that may be complex.
struct Interval {
  double low = -HUGE_VAL;
  double high = HUGE_VAL;

  [[nodiscard]] bool is_finite() const { return std::isfinite(low) && std::isfinite(high); }
};

/// `left op right` for random numbers: a sum, a product, or a quotient by a constant. A long one nests on
/// its left. Its steps stay in the order written, so it rounds just as it would on constants.
struct Series : Object {
  Series(syntax::Operator operation, Value first, Value second, Interval range)
      : op(operation), left(std::move(first)), right(std::move(second)), bounds(range) {}
  ~Series() override;

  syntax::Operator op;
  mutable Value left;
  Value right;
  Interval bounds;
  /// The same as a `Random`, once that has been asked for.
  mutable std::optional<Value> table;
};

/// The result of the operation, if it is arithmetic that is better put off, or compares such arithmetic.
std::optional<Value> postpone(syntax::Operator op, const Value& left, const Value& right);

/// The series as a `Random`.
const Value& tabulated(const Series& series);

struct Term {
  Value coefficient;
  Value value;
};
/// The series as a linear combination of constants, tables and products.
std::vector<Term> terms_of(const Value& series);
/// The factors of a product.
std::vector<Value> factors_of(const Value& series);

}  // namespace qpn
