#pragma once

#include <functional>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "read/formats/scanner.hpp"

/// The statements of an OpenQASM program. Their words point into its file.
namespace qpn::formats::qasm {

struct Term;

struct Expression {
  /// In postfix order; none where an optional expression is left out.
  std::vector<Term> terms;
  Span span;

  [[nodiscard]] bool given() const { return !terms.empty(); }
};

/// What is chosen along one axis: an index or a set in `first`, or a range.
struct Selection {
  Expression first;
  Expression step;
  Expression last;
  bool is_range = false;
  /// False after a comma, where it chooses along the next axis.
  bool opens_brackets = true;
};

/// One step in the evaluation of an expression, which takes its operands from a stack.
struct Term {
  enum class Kind : std::uint8_t {
    literal,
    name,
    call,
    /// Its argument, if any, is the width.
    cast,
    list,
    /// The duration of a block, which only a device knows.
    timing,
    unary,
    binary,
    /// Selects bits of a value that has no name.
    selection,
    /// Follows the left operand of `&&` or `||`, which may settle it.
    shortcut
  };
  Kind kind;
  /// The literal, the name or the operator. A power is always spelt `**`.
  Word word;
  std::vector<Expression> arguments;
  std::vector<Selection> parts;
};

/// Visits these terms, and those in their arguments and indices.
void each_term(std::span<const Term> terms, const std::function<void(const Term&)>& visit);
bool has_call(std::span<const Term> terms);

/// A register or variable, or the part of it that is selected.
struct Operand {
  Word name;
  std::vector<Selection> parts;
  Span span;
};

struct Statement;
using Block = std::vector<Statement>;

/// `ctrl`, `negctrl`, `inv` or `pow`.
struct Modifier {
  Word keyword;
  Expression amount;
};

/// Also the call of a subroutine as a statement.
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
  bool is_opaque = false;
};

/// A type as it is written; for an array, that of its elements.
struct TypeName {
  /// Empty where the type is left out.
  Word keyword;
  Expression size;
  bool is_array = false;
  /// Empty for an array parameter that gives only its number of axes.
  std::vector<Expression> shape;

  [[nodiscard]] bool holds_qubits() const { return keyword.text == "qubit" || keyword.text == "qreg"; }
};

/// An expression, or else a measurement.
struct Source {
  Expression value;
  std::optional<Operand> measured;

  [[nodiscard]] bool given() const { return value.given() || measured.has_value(); }
};

struct Declaration {
  /// `const`, `input`, `output`, `readonly`, `mutable`, or empty.
  std::string_view qualifier;
  TypeName type;
  Word name;
  Source source;
};

struct Subroutine {
  Word name;
  std::vector<Declaration> parameters;
  TypeName result;
  Block body;
  bool is_extern = false;
};

struct Alias {
  Word name;
  std::vector<Operand> parts;
};

struct Assignment {
  Operand target;
  /// That of a compound assignment, without its `=`; else empty.
  Word operation;
  Source source;
};

struct Measurement {
  Operand qubits;
  std::optional<Operand> bits;
};

/// A `reset`, `barrier` or `delay`.
struct Instruction {
  Word keyword;
  Expression time;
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
  TypeName type;
  Word name;
  Selection values;
  Block body;
};

struct While {
  Expression condition;
  Block body;
};

/// `break`, `continue`, `end` or `return`.
struct Jump {
  Word keyword;
  Source source;
};

struct Pragma {
  /// The whole line.
  Word text;
};

struct Statement {
  std::variant<GateCall, Definition, Declaration, Subroutine, Alias, Assignment, Measurement, Instruction,
               Branch, Switch, Loop, While, Jump, Pragma, Block>
      form;
  Span span;
};

/// Hands over the program's statements one at a time, with its version: 2 or 3. Throws an `Error` at the
/// first that does not parse.
void parse(const SourceFile& file, const std::function<void(Statement&, int version)>& take);

}  // namespace qpn::formats::qasm
