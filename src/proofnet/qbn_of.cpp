#include "qbn/qbn.hpp"

#include "base/interrupt.hpp"
#include "proofnet/component.hpp"
#include "proofnet/reduction.hpp"

namespace qpn {
namespace {

/// The link from which data comes to `link` along one of its edges, if it comes that way: positive edges
/// carry it down and negative ones up (Lemma 5.6).
LinkId upstream(const ProofNet& core, LinkId link, EdgeId edge) {
  const LinkId from =
      core.formulas.has(core.formula(edge), Sign::positive) ? core.source(edge) : core.target(edge);
  return from == link ? LinkId::none : from;
}

void add_node(Qbn& qbn, const ProofNet& core, LinkId box) {
  const auto ports = core.conclusions(box);
  const auto first = static_cast<std::uint32_t>(qbn.ports.size());
  const auto input_count = static_cast<std::uint32_t>(ports.size() - 1);
  for (const EdgeId edge : ports) {
    core.formulas.each_atom(core.formula(edge), [&](Atom atom) { qbn.ports.push_back(atom.name); });
  }
  qbn.nodes.push_back({core.table(box), first, input_count,
                       static_cast<std::uint32_t>(qbn.ports.size() - first - input_count)});
}

}  // namespace

Qbn qbn_of(const Component& component, ProofNet core) {
  struct Visit {
    LinkId link;
    std::uint32_t next_port;
  };
  Qbn qbn{std::move(core.names), {}, {}, component.inputs, component.outputs};
  qbn.nodes.reserve(core.box_count());
  std::vector<bool> seen(core.link_count());
  std::vector<Visit> path;
  const auto visit = [&](LinkId link) {
    if (link == LinkId::none || seen[index(link)]) return;
    seen[index(link)] = true;
    path.push_back({link, 0});
  };
  for (const LinkId start : core.links()) {
    if (core.kind(start) == LinkKind::box) visit(start);
    while (!path.empty()) {
      const LinkId link = path.back().link;
      if (path.back().next_port < core.ports(link).size()) {
        visit(upstream(core, link, core.ports(link)[path.back().next_port++]));
        continue;
      }
      if (core.kind(link) == LinkKind::box) add_node(qbn, core, link);
      path.pop_back();
      check_interrupt();
    }
  }
  return qbn;
}

Qbn qbn_of(const Component& component) {
  return qbn_of(component, polarized_core(normal_form(unroll(component))));
}

}  // namespace qpn
