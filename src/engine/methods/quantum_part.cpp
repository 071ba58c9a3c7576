#include "engine/methods/quantum_part.hpp"

#include <unordered_map>

#include "engine/coordinates.hpp"
#include "engine/methods/branches.hpp"
#include "engine/zeros.hpp"

namespace qpn::engine {

QuantumPart::QuantumPart(const Model& model, Conversions& conversions)
    : quantum_shape_(quantum_shape(model)) {
  Flags chosen(model.steps.size());
  for (std::size_t at = 0; at < chosen.size(); ++at) chosen[at] = model.ports_of(model.steps[at]).quantum();
  model.add_ancestors(chosen);
  rest_ = model.part(chosen, false);
  Model inner = model.part(chosen);
  const Flags inside = inner.touched();
  Flags outside = rest_.touched();
  for (const Wire wire : model.asked) outside[wire] = true;
  inner.asked.clear();
  for (Wire wire = 0; wire < model.wires.size(); ++wire)
    if (inside[wire] && outside[wire]) inner.asked.push_back(wire);

  network_ = amplitude_network(inner, conversions);
  if (zero()) return;
  const SimplifiedNetwork<Complex>& simplified = network_.simplified;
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

double QuantumPart::summary_size() const {
  const double dimension =
      static_cast<double>(quantum_shape_.dimension_in()) * quantum_shape_.dimension_out();
  return shape().size(row_indices()) * dimension * dimension;
}

Summary QuantumPart::summary_of(Contraction<double> entries) const {
  Summary summary{{}, links_, std::move(entries), 2 * network_.simplified.exponent};
  for (const Index index : row_indices()) summary.axes.push_back(shape().dimension(index));
  return summary;
}

Summary QuantumPart::squared(tensor::Contractor& contractor) const {
  Evaluation<Complex> evaluation{.exponent = 2 * network_.simplified.exponent,
                                 .probabilities = quantum_.empty()};
  if (quantum_.empty()) {
    evaluation.suspicious *= evaluation.suspicious;
    evaluation.of = [&](const auto& network) {
      return contractor.squares(network, row_indices(), hidden_indices());
    };
  } else {
    evaluation.of = [&](const auto& network) {
      Contraction<Complex> amplitudes = contractor.contract(network, open_);
      // A network has no exponents, so amplitudes that need one each are contracted over again.
      const bool usable = amplitudes.exponents.size() == 1;
      auto state = with_indices_of<Complex>(shape());
      state.add_view(open_, amplitudes.mantissas.data());
      const Doubled twice = beside_conjugate(usable ? state : network);
      Contraction<double> result = contract(twice.network, twice.readings, contractor);
      for (std::int64_t& exponent : result.exponents)
        exponent += usable ? 2 * amplitudes.exponents.front() : 0;
      return result;
    };
  }
  return summary_of(with_exact_zeros(network_.simplified.network, evaluation));
}

QuantumPart::Doubled QuantumPart::beside_conjugate(const tensor::Network<Complex>& network) const {
  const tensor::Shape& own = network.shape();
  Doubled result{with_indices_of<Complex>(own)};
  std::vector<Index> twins(own.index_count(), tensor::no_index), indices;
  for (const Index index : std::span(open_).first(rows_ + hidden_)) twins[index] = index;
  for (Index index = 0; index < twins.size(); ++index)
    if (twins[index] == tensor::no_index) twins[index] = result.network.add_index(own.dimension(index));

  std::unordered_map<const Complex*, Complex*> conjugates;
  for (std::size_t tensor = 0; tensor < own.tensor_count(); ++tensor) {
    indices.clear();
    for (const Index index : own.indices(tensor)) indices.push_back(twins[index]);
    if (own.is_function(tensor)) {
      for (const std::span<const Index> side : {own.indices(tensor), std::span<const Index>(indices)})
        result.network.add_function_view(side.first(side.size() - 1), side.back(), network.rows(tensor));
      continue;
    }
    const Complex* const entries = network.entries(tensor);
    Complex*& conjugate = conjugates[entries];
    if (!conjugate) {
      const auto size = static_cast<std::size_t>(own.size(own.indices(tensor)));
      conjugate = result.arena.allocate<Complex>(size);
      std::transform(entries, entries + size, conjugate, [](Complex z) { return std::conj(z); });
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

Contraction<double> QuantumPart::contract(const tensor::Network<Complex>& doubled,
                                          std::span<const Reading> readings,
                                          tensor::Contractor& contractor) const {
  const tensor::Shape& own = doubled.shape();
  Contraction<Complex> matrices =
      spread(contractor.contract(doubled, Asked(readings, own).indices), readings, own);
  const Coordinates coordinates(quantum_shape_);
  align_runs(matrices, coordinates.size());
  Contraction<double> result{std::vector<double>(matrices.mantissas.size()), std::move(matrices.exponents)};
  for (std::size_t at = 0; at < result.mantissas.size(); at += coordinates.size())
    coordinates.to_real(&matrices.mantissas[at], &result.mantissas[at]);
  return result;
}

Summary QuantumPart::summarize(const Doubled& doubled, tensor::Contractor& contractor) const {
  const Evaluation<Complex> evaluation{
      .of = [&](const auto& network) { return contract(network, doubled.readings, contractor); },
      .exponent = 2 * network_.simplified.exponent,
      .probabilities = quantum_.empty()};
  return summary_of(with_exact_zeros(doubled.network, evaluation));
}

std::optional<Summary> QuantumPart::branched(double budget, double memory) const {
  if (!quantum_.empty()) return std::nullopt;
  auto outcomes =
      follow_branches(network_.simplified.network, row_indices(), hidden_indices(), budget, memory);
  if (!outcomes) return std::nullopt;
  const auto count = static_cast<std::uint32_t>(outcomes->weights.size());
  Summary summary = summary_of({std::move(outcomes->weights), {0}});
  summary.axes = {count};
  for (Summary::Link& link : summary.links) {
    if (link.axis == tensor::no_index) continue;
    std::vector<std::uint32_t> values = outcomes->values[link.axis];
    for (std::uint32_t& value : values) value = link.values[value];
    link = {link.wire, 0, std::move(values)};
  }
  return summary;
}

}  // namespace qpn::engine
