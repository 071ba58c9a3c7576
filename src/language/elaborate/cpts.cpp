#include "language/elaborate/cpts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <unordered_map>

#include "base/ids.hpp"
#include "language/elaborate/program.hpp"

namespace qpn {
namespace {

/// The sequent of a box with these names. One that a declaration could not have as it is gets primes.
Sequent box_sequent(std::span<const Variable> inputs, std::span<const Variable> outputs) {
  Sequent sequent;
  std::unordered_map<Symbol, Sort, Hash> sorts;
  std::unordered_set<Name, Hash> taken;
  const auto atom = [&](Variable variable, Sign sign) {
    auto& [name, sort] = variable;
    while (sorts.try_emplace(name.base(), sort).first->second != sort || !taken.insert(name).second)
      name = Name(Symbol(std::string(name.base().text()) + "'"), name.indices());
    sequent.names.push_back(variable);
    return sequent.formulas.atom(NameId(sequent.names.size() - 1), sign);
  };
  for (const auto& input : inputs) sequent.conclusions.push_back(atom(input, Sign::negative));
  std::vector<FormulaId> made;
  for (const auto& output : outputs) made.push_back(atom(output, Sign::positive));
  sequent.conclusions.push_back(sequent.formulas.join(Formulas::Kind::tensor, made));
  return sequent;
}

/// The nets among its arguments are made again too.
InstancePtr remade(const Instance& net, Program& program) {
  auto arguments = net.arguments;
  for (Value& argument : arguments)
    if (const auto* given = argument.object<Instance>(); given != nullptr && given->declaration != nullptr)
      argument = Value(remade(*given, program));
  return program.instantiate({net.declaration}, arguments, {});
}

}  // namespace

TablePtr Cpts::replace(Key key, const TablePtr& table, std::string title, std::span<const Variable> inputs,
                       std::span<const Variable> outputs) {
  std::get<3>(key) = table->shape.classical_in;
  std::get<4>(key) = table->shape.classical_out;
  const bool is_outer = outer != nullptr && outer->positions_.contains(key);
  const Table& start = is_outer ? *outer->entries[outer->positions_.at(key)].replacement : *table;
  if (keeps_numbers) std::get<5>(key) = std::get<Probabilities>(start.entries).values;
  if (const auto found = positions_.find(key); found != positions_.end())
    return entries[found->second].replacement;
  if (is_complete) return table;
  const std::string stem = title;
  for (std::size_t suffix = 2; !titles_.insert(title).second; ++suffix)
    title = fmt::format("{}_{}", stem, suffix);
  positions_.emplace(std::move(key), entries.size());
  const auto written =
      box_instance(box_sequent(inputs, outputs), {std::move(title), start.shape, start.entries});
  entries.push_back({written, written->table});
  return written->table;
}

TablePtr Cpts::replace(Span statement, const TablePtr& table, std::span<const Variable> inputs,
                       std::span<const Variable> outputs) {
  return replace({nullptr, statement, 0, {}, {}, {}}, table, outputs[0].name.text(), inputs, outputs);
}

ComponentPtr Cpts::replace(const void* owner, Span statement, const ComponentPtr& net) {
  const ProofNet& body = *net->body;
  std::optional<ProofNet> changed;
  std::unordered_map<const Table*, std::size_t> order;
  for (const LinkId link : body.links()) {
    if (body.kind(link) != LinkKind::box || !body.table(link)->is_cpt) continue;
    std::array<std::vector<Variable>, 2> sides;
    for (const EdgeId edge : body.conclusions(link))
      body.formulas.each_atom(body.formula(edge), [&](Atom atom) {
        sides[atom.sign == Sign::positive ? 1 : 0].push_back(body.names[index(atom.name)]);
      });
    const auto& table = body.table(link);
    const std::size_t position = order.try_emplace(table.get(), order.size()).first->second;
    const bool is_declared = owner != nullptr && !table->title.empty() && table->title == net->title;
    if (!changed) changed = body;
    changed->set_table(
        link, replace({owner, statement, position, {}, {}, {}}, table,
                      is_declared ? net->title.substr(0, net->title.find('(')) : sides[1][0].name.text(),
                      sides[0], sides[1]));
  }
  return changed ? make_component(net->title, net->sequent, std::move(*changed), statement) : net;
}

InstancePtr Cpts::replace(const void* owner, Span statement, const InstancePtr& net) {
  const auto component = replace(owner, statement, net->component);
  if (component == net->component) return net;
  TablePtr table;
  for (const LinkId link : component->body->links())
    if (net->table && component->body->kind(link) == LinkKind::box) table = component->body->table(link);
  return std::make_shared<const Instance>(component, table);
}

std::function<InstancePtr(Cpts&)> remaker_of(const InstancePtr& net, Program& program) {
  const auto* const declared = net->declaration;
  if (declared != nullptr && (declared->syntax != nullptr || net != declared->plain))
    return [net, &program](Cpts& cpts) { return cpts.replace(net->declaration, {}, remade(*net, program)); };
  const auto flat = std::make_shared<const Instance>(
      make_component(net->title(), net->sequent(), unroll(*net->component), {}));
  return [flat](Cpts& cpts) { return cpts.replace(flat.get(), {}, flat); };
}

}  // namespace qpn
