#include "proofnet/proof_net.hpp"

#include <array>
#include <utility>

#include "proofnet/component.hpp"

namespace qpn {

std::string_view name_of(LinkKind kind) {
  constexpr std::array words{"ax", "cut", "tensor", "par", "contract", "weaken", "box", "call", "erased"};
  return words[index(kind)];
}

std::vector<FormulaId> ProofNet::conclusion_formulas() const {
  std::vector<FormulaId> found;
  found.reserve(conclusions_.size());
  for (const EdgeId edge : conclusions_) found.push_back(formula(edge));
  return found;
}

ProofNet::Call ProofNet::call(LinkId link) const {
  const Callee& callee = calls_[links_[index(link)].contents];
  return {*callee.component,
          {call_names_.data() + callee.first_name, callee.component->sequent.names.size()}};
}

void ProofNet::reserve(std::size_t link_count, std::size_t edge_count) {
  links_.reserve(link_count);
  edges_.reserve(edge_count);
  ports_.reserve(2 * edge_count);
}

NameId ProofNet::add_name(const Variable& variable) {
  names.push_back(variable);
  return static_cast<NameId>(names.size() - 1);
}

EdgeId ProofNet::add_edge(FormulaId formula) {
  edges_.push_back({formula});
  return static_cast<EdgeId>(edges_.size() - 1);
}

LinkId ProofNet::add_link(LinkKind kind, std::span<const EdgeId> premises,
                          std::span<const EdgeId> conclusions) {
  const auto link = static_cast<LinkId>(links_.size());
  links_.push_back({static_cast<std::uint32_t>(ports_.size()),
                    static_cast<std::uint32_t>(premises.size() + conclusions.size()),
                    static_cast<std::uint32_t>(premises.size()), 0, kind});
  for (const EdgeId edge : premises) {
    ports_.push_back(edge);
    attach(edge, link, ports_.size() - 1);
  }
  for (const EdgeId edge : conclusions) {
    ports_.push_back(edge);
    edges_[index(edge)].source = link;
  }
  return link;
}

void ProofNet::add_box(std::shared_ptr<const Table> table, std::span<const EdgeId> conclusions) {
  add_link(LinkKind::box, {}, conclusions);
  links_.back().contents = tables_.size();
  tables_.push_back(std::move(table));
}

void ProofNet::add_call(std::shared_ptr<const Component> callee, std::span<const NameId> call_names,
                        std::span<const EdgeId> conclusions) {
  add_link(LinkKind::call, {}, conclusions);
  links_.back().contents = calls_.size();
  calls_.push_back({std::move(callee), call_names_.size()});
  call_names_.insert(call_names_.end(), call_names.begin(), call_names.end());
}

void ProofNet::add_axiom(EdgeId negative, EdgeId positive) {
  add_link(LinkKind::axiom, {}, std::array{negative, positive});
}

void ProofNet::add_cut(EdgeId a, EdgeId b) { add_link(LinkKind::cut, std::array{a, b}, {}); }

EdgeId ProofNet::add_connective(Formulas::Kind connective, EdgeId left, EdgeId right) {
  const EdgeId edge = add_edge(formulas.connect(connective, formula(left), formula(right)));
  add_link(connective == Formulas::Kind::tensor ? LinkKind::tensor : LinkKind::par, std::array{left, right},
           std::array{edge});
  return edge;
}

void ProofNet::conclude(std::vector<EdgeId> conclusions) {
  conclusions_ = std::move(conclusions);
  for (std::size_t slot = 0; slot < conclusions_.size(); ++slot)
    attach(conclusions_[slot], LinkId::none, slot);
}

void ProofNet::attach(EdgeId edge, LinkId target, std::size_t slot) {
  edges_[index(edge)].target = target;
  edges_[index(edge)].slot = slot;
  (target == LinkId::none ? conclusions_ : ports_)[slot] = edge;
}

void ProofNet::redirect(EdgeId edge, EdgeId replaced) {
  attach(edge, target(replaced), edges_[index(replaced)].slot);
}

void ProofNet::turn_into_cut(LinkId link, EdgeId a, EdgeId b) {
  erase(link);
  Link& cut = links_[index(link)];
  cut = {cut.first_port, 2, 2, 0, LinkKind::cut};
  attach(a, link, cut.first_port);
  attach(b, link, cut.first_port + 1);
}

void ProofNet::erase(LinkId link) {
  for (const EdgeId edge : conclusions(link)) edges_[index(edge)] = {formula(edge)};
  Link& erased = links_[index(link)];
  erased = {erased.first_port, 0, 0, 0, LinkKind::erased};
}

void ProofNet::compact() {
  std::vector<EdgeId> renumbered(edges_.size());
  std::size_t kept = 0;
  for (const EdgeId edge : edges()) {
    if (source(edge) == LinkId::none) continue;
    renumbered[index(edge)] = static_cast<EdgeId>(kept);
    edges_[kept++] = edges_[index(edge)];
  }
  edges_.resize(kept);

  // Links and ports only ever move towards the front, so this can be done in place.
  kept = 0;
  std::uint32_t slot = 0;
  for (Link link : links_) {
    if (link.kind == LinkKind::erased) continue;
    const auto id = static_cast<LinkId>(kept);
    const std::uint32_t old_first = std::exchange(link.first_port, slot);
    for (std::uint32_t port = 0; port < link.port_count; ++port, ++slot) {
      const EdgeId edge = ports_[slot] = renumbered[index(ports_[old_first + port])];
      if (port < link.premise_count) {
        attach(edge, id, slot);
      } else {
        edges_[index(edge)].source = id;
      }
    }
    links_[kept++] = link;
  }
  links_.resize(kept);
  ports_.resize(slot);
  for (EdgeId& edge : conclusions_) edge = renumbered[index(edge)];
}

}  // namespace qpn
