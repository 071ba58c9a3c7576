#pragma once

#include <span>
#include <utility>

#include "base/diagnostic.hpp"
#include "proofnet/assemble/built.hpp"

namespace qpn {

/// An edge where a link takes it as a premise.
struct Premise {
  EdgeId edge;
  Span span;
};

/// Builds a proof-net link by link. Its callers see to it that each edge is used exactly once, and that
/// sorts agree. A link that does not fit its premises throws an `Error` and adds nothing; `span` is the
/// link's statement.
class ProofBuilder {
 public:
  /// The proof's first names are the sequent's.
  ProofBuilder(std::string title, Sequent sequent, Span span);

  /// A further name, at the next position.
  NameId add_name(Variable variable);
  [[nodiscard]] std::span<const Variable> names() const { return net_.names; }
  /// Where the formulas of axioms are to be made, and those of edges are found.
  Formulas& formulas() { return net_.formulas; }
  [[nodiscard]] FormulaId formula(EdgeId edge) const { return net_.formula(edge); }

  /// The edges of the formula's dual and of the formula, made of atomic axioms.
  std::pair<EdgeId, EdgeId> axiom(FormulaId formula, Span span);
  void cut(Premise a, Premise b, Span span);
  EdgeId tensor(Premise left, Premise right, Span span) {
    return connect(Formulas::Kind::tensor, left, right, span);
  }
  EdgeId par(Premise left, Premise right, Span span) {
    return connect(Formulas::Kind::par, left, right, span);
  }
  EdgeId contract(std::span<const Premise> premises, Span span);
  /// The formula must be a negative atom.
  EdgeId weaken(FormulaId formula, Span span);
  /// One edge for each conclusion of the callee. `names` has this proof's name for each name of the
  /// callee's sequent, all different.
  std::vector<EdgeId> call(ComponentPtr callee, std::span<const NameId> names, Span span);

  /// Checks the edges against the sequent, and then the proof-net's correctness.
  Built conclude(std::span<const Premise> conclusions, Span span, Diagnostics& diagnostics) &&;

 private:
  /// Where a name's value comes from (Def. 5.4).
  struct Origin {
    enum class Kind : std::uint8_t { none, input, link };
    Kind kind = Kind::none;
    Span span;
  };

  EdgeId connect(Formulas::Kind connective, Premise left, Premise right, Span span);
  void produce(NameId name, Span span);
  /// Records the place of the links just added, and checks the proof's size.
  void added(Span span);
  void match_sequent(std::span<const Premise> conclusions, Span span);
  [[nodiscard]] bool is_negative_atom(FormulaId formula) const;
  [[nodiscard]] std::string quoted(FormulaId formula) const;

  std::string title_;
  Sequent sequent_;
  Span span_;
  ProofNet net_;
  /// For each name.
  std::vector<Origin> origins_;
  /// For each link.
  std::vector<Span> places_;
  std::size_t callee_links_ = 0;
  std::size_t callee_parts_ = 0;
};

}  // namespace qpn
