#include "language/value/matrix_builtins.hpp"

#include <fmt/format.h>

#include <cmath>

#include "language/trace/arithmetic.hpp"
#include "language/trace/matrix_rules.hpp"
#include "language/value/builtins.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"
#include "qbn/validate.hpp"

namespace qpn {
namespace {

/// Decompositions cost several matrix products.
const Matrix& decomposed(const Matrix& matrix) {
  spend_cubic(2 * matrix.rows);
  return matrix;
}

Value applied(MatrixFunction function, const Value& matrix) {
  const auto compute = [function](const Value& value) -> Value {
    const auto& square = decomposed(as_square(value));
    // An exponential takes a squaring for each doubling of the matrix's size.
    const bool squares = function.kind == MatrixFunction::Kind::exponential;
    for (double size = squares ? distance(square, Matrix(square.rows, square.rows)) : 0; size > 1;
         size /= 2) {
      if (!std::isfinite(size)) throw Error(Code::value, "the result is not a finite number");
      spend_cubic(square.rows);
    }
    return function(square);
  };
  return tracing::differentiable(matrix, compute, [&] { return tracing::function_rule(function); });
}

Value real_list(std::span<const double> numbers) { return Value::numbers({numbers.begin(), numbers.end()}); }

Value nest(std::span<const Complex> numbers, std::span<const std::size_t> lengths) {
  if (lengths.size() == 1) return Value::numbers({numbers.begin(), numbers.end()});
  const Work::Descent descent;
  ListBuilder items;
  const auto each = numbers.size() / lengths[0];
  for (std::size_t i = 0; i < lengths[0]; ++i)
    items.add(nest(numbers.subspan(i * each, each), lengths.subspan(1)));
  return std::move(items).finish();
}

void require_numbers(const Value& value) {
  if (value.is_number() || value.is_vector() || value.is_matrix()) return;
  if (!value.is_list()) throw expected("numbers", value);
  for (std::size_t i = 0; i < value.size(); ++i) require_numbers(value.at(i));
}

Error not_a_state() { return {Code::value, "expected a density matrix, which is positive and has trace 1"}; }

}  // namespace

const Value& as_amplitudes(const Value& value) {
  if (!value.is_vector() || value.size() == 0) throw expected("a ket or a list of numbers", value);
  return value;
}

Value diagonal_matrix(const Value& entries) {
  return tracing::rearranged(as_amplitudes(entries), [](const Value& list) {
    Matrix matrix(list.size(), list.size());
    for (std::size_t i = 0; i < matrix.rows; ++i) matrix(i, i) = *list.at(i).number();
    return matrix;
  });
}

Value reshaped(const Value& value, const Value& lengths) {
  require_numbers(value);
  if (!lengths.is_vector() || lengths.size() == 0)
    throw expected("a list of lengths, such as `[2, 3]`", lengths);
  std::vector<std::size_t> sizes;
  double count = 1;
  for (std::size_t i = 0; i < lengths.size(); ++i)
    count *= static_cast<double>(sizes.emplace_back(as_count(lengths.at(i), 1)));
  return tracing::rearranged(value, [&](const Value& whole) {
    const auto numbers = tracing::numbers_in(whole);
    if (count != static_cast<double>(numbers.size()))
      throw Error(Code::value, fmt::format("the lengths {} make {:.0f} numbers, but there are {}",
                                           lengths.text(), count, numbers.size()));
    return nest(numbers, sizes);
  });
}

Value transposed(const Value& matrix) {
  return tracing::rearranged(matrix,
                             [](const Value& value) { return ket_or_matrix(transpose(as_columns(value))); });
}

Value projector(const Value& ket) {
  const auto column = tracing::rearranged(as_amplitudes(ket), as_columns);
  return apply(Operator::multiply, column, apply(Operator::dagger, column));
}

Value normalized(const Value& ket) {
  double length = 0;
  for (const auto entry : as_amplitudes(ket).plain().entries()) length = std::hypot(length, std::abs(entry));
  if (length == 0) throw Error(Code::value, "cannot normalize a ket of length zero");
  if (ket.traced() == nullptr) return apply(Operator::divide, ket, length);
  const auto squared =
      tracing::apply(tracing::Op::real, apply(Operator::multiply, apply(Operator::dagger, ket), ket));
  return apply(Operator::divide, ket, tracing::apply(Elementary::sqrt, squared));
}

Value matrix_trace(const Value& matrix) {
  const auto& square = as_square(matrix.plain());
  if (matrix.traced() == nullptr) return trace(square);
  ListBuilder diagonal;
  for (std::size_t i = 0; i < square.rows; ++i) diagonal.add(matrix.at(i).at(i));
  return tracing::sum(std::move(diagonal).finish());
}

Value matrix_determinant(const Value& matrix) {
  return tracing::differentiable(
      matrix, [](const Value& value) { return determinant(decomposed(as_square(value))); },
      tracing::determinant_rule);
}

Value matrix_inverse(const Value& matrix) {
  const auto compute = [](const Value& value) -> Value {
    auto inverted = inverse(decomposed(as_square(value)));
    if (!inverted) throw Error(Code::value, "this matrix is singular, so it has no inverse");
    return *std::move(inverted);
  };
  return tracing::differentiable(matrix, compute, tracing::inverse_rule);
}

Value matrix_power(const Value& matrix, const Value& exponent) {
  const auto size = as_square(matrix.plain()).rows;
  const double power = as_real(exponent.plain());
  if (exponent.traced() != nullptr && inverse(*matrix.plain().matrix()))
    return matrix_exponential(apply(Operator::multiply, exponent, matrix_logarithm(matrix)));
  if (as_real(exponent) != std::trunc(power)) return applied({MatrixFunction::Kind::power, power}, matrix);
  return natural_power(power < 0 ? matrix_inverse(matrix) : matrix, std::abs(as_integer(power)),
                       Value(Matrix::identity(size)),
                       [](const Value& a, const Value& b) { return apply(Operator::multiply, a, b); });
}

Value matrix_exponential(const Value& matrix) { return applied({MatrixFunction::Kind::exponential}, matrix); }

Value matrix_logarithm(const Value& matrix) { return applied({MatrixFunction::Kind::logarithm}, matrix); }

Value matrix_root(const Value& matrix) { return applied({MatrixFunction::Kind::power, 0.5}, matrix); }

Value eigenvalue_list(const Value& hermitian) {
  return tracing::differentiable(
      hermitian, [](const Value& value) { return real_list(eigenvalues(decomposed(as_hermitian(value)))); },
      [] { return tracing::eigenvalue_rule(false); });
}

Value eigenvector_list(const Value& hermitian) {
  const auto compute = [](const Value& value) {
    const Value rows = transpose(tracing::phased_spectrum(decomposed(as_hermitian(value))).vectors);
    return map_items(rows, as_ket);
  };
  return tracing::differentiable(hermitian, compute, tracing::eigenvector_rule);
}

Value weight_list(const Value& positive) {
  return tracing::differentiable(
      positive,
      [](const Value& value) { return real_list(significant_spectrum(decomposed(as_square(value))).values); },
      [] { return tracing::eigenvalue_rule(true); });
}

Value state_entropy(const Value& state) {
  const auto& matrix = as_hermitian(state.plain());
  if (state.traced() != nullptr) {
    if (!as_truth(is_state(state))) throw not_a_state();
    const tracing::Recording recording({&state, 1});
    const auto terms = recording.terms(tracing::each_number(tracing::Op::entropy_term, weight_list(state)));
    return recording.number(tracing::sum(*recording, terms, 1));
  }
  const auto values = eigenvalues(decomposed(matrix));
  if (values[0] < -tolerance || std::abs(trace(matrix) - 1.0) > tolerance) throw not_a_state();
  return entropy_of(values);
}

Value fisher_information(const Value& state, const Value& change) {
  const auto size = as_hermitian(state.plain()).rows;
  if (!as_truth(is_state(state))) throw not_a_state();
  if (as_hermitian(change.plain()).rows != size)
    throw expected(fmt::format("a change of a {0} by {0} matrix", size), change);
  const auto compute = [](const Value& value) -> Value {
    const auto& both = *value.matrix();
    spend_cubic(2 * both.columns);
    const auto rate = std::span(both.entries).last(both.entries.size() / 2);
    return trace(Matrix(both.columns, both.columns, {rate.begin(), rate.end()}) *
                 tracing::logarithmic_derivative(both))
        .real();
  };
  const auto length = static_cast<double>(size);
  const auto stacked = reshaped(Value::list({{state, change}}), Value::numbers({2 * length, length}));
  return tracing::apply(tracing::Op::real, tracing::differentiable(stacked, compute, tracing::fisher_rule));
}

Value is_state(const Value& value) {
  return tracing::decided(value, [](const Value& present) {
    if (present.is_vector()) {
      double squared_length = 0;
      for (const auto entry : present.entries()) squared_length += std::norm(entry);
      return Value::truth(std::abs(squared_length - 1) <= tolerance);
    }
    const auto* matrix = present.matrix();
    if (matrix == nullptr || matrix->rows != matrix->columns) return Value::truth(false);
    spend_cubic(matrix->rows / 2);
    return Value::truth(std::abs(trace(*matrix) - 1.0) <= tolerance && !check_positive(*matrix));
  });
}

}  // namespace qpn
