#pragma once

#include <optional>
#include <variant>

#include "read/formats/scanner.hpp"
#include "read/qasm/recorder.hpp"

namespace qpn::formats::qasm {

/// The most qubits, or bits, in a program, and so the widest integer.
inline constexpr std::int64_t most_bits = 1'000'000;
/// Integers up to this size are exact as numbers.
inline constexpr std::int64_t largest_integer = std::int64_t{1} << 53U;

/// A number known while reading, or an integer that has a width or depends on measurements.
using Value = std::variant<double, Bits>;

/// A number, a string of bits, or a duration, which counts as 0.
Value literal_value(Word literal);

/// Nothing if the value depends on measurements.
std::optional<double> known_number(const Value& value);
/// These three throw an `import` error at `span` if the value is not of the kind.
double as_number(const Value& value, Span span);
std::int64_t as_integer(const Value& value, std::int64_t least, std::int64_t most, Span span);
Bits as_bits(const Value& value, Span span);
/// Whether the value is other than zero.
Signal as_truth(const Value& value, Recorder& recorder);

/// The value as a variable of this type keeps it; `width` is zero if the type has none.
Value converted(Value value, Word type, std::size_t width, Recorder& recorder);
Value apply_function(Word name, const Value& argument);
Value apply_unary(Word operation, const Value& operand, Recorder& recorder);
Value apply_binary(Word operation, const Value& left, const Value& right, Recorder& recorder);

}  // namespace qpn::formats::qasm
