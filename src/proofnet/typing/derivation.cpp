// Sequentialization from the axioms down, by Danos's contraction of a net, with a union-find of the subproofs
// as in Guerrini's unification. A cut or a tensor joins two subproofs, and a par needs its premises in one.
// When no rule applies, the first par left in the order of kingdoms has its premises mixed.

#include "proofnet/typing/derivation.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <optional>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "proofnet/reduction.hpp"
#include "proofnet/typing/par_order.hpp"

namespace qpn {
namespace {

using StepId = std::uint32_t;

class Sequentializer {
 public:
  explicit Sequentializer(const ProofNet& net)
      : net_(net),
        is_tree_(formula_tree_links(net)),
        proofs_(net.link_count()),
        missing_(net.link_count()),
        together_(net.link_count(), 1),
        is_applied_(net.link_count()) {
    for (const LinkId link : net.links()) missing_[index(link)] = net.premises(link).size();
  }

  std::optional<Derivation> run(std::span<const LinkId> pars) && {
    for (const LinkId link : net_.links())
      if (net_.premises(link).empty()) start(link);
    if (!apply_all()) return std::nullopt;
    for (const LinkId par : pars) {
      if (is_applied_[index(par)]) continue;
      if (missing_[index(par)] > 0) return std::nullopt;
      for (const EdgeId premise : net_.premises(par)) mix(proof_of(net_.premises(par)[0]), proof_of(premise));
      if (!apply_all()) return std::nullopt;
    }
    if (std::ranges::count(is_applied_, false) > 0) return std::nullopt;
    std::optional<LinkId> whole;
    for (const LinkId link : net_.links()) whole = whole ? mix(*whole, find(link)) : find(link);
    if (!whole) return Derivation{{Derivation::Step()}};
    for (const StepId weakening : proofs_[index(*whole)].bare_weakenings) {
      const StepId nothing = add_step(LinkId::none, {});
      steps_[weakening].premises = {nothing};
    }
    return premises_first(proofs_[index(*whole)].root);
  }

 private:
  /// A subproof goes by the name of one of its links, to which the others lead.
  struct Subproof {
    LinkId leader = LinkId::none;
    StepId root = 0;
    std::uint32_t size = 1;
    /// Its weakenings that have no premise yet. Any other subproof can become one, in place of a mix.
    std::vector<StepId> bare_weakenings;
    /// The pars that wait for it to be joined with another.
    std::vector<LinkId> waiting;
  };

  LinkId find(LinkId link) {
    while (proofs_[index(link)].leader != link) {
      LinkId& leader = proofs_[index(link)].leader;
      link = leader = proofs_[index(leader)].leader;
    }
    return link;
  }
  LinkId proof_of(EdgeId edge) { return find(net_.source(edge)); }

  StepId add_step(LinkId link, std::vector<StepId> premises) {
    steps_.push_back({link, std::move(premises)});
    return static_cast<StepId>(steps_.size() - 1);
  }

  void start(LinkId link) {
    Subproof& proof = proofs_[index(link)];
    proof = {link, add_step(link, {})};
    if (net_.kind(link) == LinkKind::weaken) proof.bare_weakenings = {proof.root};
    conclude(link, link);
  }

  /// Notes that a link has become the last rule of a subproof, and queues the links that this completes.
  void conclude(LinkId link, LinkId proof) {
    proofs_[index(link)].leader = proof;
    is_applied_[index(link)] = true;
    for (const EdgeId edge : net_.conclusions(link)) {
      const LinkId below = net_.target(edge);
      if (below == LinkId::none || --missing_[index(below)] > 0) continue;
      // Rules that narrow a sequent go first, and the conclusions' tensors last, which keeps subproofs small.
      const LinkKind kind = net_.kind(below);
      ready_[is_par_like(kind)        ? 0
             : kind == LinkKind::cut  ? 1
             : is_tree_[index(below)] ? 3
                                      : 2]
          .push_back(below);
    }
  }

