#pragma once

#include <functional>
#include <optional>
#include <variant>
#include <vector>

#include "read/formats/scanner.hpp"

/// The statements of an OpenQASM program. Their words point into its file.
namespace qpn::formats::qasm {

/// One step in the evaluation of an expression, which takes its operands from a stack.
struct Term {
  enum class Kind : std::uint8_t { literal, name, element, function, cast, sized_cast, unary, binary };
  Kind kind;
  /// The literal, the name or the operator. A power is always spelt `**`.
  Word word;
};

struct Expression {
  /// In postfix order; none where an optional expression is left out.
  std::vector<Term> terms;
  Span span;

  [[nodiscard]] bool given() const { return !terms.empty(); }
};

/// A set, or else one index, `first:last` or `first:step:last`.
struct Selection {
  std::vector<Expression> items;
  bool is_set = false;
};

/// A register, or the part of it that is selected.
struct Operand {
  Word name;
  Selection part;
  Span span;
};

struct Statement;
using Block = std::vector<Statement>;

/// `ctrl`, `negctrl`, `inv` or `pow`.
struct Modifier {
  Word keyword;
  Expression amount;
};

struct GateCall {
  std::vector<Modifier> modifiers;
  Word name;
  std::vector<Expression> arguments;
  std::vector<Operand> operands;
};

struct Definition {
  Word name;
  std::vector<Word> parameters;
  std::vector<Word> qubits;
  Block body;
};

/// A declaration with a value is this, and then an assignment or a measurement.
struct Declaration {
  Word type;
  Word name;
  Expression size;
};

struct Alias {
  Word name;
  std::vector<Operand> parts;
};

struct Assignment {
  Operand target;
  Expression value;
};

struct Measurement {
  Operand qubits;
  std::optional<Operand> bits;
};

/// A `reset`; or a `barrier` or `delay`, which changes no state.
struct Instruction {
  bool resets = false;
  std::vector<Operand> operands;
};

struct Branch {
  Expression condition;
  Block when_true;
  Block when_false;
};

struct Switch {
  struct Case {
    /// None for `default`.
    std::vector<Expression> values;
    Block body;
  };
  Expression subject;
  std::vector<Case> cases;
};

struct Loop {
  Word name;
  Selection values;
  Block body;
};

struct Statement {
  std::variant<GateCall, Definition, Declaration, Alias, Assignment, Measurement, Instruction, Branch, Switch,
               Loop, Block>
      form;
  Span span;
};

/// Hands over the program's statements one at a time. Throws an `Error` at the first that does not parse.
void parse(const SourceFile& file, const std::function<void(Statement&)>& take);

}  // namespace qpn::formats::qasm
