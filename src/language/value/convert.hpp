#pragma once

#include <string_view>

#include "base/diagnostic.hpp"
#include "language/value/value.hpp"

/// Readings of a value as one kind of thing. Each throws a `value` error that says what it found.
namespace qpn {

Error expected(std::string_view wanted, const Value& found);

Complex as_number(const Value& value);
/// Ignores an imaginary part below the tolerance.
double as_real(const Value& value);
std::int64_t as_integer(const Value& value);
/// An integer that is at least `least`.
std::size_t as_count(const Value& value, std::int64_t least = 0);
/// Only 1 and 0 are truth values.
bool as_truth(const Value& value);
const Value& as_list(const Value& value);
/// A matrix, or a list of numbers as one column.
Matrix as_columns(const Value& value);
const Matrix& as_square(const Value& value);
const Matrix& as_hermitian(const Value& value);

/// The value, if all its numbers are finite.
Value finite(Value value);

}  // namespace qpn
