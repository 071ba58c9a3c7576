#include "proofnet/typing/par_order.hpp"

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "proofnet/correctness.hpp"

namespace qpn {
namespace {

/// The edges that lie on a cycle of the links that are left, by Tarjan's search for bridges.
std::vector<bool> edges_on_cycles(const ProofNet& net, const std::vector<bool>& is_removed) {
  struct Frame {
    LinkId link;
    EdgeId entry;
    std::size_t next_port = 0;
  };
  std::vector<bool> on_cycle(net.edge_count());
  std::vector<std::uint32_t> number(net.link_count());
  std::vector<std::uint32_t> lowest(net.link_count());
  std::vector<Frame> path;
  std::uint32_t count = 0;
  const auto enter = [&](LinkId link, EdgeId entry) {
    number[index(link)] = lowest[index(link)] = ++count;
    path.push_back({link, entry});
  };
  for (const LinkId root : net.links()) {
    if (number[index(root)] == 0 && !is_removed[index(root)]) enter(root, EdgeId::none);
    while (!path.empty()) {
      const auto [link, entry, port] = path.back();
      if (path.back().next_port++ == net.ports(link).size()) {
        path.pop_back();
        if (path.empty()) break;
        const std::size_t above = index(path.back().link);
        lowest[above] = std::min(lowest[above], lowest[index(link)]);
        on_cycle[index(entry)] = lowest[index(link)] <= number[above];
        continue;
      }
      const EdgeId edge = net.ports(link)[port];
      const LinkId other = net.source(edge) == link ? net.target(edge) : net.source(edge);
      if (edge == entry || other == LinkId::none || is_removed[index(other)]) continue;
      if (number[index(other)] == 0) {
        enter(other, edge);
      } else {
        lowest[index(link)] = std::min(lowest[index(link)], number[index(other)]);
        on_cycle[index(edge)] = true;
      }
    }
  }
  return on_cycle;
}

}  // namespace

// A par whose conclusion is a bridge can come last, and a correct net has one (Danos's splitting par).
std::vector<LinkId> kingdom_order(const ProofNet& net) {
  std::vector<LinkId> order;
  std::vector<bool> is_removed(net.link_count());
  // The edges that have no par or contraction left below them, and may have one above.
  std::vector<EdgeId> lowest(net.conclusions().begin(), net.conclusions().end());
  for (const LinkId link : net.links())
    if (net.kind(link) == LinkKind::cut)
      lowest.insert(lowest.end(), net.premises(link).begin(), net.premises(link).end());
  while (!lowest.empty()) {
    check_interrupt();
    const std::vector<bool> on_cycle = edges_on_cycles(net, is_removed);
    const std::size_t removed_before = order.size();
    std::vector<EdgeId> waiting;
    while (!lowest.empty()) {
      const EdgeId edge = lowest.back();
      lowest.pop_back();
      const LinkId link = net.source(edge);
      if (is_par_like(net.kind(link))) {
        if (on_cycle[index(edge)]) {
          waiting.push_back(edge);
          continue;
        }
        is_removed[index(link)] = true;
        order.push_back(link);
      }
      lowest.insert(lowest.end(), net.premises(link).begin(), net.premises(link).end());
    }
    invariant(waiting.empty() || order.size() > removed_before, "a correct net has a splitting par");
    lowest = std::move(waiting);
  }
  std::ranges::reverse(order);
  return order;
}

// A switching path that goes up through a par reaches all that must come before it. So this is the order in
// which a depth-first search along such paths finishes them.
std::vector<LinkId> likely_kingdom_order(const ProofNet& net) {
  struct Frame {
    Crossing crossing;
    std::size_t next_port = 0;
  };
  std::vector<LinkId> order;
  std::vector<bool> is_seen(2 * net.edge_count());
  std::vector<bool> on_path(net.edge_count());
  // Two ways into a link lead to all of its other edges, so a wide one is not scanned once for each.
  std::vector<std::uint8_t> entries(net.link_count());
  std::vector<Frame> path;
  const auto enter = [&](Crossing crossing) {
    const std::size_t edge = index(crossing.edge);
    const std::size_t way = 2 * edge + (crossing.downwards ? 1 : 0);
    const LinkId link = arrival(net, crossing);
    if (link == LinkId::none || is_seen[way] || on_path[edge]) return;
    is_seen[way] = true;
    const bool is_switched = is_par_like(net.kind(link));
    if (!is_switched && entries[index(link)] == 2) return;
    if (!is_switched) ++entries[index(link)];
    on_path[edge] = true;
    path.push_back({crossing, is_switched && crossing.downwards ? net.premises(link).size() : 0});
  };
  for (const LinkId root : net.links()) {
    if (is_par_like(net.kind(root))) enter({net.conclusions(root)[0], false});
    while (!path.empty()) {
      const auto [crossing, port] = path.back();
      const LinkId link = arrival(net, crossing);
      if (path.back().next_port++ < net.ports(link).size()) {
        enter({net.ports(link)[port], port >= net.premises(link).size()});
        continue;
      }
      if (is_par_like(net.kind(link)) && !crossing.downwards) order.push_back(link);
      on_path[index(crossing.edge)] = false;
      path.pop_back();
    }
  }
  return order;
}

}  // namespace qpn
