#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "base/ids.hpp"
#include "write/draw/charts.hpp"
#include "write/draw/qbn_picture.hpp"

namespace qpn::drawing {
namespace {

constexpr double node_font_size = 11;
constexpr double pitch = 16;
constexpr double padding = 6;
constexpr double bar_length = 70;
constexpr double room_for_value = 52;

/// The positions of the likeliest labels, in the sort's order.
std::vector<std::uint32_t> shown_labels(std::span<const double> posterior) {
  constexpr std::size_t most = 12;
  std::vector<std::uint32_t> positions(posterior.size());
  std::iota(positions.begin(), positions.end(), 0);
  std::ranges::stable_sort(positions, std::greater(),
                           [&](std::uint32_t position) { return posterior[position]; });
  positions.resize(std::min(positions.size(), most));
  std::ranges::sort(positions);
  return positions;
}

/// A name above a bar for each of its labels.
Scene card(const Variable& variable, std::span<const double> posterior) {
  const std::vector<std::uint32_t> shown = shown_labels(posterior);
  const std::string name = variable.name.text();
  double left = 0;
  for (const std::uint32_t i : shown)
    left = std::max(left, text_width(variable.sort.label(i).text(), node_font_size));
  left += 2 * padding;
  Scene scene{
      std::max(left + bar_length + room_for_value, text_width(name, node_font_size + 2) + 2 * padding),
      pitch + padding};
  scene.items.emplace_back(Text{{scene.width / 2, (pitch + padding) / 2 + 1},
                                name,
                                Text::Anchor::middle,
                                Text::Font::sans,
                                node_font_size + 2});
  const auto write = [&](double x, std::string text, Text::Anchor anchor) {
    scene.items.emplace_back(
        Text{{x, scene.height + pitch / 2}, std::move(text), anchor, Text::Font::sans, node_font_size});
  };
  for (const std::uint32_t i : shown) {
    write(left - padding, variable.sort.label(i).text(), Text::Anchor::end);
    scene.rectangle({left, scene.height + 3}, bar_length, pitch - 6, {{}, colours::rule});
    scene.rectangle({left, scene.height + 3}, bar_length * posterior[i], pitch - 6, {{}, colours::bar});
    const bool is_tiny = posterior[i] > 0 && posterior[i] < 5e-5;
    write(left + bar_length + padding,
          is_tiny ? fmt::format("{:.0e}", posterior[i]) : fmt::format("{:.4f}", posterior[i]),
          Text::Anchor::start);
    scene.height += pitch;
  }
  if (shown.size() < posterior.size()) {
    write(scene.width / 2, fmt::format("and {} less likely", posterior.size() - shown.size()),
          Text::Anchor::middle);
    scene.height += pitch;
  }
  scene.height += padding / 2;
  return scene;
}

}  // namespace

Scene posterior_network(const Qbn& qbn, std::span<const std::vector<double>> posteriors) {
  Graph graph = qbn_graph(qbn);
  std::vector<Scene> cards(qbn.nodes.size());
  for (std::size_t i = 0; i < cards.size(); ++i) {
    for (const NameId name : qbn.outputs_of(qbn.nodes[i])) {
      const std::vector<double>& posterior = posteriors[index(name)];
      if (!posterior.empty()) cards[i].place(card(qbn.names[index(name)], posterior), {0, cards[i].height});
    }
    if (!cards[i].items.empty())
      graph.nodes[i] = {"", Graph::Node::Outline::rectangle, cards[i].width, cards[i].height, colours::faint};
  }
  const Layout layout = lay_out(graph);
  Scene scene = graph_scene(graph, layout);
  for (std::size_t i = 0; i < cards.size(); ++i) {
    const Point corner{layout.centres[i].x - cards[i].width / 2, layout.centres[i].y - cards[i].height / 2};
    scene.place(std::move(cards[i]), corner);
  }
  return scene;
}

}  // namespace qpn::drawing
