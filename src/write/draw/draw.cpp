#include "write/draw/draw.hpp"

#include "write/draw/proof_picture.hpp"
#include "write/draw/qbn_picture.hpp"
#include "write/draw/size_limit.hpp"

namespace qpn {
namespace {

using namespace drawing;

std::string scene_text(const Scene& scene, PictureFormat format) {
  return format == PictureFormat::svg ? svg_text(scene) : tikz_text(scene);
}

std::string picture_text(const ProofPicture& picture, PictureFormat format) {
  std::size_t edges = 0;
  for (const LinkId link : picture.net().links()) edges += picture.net().conclusions(link).size();
  refuse_past(limits::picture_edges, edges, "edges");
  if (format == PictureFormat::dot) return dot_text(picture.graph());
  return scene_text(bracket_scene(picture, picture.top_row()), format);
}

}  // namespace

std::optional<PictureFormat> picture_format(std::string_view name) {
  if (name == "dot") return PictureFormat::dot;
  if (name == "svg") return PictureFormat::svg;
  return name == "tikz" ? std::optional(PictureFormat::tikz) : std::nullopt;
}

std::string draw(const Component& component, Stage stage, PictureFormat format) {
  if (!component.cycle.empty()) {
    ProofPicture picture(*component.body);
    for (const Crossing crossing : component.cycle) picture.highlight(crossing.edge);
    return picture_text(picture, format);
  }
  // Reduction may shrink a net to a size that can be drawn, but it is not worth a wait to find out.
  refuse_past(100 * limits::picture_edges, component.unrolled_links, "links before reduction");
  if (stage == Stage::qbn) {
    const Graph graph = qbn_graph(named_qbn(component));
    return format == PictureFormat::dot ? dot_text(graph)
                                        : scene_text(graph_scene(graph, lay_out(graph)), format);
  }
  // The core is shown with a faint trace of the formula trees that it has lost.
  const ProofNet net = net_at(component, stage == Stage::core ? Stage::normal : stage);
  return picture_text(ProofPicture(net, stage == Stage::core ? colours::faint : colours::formula_tree),
                      format);
}

std::string draw(const ProofNet& net, PictureFormat format) {
  return picture_text(ProofPicture(net), format);
}

}  // namespace qpn
