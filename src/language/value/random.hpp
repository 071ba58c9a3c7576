#pragma once

#include <functional>

#include "base/diagnostic.hpp"
#include "language/value/series.hpp"
#include "language/value/value.hpp"

/// Values that depend on classical names. An expression over many names would be one table of
/// exponential size; here it becomes a circuit of small ones, because a table that grows too large is
/// replaced by a new wire that says only which of its distinct values it has.
namespace qpn {

struct Wire;
using WirePtr = std::shared_ptr<const Wire>;

/// A classical name, or a function of other wires.
struct Wire {
  Wire(std::uint32_t value_count, std::optional<Named> of) : size(value_count), name(of) {}
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;
  ~Wire();

  std::uint32_t size;
  std::optional<Named> name;
  mutable std::vector<WirePtr> inputs;
  /// For each value of the inputs, the last varying fastest.
  std::vector<std::uint32_t> outcomes;
};

/// A constant for each value of some wires, the last varying fastest.
struct Random : Object {
  std::vector<WirePtr> scope;
  std::vector<Value> cells;
  /// The same over one wire, with distinct cells, once it has been asked for.
  mutable std::shared_ptr<const Random> compressed;
};

/// The cell of a row on which evaluation fails. It is an error only if that row matters.
struct Undefined : Object {
  explicit Undefined(Diagnostic cause) : why(std::move(cause)) {}
  Diagnostic why;
};

Value random_name(Named name);

using Lifted = std::function<Value(std::span<const Value>)>;

/// Applies a function of constants to operands that may be, or hold, random values.
Value lift(std::vector<Value> operands, const Lifted& function);

/// `result(v)`, which may be random itself, where v is the constant that `subject` turns out to be.
Value by_cases(const Value& subject, const std::function<Value(const Value&)>& result);

/// How many rows a table of both values would have.
double rows_together(const Value& left, const Value& right);
/// Whether that table would be over more wires than either of theirs, and too large to be left whole.
bool widens_past_small(const Value& left, const Value& right);

/// Any value as a function of one wire with a different cell for each of its values. A constant has a
/// wire of size 1 with no inputs.
std::shared_ptr<const Random> distinct_values(const Value& value);

/// Gives the constant back, or throws its error if it is `Undefined`.
const Value& defined(const Value& cell);

}  // namespace qpn
