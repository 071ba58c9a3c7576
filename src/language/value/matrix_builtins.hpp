#pragma once

#include "language/value/value.hpp"

/// The built-in functions of kets and matrices. Their arguments may be traced.
namespace qpn {

/// The value, if it is a ket or a list of numbers that is not empty.
const Value& as_amplitudes(const Value& value);

Value diagonal_matrix(const Value& entries);
Value reshaped(const Value& value, const Value& lengths);
Value transposed(const Value& matrix);
Value projector(const Value& ket);
Value normalized(const Value& ket);
Value matrix_trace(const Value& matrix);
Value matrix_determinant(const Value& matrix);
Value matrix_inverse(const Value& matrix);
Value matrix_power(const Value& matrix, const Value& exponent);
Value matrix_exponential(const Value& matrix);
Value matrix_logarithm(const Value& matrix);
Value matrix_root(const Value& matrix);
Value eigenvalue_list(const Value& hermitian);
Value eigenvector_list(const Value& hermitian);
/// The eigenvalues of a positive matrix, for a function that treats them all alike.
Value weight_list(const Value& positive);
Value state_entropy(const Value& state);
Value fisher_information(const Value& state, const Value& change);
Value is_state(const Value& value);

}  // namespace qpn
