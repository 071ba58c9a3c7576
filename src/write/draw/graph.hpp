#pragma once

#include <string>
#include <vector>

#include "write/draw/scene.hpp"

namespace qpn::drawing {

/// What Graphviz lays out, from the top down.
struct Graph {
  struct Node {
    enum class Outline : std::uint8_t { none, rectangle, ellipse };
    enum class Row : std::uint8_t { any, top, bottom };

    std::string label;
    Outline outline = Outline::none;
    double width = 0;
    double height = 0;
    Colour colour = colours::ink;
    Colour fill = colours::paper;
    Row row = Row::any;
  };
  struct Edge {
    std::size_t from;
    std::size_t to;
    std::string label;
    Pen pen;
    bool highlighted = false;
  };

  bool has_arrows = false;
  std::vector<Node> nodes;
  std::vector<Edge> edges;
};

inline constexpr double node_font_size = 15;
inline constexpr double edge_font_size = 13;
/// A graph with more edges gets a rougher and quicker layout.
inline constexpr std::size_t most_polished_edges = 200;

std::string dot_text(const Graph& graph);

struct Layout {
  struct Route {
    /// A start, and three points for each cubic curve.
    std::vector<Point> points;
    Point label;
  };

  double width = 0;
  double height = 0;
  std::vector<Point> centres;
  std::vector<Route> routes;
};

/// Runs Graphviz.
Layout lay_out(const Graph& graph);

/// The graph as Graphviz has laid it out.
Scene graph_scene(const Graph& graph, const Layout& layout);

}  // namespace qpn::drawing
