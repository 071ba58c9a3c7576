#include "read/qasm/value.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

namespace qpn::formats::qasm {
namespace {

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
  while (!bits.empty() && !bits.back().negated) bits.pop_back();
  return bits;
}

double finite(double result, Word operation) {
  if (std::isfinite(result)) return result;
  throw Error(Code::import, operation.span,
              fmt::format("`{}` has no finite, real value here", operation.text));
}

std::optional<double> arithmetic(std::string_view operation, double a, double b) {
  if (operation == "*") return a * b;
  if (operation == "/") return a / b;
  if (operation == "+") return a + b;
  if (operation == "-") return a - b;
  if (operation == "%") return std::fmod(a, b);
  if (operation == "**") return std::pow(a, b);
  return std::nullopt;
}

bool is_arithmetic(std::string_view operation) { return arithmetic(operation, 1, 1).has_value(); }

Signal compare(Word operation, const Value& left, const Value& right, Recorder& recorder) {
  const auto* const x = std::get_if<double>(&left);
  const auto* const y = std::get_if<double>(&right);
  const auto text = operation.text;
  const bool tests_equality = text == "==" || text == "!=";
  const bool swapped = text == ">" || text == "<=";
  Signal holds;
  if (x != nullptr && y != nullptr) {
    holds = Signal::constant(tests_equality ? *x == *y : swapped ? *y < *x : *x < *y);
  } else {
    const auto a = as_bits(swapped ? right : left, operation.span);
    const auto b = as_bits(swapped ? left : right, operation.span);
    holds = tests_equality ? recorder.equal(a, b) : recorder.less(a, b);
  }
  return text == "!=" || text == "<=" || text == ">=" ? !holds : holds;
}

Bits shifted(Word operation, const Value& left, const Value& right) {
  auto bits = as_bits(left, operation.span);
  const auto width = bits.size();
  const auto places = static_cast<std::size_t>(as_integer(right, 0, most_bits, operation.span));
  if (operation.text == "<<")
    bits.insert(bits.begin(), places, Signal());
  else
    bits.erase(bits.begin(), bits.begin() + std::min(places, width));
  // A register keeps its width, and a plain number has none.
  if (std::holds_alternative<Bits>(left)) bits.resize(width);
  return bits;
}

Bits bitwise(Word operation, const Value& left, const Value& right, Recorder& recorder) {
  auto bits = as_bits(left, operation.span);
  const auto others = as_bits(right, operation.span);
  bits.resize(std::max(bits.size(), others.size()));
  const auto combine = operation.text == "&"   ? &Recorder::both
                       : operation.text == "|" ? &Recorder::either
                                               : &Recorder::differ;
  for (std::size_t i = 0; i < bits.size(); ++i) bits[i] = (recorder.*combine)(bits[i], bit_at(others, i));
  return bits;
}

}  // namespace

Value literal_value(Word literal) {
  auto text = literal.text;
  std::string plain;
  if (text.find('_') != std::string_view::npos) {
    std::ranges::remove_copy(text, std::back_inserter(plain), '_');
    text = plain;
  }
  if (text.front() == '"') {
    auto bits = bits_of_digits(text.substr(1, text.size() - 2), 2, literal.span);
    bits.resize(text.size() - 2);
    return bits;
  }
  if (text.back() == 's' || text.ends_with("dt")) return 0.0;
  const int prefix = text.size() > 1 && text[0] == '0' ? std::tolower(text[1]) : 0;
  if (prefix == 'x' || prefix == 'o' || prefix == 'b')
    return bits_of_digits(text.substr(2), prefix == 'x' ? 16 : prefix == 'o' ? 8 : 2, literal.span);
  if (text.size() > 15 && std::ranges::all_of(text, is_digit)) return bits_of_digits(text, 10, literal.span);
  return Scanner(text, literal.span).number();
}

std::optional<double> known_number(const Value& value) {
  const auto* const bits = std::get_if<Bits>(&value);
  if (bits == nullptr) return std::get<double>(value);
  double number = 0;
  for (auto bit = bits->rbegin(); bit != bits->rend(); ++bit) {
    if (!bit->is_constant()) return std::nullopt;
    number = 2 * number + (bit->negated ? 1 : 0);
  }
  return number;
}

