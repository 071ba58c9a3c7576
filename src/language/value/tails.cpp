#include "language/value/tails.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/rounding.hpp"

namespace qpn::tails {
namespace {

using syntax::Operator;

struct Parts {
  double head, tail;

  [[nodiscard]] double less_one() const { return head - 1 + tail; }
  /// How far it is from 1 or -1.
  [[nodiscard]] double excess() const { return std::abs(head - std::copysign(1.0, head) + tail); }
};

bool is_near_one(double x) { return std::abs(x - 1) < small; }

/// What a number near 1 lacks of a decimal with the unit `1 / scale`, if it is the nearest double to one.
double decimal_tail(double near_one, double scale) {
  constexpr double rounding = 0x1p-53;
  const double excess = near_one - 1, tail = std::round(excess * scale) / scale - excess;
  return std::abs(tail) <= rounding ? tail : 0;
}

/// A short decimal such as 0.999 is what it spells, wherever it came from.
Parts parts_of(const Value& real) {
  constexpr double ten_decimals = 1e10;
  const double head = real.number()->real();
  const bool may_be_decimal = real.tail() == 0 && is_near_one(head) && !is_near_unit(head, slight);
  return {head, may_be_decimal ? decimal_tail(head, ten_decimals) : real.tail()};
}

/// Any other tail is only of use to a result near 1, or to a complement.
bool has_slight_tail(Parts x) {
  return x.tail != 0 && (!is_near_unit(x.head) || is_near_unit(x.head, slight));
}

bool is_real_number(const Value& value) {
  return value.traced() == nullptr && value.number() != nullptr && value.number()->imag() == 0;
}

Parts two_sum(double a, double b) {
  const double sum = a + b, share = sum - a;
  return {sum, (a - (sum - share)) + (b - share)};
}

Value head_plus(double head, double tail) {
  const Parts sum = two_sum(head, tail);
  return Value::with_tail(sum.head, sum.tail);
}

/// The size of what a number has beside 1, or else beside its head.
double slight_part(Parts x) {
  if (is_near_unit(x.head, slight)) return x.excess();
  return std::abs(std::abs(x.head) < slight ? x.head : x.tail);
}

/// Where the slight parts of two operands cancel, as in `cos(t)^2 + sin(t)^2`, only their rounding is left.
bool is_rounding(double number, Parts a, Parts b) {
  constexpr double roundings = 0x1p-49;
  return std::abs(number) <= roundings * std::min(slight_part(a), slight_part(b));
}

Value result_of(Parts a, Parts b, double head, double tail) {
  const Parts sum = two_sum(head, tail);
  return is_near_unit(sum.head, slight) && is_rounding(slight_part(sum), a, b)
             ? Value(std::copysign(1.0, sum.head))
             : Value::with_tail(sum.head, sum.tail);
}

std::optional<Value> sum_of(Parts a, Parts b) {
  const double first = std::abs(a.head), second = std::abs(b.head);
  const double lesser = std::min(first, second), greater = std::max(first, second);
  const bool swallows = lesser < slight * greater || (lesser < 2 * small && is_right_angle(greater));
  const bool is_about_a_unit = is_near_unit(greater) && (lesser < 2 * small || is_near_unit(lesser));
  if (!swallows && !is_about_a_unit && !has_slight_tail(a) && !has_slight_tail(b)) return std::nullopt;
  const Parts heads = two_sum(a.head, b.head);
  // Heads such as 0.3 and 0.7 miss 1 only because they were rounded, which 0.5 was not.
  const auto is_rounded = [](double x) { return x != static_cast<float>(x); };
  const bool makes_one = !swallows && std::abs(heads.head) == 1 && is_rounded(first) && is_rounded(second);
  const double rest = (makes_one ? 0 : heads.tail) + (a.tail + b.tail);
  if (swallows || is_near_unit(heads.head) || is_near_unit(heads.head / 2))
    return result_of(a, b, heads.head, rest);
  return is_rounding(heads.head + rest, a, b) ? 0 : heads.head + rest;
}

/// A product or a quotient that is 1 by chance, as `x * (1 / x)` is, stays what doubles make of it.
std::optional<Value> product_of(Parts a, Parts b, bool divides) {
  if (!has_slight_tail(a) && !has_slight_tail(b) && !(is_near_unit(a.head) && is_near_unit(b.head)))
    return std::nullopt;
  const double head = divides ? a.head / b.head : a.head * b.head;
  return result_of(a, b, head,
                   divides ? (std::fma(-head, b.head, a.head) + (a.tail - head * b.tail)) / b.head
                           : std::fma(a.head, b.head, -head) + (a.head * b.tail + a.tail * b.head));
}

std::optional<Value> power_of(Parts base, double exponent) {
  const bool is_near = is_near_one(base.head);
  if (!is_near && !(base.head > 0 && std::abs(exponent) < 1)) return std::nullopt;
  const double logarithm = exponent * (is_near ? std::log1p(base.less_one()) : std::log(base.head));
  if (std::abs(logarithm) < small) return head_plus(1, std::expm1(logarithm));
  const bool needs_tail = has_slight_tail(base) || (base.tail != 0 && std::abs(exponent) * small > 1);
  return is_near && needs_tail ? std::optional<Value>(std::exp(logarithm)) : std::nullopt;
}

/// How far a function is from 1, where it can be very near.
std::optional<double> excess_of(Elementary function, Parts x) {
  using enum Elementary;
  const auto square = [](double y) { return y * y; };
  const bool is_small = square(x.head) < 2 * small;
  if (function == exp && std::abs(x.head) < small) return std::expm1(x.head);
  if (function == cos && is_small) return -2 * square(std::sin(x.head / 2));
  // Nearer to its peak, the angle may have lost digits that only a replay finds.
  if (const double rest = x.head - std::numbers::pi / 2 + x.tail;
      function == sin && 2 * slight < square(rest) && square(rest) < 2 * small)
    return -2 * square(std::sin(rest / 2));
  if (function == cosh && is_small) return 2 * square(std::sinh(x.head / 2));
  if (function == sqrt && is_near_one(x.head)) return x.less_one() / (1 + std::sqrt(x.head));
  if (function == tanh && is_near_one(std::tanh(x.head))) return -2 / (std::exp(2 * x.head) + 1);
  return std::nullopt;
}

/// A sine or a cosine near one of its zeros. As in `flush`, the nearest double stands for a multiple of π/2.
std::optional<Value> near_zero_of(Elementary function, Parts angle) {
  const double quarters = std::round(angle.head / (std::numbers::pi / 2));
  const double rest = angle.head - quarters * (std::numbers::pi / 2) + angle.tail;
  const double phase = modulo(quarters + (function == Elementary::cos ? 1 : 0), 4);
  constexpr double most_quarters = 1e4;
  if (std::abs(quarters) > most_quarters || std::abs(rest) > small || (phase != 0 && phase != 2))
    return std::nullopt;
  return (1 - phase) * std::sin(rest);
}

}  // namespace

double significant_part(const Value& number) {
  const Complex z = *number.number();
  return z.imag() == 0 && is_near_unit(z.real()) ? parts_of(number).excess() : extent(z);
}

double rounded_part(const Value& number) {
  const Complex z = *number.number();
  if (number.tail() == 0 && number.label()) return 0;
  return z.imag() == 0 && parts_of(number).tail != 0 ? significant_part(number) : extent(z);
}

std::pair<double, double> apart(const Value& value) {
  if (value.tail() == 0) return {};
  const auto [head, tail] = parts_of(value);
  const double scale = std::pow(10, 5 - std::floor(std::log10(std::abs(head)))),
               decimal = std::round(head * scale) / scale;
  const double right_angle = nearest_right_angle(head);
  const double main = is_near_unit(head)                                    ? std::copysign(1.0, head)
                      : std::abs(head - decimal) < 0x1p-30 * std::abs(head) ? decimal
                      : is_right_angle(right_angle) && std::abs(head - right_angle) < 2 * small ? right_angle
                                                                                                : head;
  return {main, head - main + tail};
}

std::optional<Value> apply(Operator op, const Value& left, const Value& right) {
  if (op < Operator::add || !is_real_number(left) || !is_real_number(right)) return std::nullopt;
  const Parts a = parts_of(left), b = parts_of(right);
  switch (op) {
    case Operator::add: return sum_of(a, b);
    case Operator::subtract: return sum_of(a, {-b.head, -b.tail});
    case Operator::multiply: return product_of(a, b, false);
    case Operator::divide: return product_of(a, b, true);
    case Operator::power: return power_of(a, b.head);
    default: return std::nullopt;
  }
}

std::optional<Value> apply(Elementary function, const Value& number) {
  using enum Elementary;
  if (!is_real_number(number)) return std::nullopt;
  const Parts x = parts_of(number);
  if (const auto excess = excess_of(function, x)) return head_plus(1, *excess);
  if (x.tail != 0 && (function == sin || function == cos)) return near_zero_of(function, x);
  if (x.tail == 0 || !is_near_one(x.head)) return std::nullopt;
  switch (function) {
    case log: return std::log1p(x.less_one());
    case log2: return std::log1p(x.less_one()) / std::numbers::ln2;
    case log10: return std::log1p(x.less_one()) / std::numbers::ln10;
    case acos:
      return x.less_one() < 0 ? std::optional<Value>(2 * std::asin(std::sqrt(-x.less_one() / 2)))
                              : std::nullopt;
    default: return std::nullopt;
  }
}

Value literal(Complex number) {
  if (number.imag() != 0 || !(std::abs(number.real() - 1) < slight)) return number;
  // A double determines that many.
  constexpr double fifteen_decimals = 1e15;
  return Value::with_tail(number.real(), decimal_tail(number.real(), fifteen_decimals));
}

}  // namespace qpn::tails