  LinkId unite(LinkId a, LinkId b, StepId root) {
    if (proofs_[index(a)].size < proofs_[index(b)].size) std::swap(a, b);
    Subproof& large = proofs_[index(a)];
    Subproof& small = proofs_[index(b)];
    small.leader = a;
    large.root = root;
    large.size += small.size;
    large.bare_weakenings.insert(large.bare_weakenings.end(), small.bare_weakenings.begin(),
                                 small.bare_weakenings.end());
    // A par that waited for just these two is in both lists, so looking at the shorter one is enough.
    if (large.waiting.size() < small.waiting.size()) std::swap(large.waiting, small.waiting);
    for (const LinkId par : small.waiting) {
      if (is_applied_[index(par)]) continue;
      if (is_ready(par) || ends_wait(par))
        ready_[0].push_back(par);
      else
        large.waiting.push_back(par);
    }
    small.bare_weakenings = {};
    small.waiting = {};
    return a;
  }

  bool is_ready(LinkId par) const { return together_[index(par)] == net_.premises(par).size(); }
  /// Whether the premise that a par waits for is now with its first.
  bool ends_wait(LinkId par) {
    const auto premises = net_.premises(par);
    return proof_of(premises[0]) == proof_of(premises[together_[index(par)]]);
  }

  LinkId mix(LinkId a, LinkId b) {
    if (a == b) return a;
    const auto fitness = [&](LinkId proof) {
      return std::pair(proofs_[index(proof)].bare_weakenings.empty(), proofs_[index(proof)].size);
    };
    const bool is_a_host = fitness(a) < fitness(b);
    Subproof& host = proofs_[index(is_a_host ? a : b)];
    if (host.bare_weakenings.empty())
      return unite(a, b, add_step(LinkId::none, {proofs_[index(a)].root, proofs_[index(b)].root}));
    steps_[host.bare_weakenings.back()].premises = {proofs_[index(is_a_host ? b : a)].root};
    host.bare_weakenings.pop_back();
    return unite(a, b, host.root);
  }

  void try_par(LinkId par) {
    if (is_applied_[index(par)]) return;
    while (!is_ready(par) && ends_wait(par)) ++together_[index(par)];
    const LinkId proof = proof_of(net_.premises(par)[0]);
    if (is_ready(par)) {
      proofs_[index(proof)].root = add_step(par, {proofs_[index(proof)].root});
      return conclude(par, proof);
    }
    proofs_[index(proof)].waiting.push_back(par);
    proofs_[index(proof_of(net_.premises(par)[together_[index(par)]]))].waiting.push_back(par);
  }

  /// Applies rules while any applies. Fails on a cut or tensor whose premises a wrong mix has brought
  /// together.
  bool apply_all() {
    for (;;) {
      auto* const queue = std::ranges::find_if_not(ready_, &std::deque<LinkId>::empty);
      if (queue == ready_.end()) return true;
      check_interrupt();
      const LinkId link = queue->front();
      queue->pop_front();
      if (is_par_like(net_.kind(link))) {
        try_par(link);
        continue;
      }
      const LinkId left = proof_of(net_.premises(link)[0]);
      const LinkId right = proof_of(net_.premises(link)[1]);
      if (left == right) return false;
      conclude(link,
               unite(left, right, add_step(link, {proofs_[index(left)].root, proofs_[index(right)].root})));
    }
  }

  Derivation premises_first(StepId root) {
    std::vector<StepId> order;
    for (std::vector<StepId> pending{root}; !pending.empty();) {
      const auto& premises = steps_[order.emplace_back(pending.back())].premises;
      pending.pop_back();
      pending.insert(pending.end(), premises.begin(), premises.end());
    }
    std::ranges::reverse(order);
    std::vector<StepId> positions(steps_.size());
    Derivation derivation;
    derivation.steps.reserve(order.size());
    for (const StepId step : order) {
      positions[step] = static_cast<StepId>(derivation.steps.size());
      for (StepId& premise : steps_[step].premises) premise = positions[premise];
      derivation.steps.push_back(std::move(steps_[step]));
    }
    return derivation;
  }

