#pragma once

#include "language/elaborate/program.hpp"

namespace qpn {

Sort sort_of(const syntax::SortExpr& written, const Scope& scope);

/// The names that `X`, `q[3]` or `q[0..n]` stands for.
std::vector<Name> names_of(const syntax::NameRef& written, Evaluator& evaluator, const Scope& scope);

/// What comes before the body of a box, net or proof, for one list of arguments.
class Heading {
 public:
  /// Gives the position of a name among those of a sequent or a proof.
  using NameTable = std::function<NameId(const Name&, Span)>;

  Heading(const NetDeclaration& declared, std::string net_title, Scope with_parameters,
          const Observer& type_observer);

  /// The sort that a `where` or a `var` gives to a name.
  [[nodiscard]] std::optional<Sort> declared_sort(Symbol base) const;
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
  FormulaId formula(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                    const NameTable& table) const;
  FormulaId indexed(const syntax::Formula& written, const Scope& within, Formulas& formulas,
                    const NameTable& table) const;

  std::uint32_t start_;
  mutable std::unordered_map<Symbol, std::optional<Sort>, Hash> sorts_;
};

}  // namespace qpn
