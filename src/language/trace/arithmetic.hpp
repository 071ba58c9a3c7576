#pragma once

#include "language/trace/recording.hpp"
#include "syntax/tree.hpp"

/// Operators and simple functions on values that may be traced.
namespace qpn::tracing {

/// Whether `apply` below is the way to compute this: both are numbers, vectors or matrices, and one is
/// traced.
bool is_recorded(syntax::Operator op, const Value& left, const Value& right);
inline bool records(syntax::Operator op, const Value& left, const Value& right) {
  return (left.traced() != nullptr || right.traced() != nullptr) && is_recorded(op, left, right);
}
Value apply(syntax::Operator op, const Value& left, const Value& right);

/// Of numbers, traced or not.
Value apply(Scalar scalar, const Value& a, const Value& b = {});
/// Of a number, or of each number in a list.
Value each_number(Op op, const Value& value);

/// A sum that is zero where its terms cancel to within rounding. If `error_scale` is set, the terms are taken
/// to be rounded at their own size or at that one, and a sum far below them is doubtful.
Term sum(Tape& tape, std::span<const Term> terms, std::optional<double> error_scale = std::nullopt);
Value sum(const Value& numbers);

/// `decide(value)`, which is constant around most points and needs no derivative, such as a test to a
/// tolerance.
Value decided(const Value& value, std::function<Value(const Value&)> decide);

}  // namespace qpn::tracing
