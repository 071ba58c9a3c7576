// The operators and built-in functions of OpenQASM 3.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/text.hpp"
#include "read/qasm/value.hpp"

namespace qpn::formats::qasm {
namespace {

using TypeKind = Type::Kind;

double finite(double result, Word operation) {
  if (std::isfinite(result)) return result;
  throw Error(Code::import, operation.span,
              fmt::format("`{}` has no finite, real value here", operation.text));
}

Error misfit(Word operation) {
  return {Code::import, operation.span,
          fmt::format("`{}` does not apply to values of these types", operation.text)};
}

/// The wider of two integer types, and of two equally wide ones the unsigned. An integer without a width
/// makes the result exact, but a register keeps its width against one that it could hold, as Qiskit means it.
Type common_type(const Value& left, const Value& right, bool is_bitwise) {
  const auto [a, b] = std::pair(left.type, right.type);
  const auto holds = [&](const Value& whole, const Value& other) {
    const auto width = whole.type.width;
    if (width == 0 || other.type.width > 0 || !other.bits.empty()) return false;
    if (!is_bitwise && (whole.type.kind != TypeKind::bits || width == 1 || other.small < 0)) return false;
    return width > 63 || (other.small < 0 ? ~other.small : other.small) >> width == 0;
  };
  if (holds(left, right)) return a;
  if (holds(right, left)) return b;
  // Single bits count as the numbers 0 and 1, so that they can be added up.
  const auto is_flag = [&](Type type) {
    return !is_bitwise && type.kind <= TypeKind::boolean && type.width == 1;
  };
  if (a.width == 0 || b.width == 0 || (is_flag(a) && is_flag(b))) return {TypeKind::integer};
  if (a.width != b.width) return a.width > b.width ? a : b;
  return a.kind == TypeKind::integer ? b : a;
}

/// Nothing if it overflows, or is not one of the four simplest operations.
std::optional<std::int64_t> small_result(std::string_view operation, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  if (operation == "+" && !__builtin_add_overflow(a, b, &result)) return result;
  if (operation == "-" && !__builtin_sub_overflow(a, b, &result)) return result;
  if (operation == "*" && !__builtin_mul_overflow(a, b, &result)) return result;
  if (b > 0 && (operation == "/" || operation == "%")) return operation == "/" ? a / b : a % b;
  return std::nullopt;
}

Value joined(Word operation, const Value& left, const Value& right) {
  const auto& [a, b] = std::tie(left.parts->shape, right.parts->shape);
  if (!std::equal(a.begin() + 1, a.end(), b.begin() + 1, b.end())) throw misfit(operation);
  auto items = left.parts->items;
  items.insert(items.end(), right.parts->items.begin(), right.parts->items.end());
  auto shape = a;
  shape[0] += b[0];
  return Value::array(std::move(items), std::move(shape));
}

}  // namespace

void require_count(Word callee, std::size_t needed, std::size_t given, std::string_view noun) {
  if (given != needed)
    throw Error(Code::import, callee.span,
                fmt::format("`{}` takes {}, not {}", callee.text, counted(needed, noun), given));
}

Real Calculator::combine(Word operation, Real a, Real b) {
  const auto text = operation.text;
  const auto [x, y] = std::pair(a.value, b.value);
  const double value = finite(text == "*"   ? x * y
                              : text == "/" ? x / y
                              : text == "+" ? x + y
                              : text == "-" ? x - y
                              : text == "%" ? std::fmod(x, y)
                                            : std::pow(x, y),
                              operation);
  if (a.handle == 0 && b.handle == 0) return {value};
  auto& inputs = *recorder_.reading.inputs;
  if (text != "%") return inputs.combine(text, a, b);
  const auto times =
      inputs.fixed(inputs.function("floor", inputs.function("abs", inputs.combine("/", a, b))));
  return inputs.combine("-", a, inputs.combine("*", {std::copysign(times, x * y)}, b));
}

Real Calculator::real_function(Word name, std::string_view built_in, double (*compute)(double),
                               Real argument) {
  const double value = finite(compute(argument.value), name);
  return argument.handle == 0 ? Real{value} : recorder_.reading.inputs->function(built_in, argument);
}

Value Calculator::on_integers(Word operation, const Value& left, const Value& right, Type type) {
  const auto text = operation.text;
  const auto kept = [&](Bits number) {
    return type.width > 0 ? wrapped(std::move(number), type) : Value::whole(type, std::move(number));
  };
  if (left.bits.empty() && right.bits.empty())
    if (const auto result = small_result(text, left.small, right.small))
      return type.width > 0 ? kept(Integers::of(*result)) : Value::integer(*result);
  const auto a = left.digits();
  const auto b = right.digits();
  if (text == "+") return kept(integers_.add(a, b));
  if (text == "-") return kept(integers_.subtract(a, b));
  if (text == "*") return kept(integers_.multiply(a, b));
  if (text == "/" || text == "%") {
    // A measured divisor is taken case by case, as one of them may be zero.
    const auto divisor = decided(right, operation.span);
    if (divisor == Bits{never}) finite(NAN, operation);
    const auto [quotient, rest] = integers_.divide(a, divisor);
    return kept(text == "/" ? quotient : rest);
  }
  if (text != "**") return kept(integers_.bitwise(text[0], a, b));
  auto power = Value::integer(1);
  const auto exponent = decided(right, operation.span);
  for (auto bit = exponent.rbegin(); bit != exponent.rend(); ++bit) {
    power = kept(integers_.multiply(power.digits(), power.digits()));
    if (*bit == always) power = kept(integers_.multiply(power.digits(), a));
  }
  return power;
}

Value Calculator::on_angles(Word operation, const Value& left, const Value& right) {
  const auto text = operation.text;
  const auto span = operation.span;
  const bool has_left = left.type.kind == TypeKind::angle;
  const bool has_right = right.type.kind == TypeKind::angle;
  const auto& other = has_left ? right : left;
  const auto width = std::max(has_left ? left.type.width : 0, has_right ? right.type.width : 0);
  const Type type{TypeKind::angle, width};
  const bool scales = other.type.kind < TypeKind::angle && (text == "*" || (text == "/" && has_left));
  const bool divides = text == "/" && has_left && has_right;
  const bool is_bitwise = text == "&" || text == "|" || text == "^";
  if (!scales && !divides && !is_bitwise && text != "+" && text != "-")
    return Value::number(combine(operation, real(left, span), real(right, span)));
  const auto a = scales && !has_left ? left : angle_of(left, width, span);
  const auto b = scales && !has_right ? right : angle_of(right, width, span);
  if (a.type.is_whole() && b.type.is_whole())
    return on_integers(operation, a, b, divides ? Type{TypeKind::natural, width} : type);
  if (is_bitwise) throw misfit(operation);
  const auto result = Value::number(combine(operation, real(a, span), real(b, span)));
  return converted(result, divides ? Type{TypeKind::natural} : type, span);
}

Value Calculator::on_durations(Word operation, const Value& left, const Value& right) {
  const auto text = operation.text;
  const bool has_left = left.type.kind == TypeKind::duration;
  const bool has_both = has_left && right.type.kind == TypeKind::duration;
  auto result = has_left ? left : right;
  if (has_both && (text == "+" || text == "-")) {
    result.real = combine(operation, left.real, right.real);
    result.ticks += text == "+" ? right.ticks : -right.ticks;
  } else if (has_both && text == "/") {
    if (left.ticks == 0 && right.ticks == 0) return Value::number(combine(operation, left.real, right.real));
    if (left.real.value != 0 || right.real.value != 0 || std::isnan(left.ticks + right.ticks))
      throw unsupported(operation.span, "ratios of durations that depend on the device");
    return Value::number(combine(operation, {left.ticks}, {right.ticks}));
  } else if (!has_both && (text == "*" || (text == "/" && has_left))) {
    const auto& factor = has_left ? right : left;
    result.real = combine(operation, result.real, real(factor, operation.span));
    if (result.ticks != 0)
      result.ticks = text == "*" ? result.ticks * number(factor, operation.span)
                                 : result.ticks / number(factor, operation.span);
  } else {
    throw misfit(operation);
  }
  return result;
}

Value Calculator::shifted(Word operation, const Value& left, const Value& right) {
  if (!left.type.is_whole()) throw misfit(operation);
  auto bits = left.digits();
  const auto places = static_cast<std::size_t>(integer(right, 0, most_bits, operation.span));
  recorder_.spend(places);
  if (operation.text == "<<")
    bits.insert(bits.begin(), places, never);
  else
    bits.erase(bits.begin(), bits.begin() + std::min(places, bits.size() - 1));
  return left.type.width > 0 ? wrapped(std::move(bits), left.type) : Value::whole(left.type, std::move(bits));
}

Signal Calculator::compare(Word operation, const Value& left, const Value& right) {
  const auto text = operation.text;
  const auto span = operation.span;
  const bool tests_equality = text == "==" || text == "!=";
  const bool swapped = text == ">" || text == "<=";
  auto a = swapped ? right : left;
  auto b = swapped ? left : right;
  if (a.type.kind == TypeKind::angle || b.type.kind == TypeKind::angle) {
    const auto width_of = [](Type type) { return type.kind == TypeKind::angle ? type.width : 0; };
    const auto width = std::max(width_of(a.type), width_of(b.type));
    a = angle_of(a, width, span);
    b = angle_of(b, width, span);
  } else if (a.type.kind == TypeKind::duration || b.type.kind == TypeKind::duration) {
    const auto gap = on_durations({"-", span}, a, b);
    double nanoseconds = number(Value::number(gap.real), span);
    // Changing units rounds.
    if (std::abs(nanoseconds) <= 1e-14 * std::abs(a.real.value)) nanoseconds = 0;
    if (!(nanoseconds * gap.ticks >= 0))
      throw unsupported(span, "comparisons of durations that depend on the device");
    a = Value::number({nanoseconds + gap.ticks});
    b = Value::integer(0);
  }
  Signal holds;
  if (!a.type.is_whole() || !b.type.is_whole())
    holds = Signal::constant(tests_equality ? number(a, span) == number(b, span)
                                            : number(a, span) < number(b, span));
  else if (a.bits.empty() && b.bits.empty())
    holds = Signal::constant(tests_equality ? a.small == b.small : a.small < b.small);
  else
    holds = tests_equality ? integers_.equal(a.digits(), b.digits()) : integers_.less(a.digits(), b.digits());
  return text == "!=" || text == "<=" || text == ">=" ? !holds : holds;
}

Value Calculator::unary(Word operation, const Value& operand) {
  const auto type = operand.type;
  if (operation.text == "+") return operand;
  if (operation.text == "!") return Value::truth(!truth(operand, operation.span));
  if (operation.text == "~") {
    if (!type.is_whole()) throw misfit(operation);
    auto bits = Integers::complement(operand.digits());
    return type == Type{TypeKind::integer} ? Value::whole(type, std::move(bits))
                                           : wrapped(std::move(bits), type);
  }
  // As in C, the negative of an unsigned number is negative until it is stored.
  if (type.kind < TypeKind::angle)
    return on_integers(operation, Value::integer(0), operand, {TypeKind::integer});
  return binary({"*", operation.span}, operand, Value::integer(-1), true);
}

Value Calculator::binary(Word operation, const Value& left, const Value& right, bool in_reals) {
  const auto text = operation.text;
  const auto span = operation.span;
  if (text == "in") {
    if (!right.is_array()) throw misfit(operation);
    auto found = never;
    for (const auto& item : right.parts->items)
      found = recorder_.either(found, compare({"==", span}, left, item));
    return Value::truth(found);
  }
  if (text == "++") {
    if (left.is_array() && right.is_array()) return joined(operation, left, right);
    auto bits = pattern(left, span);
    std::ranges::copy(pattern(right, span), std::back_inserter(bits));
    return Value::of_register(std::move(bits));
  }
  if (left.is_array() || right.is_array()) throw misfit(operation);
  if (text == "&&") return Value::truth(recorder_.both(truth(left, span), truth(right, span)));
  if (text == "||") return Value::truth(recorder_.either(truth(left, span), truth(right, span)));
  if (text == "<<" || text == ">>") return shifted(operation, left, right);
  if (text[0] == '<' || text[0] == '>' || text.back() == '=')
    return Value::truth(compare(operation, left, right));
  const auto has = [&](TypeKind kind) { return left.type.kind == kind || right.type.kind == kind; };
  if (has(TypeKind::duration)) return on_durations(operation, left, right);
  if (has(TypeKind::angle)) return on_angles(operation, left, right);
  const bool is_bitwise = text == "&" || text == "|" || text == "^";
  if (is_bitwise && has(TypeKind::real)) {
    const auto as_whole = [&](const Value& value) {
      return value.type.is_whole() ? value
                                   : Value::integer(integer(value, -largest_integer, largest_integer, span));
    };
    return binary(operation, as_whole(left), as_whole(right), in_reals);
  }
  if (has(TypeKind::real) || (in_reals && (text == "/" || text == "**")) ||
      (text == "**" && number(right, span) < 0))
    return Value::number(combine(operation, real(left, span), real(right, span)));
  return on_integers(operation, left, right, common_type(left, right, is_bitwise));
}

std::optional<Value> Calculator::function(Word name, std::span<const Value> arguments, bool in_reals) {
  const auto text = name.text;
  const auto takes = [&](std::size_t count) { require_count(name, count, arguments.size(), "argument"); };
  using Function = double (*)(double);
  constexpr std::array<std::pair<std::string_view, Function>, 11> functions{{{"abs", std::fabs},
                                                                             {"sin", std::sin},
                                                                             {"cos", std::cos},
                                                                             {"tan", std::tan},
                                                                             {"asin", std::asin},
                                                                             {"acos", std::acos},
                                                                             {"atan", std::atan},
                                                                             {"exp", std::exp},
                                                                             {"log", std::log},
                                                                             {"sqrt", std::sqrt},
                                                                             {"floor", std::floor}}};
  const auto spelt = text == "ln"              ? "log"
                     : text.starts_with("arc") ? "a" + std::string(text.substr(3))
                                               : std::string(text);
  for (const auto& [built_in, compute] : functions) {
    if (built_in != spelt) continue;
    takes(1);
    return Value::number(real_function(name, built_in, compute, real(arguments[0], name.span)));
  }
  if (text == "ceiling") {
    takes(1);
    const auto negative = [&](Real number) { return combine({"*", name.span}, number, {-1}); };
    return Value::number(
        negative(real_function(name, "floor", std::floor, negative(real(arguments[0], name.span)))));
  }
  // These two, like `abs`, are Qiskit's.
  if (text == "conj" || text == "sign") {
    takes(1);
    if (text == "conj") return Value::number(real(arguments[0], name.span));
    const double argument = number(arguments[0], name.span);
    return Value::integer(argument > 0 ? 1 : argument < 0 ? -1 : 0);
  }
  if (text == "mod" || text == "pow") {
    takes(2);
    return binary({text == "mod" ? "%" : "**", name.span}, arguments[0], arguments[1], in_reals);
  }
  if (text == "popcount") {
    takes(1);
    Bits count{never};
    const auto bits = pattern(arguments[0], name.span);
    for (std::size_t i = 0; i < bits.size(); ++i) {
      count = Integers::resized(integers_.add(count, {never}, bits[i]), std::bit_width(i + 1));
      count.push_back(never);
    }
    return Value::whole({TypeKind::natural}, std::move(count));
  }
  if (text != "rotl" && text != "rotr") return std::nullopt;
  takes(2);
  auto bits = pattern(arguments[0], name.span);
  const auto width = std::ssize(bits);
  const auto places = integer(arguments[1], INT32_MIN, INT32_MAX, name.span) * (text == "rotl" ? -1 : 1);
  std::rotate(bits.begin(), bits.begin() + (places % width + width) % width, bits.end());
  bits.push_back(never);
  return wrapped(std::move(bits), arguments[0].type);
}

}  // namespace qpn::formats::qasm
