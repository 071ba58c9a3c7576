#include "proofnet/reduction.hpp"

#include <utility>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

/// The other conclusion of the axiom that `edge` comes from.
EdgeId across_axiom(const ProofNet& net, EdgeId edge) {
  const auto ends = net.conclusions(net.source(edge));
  return ends[0] == edge ? ends[1] : ends[0];
}

/// Climbs the conclusions' formula trees from left to right.
template <class OnLink, class OnLeaf>
void climb_formula_trees(const ProofNet& net, OnLink on_link, OnLeaf on_leaf) {
  std::vector<EdgeId> pending(net.conclusions().rbegin(), net.conclusions().rend());
  while (!pending.empty()) {
    const EdgeId edge = pending.back();
    pending.pop_back();
    const LinkId link = net.source(edge);
    if (net.kind(link) == LinkKind::tensor || net.kind(link) == LinkKind::par) {
      pending.push_back(net.premises(link)[1]);
      pending.push_back(net.premises(link)[0]);
      on_link(link);
    } else {
      on_leaf(edge);
    }
  }
}

}  // namespace

std::optional<Redex> redex_at(const ProofNet& net, LinkId link) {
  if (net.kind(link) != LinkKind::cut) return std::nullopt;
  for (const std::size_t side : {0, 1}) {
    const EdgeId premise = net.premises(link)[side];
    const EdgeId other = net.premises(link)[1 - side];
    const LinkKind above = net.kind(net.source(premise));
    if (above == LinkKind::axiom && across_axiom(net, premise) != other) {
      return Redex{Redex::Rule::axiom, link, premise, other};
    }
    if (above == LinkKind::tensor && net.kind(net.source(other)) == LinkKind::par) {
      return Redex{Redex::Rule::tensor_par, link, premise, other};
    }
  }
  return std::nullopt;
}

void reduce(ProofNet& net, const Redex& redex) {
  net.erase(redex.cut);
  if (redex.rule == Redex::Rule::axiom) {
    net.redirect(redex.other, across_axiom(net, redex.premise));
    net.erase(net.source(redex.premise));
    return;
  }
  const LinkId tensor = net.source(redex.premise);
  const LinkId par = net.source(redex.other);
  const EdgeId tensor_right = net.premises(tensor)[1];
  net.turn_into_cut(tensor, net.premises(tensor)[0], net.premises(par)[0]);
  net.turn_into_cut(par, tensor_right, net.premises(par)[1]);
}

Reduction::Reduction(ProofNet net) : net_(std::move(net)) {}

std::optional<Redex> Reduction::next() {
  for (; !changed_.empty(); changed_.pop_back()) {
    if (const auto redex = redex_at(net_, changed_.back())) return redex;
  }
  for (; unseen_ < net_.link_count(); ++unseen_) {
    if (const auto redex = redex_at(net_, static_cast<LinkId>(unseen_))) return redex;
  }
  return std::nullopt;
}

bool Reduction::step() {
  const std::optional<Redex> redex = next();
  if (!redex) return false;
  if (!changed_.empty()) changed_.pop_back();
  if (redex->rule == Redex::Rule::tensor_par) {
    changed_.push_back(net_.source(redex->other));
    changed_.push_back(net_.source(redex->premise));
  } else if (const LinkId below = net_.target(across_axiom(net_, redex->premise)); below != LinkId::none) {
    changed_.push_back(below);
  }
  reduce(net_, *redex);
  return true;
}

ProofNet Reduction::finish() && {
  while (step()) check_interrupt();
  net_.compact();
  return std::move(net_);
}

ProofNet normal_form(ProofNet net) { return Reduction(std::move(net)).finish(); }

std::vector<bool> formula_tree_links(const ProofNet& net) {
  std::vector<bool> in_tree(net.link_count());
  climb_formula_trees(
      net, [&](LinkId link) { in_tree[index(link)] = true; }, [](EdgeId) {});
  return in_tree;
}

ProofNet polarized_core(ProofNet normal) {
  std::vector<EdgeId> leaves;
  climb_formula_trees(
      normal, [&](LinkId link) { normal.erase(link); }, [&](EdgeId leaf) { leaves.push_back(leaf); });
  if (leaves.size() == normal.conclusions().size()) return normal;
  normal.conclude(std::move(leaves));
  normal.compact();
  return normal;
}

}  // namespace qpn