  const ProofNet& net_;
  const std::vector<bool> is_tree_;
  std::vector<Derivation::Step> steps_;
  // These four are for each link.
  std::vector<Subproof> proofs_;
  /// The number of its premises that no step concludes yet.
  std::vector<std::uint32_t> missing_;
  /// Of a par: how many of its first premises are known to be in one subproof.
  std::vector<std::uint32_t> together_;
  std::vector<bool> is_applied_;
  /// The links whose premises are all concluded, in four grades of urgency.
  std::array<std::deque<LinkId>, 4> ready_;
};

/// Orders the edges as their formulas stand in the conclusions; those above cuts come before, by their cuts.
std::vector<std::uint32_t> edge_ranks(const ProofNet& net) {
  std::vector<EdgeId> pending;
  for (const LinkId link : net.links())
    if (net.kind(link) == LinkKind::cut)
      pending.insert(pending.end(), net.premises(link).begin(), net.premises(link).end());
  pending.insert(pending.end(), net.conclusions().begin(), net.conclusions().end());
  std::vector<std::uint32_t> ranks(net.edge_count());
  for (auto rank = static_cast<std::uint32_t>(net.edge_count()); !pending.empty();) {
    const auto above = net.premises(net.source(pending.back()));
    ranks[index(pending.back())] = --rank;
    pending.pop_back();
    pending.insert(pending.end(), above.begin(), above.end());
  }
  return ranks;
}

}  // namespace

std::optional<Derivation> sequentialize(const ProofNet& net, std::span<const LinkId> pars) {
  return Sequentializer(net).run(pars);
}

Derivation sequentialize(const ProofNet& net) {
  auto derivation = sequentialize(net, likely_kingdom_order(net));
  if (!derivation) derivation = sequentialize(net, kingdom_order(net));
  if (!derivation) broken_invariant("a correct net has a derivation");
  return *std::move(derivation);
}

std::string_view rule_of(const ProofNet& net, const Derivation::Step& step) {
  if (step.link == LinkId::none) return "mix";
  return name_of(net.kind(step.link) == LinkKind::call ? LinkKind::box : net.kind(step.link));
}

void each_conclusion(const ProofNet& net, const Derivation& derivation,
                     const std::function<void(std::size_t, std::span<const EdgeId>)>& visit) {
  const std::vector<std::uint32_t> ranks = edge_ranks(net);
  std::vector<std::vector<EdgeId>> open(derivation.steps.size());
  for (std::size_t i = 0; i < derivation.steps.size(); ++i) {
    check_interrupt();
    const auto& [link, premises] = derivation.steps[i];
    std::vector<EdgeId>& edges = open[i];
    for (const StepId premise : premises) {
      const std::vector<EdgeId> given = std::move(open[premise]);
      edges.insert(edges.end(), given.begin(), given.end());
    }
    if (link != LinkId::none) {
      std::erase_if(edges, [&net, used = link](EdgeId edge) { return net.target(edge) == used; });
      edges.insert(edges.end(), net.conclusions(link).begin(), net.conclusions(link).end());
    }
    std::ranges::sort(edges, {}, [&](EdgeId edge) { return ranks[index(edge)]; });
    visit(i, edges);
  }
}

std::vector<double> conclusion_sizes(const ProofNet& net, const Derivation& derivation) {
  std::vector<double> atoms(net.edge_count());
  std::vector<double> sizes;
  sizes.reserve(derivation.steps.size());
  for (const auto& [link, premises] : derivation.steps) {
    double size = 0;
    for (const StepId premise : premises) size += sizes[premise];
    if (link != LinkId::none) {
      double taken = 0;
      for (const EdgeId edge : net.premises(link)) taken += atoms[index(edge)];
      size -= taken;
      for (const EdgeId edge : net.conclusions(link)) {
        double& count = atoms[index(edge)];
        if (net.kind(link) == LinkKind::tensor || net.kind(link) == LinkKind::par)
          count = taken;
        else
          net.formulas.each_atom(net.formula(edge), [&](Atom /*which*/) { ++count; });
        size += count;
      }
    }
    sizes.push_back(size);
  }
  return sizes;
}

}  // namespace qpn
