#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "proofnet/formula.hpp"

namespace qpn {

struct Component;
/// The numbers of a box, which this layer carries and never reads.
struct Table;

enum class EdgeId : std::uint32_t { none = UINT32_MAX };
enum class LinkId : std::uint32_t { none = UINT32_MAX };

/// The links of Figure 5, and two more: a `call` stands for a whole callee, and `erased` is what a removed
/// link leaves behind until `compact`.
enum class LinkKind : std::uint8_t { axiom, cut, tensor, par, contract, weaken, box, call, erased };

/// The word for a link in a `proof`: "ax", "cut" and so on.
std::string_view name_of(LinkKind kind);

/// A typed graph of links and edges (Def. 5.2). An edge runs down from its source, of which it is a
/// conclusion, to its target, of which it is a premise. Nothing here checks formulas or correctness.
class ProofNet {
 public:
  /// A callee, with this net's name for each name of its sequent.
  struct Call {
    const Component& callee;
    std::span<const NameId> names;
  };

  std::vector<Variable> names;
  Formulas formulas;

  [[nodiscard]] std::size_t link_count() const { return links_.size(); }
  [[nodiscard]] std::size_t edge_count() const { return edges_.size(); }
  [[nodiscard]] std::size_t box_count() const { return tables_.size(); }
  [[nodiscard]] IdRange<LinkId> links() const { return {links_.size()}; }
  [[nodiscard]] IdRange<EdgeId> edges() const { return {edges_.size()}; }
  /// The edges that have no target.
  [[nodiscard]] std::span<const EdgeId> conclusions() const { return conclusions_; }
  [[nodiscard]] std::vector<FormulaId> conclusion_formulas() const;

  [[nodiscard]] FormulaId formula(EdgeId edge) const { return edges_[index(edge)].formula; }
  [[nodiscard]] LinkId source(EdgeId edge) const { return edges_[index(edge)].source; }
  [[nodiscard]] LinkId target(EdgeId edge) const { return edges_[index(edge)].target; }
  /// The name on an edge whose formula is an atom.
  [[nodiscard]] NameId name(EdgeId edge) const { return formulas.as_atom(formula(edge)).name; }

  [[nodiscard]] LinkKind kind(LinkId link) const { return links_[index(link)].kind; }
  /// The premises and then the conclusions.
  [[nodiscard]] std::span<const EdgeId> ports(LinkId link) const {
    return {ports_.data() + links_[index(link)].first_port, links_[index(link)].port_count};
  }
  [[nodiscard]] std::span<const EdgeId> premises(LinkId link) const {
    return ports(link).first(links_[index(link)].premise_count);
  }
  /// An axiom's are its negative and its positive atom; a box's are its inputs and then its output.
  [[nodiscard]] std::span<const EdgeId> conclusions(LinkId link) const {
    return ports(link).subspan(links_[index(link)].premise_count);
  }
  [[nodiscard]] const std::shared_ptr<const Table>& table(LinkId box) const {
    return tables_[links_[index(box)].contents];
  }
  [[nodiscard]] Call call(LinkId link) const;

  void reserve(std::size_t link_count, std::size_t edge_count);
  NameId add_name(const Variable& variable);
  /// An edge that has no source and no target yet.
  EdgeId add_edge(FormulaId formula);
  LinkId add_link(LinkKind kind, std::span<const EdgeId> premises, std::span<const EdgeId> conclusions);
  void add_box(std::shared_ptr<const Table> table, std::span<const EdgeId> conclusions);
  void add_call(std::shared_ptr<const Component> callee, std::span<const NameId> call_names,
                std::span<const EdgeId> conclusions);
  void add_axiom(EdgeId negative, EdgeId positive);
  void add_cut(EdgeId a, EdgeId b);
  /// Adds a tensor or par link, and gives its conclusion.
  EdgeId add_connective(Formulas::Kind connective, EdgeId left, EdgeId right);
  /// Makes these edges the net's conclusions.
  void conclude(std::vector<EdgeId> conclusions);

  void set_table(LinkId box, std::shared_ptr<const Table> table) {
    tables_[links_[index(box)].contents] = std::move(table);
  }
  /// Gives `edge` the target of `replaced`, or its place among the conclusions.
  void redirect(EdgeId edge, EdgeId replaced);
  /// Turns a link that has two premises into a cut on these edges.
  void turn_into_cut(LinkId link, EdgeId a, EdgeId b);
  /// Removes a link together with its conclusions.
  void erase(LinkId link);
  /// Renumbers links and edges, in their order, without the erased ones.
  void compact();

 private:
  struct Link {
    std::uint32_t first_port;
    std::uint32_t port_count;
    std::uint32_t premise_count;
    /// A position in `tables_` or `calls_`.
    std::uint32_t contents;
    LinkKind kind;
  };
  struct Edge {
    FormulaId formula;
    LinkId source = LinkId::none;
    LinkId target = LinkId::none;
    /// Where the target lists it: in `ports_`, or for no target in `conclusions_`.
    std::uint32_t slot = 0;
  };
  struct Callee {
    std::shared_ptr<const Component> component;
    std::size_t first_name;
  };

  void attach(EdgeId edge, LinkId target, std::size_t slot);

  std::vector<Link> links_;
  std::vector<Edge> edges_;
  std::vector<EdgeId> ports_;
  std::vector<EdgeId> conclusions_;
  std::vector<std::shared_ptr<const Table>> tables_;
  std::vector<Callee> calls_;
  std::vector<NameId> call_names_;
};

}  // namespace qpn
