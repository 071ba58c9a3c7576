#include "engine/prepared/network_maker.hpp"

#include <algorithm>
#include <cmath>
#include <initializer_list>

#include "engine/wire_indices.hpp"

namespace qpn::engine {
namespace {

std::vector<Index> concatenated(std::initializer_list<std::span<const Index>> lists) {
  std::vector<Index> all;
  for (const auto list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

/// The Choi matrices of all the maps of a table.
const Complex* stacked_choi_matrices(const Table& table, Arena& arena) {
  std::vector<Complex> entries;
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries)) {
    entries.assign(probabilities->values.begin(), probabilities->values.end());
  } else {
    for (const Operation& operation : std::get<Operations>(table.entries).maps)
      std::ranges::copy(choi_matrix(operation, table.shape).entries, std::back_inserter(entries));
  }
  return arena.copy(entries);
}

}  // namespace

std::optional<std::uint32_t> NetworkMaker::slot_of(const Model::Step& step) const {
  return inert_.contains(step.first_port) ? std::nullopt : slots_.find(step.table->get());
}

void NetworkMaker::find_inert_steps(const Model& model) {
  if (std::ranges::none_of(model.steps, [&](const Model::Step& step) { return slot_of(step).has_value(); }))
    return;
  std::vector<Index> kept = model.open();
  RawVariableNetwork<double> network(with_wire_indices<double>(model, kept));
  keep_traces(network.raw, model);
  std::vector<std::pair<Index, std::uint32_t>> markers;
  for (const Model::Step& step : model.steps) {
    const Model::Ports ports = model.ports_of(step);
    if (const auto slot = slot_of(step)) {
      kept.push_back(network.add(ports.all, slots_.tensor(*slot, SlotLayout::Form::real),
                                 slots_.normalized_draws(*slot).data()));
      markers.emplace_back(kept.back(), step.first_port);
    } else if (!add_if_deterministic(network.raw, step, ports, conversions_)) {
      network.raw.add(ports.all, conversions_.real(*step.table));
    }
  }
  const SimplifiedNetwork<double> simplified = simplify(std::move(network.raw), kept);
  if (simplified.zero) return;
  const tensor::Shape& shape = simplified.network.shape();
  std::vector<bool> settled(shape.index_count());
  for (std::size_t at = 0; at < shape.tensor_count(); ++at) {
    if (shape.is_function(at) || shape.indices(at).size() != 1 || shape.size(shape.indices(at)) != 2)
      continue;
    const double* const draws = simplified.network.entries(at);
    if (std::abs(draws[0] - draws[1]) <= 1e-14 * std::abs(draws[0])) settled[shape.indices(at)[0]] = true;
  }
  for (const auto& [marker, first_port] : markers)
    if (settled[simplified.new_indices[marker]]) inert_.insert(first_port);
}

RawVariableNetwork<double> NetworkMaker::raw_real(const Model& model,
                                                  std::optional<RawVariableNetwork<double>> start) {
  RawVariableNetwork<double> network =
      start ? std::move(*start) : RawVariableNetwork(with_wire_indices<double>(model, model.open()));
  keep_traces(network.raw, model);
  for (const Model::Step& step : model.steps) {
    const Model::Ports ports = model.ports_of(step);
    if (const auto slot = slot_of(step)) {
      network.add(ports.all, slots_.tensor(*slot, SlotLayout::Form::real));
    } else if (!add_if_deterministic(network.raw, step, ports, conversions_)) {
      network.raw.add(ports.all, conversions_.real(*step.table));
    }
  }
  return network;
}

VariableNetwork<double> NetworkMaker::real(const Model& model) {
  return raw_real(model).simplified({}, model.open());
}

std::uint32_t NetworkMaker::kraus_count(const Model::Step& step) {
  const auto slot = slot_of(step);
  return slot ? slots_.layout.slots[*slot].kraus_count : conversions_.amplitudes(*step.table).kraus_count;
}

void NetworkMaker::add_kraus(RawVariableNetwork<Complex>& network, const Model::Step& step,
                             std::span<const Index> indices, bool conjugate) {
  if (const auto slot = slot_of(step)) {
    network.add(indices,
                slots_.tensor(*slot, conjugate ? SlotLayout::Form::conjugate : SlotLayout::Form::kraus));
    return;
  }
  const Conversions::Amplitudes& amplitudes = conversions_.amplitudes(*step.table);
  const std::vector<Complex>& entries = amplitudes.entries;
  loss_ = std::max(loss_, amplitudes.loss);
  if (!conjugate) return network.raw.add(indices, entries.data());
  const Complex*& known = complex_forms_[step.table->get()];
  if (!known) {
    auto* const copy = network.raw.arena.allocate<Complex>(entries.size());
    std::ranges::transform(entries, copy, [](Complex z) { return std::conj(z); });
    known = copy;
  }
  network.raw.add(indices, known);
}

/// The simplifier finds more in one Choi matrix than in several Kraus operators, but it may be far larger.
bool NetworkMaker::prefers_choi(const Model::Step& step) {
  constexpr std::size_t small_side = 16;
  if (const auto slot = slot_of(step)) return slots_.layout.slots[*slot].kraus_count == 0;
  const Table& table = **step.table;
  const auto* operations = std::get_if<Operations>(&table.entries);
  const bool small = table.shape.dimension_in() * table.shape.dimension_out() <= small_side;
  return !operations || std::ranges::any_of(operations->maps, [&](const Operation& operation) {
    const auto* kraus = std::get_if<Kraus>(&operation);
    return !kraus || (small && kraus->size() > 1);
  });
}

VariableNetwork<Complex> NetworkMaker::doubled(const Model& model) {
  complex_forms_.clear();
  RawVariableNetwork<Complex> network(with_wire_indices<Complex>(model, model.open()));
  Domains& domains = network.raw.domains;
  std::vector<Index> twins(model.wires.size(), tensor::no_index);
  for (const Wire wire : model.traced()) twins[wire] = wire;
  const auto twins_of = [&](std::span<const Wire> wires) {
    std::vector<Index> found;
    for (const Wire wire : wires) {
      if (twins[wire] == tensor::no_index) twins[wire] = domains.add(domains.dimension(wire));
      found.push_back(twins[wire]);
    }
    return found;
  };
  for (const Model::Step& step : model.steps) {
    const Model::Ports ports = model.ports_of(step);
    if (add_if_deterministic(network.raw, step, ports, conversions_)) continue;
    const std::vector<Index> in = twins_of(ports.quantum_in), out = twins_of(ports.quantum_out);
    if (!prefers_choi(step)) {
      std::vector<Index> shared = concatenated({ports.classical_in, ports.classical_out});
      if (const std::uint32_t count = kraus_count(step); count > 1) shared.push_back(domains.add(count));
      add_kraus(network, step, concatenated({shared, ports.quantum_out, ports.quantum_in}), false);
      add_kraus(network, step, concatenated({shared, out, in}), true);
    } else if (const auto slot = slot_of(step)) {
      network.add(concatenated({ports.all, in, out}), slots_.tensor(*slot, SlotLayout::Form::choi));
    } else {
      const Complex*& known = complex_forms_[step.table->get()];
      if (!known) known = stacked_choi_matrices(**step.table, network.raw.arena);
      network.raw.add(concatenated({ports.all, in, out}), known);
    }
  }
  const std::vector<Index> whole = concatenated({model.open(), twins_of(model.quantum_out)});
  return std::move(network).simplified({}, whole);
}

VariableNetwork<Complex> NetworkMaker::amplitudes(const Model& model, std::vector<Index>& decohered) {
  RawVariableNetwork<Complex> network(with_wire_indices<Complex>(model, model.open()));
  decohered = model.traced();
  for (const Model::Step& step : model.steps) {
    const Model::Ports ports = model.ports_of(step);
    if (add_if_deterministic(network.raw, step, ports, conversions_)) continue;
    std::vector<Index> random(ports.classical_out.begin(), ports.classical_out.end());
    if (const std::uint32_t count = kraus_count(step); count > 1)
      random.push_back(network.raw.domains.add(count));
    decohered.insert(decohered.end(), random.begin(), random.end());
    add_kraus(network, step, concatenated({ports.classical_in, random, ports.quantum_out, ports.quantum_in}),
              false);
  }
  return std::move(network).simplified(concatenated({model.asked, decohered}), model.quantum_out);
}

}  // namespace qpn::engine
