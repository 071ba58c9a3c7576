#include "query/semantic_factor.hpp"

#include "qbn/qfactors.hpp"
#include "query/semantics.hpp"

namespace qpn {

QFactor semantic_factor(const Instance& net, Engine& engine) {
  const auto table = semantic_table(net, engine);
  auto names = table.names;
  for (const auto& qubit : table.qubits)
    for (const auto& variable : net.sequent().names)
      if (variable.name.text() == qubit) names.push_back(variable);
  std::vector<Matrix> matrices;
  for (std::size_t row = 0; row < table.values.size(); ++row) {
    const auto value = table.values.at(row);
    matrices.push_back(value.matrix() != nullptr ? *value.matrix() : Matrix(1, 1, {*value.number()}));
  }
  return qfactor_of(scope_of(names), matrices);
}

}  // namespace qpn
