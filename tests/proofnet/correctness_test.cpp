#include "proofnet/correctness.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

using namespace qpn;

namespace {

bool is_switched(const ProofNet& net, LinkId link) {
  return net.kind(link) == LinkKind::par || net.kind(link) == LinkKind::contract;
}

/// A graph of the right shape; its formulas mean nothing.
ProofNet random_graph(std::mt19937& random) {
  ProofNet net;
  const FormulaId formula = net.formulas.atom(NameId{0}, Sign::positive);
  std::vector<EdgeId> open;
  const auto add = [&](LinkKind kind, std::size_t premise_count, std::size_t conclusion_count) {
    if (open.size() < premise_count) return;
    std::ranges::shuffle(open, random);
    const std::vector<EdgeId> premises(open.end() - premise_count, open.end());
    open.resize(open.size() - premise_count);
    for (std::size_t i = 0; i < conclusion_count; ++i) open.push_back(net.add_edge(formula));
    net.add_link(kind, premises, std::span(open).last(conclusion_count));
  };
  for (std::size_t n = 2 + random() % 5; n > 0; --n) add(LinkKind::box, 0, 1 + random() % 5);
  for (std::size_t n = random() % 14; n > 0; --n) {
    switch (random() % 6) {
      case 0: add(LinkKind::cut, 2, 0); break;
      case 1:
      case 2: add(LinkKind::tensor, 2, 1); break;
      case 3: add(LinkKind::contract, 3, 1); break;
      default: add(LinkKind::par, 2, 1);
    }
  }
  net.conclude(open);
  return net;
}

/// Whether the switching with this number, which keeps one premise of each switched link, is a forest.
bool is_forest(const ProofNet& net, std::size_t switching) {
  std::vector<std::size_t> tree(net.link_count());
  std::iota(tree.begin(), tree.end(), 0);
  for (const LinkId link : net.links()) {
    std::span<const EdgeId> kept = net.premises(link);
    if (is_switched(net, link)) {
      kept = kept.subspan(switching % kept.size(), 1);
      switching /= net.premises(link).size();
    }
    for (const EdgeId edge : kept) {
      const std::size_t above = tree[index(net.source(edge))];
      const std::size_t below = tree[index(link)];
      if (above == below) return false;
      std::ranges::replace(tree, above, below);
    }
  }
  return true;
}

bool every_switching_is_a_forest(const ProofNet& net) {
  std::size_t switchings = 1;
  for (const LinkId link : net.links()) switchings *= is_switched(net, link) ? net.premises(link).size() : 1;
  while (switchings-- > 0) {
    if (!is_forest(net, switchings)) return false;
  }
  return true;
}

bool is_switching_cycle(const ProofNet& net, const std::vector<Crossing>& cycle) {
  std::set<LinkId> met;
  for (std::size_t i = 0; i < cycle.size(); ++i) {
    const Crossing next = cycle[(i + 1) % cycle.size()];
    const LinkId link = arrival(net, cycle[i]);
    if (link != arrival(net, {next.edge, !next.downwards}) || !met.insert(link).second) return false;
    if (next.edge == cycle[i].edge || (is_switched(net, link) && cycle[i].downwards && !next.downwards))
      return false;
  }
  return true;
}

}  // namespace

TEST_CASE("the checker agrees with an enumeration of switchings, and gives a real cycle") {
  std::mt19937 random(1);
  constexpr int trials = 3000;
  int correct = 0;
  for (int trial = 0; trial < trials; ++trial) {
    CAPTURE(trial);
    const ProofNet net = random_graph(random);
    const std::vector<Crossing> cycle = find_switching_cycle(net);
    REQUIRE(cycle.empty() == every_switching_is_a_forest(net));
    REQUIRE(is_switching_cycle(net, cycle));
    correct += cycle.empty() ? 1 : 0;
  }
  CHECK(correct > trials / 5);
  CHECK(correct < trials * 4 / 5);
}
