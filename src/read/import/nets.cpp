#include "read/import/nets.hpp"

namespace qpn {

Sequent tensor_of(std::vector<Variable> outputs) {
  Sequent sequent;
  std::vector<FormulaId> atoms(outputs.size());
  for (std::size_t i = 0; i < atoms.size(); ++i) atoms[i] = sequent.formulas.atom(NameId(i), Sign::positive);
  sequent.conclusions.push_back(sequent.formulas.join(Formulas::Kind::tensor, atoms));
  sequent.names = std::move(outputs);
  return sequent;
}

ComponentPtr finish_closed(NetBuilder builder, std::span<const Use> outputs) {
  Diagnostics diagnostics;
  auto built = std::move(builder).finish({}, outputs, diagnostics);
  if (!diagnostics.empty()) throw Error(diagnostics.all().front());
  return std::move(built.component);
}

}  // namespace qpn
