#include "engine/pruner.hpp"

#include <algorithm>
#include <bit>

#include "base/ids.hpp"
#include "base/pages.hpp"

namespace qpn::engine {

/// The work of one question. Derived nodes and names are numbered after the net's.
class Pruner::Cut {
 public:
  Cut(Pruner& pruner, const Qbn& net, const Question& question)
      : pruner_(pruner),
        net_(net),
        derived_(question.derived),
        derivations_(derived_.names.size(), none),
        is_waiting_((net.nodes.size() + derived_.nodes.size() + 63) / 64) {
    for (const NameId name : pruner_.visited_) pruner_.visits_[index(name)] = {};
    pruner_.visited_.clear();
    if (const std::size_t names = net.names.size() + derived_.names.size(); names > pruner_.visits_.size()) {
      assign_pages(pruner_.visits_, names);
      reserve_pages(pruner_.visited_, names);
    }
    for (std::size_t node = 0; node < derived_.nodes.size(); ++node)
      for (const NameId name : derived_.outputs_of(derived_.nodes[node]))
        derivations_[index(name) - net.names.size()] = net.nodes.size() + node;
    for (const NameId name : question.intervened) intervene(name);
  }

  /// Marks the producer of a name as needed.
  void reach(NameId name) {
    if (pruner_.visits_[index(name)].reached) return;
    visit(name);
    if (const std::uint32_t node = producer(name); node != none)
      is_waiting_[node / 64] |= std::uint64_t{1} << (node % 64);
  }

  /// Makes steps of the nodes that are marked, and of all that they depend on.
  void add_steps() {
    std::vector<std::uint32_t> nodes;
    std::size_t ports = 0;
    // Going from the last node to the first reads memory in order, where a search would jump about.
    for (std::size_t word = is_waiting_.size(); word-- > 0;) {
      while (is_waiting_[word] != 0) {
        const int highest = std::bit_width(is_waiting_[word]) - 1;
        is_waiting_[word] ^= std::uint64_t{1} << highest;
        const auto [owner, found] = locate(nodes.emplace_back(64 * word + highest));
        for (const NameId output : owner->outputs_of(*found)) visit(output);
        for (const NameId input : owner->inputs_of(*found)) reach(input);
        ports += found->input_count + found->output_count;
      }
    }
    std::ranges::reverse(nodes);
    reserve_pages(model.steps, nodes.size());
    reserve_pages(model.ports, ports);
    reserve_pages(model.wires, pruner_.visited_.size());
    for (const std::uint32_t node : nodes) {
      const auto [owner, found] = locate(node);
      const auto inputs = owner->inputs_of(*found), outputs = owner->outputs_of(*found);
      if (std::holds_alternative<Identity>(found->table->entries)) {
        pruner_.visits_[index(outputs[0])].wire = seen(inputs[0]);
        continue;
      }
      model.steps.push_back({&found->table, static_cast<std::uint32_t>(model.ports.size())});
      for (const bool quantum : {false, true}) {
        for (const NameId name : inputs)
          if (sort_of(name).is_quantum() == quantum) model.ports.push_back(seen(name));
        for (const NameId name : outputs)
          if (sort_of(name).is_quantum() == quantum)
            model.ports.push_back(pruner_.visits_[index(name)].intervened ? add_wire(name) : seen(name));
      }
    }
  }

  void observe(const Question::Observation& observation) {
    const Wire wire = seen(observation.name);
    std::uint32_t& observed = model.wires[wire].observed;
    model.contradictory |= observed != Model::unobserved && observed != observation.value;
    observed = observation.value;
  }

  void weigh(const Question::Likelihood& likelihood) {
    model.add_likelihood(seen(likelihood.name), likelihood.weights);
  }

  std::vector<Wire> seen(std::span<const NameId> names) {
    std::vector<Wire> wires;
    wires.reserve(names.size());
    for (const NameId name : names) wires.push_back(seen(name));
    return wires;
  }

  Model model;

 private:
  static constexpr std::uint32_t none = tensor::no_index;

