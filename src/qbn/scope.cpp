#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "qbn/qfactors.hpp"

namespace qpn {
namespace {

void check_distinct(const std::vector<std::string>& words, std::string_view what) {
  std::set<std::string_view> seen;
  for (const std::string& word : words)
    if (!seen.insert(word).second)
      throw Error(Code::duplicate, fmt::format("the {} `{}` is listed twice", what, word));
}

}  // namespace

std::size_t FactorScope::values() const { return shape_of(*this, {}).rows(); }

std::size_t FactorScope::dimension() const { return shape_of(*this, {}).dimension_in(); }

std::vector<std::string> FactorScope::names() const {
  std::vector<std::string> result;
  result.reserve(variables.size() + systems.size());
  for (const RandomVariable& variable : variables) result.push_back(variable.name);
  for (const QuantumSystem& system : systems) result.push_back(system.name);
  return result;
}

Shape shape_of(const FactorScope& inputs, const FactorScope& outputs) {
  Shape shape;
  for (const RandomVariable& variable : inputs.variables)
    shape.classical_in.push_back(variable.labels.size());
  for (const QuantumSystem& system : inputs.systems) shape.quantum_in.push_back(system.dimension);
  for (const RandomVariable& variable : outputs.variables)
    shape.classical_out.push_back(variable.labels.size());
  for (const QuantumSystem& system : outputs.systems) shape.quantum_out.push_back(system.dimension);
  return shape;
}

FactorScope scope_of(std::span<const Variable> names) {
  FactorScope scope;
  for (const Variable& variable : names) {
    if (variable.sort.is_quantum()) {
      scope.systems.push_back({variable.name.text(), variable.sort.size()});
      continue;
    }
    std::vector<std::string> labels;
    for (std::uint32_t at = 0; at < variable.sort.size(); ++at)
      labels.push_back(variable.sort.label(at).text());
    scope.variables.push_back({variable.name.text(), std::move(labels)});
  }
  return scope;
}

FactorScope select(const FactorScope& scope, const std::vector<std::string>& names) {
  check_distinct(names, "name");
  FactorScope result;
  for (const std::string& name : names) {
    const auto variable = std::ranges::find(scope.variables, name, &RandomVariable::name);
    const auto system = std::ranges::find(scope.systems, name, &QuantumSystem::name);
    if (variable != scope.variables.end()) {
      result.variables.push_back(*variable);
    } else if (system != scope.systems.end()) {
      result.systems.push_back(*system);
    } else {
      throw Error(Code::unbound, fmt::format("the Q-factor has no name `{}`", name));
    }
  }
  return result;
}

FactorScope without(FactorScope scope, const std::vector<std::string>& names) {
  const std::set<std::string_view> dropped(names.begin(), names.end());
  const auto is_dropped = [&](const auto& item) { return dropped.contains(item.name); };
  std::erase_if(scope.variables, is_dropped);
  std::erase_if(scope.systems, is_dropped);
  return scope;
}

FactorScope joined(FactorScope first, const FactorScope& second) {
  first.variables.insert(first.variables.end(), second.variables.begin(), second.variables.end());
  first.systems.insert(first.systems.end(), second.systems.begin(), second.systems.end());
  return first;
}

void check_scope(const FactorScope& scope) {
  check_distinct(scope.names(), "name");
  double size = 1;
  const auto count = [&](const std::string& name, double factor) {
    if (factor == 0) throw Error(Code::sort, fmt::format("`{}` has no values", name));
    size *= factor;
  };
  for (const RandomVariable& variable : scope.variables) {
    check_distinct(variable.labels, "label");
    count(variable.name, static_cast<double>(variable.labels.size()));
  }
  for (const QuantumSystem& system : scope.systems) count(system.name, std::pow(system.dimension, 2));
  if (size > limits::table)
    throw Error(Code::limit,
                fmt::format("this Q-factor would have {:.3g} numbers, and the limit is 2^26", size));
}

}  // namespace qpn
