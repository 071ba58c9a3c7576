// Nets of a bound's type: the one that stands in for the unknown, and those that solvers find.

#include <algorithm>
#include <numbers>

#include "proofnet/assemble/net_builder.hpp"
#include "query/bound/net_type.hpp"
#include "query/bound/sets/realization.hpp"

namespace qpn::bound {
namespace {

/// Adds boxes to a net whose sequent's names have the wires of the same numbers.
class TypedNetBuilder {
 public:
  explicit TypedNetBuilder(const NetType& type) : type_(type), builder_(type.title, type.sequent, {}) {
    for (const auto& variable : type.sequent.names)
      wires_.push_back({builder_.wire(variable, {}), variable.sort});
  }

  NameId hidden(std::string_view name, Sort sort) {
    wires_.push_back({builder_.wire({Name(Symbol(name)), sort}, {}), sort});
    return NameId(wires_.size() - 1);
  }

  [[nodiscard]] bool is_quantum(NameId name) const { return wires_[index(name)].sort.is_quantum(); }

  /// Fills in the table's shape.
  TablePtr box(Table table, std::span<const NameId> inputs, std::span<const NameId> outputs) {
    for (const auto name : inputs) table.shape.add_input(wires_[index(name)].sort);
    for (const auto name : outputs) table.shape.add_output(wires_[index(name)].sort);
    table.title = type_.title;
    auto shared = std::make_shared<const Table>(std::move(table));
    builder_.box(shared, uses_of(inputs), wires_of(outputs), {});
    return shared;
  }

  InstancePtr finish() && {
    Diagnostics diagnostics;
    const auto built = std::move(builder_).finish(wires_of(type_.sequent.inputs()),
                                                  uses_of(type_.sequent.outputs()), diagnostics);
    invariant(built.correct, "a net that is made for a bound has its type");
    return std::make_shared<const Instance>(built.component);
  }

 private:
  struct TypedWire {
    WireId id;
    Sort sort;
  };

  [[nodiscard]] std::vector<WireId> wires_of(std::span<const NameId> names) const {
    std::vector<WireId> wires;
    for (const auto name : names) wires.push_back(wires_[index(name)].id);
    return wires;
  }
  [[nodiscard]] std::vector<Use> uses_of(std::span<const NameId> names) const {
    std::vector<Use> uses;
    for (const auto wire : wires_of(names)) uses.push_back({wire, {}});
    return uses;
  }

