#pragma once

#include <span>

#include "proofnet/proof_net.hpp"
#include "write/draw/graph.hpp"

namespace qpn::drawing {

/// A proof-net, and how each of its parts is to look.
class ProofPicture {
 public:
  /// The formula trees of the conclusions are dashed, in this colour.
  explicit ProofPicture(const ProofNet& net, Colour tree_colour = colours::formula_tree);

  void highlight(EdgeId edge) { highlighted_[index(edge)] = true; }

  [[nodiscard]] const ProofNet& net() const { return net_; }
  [[nodiscard]] bool is_highlighted(EdgeId edge) const { return highlighted_[index(edge)]; }
  /// Whether the link has no premises, and so stands in the top row.
  [[nodiscard]] bool is_on_top(LinkId link) const;
  [[nodiscard]] bool is_box(LinkId link) const;
  [[nodiscard]] Pen pen(LinkId link) const;
  [[nodiscard]] std::string label(LinkId link) const;
  [[nodiscard]] std::string label(EdgeId edge) const;

  /// A node for each link that is not erased, in order, and then one for each conclusion.
  [[nodiscard]] Graph graph() const;
  /// The links of the top row from left to right, as Graphviz orders them for few crossings.
  [[nodiscard]] std::vector<LinkId> top_row() const;

 private:
  const ProofNet& net_;
  Colour tree_colour_;
  std::vector<bool> in_tree_;
  std::vector<bool> highlighted_;
};

/// The style of the paper's figures: edges drop from the top row, and each other link is a bracket under its
/// premises. Erased links in `top_row` are left out.
Scene bracket_scene(const ProofPicture& picture, std::span<const LinkId> top_row);

}  // namespace qpn::drawing
