#include "engine/methods/stabilizer/method.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "engine/method_selector.hpp"
#include "engine/methods/stabilizer/bit_marginals.hpp"
#include "engine/methods/stabilizer/sampling/downstream.hpp"
#include "engine/methods/stabilizer/sampling/sampler.hpp"
#include "tensor/units.hpp"

namespace qpn::engine::stabilizer {

bool is_wanted(const Model& model, Method method) {
  return method == Method::stabilizer ||
         (method == Method::cheapest && StabilizerPart::is_worth_a_look(model));
}

std::optional<StabilizerPart> stabilizer_part(const Model& model, EngineCaches& caches) {
  if (!is_wanted(model, caches.method)) return std::nullopt;
  if (!caches.stabilizer) caches.stabilizer = std::make_shared<StabilizerCaches>();
  return StabilizerPart::of(model, *caches.stabilizer);
}

std::optional<StabilizerMethod> StabilizerMethod::of(const Model& model, EngineCaches& caches) {
  auto part = stabilizer_part(model, caches);
  return part ? std::optional(StabilizerMethod(caches, std::move(*part))) : std::nullopt;
}

bool StabilizerMethod::is_cheapest(double cost, tensor::Task task, std::optional<std::size_t> samples) {
  if (!(cost < longest_time)) return false;
  if ((caches_->method == Method::stabilizer && cost < longest_insisted) ||
      cost < pricing_time * static_cast<double>(part_.model().steps.size()))
    return true;
  if (!rival_) rival_ = MethodSelector(part_.model(), task, *caches_, samples).estimate();
  return cost <= *rival_;
}

void StabilizerMethod::admit(double cost, const std::string& figures) const {
  caches_->explain("method: stabilizers; " + figures);
  caches_->settings.admit(cost);
}

std::optional<BitTable::Values> StabilizerMethod::joint() {
  const Model& model = part_.model();
  const auto is_own = [&](Wire wire) { return part_.has(wire); };
  std::vector<StabilizerPart::Factor> signs;
  Weight scale{1};
  for (std::size_t at = 0; at < model.steps.size(); ++at) {
    if (!part_.rest()[at]) continue;
    const auto ports = model.ports_of(model.steps[at]);
    if (!ports.is_likelihood() || !is_own(ports.all[0])) return std::nullopt;
    const auto& weights = std::get<Probabilities>((*model.steps[at].table)->entries).values;
    if (std::abs(weights[0]) != std::abs(weights[1])) return std::nullopt;
    if (weights[0] != weights[1]) signs.push_back({ports.all[0], {}});
    scale = weights[0] * scale;
  }
  if (!std::ranges::all_of(model.asked, is_own)) return std::nullopt;
  BitTable table(part_, model.asked, signs, caches_->settings.memory);
  if (!is_cheapest(table.cost(), tensor::Task::contract)) return std::nullopt;
  admit(table.cost(), table.figures());
  auto values = table.values();
  if (values && std::ranges::count(part_.rest(), 1) > 0) {
    for (double& mantissa : values->entries.mantissas) mantissa *= scale.mantissa;
    for (auto& exponent : values->entries.exponents) exponent += scale.exponent;
  }
  return values;
}

std::optional<BitTable::Values> StabilizerMethod::means(const PauliSums& sums, std::size_t count) {
  const auto terms = part_.is_whole() ? sums.terms() : std::nullopt;
  if (!terms) return std::nullopt;
  // Each term takes a pass over the model, which another method may share among them.
  double cost = pass_time * static_cast<double>(terms->size() * part_.model().steps.size());
  std::deque<BitTable> tables;
  for (const auto& term : *terms) {
    if (!is_cheapest(cost, tensor::Task::contract)) return std::nullopt;
    cost += tables.emplace_back(part_, sums.open(), term.product, caches_->settings.memory).cost();
  }
  if (tables.empty() || !is_cheapest(cost, tensor::Task::contract)) return std::nullopt;
  admit(cost, "the mean of each product of Paulis");
  double widened_cost = 0;
  for (const BitTable& table : tables) widened_cost += table.widened_cost();
  bool widens = false;
  const auto add_up = [&](unsigned variant) {
    BitTable::BigValues total{std::vector<BigFloat>(count << sums.open().size()), {}};
    for (std::size_t i = 0; i < tables.size(); ++i) {
      const auto& term = (*terms)[i];
      const auto own = tables[i].big_values(variant, widens);
      const BigFloat weight = varied(term.weight, variant);
      for (std::size_t row = 0; row < own.entries.size(); ++row) {
        BigFloat& sum = total.entries[row * count + term.observable];
        sum = flush(sum + weight * own.entries[row], magnitude(sum));
      }
      total.error += magnitude(weight) * own.error;
    }
    return total;
  };
  const auto settled = [&] {
    return settled_values(add_up(0), [&](unsigned variant) { return add_up(variant).entries; });
  };
  auto found = settled();
  if (found && std::ranges::count(found->entries.mantissas, 0) == 0) return found;
  if (std::ranges::none_of(tables, &BitTable::sweeps)) return found;
  // What cancels between terms may be a rare event.
  const bool is_needed = !found || tables.size() > count;
  widens = widened_cost < 1e9 * (is_needed ? needed_seconds : brief_seconds(part_.model().steps.size()));
  if (widens) return settled();
  return is_needed ? std::nullopt : found;
}

std::optional<Marginals> StabilizerMethod::marginals() {
  const auto& asked = part_.model().asked;
  if (!part_.is_whole() || asked.empty()) return std::nullopt;
  Marginals result{{1}, {}};
  if (part_.observed().empty() && part_.gadgets().empty()) {
    admit(0, "each marginal from the errors that flip it");
    BitMarginals sums;
    const auto network = part_.bundled_network(asked, [&](auto errors) { sums.add_errors(errors); });
    for (const auto& [zero, one] : std::move(sums).finish(network))
      result.posteriors.push_back({{zero}, {one}});
    return result;
  }
  // A table for each bit takes a pass over the model each time, where a narrow network needs just one.
  const auto count = static_cast<double>(asked.size());
  const double pass = pass_time * static_cast<double>(part_.model().steps.size());
  if (!is_cheapest(count * pass, tensor::Task::marginals)) return std::nullopt;
  for (const Wire& wire : asked) {
    BitTable table(part_, {&wire, 1}, {}, caches_->settings.memory);
    const double left = (count - static_cast<double>(result.posteriors.size())) * (pass + table.cost());
    if (!is_cheapest(left, tensor::Task::marginals)) return std::nullopt;
    if (result.posteriors.empty()) admit(left, table.figures() + " for each marginal");
    const auto pair = table.values();
    if (!pair) return std::nullopt;
    result.evidence = pair->entries[0] + pair->entries[1];
    if (is_zero(result.evidence)) return Marginals();
    result.posteriors.push_back({pair->entries[0] / result.evidence, pair->entries[1] / result.evidence});
  }
  return result;
}

std::unique_ptr<BitSampler> StabilizerMethod::sampler(Weight evidence, std::size_t count,
                                                      std::uint64_t seed) {
  // Where more samples fail than this leaves time for, the classical network is a better way.
  constexpr double longest_rejection = 20e9;
  const Model& model = part_.model();
  const auto rest = part_.is_whole() ? std::nullopt : std::optional(model.part(part_.rest()));
  const auto wires = rest ? part_.needed() : model.asked;
  if (wires.empty() || model.asked.empty() || (rest && !follows_from(*rest, wires))) return nullptr;
  const bool has_evidence = !part_.observed().empty();
  Sampler sampler(seed);
  auto network = has_evidence || !part_.gadgets().empty()
                     ? part_.network(wires)
                     : part_.bundled_network(wires, [&](auto errors) { sampler.add_errors(errors); });
  std::unique_ptr<Reweighting> reweighting;
  if (!part_.gadgets().empty()) {
    reweighting = std::make_unique<Reweighting>(part_, network);
    if (!is_cheapest(reweighting->cost(), tensor::Task::maximize, count)) return nullptr;
  } else if (has_evidence) {
    // Only the errors can then make a sample fail.
    evidence.exponent += settle_gauges(network, wires.size());
  }
  const double setup = reweighting ? reweighting->cost() : 0;
  sampler.add_network(std::move(network), std::move(reweighting));
  const double cost = setup + sampler.cost() * static_cast<double>(count) / to_double(evidence);
  if (has_evidence && !(cost < longest_rejection && is_cheapest(cost, tensor::Task::maximize, count)))
    return nullptr;
  admit(cost, fmt::format("errors are drawn, about {}", tensor::show_duration(cost / 1e9)));
  sampler.prepare();
  auto samples = packed_samples(std::move(sampler), wires.size());
  return rest ? downstream_samples(*rest, wires, std::move(samples), seed) : std::move(samples);
}

// Of the 4^n Paulis on n qubits, 2^(2n - rank) have a certain value, and the entropy is n less the logarithm
// of that.
std::optional<double> StabilizerMethod::entropy() {
  const Model& model = part_.model();
  if (!part_.is_whole() || !part_.observed().empty() || !model.asked.empty() || !part_.gadgets().empty())
    return std::nullopt;
  const auto rank = part_.gauge_rank(model.quantum_out);
  if (!rank) return std::nullopt;
  admit(0, "the entropy is a rank");
  return static_cast<double>(*rank - model.quantum_out.size());
}

}  // namespace qpn::engine::stabilizer