  /// Cuts the readers of a name off from its producer, also within the branches that bind it.
  void intervene(NameId name) {
    for (pending_.push_back(name); !pending_.empty();) {
      const NameId bound = pending_.back();
      pending_.pop_back();
      visit(bound).intervened = true;
      if (bound != name) pruner_.visits_[index(bound)].wire = seen(name);
      const std::uint32_t node = producer(bound);
      if (node == none) continue;
      const auto [owner, found] = locate(node);
      if (!found->table->is_join) continue;
      for (const NameId input : owner->inputs_of(*found).last(2)) pending_.push_back(input);
    }
  }

  Visit& visit(NameId name) {
    Visit& found = pruner_.visits_[index(name)];
    if (!found.reached) pruner_.visited_.push_back(name);
    found.reached = true;
    return found;
  }

  [[nodiscard]] Sort sort_of(NameId name) const {
    const std::size_t own = net_.names.size();
    return (index(name) < own ? net_.names[index(name)] : derived_.names[index(name) - own]).sort;
  }

  [[nodiscard]] std::pair<const Qbn*, const Qbn::Node*> locate(std::uint32_t node) const {
    if (node < net_.nodes.size()) return {&net_, &net_.nodes[node]};
    return {&derived_, &derived_.nodes[node - net_.nodes.size()]};
  }

  [[nodiscard]] bool knows_origin(NameId name) const {
    if (index(name) >= pruner_.origins_.size()) return false;
    const std::size_t origin = pruner_.origins_[index(name)], nodes = net_.nodes.size();
    if (origin >= nodes) return origin - nodes < net_.inputs.size() && net_.inputs[origin - nodes] == name;
    const auto outputs = net_.outputs_of(net_.nodes[origin]);
    return std::ranges::find(outputs, name) != outputs.end();
  }

  void find_origins() {
    pruner_.origins_.assign(net_.names.size(), none);
    for (std::size_t at = 0; at < net_.inputs.size(); ++at)
      pruner_.origins_[index(net_.inputs[at])] = net_.nodes.size() + at;
    for (std::size_t node = 0; node < net_.nodes.size(); ++node)
      for (const NameId name : net_.outputs_of(net_.nodes[node])) pruner_.origins_[index(name)] = node;
    origins_are_fresh_ = true;
  }

  std::uint32_t producer(NameId name) {
    if (index(name) >= net_.names.size()) return derivations_[index(name) - net_.names.size()];
    if (!origins_are_fresh_ && !knows_origin(name)) find_origins();
    const std::uint32_t origin = pruner_.origins_[index(name)];
    return origin < net_.nodes.size() ? origin : none;
  }

  Wire add_wire(NameId name) {
    const Sort sort = sort_of(name);
    model.wires.push_back({sort.size(), Model::unobserved, sort.is_quantum()});
    return model.wires.size() - 1;
  }

  /// The wire that the readers of a name see.
  Wire seen(NameId name) {
    Wire& wire = pruner_.visits_[index(name)].wire;
    if (wire == tensor::no_index) wire = add_wire(name);
    return wire;
  }

  Pruner& pruner_;
  const Qbn& net_;
  const Qbn& derived_;
  std::vector<std::uint32_t> derivations_;
  /// A bit for each node.
  std::vector<std::uint64_t> is_waiting_;
  std::vector<NameId> pending_;
  bool origins_are_fresh_ = false;
};

Model Pruner::prune(const Qbn& net, const Question& question, std::span<const NameId> asked,
                    std::span<const NameId> quantum_in, std::span<const NameId> quantum_out) {
  Cut cut(*this, net, question);
  for (const auto names : {asked, quantum_in, quantum_out})
    for (const NameId name : names) cut.reach(name);
  for (const auto& observation : question.observed) cut.reach(observation.name);
  for (const auto& likelihood : question.likelihoods) cut.reach(likelihood.name);
  cut.add_steps();
  for (const auto& observation : question.observed) cut.observe(observation);
  for (const auto& likelihood : question.likelihoods) cut.weigh(likelihood);
  cut.model.asked = cut.seen(asked);
  cut.model.quantum_in = cut.seen(quantum_in);
  cut.model.quantum_out = cut.seen(quantum_out);
  return std::move(cut.model);
}

}  // namespace qpn::engine
