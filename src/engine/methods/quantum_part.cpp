#include "engine/methods/quantum_part.hpp"

#include <unordered_map>

#include "engine/coordinates.hpp"

namespace qpn::engine {

Flags quantum_steps(const Model& model) {
  Flags chosen(model.steps.size());
  for (std::size_t at = 0; at < chosen.size(); ++at) chosen[at] = model.ports_of(model.steps[at]).quantum();
  model.add_ancestors(chosen);
  return chosen;
}

SplitModel split_model(const Model& model, const Flags& chosen) {
  SplitModel parts{model.part(chosen), model.part(chosen, false)};
  const Flags inside = parts.quantum.touched();
  Flags outside = parts.rest.touched();
  for (const Wire wire : model.asked) outside[wire] = true;
  parts.quantum.asked.clear();
  for (Wire wire = 0; wire < model.wires.size(); ++wire)
    if (inside[wire] && outside[wire]) parts.quantum.asked.push_back(wire);
  return parts;
}

template <class R>
QuantumPart<R>::QuantumPart(const Model& model, TablesOf<R>& tables) : quantum_shape_(quantum_shape(model)) {
  SplitModel parts = split_off_quantum_part(model);
  rest_ = std::move(parts.rest);
  const Model& inner = parts.quantum;
  network_ = amplitude_network<R>(inner, tables);
  if (zero()) return;
  const auto& simplified = network_.simplified;
  std::vector<Reading> readings = simplified.readings(inner.asked);
  const Asked rows(readings, shape());
  rows_ = rows.indices.size();
  for (std::size_t at = 0; at < readings.size(); ++at) {
    const auto values = readings[at].values;
    links_.push_back({inner.asked[at], rows.slots[at], {values.begin(), values.end()}});
    while (counting_.size() < values.size()) counting_.push_back(counting_.size());
  }
  std::ranges::copy(simplified.readings(network_.decohered), std::back_inserter(readings));
  hidden_ = Asked(readings, shape()).indices.size() - rows_;
  const std::vector<Wire> open = inner.open();
  quantum_ = simplified.readings(std::span(open).subspan(inner.asked.size()));
  std::ranges::copy(quantum_, std::back_inserter(readings));
  open_ = Asked(readings, shape()).indices;
}

template <class R>
double QuantumPart<R>::factor_size() const {
  return shape().size(row_indices()) * std::pow(static_cast<double>(dimension()), 2);
}

template <class R>
Factor<R> QuantumPart<R>::factor_of(Contraction<R> entries) const {
  Factor<R> factor{{}, {}, links_, std::move(entries), 2 * network_.simplified.exponent};
  for (const Index index : row_indices()) factor.axes.push_back(shape().dimension(index));
  return factor;
}

template <class R>
Factor<R> QuantumPart<R>::squared(tensor::Contractor& contractor, Disturbance* disturbance) const {
  const Network moved = disturbance ? disturbance->of(network_.simplified.network) : Network();
  const Network& network = disturbance ? moved : network_.simplified.network;
  if constexpr (!tensor::is_big<R>) {
    if (quantum_.empty()) return factor_of(contractor.squares(network, row_indices(), hidden_indices()));
  }
  const auto amplitudes = contractor.contract(network, open_);
  // A network has no exponents, so amplitudes that need one each are contracted over again.
  const bool usable = amplitudes.exponents.size() == 1;
  auto state = with_indices_of<ComplexOf<R>>(shape());
  state.add_view(open_, amplitudes.mantissas.data());
  const Doubled twice = beside_conjugate(usable ? state : network);
  Contraction<R> result = contract(twice.network, twice.readings, contractor);
  for (std::int64_t& exponent : result.exponents) exponent += usable ? 2 * amplitudes.exponents.front() : 0;
  return factor_of(std::move(result));
}

template <class R>
auto QuantumPart<R>::beside_conjugate(const Network& network) const -> Doubled {
  using C = ComplexOf<R>;
  const tensor::Shape& own = network.shape();
  Doubled result{with_indices_of<C>(own)};
  std::vector<Index> twins(own.index_count(), tensor::no_index), indices;
  for (const Index index : std::span(open_).first(rows_ + hidden_)) twins[index] = index;
  for (Index index = 0; index < twins.size(); ++index)
    if (twins[index] == tensor::no_index) twins[index] = result.network.add_index(own.dimension(index));

  std::unordered_map<const C*, C*> conjugates;
  for (std::size_t tensor = 0; tensor < own.tensor_count(); ++tensor) {
    indices.clear();
    for (const Index index : own.indices(tensor)) indices.push_back(twins[index]);
    if (own.is_function(tensor)) {
      for (const std::span<const Index> side : {own.indices(tensor), std::span<const Index>(indices)})
        result.network.add_function_view(side.first(side.size() - 1), side.back(), network.rows(tensor));
      continue;
    }
    const C* const entries = network.entries(tensor);
    C*& conjugate = conjugates[entries];
    if (!conjugate) {
      const auto size = static_cast<std::size_t>(own.size(own.indices(tensor)));
      conjugate = result.arena.template allocate<C>(size);
      std::transform(entries, entries + size, conjugate, [](const C& z) { return conj(z); });
    }
    result.network.add_view(own.indices(tensor), entries);
    result.network.add_view(indices, conjugate);
  }

  for (const Index index : row_indices())
    result.readings.push_back(
        {index, std::span(counting_).first(own.dimension(index)), own.dimension(index)});
  std::ranges::copy(quantum_, std::back_inserter(result.readings));
  for (Reading reading : quantum_) {
    if (reading.index != tensor::no_index) reading.index = twins[reading.index];
    result.readings.push_back(reading);
  }
  return result;
}

template <class R>
Contraction<R> QuantumPart<R>::contract(const Network& doubled, std::span<const Reading> readings,
                                        tensor::Contractor& contractor) const {
  const tensor::Shape& own = doubled.shape();
  auto matrices = spread(contractor.contract(doubled, Asked(readings, own).indices), readings, own);
  const Coordinates coordinates(quantum_shape_);
  align_runs(matrices, coordinates.size());
  Contraction<R> result{std::vector<R>(matrices.mantissas.size()), std::move(matrices.exponents)};
  for (std::size_t at = 0; at < result.mantissas.size(); at += coordinates.size())
    coordinates.to_real(&matrices.mantissas[at], &result.mantissas[at]);
  return result;
}

template <class R>
Factor<R> QuantumPart<R>::summarize(const Doubled& doubled, tensor::Contractor& contractor,
                                    Disturbance* disturbance) const {
  Contraction<R> entries = contract(disturbance ? disturbance->of(doubled.network) : doubled.network,
                                    doubled.readings, contractor);
  // A negative probability is rounding, which must stay visible, and must not cancel in the rest.
  if (quantum_.empty())
    for (R& entry : entries.mantissas) entry = magnitude(entry);
  return factor_of(std::move(entries));
}

template <>
std::optional<Outcomes> QuantumPart<double>::follow(double budget, double memory) const {
  if (!quantum_.empty()) return std::nullopt;
  return follow_branches(network_.simplified.network, row_indices(), hidden_indices(), budget, memory);
}

template <>
Factor<double> QuantumPart<double>::summarize(const Outcomes& outcomes, Disturbance* disturbance) const {
  Factor<double> factor = factor_of({outcomes.weights, {0}});
  // Disturbed tensors would have no zeros left, so the noise that was carried along stands in for them.
  for (std::size_t at = 0; disturbance && at < outcomes.weights.size(); ++at)
    factor.entries.mantissas[at] = std::pow(
        std::sqrt(outcomes.weights[at]) + Disturbance::of_doubles * std::sqrt(outcomes.noise[at]), 2);
  factor.axes = {static_cast<std::uint32_t>(outcomes.weights.size())};
  for (FactorLink& link : factor.links) {
    if (link.axis == tensor::no_index) continue;
    std::vector<std::uint32_t> values = outcomes.values[link.axis];
    for (std::uint32_t& value : values) value = link.values[value];
    link = {link.wire, 0, std::move(values)};
  }
  return factor;
}

template class QuantumPart<double>;
template class QuantumPart<BigFloat>;

}  // namespace qpn::engine
