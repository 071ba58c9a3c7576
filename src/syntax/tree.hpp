#pragma once

#include <complex>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/sort.hpp"
#include "base/span.hpp"

/// The syntax tree. It is no deeper than the source's nesting, which is limited: chains of operators,
/// of connectives and of `else if` are flat lists. So its readers may recurse.
namespace qpn::syntax {

/// Without its backticks. `π` is read as `pi`.
struct Identifier {
  Symbol text;
  Span span;
};

// Expressions

struct Expr;
using ExprPtr = std::unique_ptr<Expr>;

enum class Operator : std::uint8_t {
  logical_or,
  logical_xor,
  logical_and,
  logical_not,
  equal,
  /// `=`, which only the items of a query form may hold.
  is,
  not_equal,
  less,
  less_equal,
  greater,
  greater_equal,
  near,
  /// `X ~ [l0, l1]`, which only a whole item of a query form may be.
  likelihood,
  range,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  kron,
  negate,
  power,
  dagger,
};

struct Number {
  std::complex<double> value;
};
/// A bracketed list of plain real numbers, signs allowed, which the parser may give instead of a `List`.
struct NumberRow {
  std::vector<double> values;
};
struct String {
  Label label;
};
struct Word {
  Symbol text;
};
/// A ket, a bra or their outer product. Each side has one character a qubit: `0`, `1`, `+`, `-`,
/// `i` for `+i` or `j` for `-i`. A side that is not written is empty.
struct Dirac {
  std::string ket;
  std::string bra;
};
struct Parenthesized {
  ExprPtr inner;
};
struct Unary {
  Operator op;
  ExprPtr operand;
};
/// Operators of one precedence, applied from the left. Comparisons, ranges and powers have one operator.
struct Chain {
  std::vector<Expr> operands;
  std::vector<Operator> operators;
};
/// `if c0 then r0 else if c1 then r1 else r2`: one more result than conditions.
struct Conditional {
  std::vector<Expr> conditions;
  std::vector<Expr> results;
};
struct Pattern {
  /// None for `_`.
  std::optional<Label> label;
  Span span;
};
struct MatchRow {
  /// As many as the subjects.
  std::vector<Pattern> patterns;
  ExprPtr result;
};
struct Match {
  std::vector<Expr> subjects;
  std::vector<MatchRow> rows;
};
struct Index {
  ExprPtr target;
  std::vector<Expr> indices;
};
/// `items | conditions`, either of which may be empty.
struct FormGroup {
  std::vector<Expr> items;
  std::vector<Expr> conditions;
};
/// What follows the first items of a query form: `f(arguments | conditions; later[0]; later[1])`. Each form
/// checks its own shape. The conditions of `I(A; B | C)` are those of `later[0]`.
struct FormParts {
  std::vector<Expr> conditions;
  std::vector<FormGroup> later;
};
/// A call of a function, a net, a query form or `do`.
struct Call {
  Identifier callee;
  std::vector<Expr> arguments;
  /// Null unless a `;` or `|` is written.
  std::unique_ptr<FormParts> form;
};
struct List {
  std::vector<Expr> items;
  /// `{sun, rain}`, which only a whole argument may be, for a `type` parameter. Its items are `String`s, and
  /// it declares them as labels.
  bool is_sort = false;
};
/// `for variable in expr`, or, with an empty variable, the filter `if expr`.
struct Clause {
  Identifier variable;
  ExprPtr expr;
};
struct Comprehension {
  ExprPtr item;
  std::vector<Clause> clauses;
};

struct Expr {
  Span span;
  std::variant<Number, NumberRow, String, Word, Dirac, Parenthesized, Unary, Chain, Conditional, Match, Index,
               Call, List, Comprehension>
      node;

