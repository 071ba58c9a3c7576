#include "engine/methods/stabilizer/parity_net.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "base/ids.hpp"
#include "engine/pruner.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// Adds steps to a model, all of which come before those that it had.
class StepWriter {
 public:
  explicit StepWriter(Model& model) : model_(model), later_(std::exchange(model.steps, {})) {
    if (!model.likelihoods) model.likelihoods = std::make_shared<std::deque<TablePtr>>();
  }

  const TablePtr* keep(Table table) {
    return &model_.likelihoods->emplace_back(std::make_shared<const Table>(std::move(table)));
  }

  Wire wire(std::uint32_t size) {
    model_.wires.push_back({size});
    return model_.wires.size() - 1;
  }

  void add(const TablePtr* table, std::span<const Wire> ports) {
    model_.steps.push_back({table, static_cast<std::uint32_t>(model_.ports.size())});
    model_.ports.insert(model_.ports.end(), ports.begin(), ports.end());
  }

  Wire source(std::vector<double> probabilities) {
    const auto result = wire(probabilities.size());
    add(keep({"", {.classical_out = {model_.wires[result].size}}, Probabilities{std::move(probabilities)}}),
        {&result, 1});
    return result;
  }

  void finish() { model_.steps.insert(model_.steps.end(), later_.begin(), later_.end()); }

 private:
  Model& model_;
  std::vector<Model::Step> later_;
};

/// For an empty set, more than any bit.
std::uint32_t lowest_of(const Flips& flips) {
  return flips.empty() ? tensor::no_index
                       : 64 * flips.words().front().at + std::countr_zero(flips.words().front().bits);
}

/// A closed classical model without evidence as a net, which starts with these `names`. The wires that it
/// asks for are those of them that are `asked`, which differ.
Qbn net_of(const Model& model, std::vector<Variable> names, std::span<const NameId> asked) {
  Qbn net{.names = std::move(names), .outputs = {asked.begin(), asked.end()}};
  std::vector<std::optional<NameId>> name_of(model.wires.size());
  for (std::size_t i = 0; i < asked.size(); ++i) name_of[model.asked[i]] = asked[i];
  const auto named = [&](std::span<const Wire> wires) {
    std::vector<NameId> found;
    for (const auto wire : wires) {
      const auto name = name_of[wire].value_or(NameId(net.names.size()));
      if (!std::exchange(name_of[wire], name))
        net.names.push_back({Name(Symbol("parity")), Sort::range(0, model.wires[wire].size)});
      found.push_back(name);
    }
    return found;
  };
  for (const auto& step : model.steps) {
    const auto ports = model.ports_of(step);
    const auto inputs = named(ports.classical_in);
    net.add_node(*step.table, inputs, named(ports.classical_out));
  }
  // Two names may be one wire.
  for (std::size_t i = 0; i < asked.size(); ++i)
    if (const auto own = named({&model.asked[i], 1}); own[0] != asked[i])
      net.add_node(identity_table(net.names[index(asked[i])].sort), own, {&asked[i], 1});
  return net;
}

}  // namespace

std::vector<Wire> shared_bits(const StabilizerPart& part) {
  auto wires = part.needed();
  wires.insert(wires.end(), part.observed().begin(), part.observed().end());
  std::ranges::sort(wires);
  return wires;
}

bool is_dense(const ParityNetwork& network, const Model& model) {
  constexpr std::size_t most_flips_per_step = 16;
  std::size_t flips = 0;
  const auto count = [&](const Flips& set) { set.for_each([&](std::uint32_t) { ++flips; }); };
  for (const auto& error : network.errors) count(error.flips);
  std::ranges::for_each(network.gauges, count);
  for (const auto& site : network.sites) std::ranges::for_each(site.generators, count);
  return flips > most_flips_per_step * model.steps.size();
}

