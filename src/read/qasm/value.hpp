#pragma once

#include <memory>
#include <optional>

#include "read/formats/scanner.hpp"
#include "read/qasm/integers.hpp"

namespace qpn::formats::qasm {

/// Integers up to this size are exact as real numbers.
inline constexpr std::int64_t largest_integer = std::int64_t{1} << 53U;

struct Type {
  enum class Kind : std::uint8_t { bits, boolean, integer, natural, angle, real, duration };
  Kind kind = Kind::real;
  /// In bits; 0 where none is written.
  std::uint32_t width = 0;

  /// `qubit` and `qreg` are no classical types: they give `bits`.
  static Kind kind_of(std::string_view keyword);
  /// Whether its values are integers, or for an angle, whole numbers of steps.
  [[nodiscard]] bool is_whole() const { return kind < Kind::angle || (kind == Kind::angle && width > 0); }
  friend bool operator==(Type, Type) = default;
};

/// A classical value, which may depend on measurements.
struct Value {
  /// The items of an array, or the two values between which a signal chooses.
  struct Parts {
    std::vector<Value> items;
    /// Empty for a choice.
    std::vector<std::uint32_t> shape;
    Signal condition;
    /// How deep choices nest.
    std::uint32_t depth = 0;
  };

  Type type;
  /// A whole value is `small` if it has no `bits`, which are as `Integers` takes them.
  std::int64_t small = 0;
  Bits bits;
  /// A real number, an angle without a width, or the nanoseconds of a duration.
  Real real;
  /// The `dt` that a duration has besides; not a number if only a device knows its length.
  double ticks = 0;
  std::shared_ptr<const Parts> parts;
  /// Of an exact result of arithmetic on a `uint[n]`: that n, at which Qiskit would wrap it.
  std::uint32_t qiskit_width = 0;

  static Value integer(std::int64_t number) { return {{Type::Kind::integer}, number}; }
  static Value number(Real number) { return {.real = number}; }
  static Value whole(Type type, Bits bits);
  static Value truth(Signal holds) { return whole({Type::Kind::boolean, 1}, {holds, never}); }
  /// A register's value, from its bits alone.
  static Value of_register(Bits bits);
  static Value array(std::vector<Value> items, std::vector<std::uint32_t> shape);

  [[nodiscard]] bool is_array() const { return parts && !parts->shape.empty(); }
  [[nodiscard]] Bits digits() const { return bits.empty() ? Integers::of(small) : bits; }
};

/// Thrown where a number is needed that depends on this signal, so that the statement is run for each case.
struct Undecided : std::exception {
  Undecided(Signal what, Span where) : signal(what), span(where) {}
  Signal signal;
  Span span;
};

/// A number, a string of bits or a duration.
Value literal_value(Word literal);

/// Throws an `import` error unless a gate or function is given as many of something as it takes.
void require_count(Word callee, std::size_t needed, std::size_t given, std::string_view noun);

/// OpenQASM 3's conversions and operators. Each throws an `import` error where its operands do not fit.
class Calculator {
 public:
  explicit Calculator(Recorder& recorder) : recorder_(recorder), integers_(recorder) {}

  // In value.cpp
  Real real(const Value& value, Span span);
  /// A real number on which the circuit's structure depends.
  double number(const Value& value, Span span);
  std::int64_t integer(const Value& value, std::int64_t least, std::int64_t most, Span span);
  /// Whether the value is other than zero.
  Signal truth(const Value& value, Span span);
  /// The bits of a value with a width, or 64 of an integer without one.
  Bits pattern(const Value& value, Span span);
  /// The value as a variable of this type keeps it. `bits` without a width take that of the value.
  Value converted(const Value& value, Type type, Span span);
  /// What a variable holds after an assignment under a condition.
  Value overwritten(const Value& old, Value fresh, Signal condition);
  /// What a variable holds where the statement at hand takes effect.
  Value current(Value stored, Span span);

  // In operators.cpp
  Value unary(Word operation, const Value& operand);
  /// With `in_reals`, as in a gate's arguments, dividing integers gives a real number.
  Value binary(Word operation, const Value& left, const Value& right, bool in_reals);
  /// Nothing if there is no such built-in function.
  std::optional<Value> function(Word name, std::span<const Value> arguments, bool in_reals);

 private:
  // In value.cpp
  Bits decided(const Value& value, Span span);
  Value wrapped(Bits number, Type type);
  Value merged(const Value& stored);
  Value angle_of(const Value& value, std::uint32_t width, Span span);

  // In operators.cpp
  Real combine(Word operation, Real a, Real b);
  Real real_function(Word name, std::string_view built_in, double (*compute)(double), Real argument);
  Value on_integers(Word operation, const Value& left, const Value& right, Type type);
  Value on_angles(Word operation, const Value& left, const Value& right);
  Value on_durations(Word operation, const Value& left, const Value& right);
  Value shifted(Word operation, const Value& left, const Value& right);
  Signal compare(Word operation, const Value& left, const Value& right);

  Recorder& recorder_;
  Integers integers_;
};

}  // namespace qpn::formats::qasm
