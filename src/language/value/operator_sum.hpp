#pragma once

#include <memory>
#include <vector>

#include "language/value/value.hpp"
#include "syntax/tree.hpp"

namespace qpn {

/// An operator on quantum outputs, such as `PauliZ[a] * PauliZ[b] + 0.7 * PauliX[a]`: a sum of products of
/// matrices on separate systems. Only an expectation gives it a value.
struct OperatorSum : Object {
  struct Factor {
    std::vector<Named> names;
    Value matrix;
  };
  struct Term {
    /// A number, which may be random.
    Value weight;
    std::vector<Factor> factors;
  };
  using Terms = std::vector<std::shared_ptr<const Term>>;

  explicit OperatorSum(Terms all) : terms(std::move(all)) {}
  Terms terms;
};

/// `matrix[names]`, where the names are quantum and differ.
Value operator_on(const Value& matrix, std::vector<Named> names);

/// Whether it is an operator, or a random value that may be one.
bool has_operators(const Value& value);
/// Such a value, or a number, as a sum of terms.
OperatorSum::Terms operator_terms(const Value& value);

/// For operands of which one is an `OperatorSum`, and none a list.
Value combine_operators(syntax::Operator op, const Value& left, const Value& right);
Value adjoint_operator(const OperatorSum& sum);

/// Throws a `limit` error if an operator would have too many terms.
void check_term_count(std::size_t terms);

}  // namespace qpn