  const NetType& type_;
  NetBuilder builder_;
  std::vector<TypedWire> wires_;
};

/// The stand-in's probability of an outcome together with a basis state. These rise evenly from an irrational
/// start.
double stand_in_share(const Stage& stage, std::size_t outcome, std::size_t state) {
  const auto count = static_cast<double>(stage.outcomes * stage.dimension_out);
  const double start = count * std::numbers::egamma;
  return (start + static_cast<double>(outcome * stage.dimension_out + state)) /
         (count * (start + (count - 1) / 2));
}

Table stand_in_table(const Stage& stage, bool has_qubits) {
  Probabilities probabilities;
  Operations operations;
  const auto size = stage.dimension_in * stage.dimension_out;
  for (std::size_t cell = 0; cell < stage.settings * stage.outcomes; ++cell) {
    if (!has_qubits) {
      probabilities.values.push_back(stand_in_share(stage, cell % stage.outcomes, 0));
      continue;
    }
    Matrix choi(size, size);
    for (std::size_t i = 0; i < size; ++i)
      choi(i, i) = stand_in_share(stage, cell % stage.outcomes, i % stage.dimension_out);
    operations.maps.emplace_back(Choi{std::move(choi)});
  }
  return has_qubits ? Table{.entries = std::move(operations)} : Table{.entries = std::move(probabilities)};
}

/// A shared variable picks the strategy, and each stage looks up its outcome.
void add_mixture(TypedNetBuilder& builder, const NetType& type, std::span<const WeightedStrategy> mixture) {
  std::vector reads{builder.hidden("Strategy", Sort::range(0, mixture.size()))};
  Probabilities weights;
  double total = 0;
  for (const auto& each : mixture) total += each.weight;
  for (const auto& each : mixture) weights.values.push_back(each.weight / total);
  builder.box({.entries = std::move(weights)}, {}, reads);
  for (std::size_t k = 0; k < type.ports.size(); ++k) {
    if (type.scenario.has_parties) reads.resize(1);
    reads.insert(reads.end(), type.ports[k].inputs.begin(), type.ports[k].inputs.end());
    Deterministic replies;
    for (const auto& each : mixture)
      replies.outcomes.insert(replies.outcomes.end(), each.strategy[k].begin(), each.strategy[k].end());
    builder.box({.entries = std::move(replies)}, reads, type.ports[k].outputs);
  }
}

/// Each step reads all earlier classical names, and hands on a quantum memory.
void add_comb(TypedNetBuilder& builder, const NetType& type, std::span<const double> coordinates) {
  auto teeth = realize(type.scenario, coordinates);
  std::vector<NameId> inputs;
  for (std::size_t k = 0; k < teeth.size(); ++k) {
    inputs.insert(inputs.end(), type.ports[k].inputs.begin(), type.ports[k].inputs.end());
    auto outputs = type.ports[k].outputs;
    const bool has_memory = teeth[k].memory > 1;
    if (has_memory) outputs.push_back(builder.hidden("memory", Sort::qudit(teeth[k].memory)));
    const auto is_quantum = [&](NameId name) { return builder.is_quantum(name); };
    if (std::ranges::any_of(inputs, is_quantum) || std::ranges::any_of(outputs, is_quantum)) {
      Operations operations;
      for (auto& each : teeth[k].maps) operations.maps.emplace_back(std::move(each));
      builder.box({.entries = std::move(operations)}, inputs, outputs);
    } else {
      Probabilities probabilities;
      for (const auto& operators : teeth[k].maps) {
        auto& probability = probabilities.values.emplace_back();
        for (const auto& each : operators) probability += std::norm(each(0, 0));
      }
      builder.box({.entries = std::move(probabilities)}, inputs, outputs);
    }
    inputs.insert(inputs.end(), outputs.begin(), outputs.end());
    std::erase_if(inputs, is_quantum);
    if (has_memory) inputs.push_back(outputs.back());
  }
}

}  // namespace

StandIn::StandIn(const NetType& type) {
  TypedNetBuilder builder(type);
  const auto is_quantum = [&](NameId name) { return builder.is_quantum(name); };
  for (std::size_t k = 0; k < type.ports.size(); ++k) {
    const auto& [inputs, outputs] = type.ports[k];
    const bool has_qubits =
        std::ranges::any_of(inputs, is_quantum) || std::ranges::any_of(outputs, is_quantum);
    tables.push_back(builder.box(stand_in_table(type.scenario.stages[k], has_qubits), inputs, outputs));
  }
  net = std::move(builder).finish();
}

double StandIn::coordinate(const Scenario& scenario, std::size_t index) {
  const auto size = scenario.dimension();
  auto cell = index / size / size, state = index % size;
  if (index / size % size != state) return 0;
  double product = 1;
  for (auto stage = scenario.stages.rbegin(); stage != scenario.stages.rend(); ++stage) {
    product *= stand_in_share(*stage, cell % stage->outcomes, state % stage->dimension_out);
    cell /= stage->settings * stage->outcomes;
    state /= stage->dimension_in * stage->dimension_out;
  }
  return product;
}

InstancePtr attaining_net(const NetType& type, const Attempt& found) {
  TypedNetBuilder builder(type);
  if (found.comb.empty())
    add_mixture(builder, type, found.mixture);
  else
    add_comb(builder, type, found.comb);
  return std::move(builder).finish();
}

}  // namespace qpn::bound
