#pragma once

#include "query/search/net_objective.hpp"

namespace qpn {

/// The constraints of a search, and the equation of a `solve`, as comparisons between single numbers.
class Constraints {
 public:
  /// `equation` is null unless the search solves one.
  Constraints(std::span<const syntax::Expr> constraints, const syntax::Expr* equation);

  [[nodiscard]] bool empty() const { return written_.empty(); }
  /// Appends the values of their sides.
  void evaluate(const std::function<Value(const syntax::Expr&)>& value_of, std::vector<Value>& outputs) const;
  /// Pairs the numbers of `outputs`, which are an objective and then those values. `samples` are the same
  /// numbers at a few points, which tell their sizes.
  [[nodiscard]] std::vector<Comparison> comparisons(std::span<const Value> outputs,
                                                    std::span<const std::vector<Complex>> samples) const;

 private:
  std::vector<const syntax::Expr*> written_;
  const syntax::Expr* equation_;
};

/// The numbers of some values, in the order of a prepared query's.
std::vector<Complex> numbers_of(std::span<const Value> values);

}  // namespace qpn
