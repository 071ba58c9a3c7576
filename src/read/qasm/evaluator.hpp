#pragma once

#include <array>
#include <map>

#include "read/qasm/memory.hpp"
#include "read/qasm/tree.hpp"

namespace qpn::formats::qasm {

/// A parameter of the gate being expanded, or the variable of a loop in its body.
struct Argument {
  std::string_view name;
  Value value;
};

/// Evaluates expressions, and finds the places that operands stand for.
class Evaluator {
 public:
  /// Runs a subroutine. Gives nothing if there is none of that name.
  using Caller = std::function<std::optional<Value>(Word name, std::span<const Expression> arguments)>;

  Evaluator(Recorder& recorder, Calculator& calculator, Memory& memory, Caller caller)
      : recorder_(recorder), calculator_(calculator), memory_(memory), caller_(std::move(caller)) {}

  /// In version 2 all numbers are real.
  int version = 3;
  /// These hide all other names, and later ones hide earlier ones.
  std::span<const Argument> arguments;

  /// With `in_reals`, as in a gate's arguments, dividing integers gives a real number.
  Value value(const Expression& expression, bool in_reals = false);
  Signal truth(const Expression& expression) { return calculator_.truth(value(expression), expression.span); }
  std::int64_t integer(const Expression& expression, std::int64_t least, std::int64_t most);
  Type type(const TypeName& name);

  Place place(Word name, std::span<const Selection> parts, Span span);
  /// That of an expression which is only a name, with any indices.
  Place place(const Expression& expression);
  /// Appends the qubits of an operand. A physical qubit, such as `$3`, needs no declaration.
  void select_qubits(const Operand& operand, std::vector<std::uint32_t>& out);
  /// The number of the first of `count` new qubits.
  std::uint32_t allocate_qubits(std::size_t count);
  [[nodiscard]] const std::map<std::uint32_t, Circuit::Register>& physical_qubits() const {
    return physical_;
  }

  /// Hands over each value of a loop's variable until `take` returns false.
  void for_each(const Loop& loop, const std::function<bool(const Value&)>& take);

 private:
  /// Indices, arguments and subroutines inside each other, each of which takes a few kilobytes of stack.
  static constexpr std::size_t deepest_evaluation = 64;

  /// `count` integers, `step` apart.
  struct Range {
    std::int64_t first = 0;
    std::int64_t step = 1;
    std::int64_t count = 0;
  };

  /// With a size, negative bounds count back from it, and missing ones are its ends.
  Range range(const Selection& bounds, std::optional<std::size_t> size);
  /// The positions that are chosen among `size`, and whether that is by a single index.
  std::pair<std::vector<std::uint32_t>, bool> choose(const Selection& selection, std::size_t size, Word name,
                                                     Span span);
  void narrow(Place& place, std::span<const std::uint32_t> members, std::span<const Selection> axes,
              Word name, Span span);
  Value bits_of(Value whole, std::span<const Selection> parts, Word name);
  void follow_width(Word operation, std::uint32_t width, Value& result);
  Value named(const Term& term);
  Value call(const Term& term, bool in_reals);
  Value list(const Term& term);
  std::uint32_t physical_qubit(Word name);

  Recorder& recorder_;
  Calculator& calculator_;
  Memory& memory_;
  Caller caller_;
  std::map<std::uint32_t, Circuit::Register> physical_;
  /// The operands at each depth, kept for their memory.
  std::array<std::vector<Value>, deepest_evaluation> stacks_;
  std::size_t depth_ = 0;
  bool has_warned_of_width_ = false;
};

}  // namespace qpn::formats::qasm
