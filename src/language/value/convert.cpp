#include "language/value/convert.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "language/value/work.hpp"

namespace qpn {
namespace {

bool is_finite_number(Complex number) { return std::isfinite(number.real()) && std::isfinite(number.imag()); }

bool is_finite(const Value& value) {
  if (value.traced() != nullptr) return is_finite(value.plain());
  if (value.number() != nullptr) return is_finite_number(*value.number());
  if (value.matrix() != nullptr) return std::ranges::all_of(value.matrix()->entries, is_finite_number);
  for (std::size_t i = 0; value.is_vector() && i < value.size(); ++i)
    if (!is_finite(value.at(i))) return false;
  return true;
}

}  // namespace

Error expected(std::string_view wanted, const Value& found) {
  return {Code::value, fmt::format("expected {}, but this is {}", wanted, found.describe())};
}

Complex as_number(const Value& value) {
  if (value.number() == nullptr) throw expected("a number", value);
  return *value.number();
}

double as_real(const Value& value) {
  if (value.number() == nullptr || std::abs(value.number()->imag()) >= tolerance)
    throw expected("a real number", value);
  return value.number()->real();
}

std::int64_t as_integer(const Value& value) {
  const auto label = value.label();
  if (label && label->is_integer()) return label->integer();
  if (value.number() == nullptr) throw expected("an integer", value);
  if (std::abs(value.number()->real()) > 0x1p53) throw Error(Code::limit, "integers must be within ±2^53");
  throw expected("an integer", value).hint("integers must be exact; `floor` rounds down");
}

std::size_t as_count(const Value& value, std::int64_t least) {
  const auto count = as_integer(value);
  if (count < least) throw expected(fmt::format("an integer that is at least {}", least), value);
  return count;
}

bool as_truth(const Value& value) {
  if (value.number() == nullptr || (*value.number() != 0.0 && *value.number() != 1.0))
    throw expected("1 (true) or 0 (false)", value).hint("compare it with `==`");
  return *value.number() == 1.0;
}

const Value& as_list(const Value& value) {
  if (!value.is_list()) throw expected("a list", value);
  return value;
}

Matrix as_columns(const Value& value) {
  if (value.matrix() != nullptr) return *value.matrix();
  if (!value.is_vector() || value.size() == 0) throw expected("a matrix or a ket", value);
  return {value.size(), 1, value.entries()};
}

const Matrix& as_square(const Value& value) {
  if (value.matrix() == nullptr || value.matrix()->rows != value.matrix()->columns) {
    auto error = expected("a square matrix", value);
    throw value.is_ket() ? std::move(error).hint("`proj` gives the density matrix of a ket") : error;
  }
  Work::spend(value.weight());
  return *value.matrix();
}

const Matrix& as_hermitian(const Value& value) {
  const auto& matrix = as_square(value);
  const double size = distance(matrix, Matrix(matrix.rows, matrix.rows));
  if (const double off = distance(matrix, adjoint(matrix)); off > tolerance * std::max(size, 1.0))
    throw Error(Code::value,
                fmt::format("expected a Hermitian matrix, but this differs from its adjoint by {:.3g}", off));
  return matrix;
}

Value finite(Value value) {
  if (!is_finite(value)) throw Error(Code::value, "the result is not a finite number");
  return value;
}

}  // namespace qpn
