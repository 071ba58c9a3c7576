// What tracing needs of a program: instances that are forgotten afterwards, and constants and tables that
// vary.

#include <algorithm>

#include "language/elaborate/cpts.hpp"
#include "language/elaborate/program.hpp"

namespace qpn {

Program::Isolation::Isolation(Program& program)
    : lock_(program.tracing_),
      gathering_(program.diagnostics, &diagnostics),
      instances_(program.instances_, {}),
      weight_(program.instance_weight_, 0),
      keeping_(program.keeps_instances_, true) {}

Program::Substitution::Substitution(Program& program, Cpts* cpts) {
  if (cpts == nullptr) return;
  cpts_.emplace(program.cpts_, cpts);
  instances_.emplace(program.instances_, decltype(program.instances_)());
}

Program::Replacement::Replacement(Program& program) {
  for (const auto& definition : program.definitions_)
    if (definition.constant != nullptr) values_.emplace_back(definition.value, std::nullopt);
}

Program::Replacement::Replacement(Program& program, const Definition* constant, const Value& value) {
  if (constant == nullptr) return;
  // Only what comes later can depend on it.
  auto later =
      std::ranges::find_if(program.definitions_, [&](const Definition& each) { return &each == constant; });
  for (; later != program.definitions_.end(); ++later)
    if (later->constant != nullptr || &*later == constant) values_.emplace_back(later->value, std::nullopt);
  constant->value = value;
  for (const auto& net : program.nets_) {
    const bool is_earlier =
        net.scope.globals == constant->scope.globals && net.scope.horizon < constant->scope.horizon;
    if (net.syntax != nullptr && !is_earlier && !file_of(net.scope).is_standard)
      nets_.emplace_back(net.plain, nullptr);
  }
}

}  // namespace qpn
