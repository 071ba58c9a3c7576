#include "language/value/builtins.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/linear/spectral.hpp"
#include "base/text.hpp"
#include "language/value/convert.hpp"
#include "language/value/operators.hpp"
#include "language/value/random.hpp"
#include "language/value/work.hpp"
#include "qbn/validate.hpp"

namespace qpn {
namespace {

/// A function of one number, in real arithmetic between `low` and `high`.
template <class Function>
Complex elementary(const Value& argument, Function function, double low = -HUGE_VAL, double high = HUGE_VAL) {
  const auto z = as_number(argument);
  if (z.imag() == 0 && low <= z.real() && z.real() <= high) return function(z.real());
  // Adding zero keeps a negative zero from choosing the far side of a branch cut.
  return function(Complex(z.real(), z.imag() + 0.0));
}

/// The rounding in an angle, which moves a sine or cosine by as much. Huge angles are taken as exact.
double angle_size(double angle) { return std::min(std::abs(angle), 1e4); }

template <class Function>
Value periodic(const Value& angle, Function function) {
  const auto result = elementary(angle, function);
  return angle.number()->imag() == 0 ? flush(result, angle_size(angle.number()->real())) : result;
}

Value exponential_of(const Value& argument) {
  const auto result = elementary(argument, [](auto z) { return std::exp(z); });
  return flush(result, std::abs(result) * angle_size(argument.number()->imag()));
}

template <class Function>
Value each_number(const Value& value, Function function) {
  if (!value.is_list()) return function(as_number(value));
  Work::spend(value.size());
  return map_items(value, [&](const Value& item) { return each_number(item, function); });
}

/// Folds the arguments, or the items of a lone list.
template <class Combine>
Value fold(Arguments arguments, std::optional<Value> if_empty, Combine combine) {
  const auto over = [&](const Value& items) {
    if (as_list(items).size() == 0 && !if_empty) throw expected("a list with at least one item", items);
    Work::spend(items.size());
    Value total = items.size() > 0 ? items.at(0) : *if_empty;
    for (std::size_t i = 1; i < items.size(); ++i) total = combine(total, items.at(i));
    return total;
  };
  if (arguments.size() > 1) return over(Value::list(arguments));
  return arguments[0].is_list() ? over(arguments[0]) : by_cases(arguments[0], over);
}

template <Operator op>
Value combined(const Value& left, const Value& right) {
  return apply(op, left, right);
}

Value sum(Arguments arguments) {
  auto total = fold(arguments, 0.0, combined<Operator::add>);
  if (!arguments[0].is_vector()) return total;
  double magnitude = 0;
  for (std::size_t i = 0; i < arguments[0].size(); ++i) magnitude += std::abs(*arguments[0].at(i).number());
  // Sums of integers are exact, however large their terms.
  return total.label() ? total : flush(*total.number(), magnitude);
}

template <bool largest>
Value extreme(Arguments arguments) {
  const auto pick = [](Arguments pair) -> Value {
    return largest ? std::max(as_real(pair[0]), as_real(pair[1]))
                   : std::min(as_real(pair[0]), as_real(pair[1]));
  };
  auto result = fold(arguments, std::nullopt, [&](const Value& a, const Value& b) {
    return a.is_symbolic() || b.is_symbolic() ? lift({a, b}, pick) : pick({{a, b}});
  });
  return result.is_symbolic() ? result : as_real(result);
}

Value tensor_all(Arguments arguments) {
  if (arguments.size() == 1) {
    const bool is_one_factor = arguments[0].is_vector() || arguments[0].matrix() != nullptr;
    return is_one_factor && arguments[0].size() > 0 ? arguments[0]
                                                    : fold(arguments, 1.0, combined<Operator::kron>);
  }
  Value total = arguments[0];
  for (const auto& factor : arguments.subspan(1)) total = apply(Operator::kron, total, factor);
  return total;
}

Value linspace(Arguments arguments) {
  const auto first = as_number(arguments[0]), last = as_number(arguments[1]);
  const auto count = as_count(arguments[2]);
  check_size(static_cast<double>(count));
  Work::spend(count);
  std::vector<Complex> points(count, first);
  for (std::size_t i = 1; i < count; ++i) {
    const auto point = first + (last - first) * static_cast<double>(i) / static_cast<double>(count - 1);
    points[i] = i + 1 == count ? last : flush(point, std::abs(first));
  }
  return Value::numbers(std::move(points));
}

std::vector<Complex> as_entries(const Value& value) {
  if (!value.is_vector() || value.size() == 0) throw expected("a ket or a list of numbers", value);
  return value.entries();
}

Value ket(Arguments arguments) {
  if (arguments.size() == 1) return Value::numbers(as_entries(arguments[0]), true);
  const auto position = as_count(arguments[0]), dimension = as_count(arguments[1], 1);
  if (position >= dimension)
    throw Error(Code::value, fmt::format("there is no basis ket {} in dimension {}", position, dimension));
  check_size(static_cast<double>(dimension));
  std::vector<Complex> entries(dimension);
  entries[position] = 1;
  return Value::numbers(std::move(entries), true);
}

Value diagonal(Arguments arguments) {
  const auto entries = as_entries(arguments[0]);
  Matrix matrix(entries.size(), entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) matrix(i, i) = entries[i];
  return matrix;
}

Value projector(Arguments arguments) {
  const Matrix column = as_columns(Value::numbers(as_entries(arguments[0])));
  return column * adjoint(column);
}

Value normalize(Arguments arguments) {
  double length = 0;
  for (const auto entry : as_entries(arguments[0])) length = std::hypot(length, std::abs(entry));
  if (length == 0) throw Error(Code::value, "cannot normalize a ket of length zero");
  return apply(Operator::divide, arguments[0], length);
}

/// Decompositions cost several matrix products.
const Matrix& decomposed(const Matrix& matrix) {
  spend_cubic(2 * matrix.rows);
  return matrix;
}

Value matrix_exponential(Arguments arguments) {
  const auto& matrix = decomposed(as_square(arguments[0]));
  // It takes a squaring for each doubling of the matrix's size.
  for (double size = distance(matrix, Matrix(matrix.rows, matrix.rows)); size > 1; size /= 2) {
    if (!std::isfinite(size)) throw Error(Code::value, "the result is not a finite number");
    spend_cubic(matrix.rows);
  }
  return exponential(matrix);
}

Value spectrum_of(Arguments arguments) {
  const auto values = eigenvalues(decomposed(as_hermitian(arguments[0])));
  return Value::numbers({values.begin(), values.end()});
}

Value entropy(Arguments arguments) {
  const auto& state = as_hermitian(arguments[0]);
  const auto values = eigenvalues(decomposed(state));
  if (values[0] < -tolerance || std::abs(trace(state) - 1.0) > tolerance)
    throw Error(Code::value, "expected a density matrix, which is positive and has trace 1");
  return std::max(flush(entropy_of(values), 1), 0.0);
}

Value is_state(Arguments arguments) {
  const auto& value = arguments[0];
  if (value.is_vector()) {
    double squared_length = 0;
    for (const auto entry : value.entries()) squared_length += std::norm(entry);
    return Value::truth(std::abs(squared_length - 1) <= tolerance);
  }
  const auto* matrix = value.matrix();
  if (matrix == nullptr || matrix->rows != matrix->columns) return Value::truth(false);
  spend_cubic(matrix->rows / 2);
  return Value::truth(std::abs(trace(*matrix) - 1.0) <= tolerance && !check_positive(*matrix));
}

Value required(Arguments arguments) {
  if (as_truth(arguments[0])) return arguments[2];
  if (!arguments[1].label()) throw expected("a message in quotes", arguments[1]);
  throw Error(Code::value, arguments[1].word() != nullptr ? std::string(arguments[1].word()->text())
                                                          : arguments[1].text());
}

constexpr std::size_t any = SIZE_MAX;

// clang-format off
constexpr Builtin table[] = {
  {"sqrt", "sqrt(z)", "The principal square root.", 1, 1,
   [](Arguments a) -> Value { return elementary(a[0], [](auto z) { return std::sqrt(z); }, 0); }},
  {"exp", "exp(z)", "The exponential of a number.", 1, 1, [](Arguments a) { return exponential_of(a[0]); }},
  {"log", "log(z)", "The natural logarithm.", 1, 1,
   [](Arguments a) -> Value { return flush(elementary(a[0], [](auto z) { return std::log(z); }, 0), 0.25); }},
  {"sin", "sin(z)", "The sine.", 1, 1, [](Arguments a) { return periodic(a[0], [](auto z) { return std::sin(z); }); }},
  {"cos", "cos(z)", "The cosine.", 1, 1, [](Arguments a) { return periodic(a[0], [](auto z) { return std::cos(z); }); }},
  {"tan", "tan(z)", "The tangent.", 1, 1, [](Arguments a) { return periodic(a[0], [](auto z) { return std::tan(z); }); }},
  {"asin", "asin(z)", "The inverse sine.", 1, 1,
   [](Arguments a) -> Value { return elementary(a[0], [](auto z) { return std::asin(z); }, -1, 1); }},
  {"acos", "acos(z)", "The inverse cosine.", 1, 1,
   [](Arguments a) -> Value { return elementary(a[0], [](auto z) { return std::acos(z); }, -1, 1); }},
  {"atan", "atan(z)", "The inverse tangent.", 1, 1,
   [](Arguments a) -> Value { return elementary(a[0], [](auto z) { return std::atan(z); }); }},
  {"abs", "abs(z)", "The absolute value, entry by entry.", 1, 1,
   [](Arguments a) { return each_number(a[0], [](Complex z) { return std::abs(z); }); }},
  {"re", "re(z)", "The real part, entry by entry.", 1, 1,
   [](Arguments a) { return each_number(a[0], [](Complex z) { return z.real(); }); }},
  {"im", "im(z)", "The imaginary part, entry by entry.", 1, 1,
   [](Arguments a) { return each_number(a[0], [](Complex z) { return z.imag(); }); }},
  {"conj", "conj(z)", "The complex conjugate, entry by entry.", 1, 1,
   [](Arguments a) { return each_number(a[0], [](Complex z) { return std::conj(z); }); }},
  {"floor", "floor(x)", "The largest integer that is not above x.", 1, 1,
   [](Arguments a) -> Value { return std::floor(as_real(a[0])); }},
  {"min", "min(list)", "The least item of a list, or the least of several arguments.", 1, any, extreme<false>, true},
  {"max", "max(list)", "The greatest item of a list, or the greatest of several arguments.", 1, any, extreme<true>, true},
  {"len", "len(list)", "The number of items.", 1, 1,
   [](Arguments a) {
     const auto length = [](const Value& list) -> Value { return static_cast<double>(as_list(list).size()); };
     return a[0].is_list() ? length(a[0]) : by_cases(a[0], length);
   }, true},
  {"sum", "sum(list)", "The sum of the items, which may be numbers, kets or matrices.", 1, 1, sum, true},
  {"prod", "prod(list)", "The product of the items, from left to right.", 1, 1,
   [](Arguments a) { return fold(a, 1.0, combined<Operator::multiply>); }, true},
  {"linspace", "linspace(a, b, n)", "A list of n evenly spaced numbers from a to b, both included.", 3, 3, linspace},
  {"id", "id(d)", "The identity matrix of dimension d.", 1, 1,
   [](Arguments a) -> Value { return Matrix::identity(as_count(a[0], 1)); }},
  {"ket", "ket(k, d)", "The basis ket k of dimension d; `ket(list)` is the ket with those amplitudes.", 1, 2, ket},
  {"diag", "diag(list)", "The diagonal matrix with these entries.", 1, 1, diagonal},
  {"kron", "kron(a, b, ...)", "The tensor product of the arguments, or of a list of kets or matrices.", 1, any, tensor_all},
  {"dagger", "dagger(M)", "The conjugate transpose, also written `M†`.", 1, 1,
   [](Arguments a) { return apply(Operator::dagger, a[0]); }},
  {"transpose", "transpose(M)", "The transpose.", 1, 1,
   [](Arguments a) { return ket_or_matrix(transpose(as_columns(a[0]))); }},
  {"trace", "trace(M)", "The sum of the diagonal.", 1, 1, [](Arguments a) -> Value { return trace(as_square(a[0])); }},
  {"proj", "proj(ket)", "The outer product of a ket with itself.", 1, 1, projector},
  {"normalize", "normalize(ket)", "The ket scaled to length 1.", 1, 1, normalize},
  {"expm", "expm(M)", "The matrix exponential.", 1, 1,
   matrix_exponential},
  {"sqrtm", "sqrtm(M)", "The principal square root of a matrix.", 1, 1,
   [](Arguments a) -> Value { return square_root(decomposed(as_square(a[0]))); }},
  {"eigenvalues", "eigenvalues(M)", "The eigenvalues of a Hermitian matrix, ascending.", 1, 1, spectrum_of},
  {"entropy", "entropy(rho)", "The von Neumann entropy of a density matrix, in bits.", 1, 1, entropy},
  {"is_state", "is_state(x)", "1 for a unit ket or a density matrix, to within 1e-9, and else 0.", 1, 1, is_state},
  {"require", "require(condition, message, value)",
   "The value if the condition holds, and else an error with this message, at the call of the function or net.", 3, 3,
   required},
};
// clang-format on

}  // namespace

std::span<const Builtin> builtins() { return table; }

const Builtin* find_builtin(Symbol name) {
  static const auto by_name = [] {
    std::unordered_map<Symbol, const Builtin*, Hash> map;
    for (const auto& builtin : table) map.emplace(builtin.name, &builtin);
    return map;
  }();
  const auto found = by_name.find(name);
  return found != by_name.end() ? found->second : nullptr;
}

Value call(const Builtin& builtin, Arguments arguments) {
  if (arguments.size() < builtin.fewest_arguments || arguments.size() > builtin.most_arguments)
    throw Error(Code::arity,
                fmt::format("`{}` is given {}", builtin.signature, counted(arguments.size(), "argument")));
  const auto compute = [&](Arguments constants) {
    auto result = finite(builtin.compute(constants));
    Work::spend(result.weight());
    return result;
  };
  if (builtin.takes_random || std::ranges::none_of(arguments, &Value::is_symbolic)) return compute(arguments);
  return lift({arguments.begin(), arguments.end()}, compute);
}

double entropy_of(std::span<const double> probabilities) {
  double total = 0;
  for (const double p : probabilities) total -= p > 0 ? p * std::log2(p) : 0;
  return total;
}

}  // namespace qpn
