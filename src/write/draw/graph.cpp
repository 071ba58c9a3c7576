#include "write/draw/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "base/ids.hpp"
#include "write/draw/graphviz.hpp"
#include "write/draw/size_limit.hpp"

namespace qpn::drawing {
namespace {

using Outline = Graph::Node::Outline;
using Row = Graph::Node::Row;
constexpr double pixels_per_inch = 72;
constexpr double graph_margin = 12;
/// Graphviz takes about ten seconds for this many.
constexpr std::size_t most_rows_crossed = 14'000;

std::string dot_string(std::string_view text) {
  std::string escaped;
  for (const char c : escape_markup(text)) escaped += c == '\\' ? "\\\\" : std::string(1, c);
  return '"' + escaped + '"';
}

std::string geometry(const Graph::Node& node) {
  constexpr std::array shapes{"plaintext", "box", "ellipse"};
  return fmt::format("shape={}, width={:.3f}, height={:.3f}", shapes[index(node.outline)],
                     node.width / pixels_per_inch, node.height / pixels_per_inch);
}

template <class NodeAttributes, class EdgeAttributes>
std::string write_graph(const Graph& graph, std::string_view settings, NodeAttributes of_node,
                        EdgeAttributes of_edge) {
  std::string text = fmt::format("digraph {{\n  graph [nodesep=0.3, ranksep=0.35];\n{}", settings);
  std::array<std::string, 3> rows;
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    text += fmt::format("  n{} [{}, {}];\n", i, of_node(graph.nodes[i]), geometry(graph.nodes[i]));
    rows[index(graph.nodes[i].row)] += fmt::format(" n{};", i);
  }
  if (const std::string& top = rows[index(Row::top)]; !top.empty()) text += "  { rank=source;" + top + " }\n";
  if (const std::string& bottom = rows[index(Row::bottom)]; !bottom.empty())
    text += "  { rank=sink;" + bottom + " }\n";
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    text += fmt::format("  n{} -> n{} [{}];\n", graph.edges[i].from, graph.edges[i].to, of_edge(i));
  }
  return text + "}\n";
}

/// The graph with blanks for its text, so that Graphviz's answer is simple to read. An edge's colour is its
/// number. Large graphs get less polish, which would take minutes.
std::string blank_dot_text(const Graph& graph) {
  const std::string settings = std::string(graph.edges.size() > most_polished_edges
                                               ? "  graph [nslimit=4, mclimit=0.3, splines=polyline];\n"
                                               : "") +
                               "  node [fixedsize=true];\n  edge [dir=none];\n";
  const auto of_edge = [&](std::size_t i) {
    std::string colour = fmt::format("color=\"#{:06x}\"", i);
    if (graph.edges[i].label.empty()) return colour;
    return fmt::format(
        R"({}, label=<<table border="0" fixedsize="true" width="{:.0f}" height="16"><tr><td></td></tr></table>>)",
        colour, text_width(graph.edges[i].label, edge_font_size, Text::Font::formula) + 10);
  };
  return write_graph(
      graph, settings, [](const Graph::Node&) { return "label=\"\""; }, of_edge);
}

/// Reads `dot -Tplain`, whose lines are `graph SCALE WIDTH HEIGHT`, `node NAME X Y ...` and
/// `edge FROM TO COUNT X Y ... [LABEL X Y] STYLE COLOUR`, in inches from the bottom left.
Layout read_layout(const Graph& graph, const std::string& plain) {
  Layout layout{0, 0, std::vector<Point>(graph.nodes.size()), std::vector<Layout::Route>(graph.edges.size())};
  std::istringstream lines(plain);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream stream(line);
    std::vector<std::string> words;
    for (std::string word; stream >> word;) words.push_back(word);
    const auto pixels = [&](std::size_t word) { return std::stod(words.at(word)) * pixels_per_inch; };
    const auto point = [&](std::size_t word) {
      return Point{graph_margin + pixels(word), layout.height - graph_margin - pixels(word + 1)};
    };
    if (line.starts_with("graph")) {
      layout.width = pixels(2) + 2 * graph_margin;
      layout.height = pixels(3) + 2 * graph_margin;
    } else if (line.starts_with("node")) {
      layout.centres.at(std::stoul(words.at(1).substr(1))) = point(2);
    } else if (line.starts_with("edge")) {
      const std::size_t edge = std::stoul(words.back().substr(1), nullptr, 16);
      Layout::Route& route = layout.routes.at(edge);
      for (std::size_t i = 0; i < std::stoul(words.at(3)); ++i) route.points.push_back(point(4 + 2 * i));
      if (!graph.edges[edge].label.empty()) route.label = point(words.size() - 4);
    }
  }
  return layout;
}