  template <class Node>
  [[nodiscard]] const Node* as() const {
    return std::get_if<Node>(&node);
  }
};

// Names, sorts and sequents

/// `X`, `q[3]`, `S[0..2, j]`, or `_`. Any index may be a slice.
struct NameRef {
  Identifier base;
  std::vector<Expr> indices;
  Span span;
  /// A bare `_`.
  bool discards = false;
};

struct SortExpr {
  Span span;
  /// The labels of `{...}`, none of them `_`; empty for any other sort.
  std::vector<Pattern> labels;
  /// Otherwise: a `Word` (`bit`, `qubit`, `any`, a type), a `Call` (`qudit(d)`) or a range.
  std::optional<Expr> expr;
};

/// `X, Y : sort`.
struct Typing {
  std::vector<Identifier> names;
  SortExpr sort;
};

struct Formula {
  enum class Kind : std::uint8_t { atom, tensor, par, implication, comb };
  Kind kind = Kind::atom;
  /// Set by an atom's `-`, and flipped by each `^`.
  bool dual = false;
  Span span;
  /// Of an atom.
  NameRef name;
  /// Of a connective: two or more, associated to the right. Parenthesized parts stay nested.
  std::vector<Formula> operands;
  /// Of `tensor(F for ...)`, `par(F for ...)` or `comb(F -o G for ...)`. Its one operand is in their scope.
  std::vector<Clause> clauses;
};

struct SequentExpr {
  std::vector<Formula> left;
  std::vector<Formula> right;
  Span span;
};

// Bodies

enum class BoxKind : std::uint8_t { cpt, value, state, unitary, kraus, povm, instrument, qcpt };

struct BoxBody {
  BoxKind kind = BoxKind::cpt;
  Span kind_span;
  Expr expr;
};

struct Const {
  Identifier name;
  Expr value;
};

struct Statement;
using Block = std::vector<Statement>;

/// `outs ~ KIND expr on inputs;`
struct BoxStatement {
  std::vector<NameRef> outputs;
  BoxBody body;
  std::vector<NameRef> inputs;
};
/// `outs = values;` or a bare `NET(...);`. Whether it is a call, copies or a `value` box depends on
/// what its words mean.
struct Assignment {
  std::vector<NameRef> outputs;
  std::vector<Expr> values;
};
struct Discard {
  std::vector<NameRef> names;
};
struct For {
  Identifier variable;
  Expr list;
  Block body;
};
/// An `if` with its `else if`s; a final `else` is one more block than conditions.
struct If {
  std::vector<Expr> conditions;
  std::vector<Block> blocks;
};
struct Statement {
  Span span;
  std::variant<BoxStatement, Assignment, Discard, Const, For, If> node;
};

/// `NET` or `NET(values)`.
struct NetRef {
  Identifier name;
  std::vector<Expr> arguments;
  Span span;
};

struct ProofLink {
  enum class Kind : std::uint8_t { axiom, cut, tensor, par, contract, weaken, net, conclude };
  Kind kind = Kind::axiom;
  Span span;
  /// However many were written; the elaborator checks the numbers.
  std::vector<Identifier> conclusions;
  std::vector<Identifier> premises;
  /// Of `ax` and `weaken`.
  std::unique_ptr<Formula> formula;
  /// Of a net, with the sequent that renames it, if any.
  std::unique_ptr<NetRef> net;
  std::unique_ptr<SequentExpr> renaming;
};

// Declarations

struct Import {
  /// A file's path, or `bell` for `std.bell`.
  std::string path;
  Span path_span;
  bool is_standard = false;
  std::optional<Identifier> alias;
  /// `with CHANNEL` or `with MODEL(values)`, in which the parameters are in scope.
  std::optional<NetRef> noise;
  /// Those of `as NAME(parameters)`.
  std::vector<Identifier> parameters;
};
struct Function {
  Identifier name;
  std::vector<Identifier> parameters;
  Expr body;
};
struct Type {
  Identifier name;
  SortExpr sort;
};
struct Parameter {
  Identifier name;
  /// `net N`, or `type S`; not both.
  bool is_net = false;
  bool is_type = false;
};
/// A `box`, a `net` or a `proof`.
struct Net {
  Identifier name;
  std::vector<Parameter> parameters;
  SequentExpr sequent;
  std::vector<Typing> where;
  std::variant<BoxBody, Block, std::vector<ProofLink>> body;
  /// The closing brace of a `net` or `proof`.
  Span end;
};
/// `name = value`: an option of a search, or a setting of a noise model. Any name parses.
struct Option {
  Identifier name;
  Expr value;
};
/// `cx`, `rx(θ)` or `_`. Its parameters are in scope in the rule's channel.
struct NoiseGate {
  Identifier name;
  std::vector<Identifier> parameters;
};
/// `gates on qubits : channel;`
struct NoiseRule {
  Span span;
  std::vector<NoiseGate> gates;
  /// Empty without `on`.
  std::vector<Expr> qubits;
  NetRef channel;
};
/// `noise NAME(parameters) { settings and rules }`
struct Noise {
  Identifier name;
  std::vector<Identifier> parameters;
  std::vector<Option> settings;
  std::vector<NoiseRule> rules;
};
struct Query {
  NetRef net;
  std::optional<Expr> expr;
};
struct Assert {
  NetRef net;
  /// `: expr`, or `== NET`.
  std::variant<Expr, NetRef> claim;
};

struct Declaration;
/// `for` over queries, asserts, searches and other loops.
struct Sweep {
  Identifier variable;
  Expr list;
  std::vector<Declaration> body;
};
/// One of the things after the `for` of a search.
struct Unknown {
  /// A `bound` has exactly one unknown, of the last three kinds; no other search has any of those.
  enum class Kind : std::uint8_t { number, box, pure_box, tables, net, classical_net, nonsignalling_net };
  Kind kind = Kind::number;
  Span span;
  /// For `tables`, that word.
  Identifier name;
  /// Of a number: `a = start`, `a in [low, high]` or `a = start in [low, high]`.
  std::optional<Expr> start;
  std::optional<Expr> bounds;
  /// Of a box or a net: its name, sequent and `where`, with no parameters and an empty `Block` for a body.
  std::optional<Net> heading;
  /// Of a box: `= NET`.
  std::optional<NetRef> start_net;
};
/// `GOAL NET(args) : objective for unknowns given constraints with options`, where a fit has `to records` in
/// place of `: objective`. Then `;`, or a block like a sweep's, which runs with the values found.
struct Search {
  enum class Goal : std::uint8_t { maximize, minimize, solve, fit, bound };
  Goal goal = Goal::maximize;
  NetRef net;
  /// Of a fit, its records.
  Expr objective;
  std::vector<Unknown> unknowns;
  /// Each is a `Chain` with one operator: `equal`, `less_equal` or `greater_equal`.
  std::vector<Expr> constraints;
  /// No name comes twice.
  std::vector<Option> options;
  std::vector<Declaration> body;
};
/// A declaration that did not parse, with what it seems to declare, so that uses of it add no errors.
struct Broken {
  std::vector<Identifier> names;
  /// For editors: the declaration less its broken statements, if its head parsed. One at most.
  std::vector<Declaration> remains;
};

struct Declaration {
  Span span;
  /// The `///` lines before it, without their slashes and first space.
  std::string doc;
  /// A `Typing` is a `var`.
  std::variant<Import, Const, Function, Type, Typing, Net, Query, Assert, Sweep, Search, Noise, Broken> node;
};

struct Module {
  std::vector<Declaration> declarations;
  std::vector<Span> comments;
};

}  // namespace qpn::syntax
