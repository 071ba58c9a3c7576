#include "proofnet/assemble/wiring.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

using Role = Wiring::Port::Role;
using Kind = Wiring::Statement::Kind;

/// Makes the proof-net in two passes: the links along each wire, which end in an edge for each port, and
/// then the links of each statement, on those edges.
class Joiner {
 public:
  Joiner(Wiring& wiring, std::span<const WireId> sequent_wires) : wiring_(wiring) {
    constexpr NameId unnamed{UINT32_MAX};
    const std::size_t links = wiring.statements.size() + wiring.ports.size();
    net_.reserve(links, links);
    net_.names.reserve(wiring.wires.size());
    net_.names.assign(wiring.sequent.names.begin(), wiring.sequent.names.end());
    names_.resize(wiring.wires.size(), unnamed);
    for (const NameId name : IdRange<NameId>{sequent_wires.size()})
      names_[index(sequent_wires[index(name)])] = name;
    for (const WireId id : IdRange<WireId>{wiring.wires.size()}) {
      const Wiring::Wire& wire = wiring.at(id);
      if (names_[index(id)] != unnamed || wire.producer == Wiring::no_port) continue;
      names_[index(id)] = wire.named_as == id ? net_.add_name(wire.variable) : names_[index(wire.named_as)];
    }
  }

  ProofNet run() && {
    for (const WireId wire : IdRange<WireId>{wiring_.wires.size()}) {
      if (wiring_.at(wire).producer != Wiring::no_port) join(wire);
    }
    for (std::size_t i = 0; i < wiring_.statements.size(); ++i) {
      check_interrupt();
      const Wiring::Statement& statement = wiring_.statements[i];
      next_port_ = statement.first_port;
      switch (statement.kind) {
        case Kind::box:
        case Kind::copy: add_box(statement.table, wiring_.statements[i + 1].first_port); break;
        case Kind::call: add_call(statement.callee); break;
        case Kind::sequent: add_sequent(); break;
        case Kind::discard: break;
      }
    }
    return std::move(net_);
  }

 private:
  /// A port that is a conclusion has its own sign on its edge. A leaf of a tree has the opposite one,
  /// since a statement is cut against the tree of its dual.
  void join(WireId id) {
    const Wiring::Wire& wire = wiring_.at(id);
    Wiring::Port& producer = wiring_.ports[wire.producer];
    const FormulaId positive = net_.formulas.atom(names_[index(id)], Sign::positive);
    wiring_.find_uses(wire, readers_);
    std::erase_if(readers_, [&](std::uint32_t port) { return wiring_.ports[port].role == Role::discards; });

    if (producer.is_conclusion && readers_.size() == 1 && !wiring_.ports[readers_[0]].is_conclusion) {
      producer.edge = wiring_.ports[readers_[0]].edge = net_.add_edge(positive);
      return;
    }
    const EdgeId demand = gather_readers(positive);
    producer.edge = producer.is_conclusion ? net_.add_edge(positive) : demand;
    if (producer.is_conclusion) net_.add_cut(producer.edge, demand);
  }

  /// One negative edge that stands for all of `readers_`.
  EdgeId gather_readers(FormulaId positive) {
    const FormulaId negative = net_.formulas.dual(positive);
    edges_.clear();
    for (const std::uint32_t port : readers_) {
      Wiring::Port& reader = wiring_.ports[port];
      edges_.push_back(net_.add_edge(negative));
      reader.edge = reader.is_conclusion ? edges_.back() : net_.add_edge(positive);
      if (!reader.is_conclusion) net_.add_axiom(edges_.back(), reader.edge);
    }
    if (edges_.size() == 1) return edges_[0];
    const EdgeId all = net_.add_edge(negative);
    net_.add_link(edges_.empty() ? LinkKind::weaken : LinkKind::contract, edges_, std::array{all});
    return all;
  }

  /// A conclusion that is cut against `tree`.
  EdgeId cut_against(EdgeId tree) {
    const EdgeId conclusion = net_.add_edge(net_.formulas.dual(net_.formula(tree)));
    net_.add_cut(conclusion, tree);
    return conclusion;
  }

  void add_box(const TablePtr& table, std::uint32_t end_port) {
    edges_.clear();
    for (; wiring_.ports[next_port_].role == Role::reads; ++next_port_) {
      edges_.push_back(wiring_.ports[next_port_].edge);
    }
    EdgeId output = wiring_.ports[end_port - 1].edge;
    for (std::uint32_t port = end_port - 1; port-- > next_port_;) {
      output = net_.add_connective(Formulas::Kind::par, wiring_.ports[port].edge, output);
    }
    edges_.push_back(wiring_.ports[next_port_].is_conclusion ? output : cut_against(output));
    net_.add_box(table, edges_);
  }

  /// The tree of one of the sequent's formulas, on the edges of the next ports.
  EdgeId add_tree(const Sequent& sequent, FormulaId formula) {
    call_names_.resize(sequent.names.size());
    return sequent.formulas.fold<EdgeId>(
        formula,
        [&](Atom atom) {
          const EdgeId leaf = wiring_.ports[next_port_++].edge;
          call_names_[index(atom.name)] = net_.name(leaf);
          return leaf;
        },
        [&](Formulas::Kind connective, EdgeId left, EdgeId right) {
          return net_.add_connective(connective, left, right);
        });
  }

  void add_call(const ComponentPtr& callee) {
    const Sequent& sequent = callee->sequent;
    edges_.clear();
    call_names_.clear();
    for (const FormulaId conclusion : sequent.conclusions) {
      const EdgeId tree = add_tree(sequent, sequent.formulas.dual(conclusion));
      edges_.push_back(sequent.formulas.kind(conclusion) == Formulas::Kind::atom ? tree : cut_against(tree));
    }
    net_.add_call(callee, call_names_, edges_);
  }

  void add_sequent() {
    edges_.clear();
    for (const FormulaId formula : wiring_.sequent.conclusions)
      edges_.push_back(add_tree(wiring_.sequent, formula));
    net_.conclude(std::move(edges_));
  }

  Wiring& wiring_;
  ProofNet net_;
  /// For each wire.
  std::vector<NameId> names_;
  std::uint32_t next_port_ = 0;
  // These three are reused from one link to the next.
  std::vector<std::uint32_t> readers_;
  std::vector<EdgeId> edges_;
  std::vector<NameId> call_names_;
};

}  // namespace

void Wiring::find_uses(const Wire& wire, std::vector<std::uint32_t>& uses) const {
  uses.clear();
  for (std::uint32_t port = wire.last_use; port != no_port; port = ports[port].previous_use)
    uses.push_back(port);
  std::ranges::reverse(uses);
}

const Wiring::Statement& Wiring::statement_of(std::uint32_t port) const {
  return *(std::ranges::upper_bound(statements, port, {}, &Statement::first_port) - 1);
}

bool has_name(const Wiring::Wire& wire) {
  const std::string_view base = wire.variable.name.base().text();
  return !base.empty() && base != "_";
}

std::string mention(const Wiring::Wire& wire) {
  return has_name(wire) ? fmt::format("`{}`", wire.variable.name.text()) : "an unnamed result";
}

ProofNet join_by_name(Wiring& wiring, std::span<const WireId> sequent_wires) {
  return Joiner(wiring, sequent_wires).run();
}

}  // namespace qpn