Model classical_model(const StabilizerPart& part, std::span<const Wire> wires, const ParityNetwork& network) {
  Model model = part.model().part(part.rest());
  StepWriter writer(model);
  const auto function = [&](std::vector<std::uint32_t> inputs, std::vector<std::uint32_t> outcomes) {
    return writer.keep(
        {"", {.classical_in = std::move(inputs), .classical_out = {2}}, Deterministic{std::move(outcomes)}});
  };
  const auto* const exclusive_or = function({2, 2}, {0, 1, 1, 0});
  std::vector<Wire> sums(wires.size(), tensor::no_index);
  const auto add_to = [&](std::uint32_t bit, Wire term) {
    const auto sum = sums[bit] == tensor::no_index ? term : writer.wire(2);
    if (sum != term) writer.add(exclusive_or, std::array{sums[bit], term, sum});
    sums[bit] = sum;
  };

  std::vector<ParityNetwork::Choice> events = network.choices;
  for (const auto& error : network.errors) {
    auto& [effects, quiet] = events.emplace_back(ParityNetwork::Choice{{error}, 1 - error.probability});
    // A probability near 1/2 has lost the digits of its bias. A fair coin that is sometimes skipped has them.
    constexpr double slight = 1e-6;
    if (error.bias >= slight) continue;
    effects[0].probability = quiet = (1 - error.bias) / 2;
    effects.emplace_back().probability = error.bias;
  }
  Echelon gauges(network.bits);
  for (const auto& gauge : network.gauges) gauges.add(gauge);
  for (const auto& gauge : gauges.rows())
    if (!gauge.empty()) events.push_back({{{gauge, 0.5}}, 0.5});
  const auto add_site = [&](const ParityNetwork::Site& site) {
    std::vector<Wire> coins(site.generators.size());
    for (auto& coin : coins) coin = writer.wire(2);
    writer.add(&model.likelihoods->emplace_back(site.table), coins);
    for (std::size_t k = 0; k < coins.size(); ++k)
      site.generators[k].for_each([&](std::uint32_t bit) { add_to(bit, coins.rbegin()[k]); });
  };
  const auto add_event = [&](const ParityNetwork::Choice& event) {
    const auto& effects = event.effects;
    const double quiet = event.quiet;
    std::vector<double> probabilities{quiet};
    for (const auto& effect : effects) probabilities.push_back(effect.probability);
    const std::uint32_t size = probabilities.size();
    const auto which = writer.source(std::move(probabilities));
    if (size == 2) {
      effects[0].flips.for_each([&](std::uint32_t bit) { add_to(bit, which); });
      return;
    }
    std::map<std::uint32_t, std::vector<std::uint32_t>> flipped_by;
    for (std::uint32_t i = 1; i < size; ++i)
      effects[i - 1].flips.for_each(
          [&](std::uint32_t bit) { flipped_by.try_emplace(bit, size).first->second[i] = 1; });
    for (auto& [bit, outcomes] : flipped_by) {
      const auto term = writer.wire(2);
      writer.add(function({size}, std::move(outcomes)), std::array{which, term});
      add_to(bit, term);
    }
  };
  // By the lowest bit of each; the sites are numbered after the events.
  std::vector<std::pair<std::uint32_t, std::size_t>> order;
  order.reserve(events.size() + network.sites.size());
  for (const auto& event : events) order.emplace_back(lowest_of(event.effects.front().flips), order.size());
  for (const auto& site : network.sites) order.emplace_back(lowest_of(site.generators.front()), order.size());
  std::ranges::sort(order);
  for (const auto& [bit, at] : order)
    at < events.size() ? add_event(events[at]) : add_site(network.sites[at - events.size()]);

  std::vector<bool> is_negated(wires.size());
  network.offset.for_each([&](std::uint32_t bit) { is_negated[bit] = true; });
  const std::array constants{function({}, {0}), function({}, {1})};
  const std::array copies{function({2}, {0, 1}), function({2}, {1, 0})};
  for (std::size_t bit = 0; bit < wires.size(); ++bit) {
    const std::size_t which = is_negated[bit] ? 1 : 0;
    if (sums[bit] == tensor::no_index)
      writer.add(constants[which], wires.subspan(bit, 1));
    else
      writer.add(copies[which], std::array{sums[bit], wires[bit]});
  }
  writer.finish();
  return model;
}

std::optional<Qbn> parity_net(const Qbn& net, const Question& question, std::vector<NameId> names,
                              const StabilizerPart::VariableBoxes& variable,
                              const std::function<void(ParityNetwork&)>& settle_sites) {
  if (!net.inputs.empty() || !question.intervened.empty() ||
      std::ranges::none_of(net.names, [](const Variable& each) { return each.sort.is_quantum(); }))
    return std::nullopt;
  for (const auto& observation : question.observed) names.push_back(observation.name);
  for (const auto& likelihood : question.likelihoods) names.push_back(likelihood.name);
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const Question without_evidence{.derived = question.derived};
  const Model model = Pruner().prune(net, without_evidence, names);
  StabilizerCaches caches;
  const auto part =
      StabilizerPart::is_worth_a_look(model) ? StabilizerPart::of(model, caches, variable) : std::nullopt;
  if (!part || !part->gadgets().empty()) return std::nullopt;
  const auto wires = shared_bits(*part);
  auto network = part->prior_network(wires);
  if (settle_sites) settle_sites(network);
  if (is_dense(network, model)) return std::nullopt;
  auto all = net.names;
  all.insert(all.end(), question.derived.names.begin(), question.derived.names.end());
  return net_of(classical_model(*part, wires, network), std::move(all), names);
}

}  // namespace qpn::engine::stabilizer
