#include "write/draw/qbn_picture.hpp"

#include <algorithm>

#include "base/ids.hpp"
#include "qbn/table.hpp"
#include "write/draw/size_limit.hpp"

namespace qpn::drawing {
namespace {

using Node = Graph::Node;
constexpr double diameter = 36;
constexpr std::size_t longest_node_title = 24;

class QbnPicture {
 public:
  explicit QbnPicture(const Qbn& qbn)
      : qbn_(qbn), producers_(qbn.names.size()), is_output_(qbn.names.size()), is_read_(qbn.names.size()) {
    for (const NameId output : qbn.outputs) is_output_[index(output)] = true;
  }

  Graph graph() && {
    for (const Qbn::Node& node : qbn_.nodes) {
      for (const NameId output : qbn_.outputs_of(node)) producers_[index(output)] = graph_.nodes.size();
      graph_.nodes.push_back(box_node(node));
    }
    for (const NameId input : qbn_.inputs) producers_[index(input)] = add_end(text(input), is_quantum(input));
    for (std::size_t reader = 0; reader < qbn_.nodes.size(); ++reader) {
      for (const NameId name : qbn_.inputs_of(qbn_.nodes[reader])) {
        const std::size_t producer = producers_[index(name)];
        const bool is_clear =
            producer >= qbn_.nodes.size() || (!is_quantum(name) && qbn_.nodes[producer].output_count == 1);
        add_edge(name, reader, !is_clear);
        is_read_[index(name)] = true;
      }
    }
    // In a closed net, it is enough that a classical output is not shaded.
    for (const NameId name : IdRange<NameId>{qbn_.names.size()}) {
      if (is_output_[index(name)]) {
        if (is_quantum(name) || !qbn_.inputs.empty())
          add_edge(name, add_end(text(name), is_quantum(name)), false);
      } else if (is_quantum(name) && !is_read_[index(name)]) {
        add_edge(name, add_end("tr", true), true);
      }
    }
    return std::move(graph_);
  }

 private:
  [[nodiscard]] bool is_quantum(NameId name) const { return qbn_.names[index(name)].sort.is_quantum(); }
  [[nodiscard]] std::string text(NameId name) const { return qbn_.names[index(name)].name.text(); }

  /// A box is labelled with its classical outputs; one with none, with its title, since its edges have names.
  [[nodiscard]] Node box_node(const Qbn::Node& node) const {
    std::string classical;
    std::string all;
    bool is_hidden = true;
    for (const NameId output : qbn_.outputs_of(node)) {
      all += (all.empty() ? "" : ", ") + text(output);
      if (is_quantum(output)) continue;
      classical += (classical.empty() ? "" : ", ") + text(output);
      is_hidden = is_hidden && !is_output_[index(output)];
    }
    Node drawn{classical, Node::Outline::ellipse, diameter,
               diameter,  colours::ink,           is_hidden ? colours::hidden : colours::paper};
    if (classical.empty()) {
      drawn.label = node.table->title.empty() ? all : shortened(node.table->title, longest_node_title);
      drawn.colour = colours::quantum;
      drawn.fill = colours::quantum_fill;
    }
    drawn.width = std::max(diameter, 1.1 * text_width(drawn.label, node_font_size, Text::Font::formula) + 14);
    return drawn;
  }

  /// The loose end of an edge.
  std::size_t add_end(const std::string& label, bool quantum) {
    graph_.nodes.push_back({label, Node::Outline::none,
                            text_width(label, node_font_size, Text::Font::formula) + 6, 22,
                            quantum ? colours::quantum : colours::ink});
    return graph_.nodes.size() - 1;
  }

  void add_edge(NameId name, std::size_t to, bool labelled) {
    graph_.edges.push_back({producers_[index(name)], to, labelled ? text(name) : "",
                            is_quantum(name) ? Pen{colours::quantum, 2.2} : Pen{}});
  }

  const Qbn& qbn_;
  Graph graph_{.has_arrows = true};
  /// For each name, the graph's node that it comes from.
  std::vector<std::size_t> producers_;
  std::vector<bool> is_output_;
  std::vector<bool> is_read_;
};

}  // namespace

Graph qbn_graph(const Qbn& qbn) {
  refuse_past(limits::picture_names, qbn.ports.size() + qbn.inputs.size(), "names on its boxes");
  return QbnPicture(qbn).graph();
}

}  // namespace qpn::drawing
