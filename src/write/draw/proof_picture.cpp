#include "write/draw/proof_picture.hpp"

#include <algorithm>
#include <numeric>

#include "proofnet/component.hpp"
#include "proofnet/reduction.hpp"
#include "qbn/table.hpp"

namespace qpn::drawing {
namespace {

constexpr Notation paper_notation{" ⊗ ", " ⅋ ", " ⊸ ", "⁺", "⁻"};
constexpr std::size_t longest_title = 40;
constexpr std::size_t longest_compound = 90;

/// Leads each edge from the top row straight to the root of its tree of links, and drops the other edges. A
/// deep tree makes long edges, which take Graphviz many seconds.
void flatten_trees(Graph& graph) {
  std::vector<std::size_t> below(graph.nodes.size());
  std::iota(below.begin(), below.end(), 0);
  for (const Graph::Edge& edge : graph.edges) below[edge.from] = edge.to;
  std::erase_if(graph.edges,
                [&](const Graph::Edge& edge) { return graph.nodes[edge.from].row != Graph::Node::Row::top; });
  for (Graph::Edge& edge : graph.edges) {
    while (below[edge.to] != edge.to) edge.to = below[edge.to];
  }
}

}  // namespace

ProofPicture::ProofPicture(const ProofNet& net, Colour tree_colour)
    : net_(net),
      tree_colour_(tree_colour),
      in_tree_(formula_tree_links(net)),
      highlighted_(net.edge_count()) {}

bool ProofPicture::is_on_top(LinkId link) const {
  return net_.premises(link).empty() && net_.kind(link) != LinkKind::erased;
}

bool ProofPicture::is_box(LinkId link) const {
  return net_.kind(link) == LinkKind::box || net_.kind(link) == LinkKind::call;
}

Pen ProofPicture::pen(LinkId link) const {
  return in_tree_[index(link)] ? Pen{.colour = tree_colour_, .dashed = true} : Pen{};
}

std::string ProofPicture::label(LinkId link) const {
  switch (net_.kind(link)) {
    case LinkKind::tensor: return "⊗";
    case LinkKind::par: return "⅋";
    case LinkKind::contract: return "c";
    case LinkKind::weaken: return "w";
    case LinkKind::call: return shortened(net_.call(link).callee.title, longest_title);
    case LinkKind::box: break;
    default: return std::string(name_of(net_.kind(link)));
  }
  if (const std::string& title = net_.table(link)->title; !title.empty())
    return shortened(title, longest_title);
  std::string outputs;
  net_.formulas.each_atom(net_.formula(net_.conclusions(link).back()), [&](Atom atom) {
    outputs += (outputs.empty() ? "" : ", ") + net_.names[index(atom.name)].name.text();
  });
  return outputs;
}

std::string ProofPicture::label(EdgeId edge) const {
  const FormulaId formula = net_.formula(edge);
  return spell(
      net_.formulas, formula, [&](NameId name) { return net_.names[index(name)].name.text(); },
      net_.formulas.kind(formula) == Formulas::Kind::atom ? std::string::npos : longest_compound,
      paper_notation);
}

Graph ProofPicture::graph() const {
  using Node = Graph::Node;
  Graph graph;
  std::vector<std::size_t> nodes(net_.link_count());
  for (const LinkId link : net_.links()) {
    if (net_.kind(link) == LinkKind::erased) continue;
    nodes[index(link)] = graph.nodes.size();
    graph.nodes.push_back({label(link), is_box(link) ? Node::Outline::rectangle : Node::Outline::none,
                           is_box(link) ? 48.0 : 16.0, is_box(link) ? 26.0 : 16.0, pen(link).colour,
                           colours::paper, is_on_top(link) ? Node::Row::top : Node::Row::any});
  }
  for (const EdgeId edge : net_.edges()) {
    const LinkId source = net_.source(edge);
    if (source == LinkId::none) continue;
    const bool is_conclusion = net_.target(edge) == LinkId::none;
    if (is_conclusion) graph.nodes.push_back({.row = Node::Row::bottom});
    graph.edges.push_back({nodes[index(source)],
                           is_conclusion ? graph.nodes.size() - 1 : nodes[index(net_.target(edge))],
                           label(edge), pen(source), is_highlighted(edge)});
  }
  return graph;
}

std::vector<LinkId> ProofPicture::top_row() const {
  // Only the order matters, so labels, and the long edges to the bottom row, would just slow Graphviz down.
  Graph bare = graph();
  for (Graph::Edge& edge : bare.edges) edge.label.clear();
  for (Graph::Node& node : bare.nodes) {
    if (node.row == Graph::Node::Row::bottom) node.row = Graph::Node::Row::any;
  }
  if (bare.edges.size() > most_polished_edges) flatten_trees(bare);
  const Layout layout = lay_out(bare);
  std::vector<double> positions(net_.link_count());
  std::vector<LinkId> row;
  auto centre = layout.centres.begin();
  for (const LinkId link : net_.links()) {
    if (net_.kind(link) != LinkKind::erased) positions[index(link)] = centre++->x;
    if (is_on_top(link)) row.push_back(link);
  }
  std::ranges::stable_sort(row, {}, [&](LinkId link) { return positions[index(link)]; });
  return row;
}

}  // namespace qpn::drawing
