#include "language/value/operators.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "language/value/convert.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

/// How many multiplications of a matrix product take as long as one step of evaluation.
constexpr std::size_t products_per_step = 32;

Error mismatch(std::string_view verb, const Value& left, const Value& right) {
  return {Code::value, fmt::format("cannot {} {} and {}", verb, left.describe(), right.describe())};
}

template <class Base>
Base natural_power(Base base, std::uint64_t exponent, Base result) {
  for (; exponent > 0; exponent >>= 1U) {
    if ((exponent & 1U) != 0) result = result * base;
    if (exponent > 1) base = base * base;
  }
  return result;
}

Complex number_power(Complex base, const Value& exponent) {
  const auto power = as_number(exponent);
  const auto whole = exponent.label();
  if (base.imag() == 0 && power.imag() == 0 && (whole || base.real() >= 0))
    return std::pow(base.real(), power.real());
  if (whole)
    return natural_power(whole->integer() < 0 ? 1.0 / base : base, std::abs(whole->integer()), Complex(1));
  if (base == 0.0 && power.real() > 0) return 0;
  const auto result = std::pow(Complex(base.real(), base.imag() + 0.0), power);
  return flush(result, std::abs(result));
}

Value power(const Value& base, const Value& exponent) {
  if (base.number() != nullptr) return number_power(*base.number(), exponent);
  const auto& matrix = as_square(base);
  const auto count = as_count(exponent);
  for (auto rest = count; rest > 0; rest >>= 1U) spend_cubic(matrix.rows);
  return natural_power(matrix, count, Matrix::identity(matrix.rows));
}

/// Applies `combine` to the numbers of two values of one shape.
template <class Combine>
Value entry_by_entry(Operator op, const Value& left, const Value& right, Combine combine) {
  if (left.number() != nullptr && right.number() != nullptr) return combine(*left.number(), *right.number());
  const auto* verb = op == Operator::add ? "add" : "subtract";
  if (!left.is_list() || !right.is_list() || left.size() != right.size()) throw mismatch(verb, left, right);
  Work::spend(left.weight());
  if (left.matrix() != nullptr && right.matrix() != nullptr) {
    if (left.weight() != right.weight()) throw mismatch(verb, left, right);
    Matrix result = *left.matrix();
    std::ranges::transform(result.entries, right.matrix()->entries, result.entries.begin(), combine);
    return result;
  }
  std::size_t i = 0;
  if (right.is_ket())
    return map_items(right, [&](const Value& item) { return apply(op, left.at(i++), item); });
  return map_items(left, [&](const Value& item) { return apply(op, item, right.at(i++)); });
}

/// Real arithmetic where it is defined, so that real results are as exact as they can be.
Complex quotient(Complex a, Complex b) {
  if (b == 0.0) throw Error(Code::value, "division by zero");
  return b.imag() == 0 ? a / b.real() : a / b;
}

/// Multiplies or divides every number in a list.
Value scale(Operator op, const Value& list, const Value& factor) {
  Work::spend(list.weight());
  if (list.matrix() == nullptr || factor.number() == nullptr)
    return map_items(list, [&](const Value& item) { return apply(op, item, factor); });
  Matrix result = *list.matrix();
  for (auto& entry : result.entries)
    entry = op == Operator::divide ? quotient(entry, *factor.number()) : entry * *factor.number();
  return result;
}

Value product(const Value& left, const Value& right) {
  if (left.number() != nullptr && right.number() != nullptr) return *left.number() * *right.number();
  if (left.number() != nullptr && right.is_list()) return scale(Operator::multiply, right, left);
  if (right.number() != nullptr && left.is_list()) return scale(Operator::multiply, left, right);
  if (left.is_vector() && right.is_vector())
    throw mismatch("multiply", left, right)
        .hint("write `a† * b` for an inner product, or `a ⊗ b` for a tensor product");
  const auto is_dense = [](const Value& value) { return value.is_vector() || value.matrix() != nullptr; };
  if (!is_dense(left) || !is_dense(right)) throw mismatch("multiply", left, right);
  const auto a = as_columns(left), b = as_columns(right);
  if (a.columns != b.rows) throw mismatch("multiply", left, right);
  Work::spend(a.rows * b.columns + a.entries.size() * b.columns / products_per_step + a.entries.size() / 4);
  auto result = a * b;
  if (!right.is_vector()) return result;
  return a.rows == 1 ? Value(result.entries[0]) : Value::numbers(std::move(result.entries), right.is_ket());
}

Value tensor_product(const Value& left, const Value& right) {
  if (left.number() != nullptr || right.number() != nullptr) return product(left, right);
  auto result = kron(as_columns(left), as_columns(right));
  Work::spend(result.entries.size());
  if (!left.is_vector() || !right.is_vector()) return result;
  return Value::numbers(std::move(result.entries), left.is_ket() || right.is_ket());
}

double modulo(double dividend, double divisor) {
  if (divisor == 0) throw Error(Code::value, "division by zero");
  const double rest = std::fmod(dividend, divisor);
  return rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest + 0.0;
}

