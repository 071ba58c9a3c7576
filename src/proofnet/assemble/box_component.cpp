#include "proofnet/assemble/box_component.hpp"

#include <array>

namespace qpn {

ComponentPtr box_component(std::string title, Sequent sequent, TablePtr table) {
  ProofNet net;
  net.names = sequent.names;
  net.formulas = sequent.formulas;
  const Formulas& formulas = sequent.formulas;

  // The box's conclusions are the sequent's parts, and the par links above those are rebuilt from below.
  std::vector<EdgeId> conclusions;
  for (const FormulaId conclusion : sequent.conclusions) conclusions.push_back(net.add_edge(conclusion));
  std::vector<EdgeId> pending(conclusions.rbegin(), conclusions.rend());
  std::vector<EdgeId> ports;
  EdgeId output = EdgeId::none;
  while (!pending.empty()) {
    const EdgeId edge = pending.back();
    pending.pop_back();
    const FormulaId formula = net.formula(edge);
    if (formulas.kind(formula) == Formulas::Kind::par) {
      const std::array premises{net.add_edge(formulas.left(formula)), net.add_edge(formulas.right(formula))};
      net.add_link(LinkKind::par, premises, std::array{edge});
      pending.insert(pending.end(), premises.rbegin(), premises.rend());
    } else if (formulas.has(formula, Sign::positive)) {
      output = edge;
    } else {
      ports.push_back(edge);
    }
  }
  ports.push_back(output);
  net.add_box(std::move(table), ports);
  net.conclude(std::move(conclusions));
  return make_component(std::move(title), std::move(sequent), std::move(net), {});
}

}  // namespace qpn
