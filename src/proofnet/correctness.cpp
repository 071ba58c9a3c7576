// A switching cycle is an alternating cycle in a graph with a perfect matching (Retoré). Each edge of the
// net is a matched pair of vertices, its two ends, and a link joins the ends between which a path may
// pass. One depth-first search that shrinks blossoms finds such a cycle (Gabow, Kaplan and Tarjan).

#include "proofnet/correctness.hpp"

#include <algorithm>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"

namespace qpn {
namespace {

/// Vertices 2p and 2p + 1 are matched, and form pair p.
using Vertex = std::uint32_t;
using Pair = std::uint32_t;
constexpr Vertex no_vertex = UINT32_MAX;

constexpr Pair pair_of(Vertex vertex) { return vertex / 2; }
constexpr Vertex mate(Vertex vertex) { return vertex ^ 1U; }

/// The matched graph, read off the net as needed. The pairs are the edges and then one hub for each
/// wide link, which joins each of its ends to both vertices of its hub, in place of a clique.
class MatchedGraph {
 public:
  /// If `follows_data`, no path passes through a box from one input to another.
  MatchedGraph(const ProofNet& net, bool follows_data) : net_(net), follows_data_(follows_data) {
    for (const LinkId link : net.links()) {
      if (!is_switched(link) && net.ports(link).size() > widest_clique) wide_links_.push_back(link);
    }
  }

  [[nodiscard]] std::size_t pair_count() const { return net_.edge_count() + wide_links_.size(); }

  /// The vertex at the other side of the n-th unmatched edge, or `no_vertex` after the last.
  [[nodiscard]] Vertex neighbour(Vertex vertex, std::uint32_t n) const {
    if (pair_of(vertex) >= net_.edge_count()) return end(wide_links_[pair_of(vertex) - net_.edge_count()], n);
    const EdgeId edge{pair_of(vertex)};
    const LinkId link = vertex % 2 == 1 ? net_.target(edge) : net_.source(edge);
    if (link == LinkId::none) return no_vertex;
    if (is_switched(link)) {
      const auto last = static_cast<std::uint32_t>(net_.ports(link).size() - 1);
      if (edge != net_.ports(link)[last]) return end(link, last + n);
      return n < last ? end(link, n) : no_vertex;
    }
    if (net_.ports(link).size() <= widest_clique) return end(link, n);
    const std::size_t hub = std::ranges::lower_bound(wide_links_, link) - wide_links_.begin();
    return n < 2 ? 2 * (net_.edge_count() + hub) + n : no_vertex;
  }

 private:
  /// A cycle could pass twice through a wider one.
  static constexpr std::size_t widest_clique = 3;

  /// Whether every path through the link uses its last port.
  [[nodiscard]] bool is_switched(LinkId link) const {
    if (net_.kind(link) == LinkKind::par || net_.kind(link) == LinkKind::contract) return true;
    return follows_data_ && !net_.conclusions(link).empty() && net_.premises(link).empty() &&
           net_.formulas.has(net_.formula(net_.ports(link).back()), Sign::positive);
  }

  [[nodiscard]] Vertex end(LinkId link, std::uint32_t port) const {
    if (port >= net_.ports(link).size()) return no_vertex;
    return 2 * index(net_.ports(link)[port]) + (port < net_.premises(link).size() ? 1 : 0);
  }

  const ProofNet& net_;
  bool follows_data_;
  std::vector<LinkId> wide_links_;
};

/// The search enters a pair at its *inner* vertex and goes on from the other, *outer* one. Once a blossom
/// absorbs the pair, it can be reached both ways, and the search goes on from its inner vertex too.
class CycleSearch {
 public:
  CycleSearch(const ProofNet& net, bool follows_data)
      : graph_(net, follows_data), visits_(graph_.pair_count()) {}

  /// The pairs of an alternating cycle, in no order, if one can be reached from this vertex through its mate.
  std::vector<Pair> from(Vertex root) {
    if (visits_[pair_of(root)].inner == no_vertex) enter(root, no_vertex);
    while (!scans_.empty()) {
      const Vertex here = scans_.back().vertex;
      const Vertex there = graph_.neighbour(here, scans_.back().next++);
      if (there == no_vertex) {
        visits_[pair_of(here)].on_path = false;
        scans_.pop_back();
        check_interrupt();
        continue;
      }
      const Visit& visit = visits_[pair_of(there)];
      if (visit.inner == no_vertex) {
        enter(there, here);
      } else if (visit.inner != there || visit.blossom != pair_of(there)) {
        absorb(here, there);
      } else if (visit.on_path) {
        return path(here, pair_of(there));
      }
    }
    return {};
  }

