#pragma once

#include <functional>
#include <unordered_set>

#include "base/diagnostic.hpp"
#include "language/value/cancellation.hpp"
#include "language/value/scope.hpp"

namespace qpn {

/// The names of the net that an expression stands in, or that a query asks about.
class Names {
 public:
  Names() = default;
  Names(const Names&) = delete;
  Names& operator=(const Names&) = delete;
  virtual ~Names() = default;

  /// Whether the word is a name, or the base of indexed ones.
  [[nodiscard]] virtual bool has(Symbol base) const = 0;
  /// Whether some name with this base has indices, and whether one has none.
  [[nodiscard]] virtual bool has(Symbol base, bool indexed) const = 0;
  /// Throws an `unbound` error if there is no such name.
  virtual Named find(const Name& name, Span span) = 0;
  /// The sort of a name, which is not thereby used. Nothing if no name has this base.
  virtual std::optional<Sort> sort_of(const Name& name, Span span) = 0;
  [[nodiscard]] virtual Name spelling(Named name) const = 0;
  /// The label of a classical name, or a random value.
  virtual Value read(Named name) = 0;
  /// Notes that a name is used, though it is passed on unread.
  virtual void touch(Named /*name*/) {}
  virtual void list(std::vector<std::string>& words) const = 0;

  // Only in a query: its forms, its net's labels, and its names inside functions.
  [[nodiscard]] virtual bool is_query() const { return false; }
  [[nodiscard]] virtual bool has_label(Symbol /*word*/) const { return false; }
  virtual Value form(const syntax::Expr& expr, const Scope& scope);
};

class Evaluator {
 public:
  explicit Evaluator(Names* names = nullptr) : names_(names) {}

  /// A constant or, if `Names::read` gives them, a random value. Errors have their place.
  Value evaluate(const syntax::Expr& expr, const Scope& scope);
  /// The same, but a name, a slice or a list of them stays unread.
  Value unread(const syntax::Expr& expr, const Scope& scope);
  /// Reads the names in a value.
  Value read(const Value& value);
  /// Evaluates what `names` is compared with or given, taking words for its labels and checking literals.
  Value beside(const Value& names, const syntax::Expr& expr, const Scope& scope);

  /// For an expression that has just been evaluated, and should have depended on names but does not: throws a
  /// `sort` error if a variable in it hides one.
  void refuse_hidden_name(const syntax::Expr& expr) const;

  [[nodiscard]] static bool is_function(Symbol word, const Scope& scope);

  /// Evaluates, then converts with a function of convert.hpp, so that its errors have a place too.
  template <class Convert>
  auto evaluate(const syntax::Expr& expr, const Scope& scope, const Convert& convert) {
    const auto value = evaluate(expr, scope);
    return located(expr.span, [&] { return convert(value); });
  }

  /// Runs `action`, and gives `span` to an error that has no place.
  template <class Action>
  static auto located(Span span, const Action& action) {
    try {
      return action();
    } catch (Error& error) {
      error.locate(span);
      throw;
    }
  }

  /// If set, is given the value of each literal and each word outside the query forms, and may replace it.
  using Constants = std::function<Value(const Value&)>;
  const Constants* on_constant = on_any_constant;
  /// What each new evaluator of this thread starts with.
  static inline thread_local const Constants* on_any_constant = nullptr;

 private:
  Value node(const syntax::Expr& expr, const Scope& scope);
  /// A part of a list or an argument: unread, but counted as used.
  Value held(const syntax::Expr& expr, const Scope& scope);
  Value truth(const syntax::Expr& expr, const Scope& scope);

  // In words.cpp
  [[nodiscard]] bool means_name(Symbol word, const Scope& scope) const;
  [[nodiscard]] bool means_value(Symbol word, const Scope& scope) const;
  Value word(Symbol word, Span span, const Scope& scope);
  [[nodiscard]] Error unknown(Symbol word, Span span, const Scope& scope, std::string_view kind) const;
  Value call(const syntax::Expr& expr, const Scope& scope);
  Value call(const Definition& definition, const syntax::Call& call, Span span, const Scope& scope);
  Value requirement(const syntax::Expr& expr, const Scope& scope);

  // In comparison.cpp
  /// What a value may change with: nothing; loops and parameters; or the row of a table too.
  enum class Fixity : std::uint8_t { written, constant, varies_by_row };
  Value comparison(const syntax::Chain& chain, const Scope& scope);
  [[nodiscard]] bool is_literal(const syntax::Expr& expr, const Scope& scope) const;
  void check_label(Named name, Label label, Span span) const;
  void check_comparable(const Value& names, const Value& other, Fixity fixity, Span span) const;

  // In cancellation.cpp
  /// The value of an expression that lost digits in doubles, which gave `rough`, from a replay in 256 bits.
  Value with_digits(const syntax::Expr& expr, const Scope& scope, const Value& rough, Loss loss,
                    std::size_t spent_before);

  Value chain(const syntax::Expr& expr, const Scope& scope);
  Value conditional(const syntax::Conditional& conditional, std::size_t first, const Scope& scope);
  Value match(const syntax::Match& match, const Scope& scope);
  Value index(const syntax::Index& index, Span span, const Scope& scope);
  Value select(const Value& target, std::span<const Value> indices, Span span);
  Value comprehension(const syntax::Comprehension& comprehension, const Scope& scope,
                      const std::vector<Value>& assumed);

  Names* names_;
  /// Rises whenever the answer of a query form is used, which tells the variables that hold one.
  std::size_t answers_used_ = 0;
  /// How often a name has been read.
  std::size_t reads_ = 0;
  /// How often a built-in function has given anything but an integer: in all, and before the arguments of
  /// the outermost call of a function.
  std::size_t rounded_calls_ = 0, rounded_before_call_ = 0;
  /// Comparisons are of doubles, which is all that the table of an event has.
  bool is_comparing_ = false;
  /// Whether arithmetic has cancelled in the function that is being called.
  bool has_lost_digits_ = false;
  /// The last use of a variable that is spelt as a name of the queried net.
  syntax::Identifier hiding_;
  /// Subjects whose patterns have been checked, which need not be done again for each row of a table.
  std::unordered_set<const syntax::Expr*> checked_matches_;
};

/// The names that `base` has with these indices, each an integer or a list of them; the last varies fastest.
std::vector<Name> indexed_names(Symbol base, std::span<const Value> indices);

/// The value of `true` or `false`. They come after everything else, since many networks have them as labels.
std::optional<Value> truth_word(Symbol word);

/// The value of a constant, which is computed on first use.
const Value& value_of(const Definition& constant);

/// An error that says that `label` is not among those of a name's sort.
Error not_a_label(Label label, const Variable& variable, Span span);

/// Adds "did you mean", and its fix, if one of the candidates is near.
Error with_suggestion(Error error, std::string_view word, std::span<const std::string> candidates, Span span);

/// Says where an unknown word is declared, if that is later in the file or in a standard module.
bool suggest_declaration(Error& error, Symbol word, const Scope& scope, bool as_net);

/// Moves an error that lies in another file, or is an unmet `require`, to the place of the call that led to
/// it.
void blame_call(Diagnostic& diagnostic, Span call, std::string_view callee);

}  // namespace qpn
