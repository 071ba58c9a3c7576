#include "engine/methods/stabilizer/parity_boxes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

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

std::uint32_t lowest_of(const Flips& flips) {
  return 64 * flips.words().front().at + std::countr_zero(flips.words().front().bits);
}

}  // namespace

void prepend_source(Model& model, std::span<const Wire> wires, std::vector<double> probabilities) {
  StepWriter writer(model);
  writer.add(writer.keep({"parities",
                          {.classical_out = std::vector<std::uint32_t>(wires.size(), 2)},
                          Probabilities{std::move(probabilities)}}),
             wires);
  writer.finish();
}

void prepend_network(Model& model, std::span<const Wire> wires, const ParityNetwork& network) {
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
  for (const auto& error : network.errors) events.push_back({{error}, 1 - error.probability});
  Echelon gauges(network.bits);
  for (const auto& gauge : network.gauges) gauges.add(gauge);
  for (const auto& gauge : gauges.rows())
    if (!gauge.empty()) events.push_back({{{gauge, 0.5}}, 0.5});
  std::ranges::stable_sort(events, {},
                           [](const auto& event) { return lowest_of(event.effects.front().flips); });
  for (const auto& [effects, quiet] : events) {
    std::vector<double> probabilities{quiet};
    for (const auto& effect : effects) probabilities.push_back(effect.probability);
    const std::uint32_t size = probabilities.size();
    const auto which = writer.source(std::move(probabilities));
    if (size == 2) {
      effects[0].flips.for_each([&](std::uint32_t bit) { add_to(bit, which); });
      continue;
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
  }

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
}

}  // namespace qpn::engine::stabilizer