/// Two small numbers are near only if they also agree in size, unless one is exactly zero.
bool are_near(Complex a, Complex b) {
  constexpr double relative_tolerance = 1e-3;
  const double difference = std::abs(a - b);
  return difference <= tolerance &&
         (a == 0.0 || b == 0.0 || difference <= relative_tolerance * std::max(std::abs(a), std::abs(b)));
}

/// `==` or `~=`. Lists compare item by item, which keeps a comparison of random lists linear in size.
Value equality(Operator op, const Value& left, const Value& right) {
  if (left.is_list() != right.is_list() || (left.is_list() && left.size() != right.size()))
    throw mismatch("compare", left, right);
  if (!left.is_list()) {
    if (op == Operator::near && left.number() != nullptr && right.number() != nullptr)
      return Value::truth(are_near(*left.number(), *right.number()));
    return Value::truth(left == right);
  }
  if (left.matrix() != nullptr && right.matrix() != nullptr && left.weight() == right.weight()) {
    Work::spend(left.weight());
    return Value::truth(op == Operator::near
                            ? std::ranges::equal(left.matrix()->entries, right.matrix()->entries, are_near)
                            : left == right);
  }
  Work::spend(left.size());
  Value all = 1.0;
  for (std::size_t i = 0; i < left.size(); ++i)
    all = apply(Operator::logical_and, all, apply(op, left.at(i), right.at(i)));
  return all;
}

Value compute(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::logical_or: return Value::truth(as_truth(left) + as_truth(right) > 0);
    case Operator::logical_xor: return Value::truth(as_truth(left) != as_truth(right));
    case Operator::logical_and: return Value::truth(as_truth(left) + as_truth(right) == 2);
    case Operator::equal:
    case Operator::near: return equality(op, left, right);
    case Operator::less: return Value::truth(as_real(left) < as_real(right));
    case Operator::less_equal: return Value::truth(as_real(left) <= as_real(right));
    case Operator::greater: return Value::truth(as_real(left) > as_real(right));
    case Operator::greater_equal: return Value::truth(as_real(left) >= as_real(right));
    case Operator::range: return Value::range(as_integer(left), as_integer(right));
    case Operator::add: return finite(entry_by_entry(op, left, right, std::plus<Complex>()));
    case Operator::subtract: return finite(entry_by_entry(op, left, right, std::minus<Complex>()));
    case Operator::multiply: return finite(product(left, right));
    case Operator::divide:
      if (right.is_list()) throw mismatch("divide", left, right);
      return finite(left.is_list() ? scale(op, left, right) : quotient(as_number(left), as_number(right)));
    case Operator::modulo: return modulo(as_real(left), as_real(right));
    case Operator::kron: return finite(tensor_product(left, right));
    case Operator::power: return finite(power(left, right));
    default: throw Error(Code::query, "a likelihood must be a whole condition of a query form");
  }
}

/// Whether the operator can go through lists that hold random values, one item at a time.
bool works_by_items(Operator op, const Value& left, const Value& right) {
  switch (op) {
    case Operator::equal:
    case Operator::near:
    case Operator::add:
    case Operator::subtract: return left.is_list() && right.is_list();
    case Operator::multiply:
      return (left.is_list() && right.number() != nullptr) || (right.is_list() && left.number() != nullptr);
    case Operator::divide: return left.is_list() && right.number() != nullptr;
    default: return false;
  }
}

}  // namespace

Value apply(Operator op, const Value& operand) {
  if (op == Operator::negate) return apply(Operator::multiply, operand, -1.0);
  if (operand.is_symbolic()) return lift({operand}, [&](auto values) { return apply(op, values[0]); });
  if (op == Operator::logical_not) return Value::truth(!as_truth(operand));
  if (operand.number() != nullptr) return std::conj(*operand.number());
  Work::spend(operand.weight());
  return ket_or_matrix(adjoint(as_columns(operand)));
}

Value apply(Operator op, const Value& left, const Value& right) {
  if (op == Operator::is) op = Operator::equal;
  if (op == Operator::not_equal) return apply(Operator::logical_not, apply(Operator::equal, left, right));
  if ((!left.is_symbolic() && !right.is_symbolic()) || works_by_items(op, left, right))
    return compute(op, left, right);
  if (auto series = postpone(op, left, right)) return *series;
  return lift({left, right}, [&](auto values) { return compute(op, values[0], values[1]); });
}

Value item_of(const Value& list, const Value& index) {
  if (!list.is_list()) throw expected("a list to index", list);
  if (index.is_list()) return map_items(index, [&](const Value& each) { return item_of(list, each); });
  const auto position = as_integer(index);
  if (position < 0 || static_cast<std::size_t>(position) >= list.size())
    throw Error(Code::value, fmt::format("the index {} is outside {}", position, list.describe()));
  return list.at(position);
}

Value ket_or_matrix(Matrix matrix) {
  if (matrix.columns == 1 && matrix.rows > 1) return Value::numbers(std::move(matrix.entries), true);
  return matrix;
}

void spend_cubic(std::size_t size) { Work::spend(size * size * size / products_per_step); }

}  // namespace qpn