double as_number(const Value& value, Span span) {
  const auto number = known_number(value);
  if (!number)
    throw unsupported(span, "numbers that depend on a measurement").hint("test its bits with `if` instead");
  if (!std::isfinite(*number)) throw Error(Code::import, span, "this number is too large");
  return *number;
}

std::int64_t as_integer(const Value& value, std::int64_t least, std::int64_t most, Span span) {
  const double number = as_number(value, span);
  if (number != std::floor(number) || number < static_cast<double>(least))
    throw Error(Code::import, span,
                fmt::format("expected an integer{}, but this is {}",
                            least >= 0 ? fmt::format(" of at least {}", least) : "", number));
  if (number > static_cast<double>(most))
    throw Error(Code::limit, span, fmt::format("this is {}, and may be at most {}", number, most));
  return static_cast<std::int64_t>(number);
}

Bits as_bits(const Value& value, Span span) {
  if (const auto* const bits = std::get_if<Bits>(&value)) return *bits;
  Bits bits;
  for (auto rest = as_integer(value, 0, largest_integer, span); rest > 0; rest /= 2)
    bits.push_back(Signal::constant(rest % 2 == 1));
  return bits;
}

Signal as_truth(const Value& value, Recorder& recorder) {
  if (const auto* const bits = std::get_if<Bits>(&value)) return !recorder.equal(*bits, {});
  return Signal::constant(std::get<double>(value) != 0);
}

Value converted(Value value, Word type, std::size_t width, Recorder& recorder) {
  if (type.text == "bool") return Bits{as_truth(value, recorder)};
  const bool is_signed = type.text == "int";
  if (!is_signed && type.text != "uint" && type.text != "bit") return as_number(value, type.span);
  if (auto* const number = std::get_if<double>(&value)) *number = std::trunc(*number);
  if (width == 0 || (is_signed && std::holds_alternative<double>(value))) return value;
  auto bits = as_bits(value, type.span);
  recorder.spend(width);
  bits.resize(width);
  if (is_signed && bits.back() != Signal())
    throw unsupported(type.span, "casts that may give a negative integer").hint("use `uint`");
  return bits;
}

Value apply_function(Word name, const Value& argument) {
  using Function = double (*)(double);
  constexpr std::array<std::pair<std::string_view, Function>, 15> functions{{{"sin", std::sin},
                                                                             {"cos", std::cos},
                                                                             {"tan", std::tan},
                                                                             {"asin", std::asin},
                                                                             {"acos", std::acos},
                                                                             {"atan", std::atan},
                                                                             {"arcsin", std::asin},
                                                                             {"arccos", std::acos},
                                                                             {"arctan", std::atan},
                                                                             {"exp", std::exp},
                                                                             {"ln", std::log},
                                                                             {"log", std::log},
                                                                             {"sqrt", std::sqrt},
                                                                             {"floor", std::floor},
                                                                             {"ceiling", std::ceil}}};
  for (const auto& [text, function] : functions)
    if (text == name.text) return finite(function(as_number(argument, name.span)), name);
  throw Error(Code::import, name.span, fmt::format("`{}` is not a supported function", name.text));
}

Value apply_unary(Word operation, const Value& operand, Recorder& recorder) {
  if (operation.text == "-") return -as_number(operand, operation.span);
  if (operation.text == "+") return operand;
  if (operation.text == "!") return Bits{!as_truth(operand, recorder)};
  if (std::holds_alternative<double>(operand))
    throw Error(Code::import, operation.span, "`~` needs bits, or an integer with a width");
  auto bits = std::get<Bits>(operand);
  for (auto& bit : bits) bit = !bit;
  return bits;
}

Value apply_binary(Word operation, const Value& left, const Value& right, Recorder& recorder) {
  const auto text = operation.text;
  if (is_arithmetic(text))
    return finite(
        arithmetic(text, as_number(left, operation.span), as_number(right, operation.span)).value_or(0),
        operation);
  if (text == "&&" || text == "||") {
    const auto a = as_truth(left, recorder);
    const auto b = as_truth(right, recorder);
    return Bits{text == "&&" ? recorder.both(a, b) : recorder.either(a, b)};
  }
  if (text == "<<" || text == ">>") return shifted(operation, left, right);
  if (text == "&" || text == "|" || text == "^") return bitwise(operation, left, right, recorder);
  return Bits{compare(operation, left, right, recorder)};
}

}  // namespace qpn::formats::qasm
