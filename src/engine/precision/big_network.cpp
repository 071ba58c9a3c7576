#include "engine/precision/big_network.hpp"

#include <limits>
#include <unordered_set>

#include "engine/methods/quantum_part.hpp"
#include "engine/methods/stabilizer/method.hpp"
#include "engine/methods/stabilizer/parity_net.hpp"
#include "engine/quantum_profile.hpp"

namespace qpn::engine {
namespace {

/// The most big numbers in one table, which then takes 400 MB.
constexpr double most_big_entries = 1U << 22U;

double conversion_work(const Model& model) {
  std::unordered_set<const Table*> seen;
  double work = 0;
  for (const Model::Step& step : model.steps)
    if (seen.insert(step.table->get()).second) work += BigTables::work(**step.table);
  return work;
}

}  // namespace

double BigNetwork::work_of(const tensor::Shape& shape, tensor::Task task, std::span<const Index> asked,
                           double rival) {
  // A search seldom gains more than this on the cheap orders.
  constexpr double reach = 100;
  const double estimate = caches_.contractor.estimate(shape, task, asked).work;
  return estimate > reach * rival ? estimate : caches_.contractor.plan(shape, task, asked, rival).work;
}

SimplifiedNetwork<BigFloat> BigNetwork::finish(SimplifiedNetwork<BigFloat> simplified) {
  if (variant_ != 0 && !simplified.zero) simplified.network = disturbance_.of(simplified.network);
  return simplified;
}

std::optional<SimplifiedNetwork<BigFloat>> BigNetwork::within(double budget,
                                                              SimplifiedNetwork<BigFloat> simplified) {
  if (simplified.zero) return simplified;
  const tensor::Shape& shape = simplified.network.shape();
  if (!(work_of(shape, task_, Asked(simplified.readings(model_.open()), shape).indices, budget) <= budget))
    return std::nullopt;
  return finish(std::move(simplified));
}

std::optional<SimplifiedNetwork<BigFloat>> BigNetwork::build(double budget) {
  const bool may_have_parities = !has_entries_ && model_.quantum_out.empty() && !model_.contradictory;
  const auto part = may_have_parities ? stabilizer::stabilizer_part(model_, caches_) : std::nullopt;
  if (!part) return contracted(budget);
  const std::vector<Wire> open = part->needed();
  stabilizer::BitTable table(*part, open, {}, caches_.settings.memory);
  const bool has_table = table.widened_cost() < budget && std::exp2(open.size()) <= most_big_entries;
  if (caches_.method != Method::stabilizer)
    if (auto found =
            contracted(std::max(1e9 * seconds_for_unmerged, has_table ? table.widened_cost() : budget)))
      return found;
  if (!has_table) {
    auto found = of_parities(*part, budget);
    return found || caches_.method != Method::stabilizer ? std::move(found) : contracted(budget);
  }
  classical_ = model_.part(part->rest());
  const Factor<BigFloat> factor{.wires = open, .entries = {table.big_values(variant_, true).entries, {0}}};
  return within(budget, real_network(classical_, tables_, {&factor, 1}));
}

std::optional<SimplifiedNetwork<BigFloat>> BigNetwork::of_parities(const stabilizer::StabilizerPart& part,
                                                                   double budget) {
  if (!part.gadgets().empty()) return std::nullopt;
  const auto wires = stabilizer::shared_bits(part);
  const auto network = part.prior_network(wires);
  if (stabilizer::is_dense(network, model_)) return std::nullopt;
  classical_ = stabilizer::classical_model(part, wires, network);
  return within(budget, real_network(classical_, tables_));
}

std::optional<SimplifiedNetwork<BigFloat>> BigNetwork::contracted(double budget) {
  constexpr double never = std::numeric_limits<double>::infinity();
  // How many times longer it takes to build a network of big numbers than one of doubles.
  constexpr double slowdown = 4;
  const QuantumProfile profile(model_);
  if (conversion_work(model_) + std::min(profile.real_setup, profile.amplitude_setup) > budget)
    return std::nullopt;
  if (model_.contradictory) return SimplifiedNetwork<BigFloat>();
  tables_.match_complements(model_);

  SimplifiedNetwork<BigFloat> real;
  double best = never;
  if (slowdown * profile.real_setup <= budget && profile.largest_real_table <= most_big_entries) {
    real = real_network(model_, tables_);
    if (real.zero) return real;
    best = work_of(real.network.shape(), task_,
                   Asked(real.readings(model_.open()), real.network.shape()).indices, budget);
  }
  if (profile.quantum && best > std::min(budget, 2 * slowdown * profile.amplitude_setup)) {
    const QuantumPart<BigFloat> part(model_, tables_);
    if (part.zero()) return SimplifiedNetwork<BigFloat>();
    if (part.factor_size() <= most_big_entries) {
      const double rival = std::min(best, budget), amplitudes = part.shape().size(part.open_indices());
      // The nanoseconds to square one amplitude and add it to its place.
      constexpr double per_square = 50;
      const double squaring =
          amplitudes > most_big_entries
              ? never
              : per_square * amplitudes * static_cast<double>(part.dimension()) +
                    work_of(part.shape(), tensor::Task::contract, part.open_indices(), rival);
      const auto doubled = part.doubled();
      const tensor::Shape& shape = doubled.network.shape();
      const double doubling = work_of(shape, tensor::Task::contract, Asked(doubled.readings, shape).indices,
                                      std::min(rival, squaring));
      if (std::min(squaring, doubling) < rival) {
        Disturbance* const disturbance = variant_ != 0 ? &disturbance_ : nullptr;
        const auto summary = squaring < doubling ? part.squared(caches_.contractor, disturbance)
                                                 : part.summarize(doubled, caches_.contractor, disturbance);
        real = real_network(part.rest(), tables_, {&summary, 1});
        if (real.zero) return real;
        best = work_of(real.network.shape(), task_,
                       Asked(real.readings(model_.open()), real.network.shape()).indices, budget);
      }
    }
  }
  if (!(best <= budget) || best == never) return std::nullopt;
  return finish(std::move(real));
}

}  // namespace qpn::engine