  /// Whether the search has gone on from this vertex.
  [[nodiscard]] bool is_outer(Vertex vertex) const {
    const Visit& visit = visits_[pair_of(vertex)];
    return visit.inner == mate(vertex) || (visit.inner == vertex && visit.blossom != pair_of(vertex));
  }

 private:
  struct Visit {
    Vertex inner = no_vertex;
    /// The vertex from which the search came to `inner`.
    Vertex parent = no_vertex;
    /// Leads to the base of the largest blossom that holds the pair, which is itself until it is absorbed.
    Pair blossom = 0;
    /// The unmatched edge that closed the blossom that absorbed it: the end nearer the root, and the other.
    Vertex bridge_above = no_vertex;
    Vertex bridge_below = no_vertex;
    bool on_path = false;
  };
  struct Scan {
    Vertex vertex;
    std::uint32_t next;
  };

  void enter(Vertex inner, Vertex parent) {
    visits_[pair_of(inner)] = {inner, parent, pair_of(inner), no_vertex, no_vertex, true};
    scans_.push_back({mate(inner), 0});
  }

  Pair base(Vertex vertex) {
    Pair pair = pair_of(vertex);
    while (visits_[pair].blossom != pair)
      pair = visits_[pair].blossom = visits_[visits_[pair].blossom].blossom;
    return pair;
  }

  /// An edge between two outer vertices closes a blossom. It is shrunk when the edge is seen from above;
  /// from below, the far end's base is on the path, and nothing happens.
  void absorb(Vertex above, Vertex below) {
    for (Pair pair = base(below); !visits_[pair].on_path; pair = base(visits_[pair].parent)) {
      Visit& visit = visits_[pair];
      visit.blossom = base(above);
      visit.bridge_above = above;
      visit.bridge_below = below;
      scans_.push_back({visit.inner, 0});
    }
  }

  /// The pairs on the alternating path from an outer vertex up to and including `last`.
  [[nodiscard]] std::vector<Pair> path(Vertex first, Pair last) const {
    std::vector<Pair> found;
    std::vector<std::pair<Vertex, Pair>> stretches{{first, last}};
    while (!stretches.empty()) {
      const auto [vertex, goal] = stretches.back();
      stretches.pop_back();
      const Visit& visit = visits_[pair_of(vertex)];
      if (vertex == visit.inner) {
        stretches.emplace_back(visit.bridge_below, pair_of(vertex));
        stretches.emplace_back(visit.bridge_above, goal);
      } else {
        found.push_back(pair_of(vertex));
        if (pair_of(vertex) != goal) stretches.emplace_back(visit.parent, goal);
      }
    }
    return found;
  }

  MatchedGraph graph_;
  std::vector<Visit> visits_;
  std::vector<Scan> scans_;
};

/// Puts the edges among `pairs` in order; each link that they meet has two of them.
std::vector<Crossing> walk(const ProofNet& net, const std::vector<Pair>& pairs) {
  std::vector<bool> on_cycle(net.edge_count());
  for (const Pair pair : pairs) {
    if (pair < net.edge_count()) on_cycle[pair] = true;
  }
  const EdgeId first{*std::ranges::min_element(pairs)};
  std::vector<Crossing> cycle{{first, true}};
  for (;;) {
    const LinkId link = arrival(net, cycle.back());
    const EdgeId next = *std::ranges::find_if(
        net.ports(link), [&](EdgeId edge) { return on_cycle[index(edge)] && edge != cycle.back().edge; });
    if (next == first) return cycle;
    cycle.push_back({next, net.source(next) == link});
  }
}

std::vector<Crossing> find_cycle(const ProofNet& net, bool follows_data) {
  CycleSearch search(net, follows_data);
  for (Pair edge = 0; edge < net.edge_count(); ++edge) {
    if (const std::vector<Pair> pairs = search.from(2 * edge); !pairs.empty()) return walk(net, pairs);
  }
  return {};
}

}  // namespace

std::vector<bool> reached_downwards(const ProofNet& net, EdgeId start) {
  CycleSearch search(net, false);
  invariant(search.from(2 * index(start) + 1).empty(), "paths are sought only in a correct net");
  std::vector<bool> reached(net.edge_count());
  for (Pair edge = 0; edge < net.edge_count(); ++edge) reached[edge] = search.is_outer(2 * edge + 1);
  return reached;
}

std::vector<Crossing> find_switching_cycle(const ProofNet& net) {
  std::vector<Crossing> any = find_cycle(net, false);
  if (any.empty()) return any;
  // A cycle along which each value is computed from the one before is the easiest to explain.
  std::vector<Crossing> causal = find_cycle(net, true);
  return causal.empty() ? any : causal;
}

}  // namespace qpn
