#pragma once

#include "language/elaborate/program.hpp"

namespace qpn {

Sort sort_of(const syntax::SortExpr& written, const Scope& scope);

/// Whether a sort of a net's `where` is the word `any`, and not a type of that name.
bool is_any(const syntax::SortExpr& written, const NetDeclaration& net);

/// The argument for a `type` parameter: the list of the sort's labels, or the dimension of a quantum one.
Value sort_argument(const syntax::Expr& written, const Scope& scope);
Sort sort_from(const Value& argument);

/// The declaration's scope with its parameters bound.
Scope with_parameters(const NetDeclaration& declaration, std::span<const Value> arguments);

/// The names that `X`, `q[3]` or `q[0..n]` stands for.
std::vector<Name> names_of(const syntax::NameRef& written, Evaluator& evaluator, const Scope& scope);

/// What comes before the body of a box, net or proof, for one list of arguments.
class Heading {
 public:
  /// Gives the position of a name among those of a sequent or a proof.
  using NameTable = std::function<NameId(const Name&, Span)>;

  /// Whether the sequent may have *open* names, whose sort is `any` or made from one, and is yet to be found.
  enum class Sorts : bool { all, some };

  Heading(const NetDeclaration& declared, std::string net_title, Scope with_parameters,
          const Observer& type_observer, Sorts known = Sorts::all);

  /// The sort that a `where` or a `var` gives to a name or, through `any`, the call.
  [[nodiscard]] std::optional<Sort> declared_sort(const Name& name) const;
  [[nodiscard]] bool is_open(const Name& name) const {
    return typing(name.base()).is_any && !given_.contains(name);
  }
  /// For each name of the sequent.
  [[nodiscard]] std::vector<std::optional<Sort>> sorts_so_far() const;
  /// The same, or else an `unbound` error.
  [[nodiscard]] Sort needed_sort(const Name& name, Span span) const;
  void observe(Span span, Sort sort) const;

  FormulaId formula(const syntax::Formula& written, Formulas& formulas, const NameTable& table) const;
  /// Also gives the place of each name's first occurrence.
  Sequent sequent_of(const syntax::SequentExpr& written, std::vector<Span>& places) const;

  const syntax::Net& net;
  const std::string title;
  const Scope scope;
  const Observer& observer;
  Sequent sequent;
  std::vector<Span> name_spans;

 private:
  struct Typing {
    std::optional<Sort> sort;
    bool is_any = false;
  };
  [[nodiscard]] Typing typing(Symbol base) const;
  FormulaId formula(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                    const NameTable& table) const;
  FormulaId indexed(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                    const NameTable& table) const;

  std::uint32_t start_;
  Sorts known_;
  const std::unordered_map<Name, Sort, Hash> given_;
  mutable std::unordered_map<Symbol, Typing, Hash> typings_;
};

}  // namespace qpn
