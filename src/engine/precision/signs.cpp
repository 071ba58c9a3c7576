#include "engine/precision/signs.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "engine/precision/errors.hpp"

namespace qpn::engine {
namespace {

using Weights = std::vector<double>;

bool has_both_signs(const Weights& weights) {
  return std::ranges::min(weights) < 0 && std::ranges::max(weights) > 0;
}

/// Weights for each input of a function whose product is the weight of its output, if there are any.
std::optional<std::vector<Weights>> factorized(const Table& function, const Weights& output) {
  const auto& outcomes = std::get<Deterministic>(function.entries).outcomes;
  const auto& sizes = function.shape.classical_in;
  const auto weight = [&](std::size_t row) { return output[outcomes[row]]; };
  std::size_t pivot = 0;
  for (std::size_t row = 0; row < outcomes.size(); ++row)
    if (std::abs(weight(row)) > std::abs(weight(pivot))) pivot = row;
  if (sizes.empty() || weight(pivot) == 0) return std::nullopt;
  std::vector<Weights> factors(sizes.size());
  for (std::size_t input = sizes.size(), stride = 1; input-- > 0; stride *= sizes[input]) {
    const std::size_t first = pivot - pivot / stride % sizes[input] * stride;
    for (std::size_t value = 0; value < sizes[input]; ++value)
      factors[input].push_back(weight(first + value * stride) / (input == 0 ? 1 : weight(pivot)));
  }
  const double rounding = 4 * double_rounding * static_cast<double>(sizes.size());
  for (std::size_t row = 0; row < outcomes.size(); ++row) {
    double product = 1;
    for (std::size_t input = sizes.size(), rest = row; input-- > 0; rest /= sizes[input])
      product *= factors[input][rest % sizes[input]];
    if (std::abs(product - weight(row)) > rounding * std::abs(weight(row))) return std::nullopt;
  }
  return factors;
}

}  // namespace

void push_signs_back(Model& model) {
  std::multimap<Wire, Weights> pending;
  std::erase_if(model.steps, [&](const Model::Step& step) {
    const Model::Ports ports = model.ports_of(step);
    if (!ports.is_likelihood()) return false;
    const Weights& weights = std::get<Probabilities>((*step.table)->entries).values;
    if (has_both_signs(weights)) pending.emplace(ports.all[0], weights);
    return has_both_signs(weights);
  });
  for (auto step = model.steps.rbegin(); step != model.steps.rend(); ++step) {
    const Model::Ports ports = model.ports_of(*step);
    if (!std::holds_alternative<Deterministic>((*step->table)->entries) || ports.classical_out.size() != 1)
      continue;
    auto [first, last] = pending.equal_range(ports.classical_out[0]);
    if (first == last || std::next(first) != last) continue;
    auto factors = factorized(**step->table, first->second);
    if (!factors) continue;
    pending.erase(first);
    for (std::size_t input = 0; input < factors->size(); ++input)
      pending.emplace(ports.classical_in[input], std::move((*factors)[input]));
  }
  for (auto& [wire, weights] : pending) model.add_likelihood(wire, std::move(weights));
  // The functions that only the signs needed can go.
  Flags needed = model.producers_of_evidence_and(model.open());
  model.add_ancestors(needed);
  model = model.part(needed);
}

}  // namespace qpn::engine
