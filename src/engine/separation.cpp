#include <algorithm>
#include <vector>

#include "base/ids.hpp"
#include "engine/engine.hpp"

namespace qpn {
namespace {

using Vertex = std::uint32_t;

/// The neighbours of each vertex in one direction.
class Neighbours {
 public:
  Neighbours(std::size_t vertices, const std::vector<Vertex>& from, const std::vector<Vertex>& to)
      : starts_(vertices + 1), targets_(to.size()) {
    for (const Vertex vertex : from) ++starts_[vertex];
    for (std::size_t vertex = 1; vertex <= vertices; ++vertex) starts_[vertex] += starts_[vertex - 1];
    for (std::size_t edge = 0; edge < from.size(); ++edge) targets_[--starts_[from[edge]]] = to[edge];
  }

  [[nodiscard]] std::span<const Vertex> of(Vertex vertex) const {
    return {targets_.data() + starts_[vertex], targets_.data() + starts_[vertex + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<Vertex> targets_;
};

}  // namespace

// Shachter's Bayes ball. The vertices are the names and then the nodes.
bool separated(const Qbn& net, std::span<const NameId> a, std::span<const NameId> b,
               std::span<const NameId> given) {
  std::vector<Vertex> tails, heads;
  const auto add_edge = [&](std::size_t tail, std::size_t head) {
    tails.push_back(tail);
    heads.push_back(head);
  };
  for (std::size_t node = 0; node < net.nodes.size(); ++node) {
    for (const NameId name : net.inputs_of(net.nodes[node])) add_edge(index(name), net.names.size() + node);
    for (const NameId name : net.outputs_of(net.nodes[node])) add_edge(net.names.size() + node, index(name));
  }
  const std::size_t vertices = net.names.size() + net.nodes.size();
  const Neighbours children(vertices, tails, heads), parents(vertices, heads, tails);

  std::vector<bool> known(vertices), passed_up(vertices), passed_down(vertices);
  for (const NameId name : given) known[index(name)] = true;
  struct Arrival {
    Vertex vertex;
    bool from_child;
  };
  std::vector<Arrival> pending;
  for (const NameId name : a) pending.push_back({static_cast<Vertex>(name), true});
  while (!pending.empty()) {
    const auto [vertex, from_child] = pending.back();
    pending.pop_back();
    if (from_child != known[vertex] && !passed_up[vertex]) {
      passed_up[vertex] = true;
      for (const Vertex parent : parents.of(vertex)) pending.push_back({parent, true});
    }
    if (!known[vertex] && !passed_down[vertex]) {
      passed_down[vertex] = true;
      for (const Vertex child : children.of(vertex)) pending.push_back({child, false});
    }
  }
  return std::ranges::none_of(b, [&](NameId name) { return passed_down[index(name)]; });
}

}  // namespace qpn