/// About how many rows all the edges cross together, which is what a layout costs. Each node is put as low as
/// it can go. The estimate is good where each edge comes after those that lead to it.
std::size_t rows_crossed(const Graph& graph) {
  std::vector<std::int64_t> highest(graph.nodes.size());
  for (const Graph::Edge& edge : graph.edges)
    highest[edge.to] = std::max(highest[edge.to], highest[edge.from] + 1);
  std::vector<std::int64_t> lowest(graph.nodes.size(), INT64_MAX);
  const auto row = [&](std::size_t node) { return lowest[node] == INT64_MAX ? highest[node] : lowest[node]; };
  for (auto edge = graph.edges.rbegin(); edge != graph.edges.rend(); ++edge) {
    lowest[edge->from] = std::min(lowest[edge->from], row(edge->to) - 1);
  }
  std::size_t rows = 0;
  for (const Graph::Edge& edge : graph.edges) rows += std::abs(row(edge.to) - row(edge.from));
  return rows;
}

void add_arrow(Scene& scene, const std::vector<Point>& points, Pen pen) {
  constexpr double length = 9;
  constexpr double half_width = 3.5;
  const Point tip = points.back();
  auto behind = points.rbegin();
  while (behind + 1 != points.rend() && std::hypot(tip.x - behind->x, tip.y - behind->y) < 2) ++behind;
  const double angle = std::atan2(tip.y - behind->y, tip.x - behind->x);
  const auto back = [&](double along, double across) {
    return Point{tip.x - along * std::cos(angle) + across * std::sin(angle),
                 tip.y - along * std::sin(angle) - across * std::cos(angle)};
  };
  Path shaft{points[0], {}, {pen}};
  for (std::size_t i = 3; i < points.size(); i += 3)
    shaft.segments.push_back({points[i], {{points[i - 2], points[i - 1]}}});
  shaft.segments.back().to = back(length / 3, 0);
  scene.items.emplace_back(std::move(shaft));
  scene.items.emplace_back(
      Path{tip, {{back(length, half_width)}, {back(length, -half_width)}}, {{}, pen.colour}});
}

}  // namespace

std::string dot_text(const Graph& graph) {
  const std::string settings = fmt::format(
      "  node [fontname=\"Times-Italic\", fontsize={}, style=filled, margin=\"0.1,0.03\"];\n"
      "  edge [fontname=\"Times-Italic\", fontsize={}, {}];\n",
      node_font_size, edge_font_size, graph.has_arrows ? "arrowsize=0.7" : "dir=none");
  const auto of_node = [](const Graph::Node& node) {
    return fmt::format(R"(label={0}, color="#{1:06x}", fontcolor="#{1:06x}", fillcolor="#{2:06x}")",
                       dot_string(node.label), node.colour, node.fill);
  };
  const auto of_edge = [&](std::size_t i) {
    const Graph::Edge& edge = graph.edges[i];
    return fmt::format(R"({}color="#{:06x}", fontcolor="#{:06x}", penwidth={}{})",
                       edge.label.empty() ? "" : "label=" + dot_string(" " + edge.label + " ") + ", ",
                       edge.highlighted ? colours::highlight : edge.pen.colour, edge.pen.colour,
                       edge.highlighted ? 5 : edge.pen.width, edge.pen.dashed ? ", style=dashed" : "");
  };
  return write_graph(graph, settings, of_node, of_edge);
}

Layout lay_out(const Graph& graph) {
  refuse_past(most_rows_crossed, rows_crossed(graph), "crossings of a row by an edge");
  const std::string plain = run_dot(blank_dot_text(graph));
  try {
    return read_layout(graph, plain);
  } catch (const std::logic_error&) {
    throw Error(Code::output, "the `dot` program gave a layout that cannot be read");
  }
}

Scene graph_scene(const Graph& graph, const Layout& layout) {
  Scene scene{layout.width, layout.height};
  for (std::size_t i = 0; i < graph.edges.size(); ++i) {
    const Graph::Edge& edge = graph.edges[i];
    const Layout::Route& route = layout.routes[i];
    if (route.points.size() > 3) add_arrow(scene, route.points, edge.pen);
    if (edge.label.empty()) continue;
    scene.items.emplace_back(Text{route.label, edge.label, Text::Anchor::middle, Text::Font::formula,
                                  edge_font_size, edge.pen.colour});
  }
  for (std::size_t i = 0; i < graph.nodes.size(); ++i) {
    const Graph::Node& node = graph.nodes[i];
    if (node.outline != Outline::none) {
      scene.items.emplace_back(
          Figure{node.outline == Outline::ellipse ? Figure::Outline::ellipse : Figure::Outline::rectangle,
                 layout.centres[i],
                 node.width,
                 node.height,
                 {Pen{node.colour}, node.fill}});
    }
    if (node.label.empty()) continue;
    scene.items.emplace_back(Text{layout.centres[i], node.label, Text::Anchor::middle, Text::Font::formula,
                                  node_font_size, node.colour});
  }
  return scene;
}

}  // namespace qpn::drawing
