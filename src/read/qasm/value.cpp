#include "read/qasm/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numbers>

namespace qpn::formats::qasm {
namespace {

constexpr double full_turn = 2 * std::numbers::pi;
/// The width of `int` and `uint` where none is written.
constexpr std::uint32_t machine_width = 64;
/// From this width on, an angle that depends on an input is not rounded, so that it has a derivative.
constexpr std::uint32_t smooth_angle_width = 32;

/// Converting a literal takes time in the square of its length.
constexpr std::size_t longest_literal = 20'000;

Bits bits_of_digits(std::string_view digits, std::uint32_t base, Span span) {
  if (digits.size() > longest_literal)
    throw Error(Code::limit, span, fmt::format("this number has more than {} digits", longest_literal));
  if (digits.empty()) throw Error(Code::import, span, "this number has no digits");
  std::vector<std::uint32_t> limbs;
  for (const char digit : digits) {
    std::uint64_t carry = std::string_view("0123456789abcdef")
                              .find(static_cast<char>(std::tolower(static_cast<unsigned char>(digit))));
    if (carry >= base) throw Error(Code::import, span, fmt::format("this is not a number in base {}", base));
    for (auto& limb : limbs) {
      carry += std::uint64_t{limb} * base;
      limb = static_cast<std::uint32_t>(carry);
      carry >>= 32U;
    }
    if (carry > 0) limbs.push_back(carry);
  }
  Bits bits;
  for (const auto limb : limbs)
    for (unsigned i = 0; i < 32; ++i) bits.push_back(Signal::constant(((limb >> i) & 1U) != 0));
  bits.push_back(never);
  return Integers::trimmed(std::move(bits));
}

/// Of a finite number without a fraction.
Bits bits_of_number(double number) {
  int exponent = 0;
  std::frexp(number, &exponent);
  const int shift = std::max(exponent - 60, 0);
  auto bits = Integers::of(static_cast<std::int64_t>(std::ldexp(number, -shift)));
  bits.insert(bits.begin(), shift, never);
  return bits;
}

/// A constant's value, divided by 2 to the power `shift`.
double number_of_bits(const Bits& bits, std::uint32_t shift) {
  const auto top = std::min<std::size_t>(bits.size(), 63);
  const auto leading = Integers::small(Bits(bits.end() - top, bits.end())).value_or(0);
  return std::ldexp(static_cast<double>(leading),
                    static_cast<int>(bits.size() - top) - static_cast<int>(shift));
}

Value duration_value(std::string_view text, Span span) {
  const auto digits = text.substr(0, text.find_last_of("0123456789.") + 1);
  const auto unit = text.substr(text.find_first_not_of(" \t", digits.size()));
  const double count = Scanner(digits, span).number();
  if (unit == "dt") return {.type = {Type::Kind::duration}, .ticks = count};
  return {.type = {Type::Kind::duration},
          .real = {count * (unit == "ns"   ? 1
                            : unit == "ms" ? 1e6
                            : unit == "s"  ? 1e9
                                           : 1e3)}};
}

void require_scalar(const Value& value, Span span) {
  if (value.is_array()) throw Error(Code::import, span, "expected one value, but this is an array");
  if (value.type.kind == Type::Kind::duration)
    throw Error(Code::import, span, "expected a number, but this is a duration")
        .hint("dividing it by `1ns` gives a number");
}

}  // namespace

Type::Kind Type::kind_of(std::string_view keyword) {
  if (keyword == "bool") return Kind::boolean;
  if (keyword == "int") return Kind::integer;
  if (keyword == "uint") return Kind::natural;
  if (keyword == "angle") return Kind::angle;
  if (keyword == "float") return Kind::real;
  return keyword == "duration" || keyword == "stretch" ? Kind::duration : Kind::bits;
}

Value Value::whole(Type type, Bits bits) {
  if (const auto small = Integers::small(bits)) return {type, *small};
  return {type, 0, Integers::trimmed(std::move(bits))};
}

Value Value::of_register(Bits bits) {
  const Type type{Type::Kind::bits, static_cast<std::uint32_t>(bits.size())};
  bits.push_back(never);
  return whole(type, std::move(bits));
}

Value Value::array(std::vector<Value> items, std::vector<std::uint32_t> shape) {
  return {.parts = std::make_shared<const Parts>(Parts{std::move(items), std::move(shape)})};
}

Value literal_value(Word literal) {
  auto text = literal.text;
  std::string plain;
  if (text.find('_') != std::string_view::npos) {
    std::ranges::remove_copy(text, std::back_inserter(plain), '_');
    text = plain;
  }
  if (text.front() == '"' || text.front() == '\'')
    return Value::of_register(
        Integers::resized(bits_of_digits(text.substr(1, text.size() - 2), 2, literal.span), text.size() - 2));
  const auto in_base = [&](std::string_view digits, std::uint32_t base) {
    return Value::whole({Type::Kind::integer}, bits_of_digits(digits, base, literal.span));
  };
  const int prefix =
      text.size() > 1 && text[0] == '0' ? std::tolower(static_cast<unsigned char>(text[1])) : 0;
  if (prefix == 'x' || prefix == 'o' || prefix == 'b')
    return in_base(text.substr(2), prefix == 'x' ? 16 : prefix == 'o' ? 8 : 2);
  if (text.back() == 'j') throw unsupported(literal.span, "`complex` numbers");
  if (text.back() == 's' || text.back() == 't') return duration_value(text, literal.span);
  if (!std::ranges::all_of(text, is_digit)) return Value::number({Scanner(text, literal.span).number()});
  if (text.size() > 18) return in_base(text, 10);
  std::int64_t number = 0;
  for (const char c : text) number = 10 * number + (c - '0');
  return Value::integer(number);
}

Bits Calculator::decided(const Value& value, Span span) {
  auto bits = value.digits();
  for (auto& bit : bits) {
    const auto known = recorder_.known(bit);
    if (!known) throw Undecided(bit, span);
    bit = Signal::constant(*known);
  }
  return Integers::trimmed(std::move(bits));
}

Real Calculator::real(const Value& value, Span span) {
  require_scalar(value, span);
  if (!value.type.is_whole()) return value.real;
  if (value.type.kind == Type::Kind::angle)
    return {full_turn * number_of_bits(decided(value, span), value.type.width)};
  if (value.bits.empty()) return {static_cast<double>(value.small)};
  const double number = number_of_bits(decided(value, span), 0);
  if (!std::isfinite(number)) throw Error(Code::import, span, "this number is too large");
  return {number};
}

double Calculator::number(const Value& value, Span span) {
  const auto result = real(value, span);
  return result.handle != 0 ? recorder_.reading.inputs->fixed(result) : result.value;
}

std::int64_t Calculator::integer(const Value& value, std::int64_t least, std::int64_t most, Span span) {
  const bool is_small = value.type.kind < Type::Kind::angle && value.bits.empty();
  if (is_small && least <= value.small && value.small <= most) return value.small;
  const double found = number(value, span);
  if (found != std::floor(found) || found < static_cast<double>(least))
    throw Error(Code::import, span,
                fmt::format("expected an integer{}, but this is {}",
                            least >= 0 ? fmt::format(" of at least {}", least) : "", found));
  if (is_small || found > static_cast<double>(most))
    throw Error(Code::limit, span, fmt::format("this is {}, and may be at most {}", found, most));
  return static_cast<std::int64_t>(found);
}

Signal Calculator::truth(const Value& value, Span span) {
  if (!value.type.is_whole()) return Signal::constant(number(value, span) != 0);
  return value.bits.empty() ? Signal::constant(value.small != 0) : !integers_.equal(value.bits, {never});
}

Bits Calculator::pattern(const Value& value, Span span) {
  if (!value.type.is_whole())
    throw Error(Code::import, span, "expected bits, an integer, or an angle with a width");
  recorder_.spend(value.type.width);
  return Integers::resized(value.digits(), value.type.width > 0 ? value.type.width : machine_width);
}

Value Calculator::wrapped(Bits number, Type type) {
  const auto width = type.width > 0 ? type.width : machine_width;
  const bool is_signed = type.kind == Type::Kind::integer;
  if (number.size() > width || (!is_signed && number.back() != never)) {
    recorder_.spend(width);
    number = Integers::resized(std::move(number), width);
    if (!is_signed) number.push_back(never);
  }
  return Value::whole(type, std::move(number));
}

/// Rounds to the nearest step, and a tie to the even one.
Value Calculator::angle_of(const Value& value, std::uint32_t width, Span span) {
  const Type type{Type::Kind::angle, width};
  if (value.type.kind == Type::Kind::bits && width == 0) return angle_of(value, value.type.width, span);
  if (value.type.kind == Type::Kind::bits) return wrapped(value.digits(), type);
  if (value.type.kind == Type::Kind::angle && value.type.is_whole()) {
    if (width == 0 || width == value.type.width) return value;
    auto bits = pattern(value, span);
    bits.push_back(never);
    if (width > value.type.width) {
      bits.insert(bits.begin(), width - value.type.width, never);
      return wrapped(std::move(bits), type);
    }
    const auto cut = value.type.width - width;
    auto tips_over = bits[cut];
    for (std::size_t i = 0; i + 1 < cut; ++i) tips_over = recorder_.either(tips_over, bits[i]);
    return wrapped(integers_.add(Bits(bits.begin() + cut, bits.end()), {never},
                                 recorder_.both(bits[cut - 1], tips_over)),
                   type);
  }
  const auto radians = real(value, span);
  if (width == 0 || (radians.handle != 0 && width >= smooth_angle_width)) {
    const auto turns =
        real_function({"floor", span}, "floor", std::floor, combine({"/", span}, radians, {full_turn}));
    return {.type = {Type::Kind::angle},
            .real = combine({"-", span}, radians, combine({"*", span}, turns, {full_turn}))};
  }
  // A double has no digits further down.
  const auto precise = std::min<std::uint32_t>(width, 1000);
  const double turns = std::fmod(number(value, span) / full_turn, 1);
  auto bits = bits_of_number(std::nearbyint(std::ldexp(turns, static_cast<int>(precise))));
  recorder_.spend(width);
  bits.insert(bits.begin(), width - precise, never);
  return wrapped(std::move(bits), type);
}

Value Calculator::converted(const Value& value, Type type, Span span) {
  if (type.kind == Type::Kind::duration) {
    if (value.type.kind == type.kind) return value;
    throw Error(Code::import, span, "expected a duration").hint("give it a unit, as in `100ns`");
  }
  require_scalar(value, span);
  if (type.kind == Type::Kind::boolean) return Value::truth(truth(value, span));
  if (type.kind == Type::Kind::angle) return angle_of(value, type.width, span);
  if (type.kind == Type::Kind::real) {
    auto result = real(value, span);
    if (type.width == 32 && result.handle == 0) {
      if (std::abs(result.value) > std::numeric_limits<float>::max())
        throw Error(Code::import, span, "this number is too large for `float[32]`");
      result.value = static_cast<float>(result.value);
    }
    return Value::number(result);
  }
  if (type.kind == Type::Kind::bits && type.width == 0) type.width = std::max(value.type.width, 1U);
  if (!value.type.is_whole()) return wrapped(bits_of_number(std::trunc(number(value, span))), type);
  if (value.bits.empty() && value.small >= 0 &&
      (type.width == 0 || type.width > 63 || value.small >> (type.width - 1) == 0))
    return {type, value.small};
  return wrapped(value.digits(), type);
}

Value Calculator::merged(const Value& stored) {
  if (!stored.parts) return stored;
  const auto& items = stored.parts->items;
  return Value::whole(stored.type,
                      integers_.choose(stored.parts->condition, items[0].digits(), items[1].digits()));
}

// The choice is kept apart, so that code under the same condition still sees a constant, as a loop's
// counter must after a conditional `break`.
Value Calculator::overwritten(const Value& old, Value fresh, Signal condition) {
  if (condition == always) return fresh;
  const auto type = fresh.type;
  const bool is_whole = type.is_whole() && old.type == type && (!old.parts || old.parts->depth == 0);
  const std::uint32_t depth = is_whole ? 0 : old.parts ? old.parts->depth + 1 : 1;
  if (depth > limits::nesting)
    throw Error(Code::limit, recorder_.place,
                fmt::format("a real number is assigned under more than {} conditions", limits::nesting));
  return {.type = type,
          .parts = std::make_shared<const Value::Parts>(
              Value::Parts{{std::move(fresh), is_whole ? merged(old) : old}, {}, condition, depth})};
}

Value Calculator::current(Value stored, Span span) {
  while (stored.parts) {
    const auto parts = stored.parts;
    const auto known = recorder_.known(parts->condition);
    if (!known && parts->depth == 0) return merged(stored);
    if (!known) throw Undecided(parts->condition, span);
    stored = parts->items[*known ? 0 : 1];
  }
  return stored;
}

}  // namespace qpn::formats::qasm
