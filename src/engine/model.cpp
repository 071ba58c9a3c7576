#include "engine/model.hpp"

#include <algorithm>
#include <cmath>

namespace qpn::engine {
namespace {

void mark(Flags& flags, std::span<const Wire> wires, bool value = true) {
  for (const Wire wire : wires) flags[wire] = value;
}

}  // namespace

bool Model::Ports::produce_any(const Flags& flagged) const {
  const auto is_flagged = [&](Wire wire) { return flagged[wire] != 0; };
  return std::ranges::any_of(classical_out, is_flagged) || std::ranges::any_of(quantum_out, is_flagged);
}

/// Brings the largest weight near 1, so that long products of them stay in range.
void Model::add_likelihood(Wire wire, std::vector<double> weights) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, std::abs(weight));
  int shift = largest > 0 ? std::ilogb(largest) : 0;
  // None may underflow.
  for (const double weight : weights)
    if (weight != 0) shift = std::min(shift, std::ilogb(weight) + 1000);
  for (double& weight : weights) weight = std::ldexp(weight, -shift);
  exponent += shift;
  is_signed |= std::ranges::min(weights) < 0;
  if (!likelihoods) likelihoods = std::make_shared<std::deque<TablePtr>>();
  likelihoods->push_back(std::make_shared<const Table>(
      Table{.shape = {.classical_in = {wires[wire].size}}, .entries = Probabilities{std::move(weights)}}));
  steps.push_back({&likelihoods->back(), static_cast<std::uint32_t>(ports.size())});
  ports.push_back(wire);
}

std::vector<Wire> Model::open() const {
  std::vector<Wire> result = asked;
  result.insert(result.end(), quantum_in.begin(), quantum_in.end());
  result.insert(result.end(), quantum_out.begin(), quantum_out.end());
  return result;
}

Flags Model::touched() const {
  Flags flags(wires.size());
  for (const Step& step : steps) mark(flags, ports_of(step).all);
  return flags;
}

std::vector<Wire> Model::traced() const {
  Flags loose(wires.size());
  mark(loose, quantum_in);
  for (const Step& step : steps) {
    const Ports own = ports_of(step);
    mark(loose, own.quantum_in, false);
    mark(loose, own.quantum_out);
  }
  mark(loose, quantum_out, false);
  std::vector<Wire> result;
  for (Wire wire = 0; wire < wires.size(); ++wire)
    if (loose[wire]) result.push_back(wire);
  return result;
}

void Model::add_ancestors(Flags& chosen) const {
  Flags needed(wires.size());
  for (std::size_t at = steps.size(); at-- > 0;) {
    const Ports own = ports_of(steps[at]);
    if (!chosen[at] && !own.produce_any(needed)) continue;
    chosen[at] = true;
    mark(needed, own.classical_in);
    mark(needed, own.quantum_in);
  }
}

Flags Model::producers_of_evidence_and(std::span<const Wire> targets) const {
  Flags needed(wires.size()), chosen(steps.size());
  for (Wire wire = 0; wire < wires.size(); ++wire) needed[wire] = wires[wire].observed != unobserved;
  mark(needed, targets);
  for (std::size_t at = 0; at < steps.size(); ++at) {
    const Ports own = ports_of(steps[at]);
    chosen[at] = own.is_likelihood() || own.produce_any(needed);
  }
  return chosen;
}

Model Model::part(const Flags& chosen, bool wanted) const {
  Model result = *this;
  result.steps.clear();
  for (std::size_t at = 0; at < steps.size(); ++at)
    if ((chosen[at] != 0) == wanted) result.steps.push_back(steps[at]);
  return result;
}

}  // namespace qpn::engine
