#pragma once

#include "language/value/value.hpp"
#include "syntax/tree.hpp"

namespace qpn {

using syntax::Operator;

/// Operands are constants or random values. `and` and `or` are here without their early stop.
Value apply(Operator op, const Value& operand);
Value apply(Operator op, const Value& left, const Value& right);

/// `list[index]`, where the index is an integer or a list of them.
Value item_of(const Value& list, const Value& index);

/// The ket with the entries of a list of numbers.
Value as_ket(const Value& numbers);

/// A list of the same kind with `change` applied to each item.
template <class Change>
Value map_items(const Value& list, const Change& change) {
  ListBuilder items;
  for (std::size_t i = 0; i < list.size(); ++i) items.add(change(list.at(i)));
  auto result = std::move(items).finish();
  return list.is_ket() && result.is_vector() ? as_ket(result) : result;
}

/// A matrix as a value: one column is a ket.
Value ket_or_matrix(Matrix matrix);

/// Charges for an operation that is cubic in the size of a square matrix.
void spend_cubic(std::size_t size);

}  // namespace qpn
