#include "engine/engine.hpp"

#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "engine/coordinates.hpp"
#include "engine/marginals.hpp"
#include "engine/pruner.hpp"
#include "engine/zeros.hpp"

namespace qpn {

using engine::Asked;
using engine::MethodSelector;
using engine::Model;
using engine::Reading;
using engine::SimplifiedNetwork;
using engine::weight_of;
using tensor::Contraction;
using tensor::Task;

namespace {

void check_size(double numbers) {
  if (numbers > limits::table)
    throw Error(Code::limit,
                fmt::format("this answer would have {:.3g} numbers, and the limit is 2^26", numbers))
        .hint("ask about fewer names, or fix the values of some");
}

/// A model's network, for choosing values of the wires that it asks for.
struct Chooser {
  Weight evidence;
  /// Owns the likelihoods that the network borrows.
  Model model;
  SimplifiedNetwork<double> simplified;
  std::vector<Reading> readings;
  Asked asked;

  /// Turns rows of positions of `asked.indices` into rows of values of the wires.
  [[nodiscard]] std::vector<std::uint32_t> values_at(const std::vector<std::uint32_t>& positions,
                                                     std::size_t rows) const {
    std::vector<std::uint32_t> values;
    values.reserve(rows * readings.size());
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::size_t at = 0; at < readings.size(); ++at) {
        const std::uint32_t slot = asked.slots[at];
        values.push_back(
            readings[at].values[slot == tensor::no_index ? 0 : positions[row * asked.indices.size() + slot]]);
      }
    }
    return values;
  }
};

}  // namespace

struct Engine::State {
  engine::EngineCaches caches;
  engine::Pruner pruner;

  Model prune(const Qbn& net, const Question& question, std::span<const NameId> asked,
              std::span<const NameId> quantum_in = {}, std::span<const NameId> quantum_out = {}) {
    caches.conversions.trim();
    Model model = pruner.prune(net, question, asked, quantum_in, quantum_out);
    if (caches.settings.explain)
      caches.settings.explain(fmt::format("pruned: {} of {} boxes remain",
                                          model.steps.size() - question.likelihoods.size(),
                                          net.nodes.size() + question.derived.nodes.size()));
    return model;
  }

  /// Nothing if the evidence is impossible.
  std::optional<Chooser> chooser(const Qbn& net, const Question& question, std::span<const NameId> names,
                                 std::optional<std::size_t> samples) {
    const bool certain = question.observed.empty() && question.likelihoods.empty();
    const Weight evidence = certain ? Weight{1, 0} : weight_of(contract(prune(net, question, {}))[0], 0);
    if (evidence.mantissa == 0) return std::nullopt;
    Model model = prune(net, question, names);
    SimplifiedNetwork<double> simplified = MethodSelector(model, Task::maximize, caches, samples).take();
    if (simplified.zero) return std::nullopt;
    simplified.exponent += model.exponent;
    std::vector<Reading> readings = simplified.readings(model.asked);
    Asked asked(readings, simplified.network.shape());
    return Chooser{evidence, std::move(model), std::move(simplified), std::move(readings), std::move(asked)};
  }

  /// The model's tensor over all the values and Hermitian coordinates of its open wires.
  Contraction<double> contract(const Model& model) {
    const std::vector<engine::Wire> open = model.open();
    double size = 1;
    for (const engine::Wire wire : open)
      size *= std::pow(model.wires[wire].size, model.wires[wire].quantum ? 2 : 1);
    check_size(size);
    const SimplifiedNetwork<double> simplified = MethodSelector(model, Task::contract, caches).take();
    if (simplified.zero) return {std::vector<double>(static_cast<std::size_t>(size)), {0}};
    const std::vector<Reading> readings = simplified.readings(open);
    const Asked asked(readings, simplified.network.shape());
    const engine::Evaluation<double> evaluation{
        .of = [&](const auto& network) { return caches.contractor.contract(network, asked.indices); },
        .exponent = simplified.exponent,
        .probabilities = open.size() == model.asked.size()};
    auto values = spread(with_exact_zeros(simplified.network, evaluation), std::span(readings),
                         simplified.network.shape());
    for (std::int64_t& exponent : values.exponents) exponent += simplified.exponent + model.exponent;
    return values;
  }
};

Engine::Engine(tensor::Settings settings) : state_(std::make_unique<State>()) {
  state_->caches.settings = std::move(settings);
}

Engine::~Engine() = default;

tensor::Settings& Engine::settings() { return state_->caches.settings; }

void Engine::insist_on(Method method) { state_->caches.method = method; }

std::vector<Weight> Engine::joint(const Qbn& net, const Question& question, std::span<const NameId> open) {
  const Contraction<double> values = state_->contract(state_->prune(net, question, open));
  std::vector<Weight> weights(values.mantissas.size());
  for (std::size_t at = 0; at < weights.size(); ++at) weights[at] = weight_of(values[at], 0);
  return weights;
}

std::vector<ScaledMatrix> Engine::operators(const Qbn& net, const Question& question,
                                            std::span<const NameId> open, std::span<const NameId> quantum_in,
                                            std::span<const NameId> quantum_out) {
  const Model model = state_->prune(net, question, open, quantum_in, quantum_out);
  Contraction<double> values = state_->contract(model);
  const engine::Coordinates coordinates(quantum_shape(model));
  std::vector<ScaledMatrix> result;
  for (const std::int64_t exponent : engine::align_runs(values, coordinates.size())) {
    Matrix matrix = coordinates.to_choi(&values.mantissas[result.size() * coordinates.size()]);
    // A positive matrix is zero all along the row and the column of a zero on its diagonal.
    for (std::size_t i = 0; i < matrix.rows; ++i)
      if (matrix(i, i).real() <= 0)
        for (std::size_t j = 0; j < matrix.rows; ++j) matrix(i, j) = matrix(j, i) = 0;
    result.push_back({std::move(matrix), exponent});
  }
  return result;
}

Marginals Engine::marginals(const Qbn& net, const Question& question, std::span<const NameId> names) {
  return find_marginals(state_->prune(net, question, names), state_->caches);
}

Explanation Engine::most_probable(const Qbn& net, const Question& question, std::span<const NameId> names) {
  const auto chooser = state_->chooser(net, question, names, std::nullopt);
  if (!chooser) return {};
  const auto maximum =
      state_->caches.contractor.maximize(chooser->simplified.network, chooser->asked.indices);
  return {chooser->evidence, chooser->values_at(maximum.values, 1),
          weight_of(maximum.weight, chooser->simplified.exponent)};
}

Samples Engine::sample(const Qbn& net, const Question& question, std::span<const NameId> names,
                       std::size_t count, std::uint64_t seed) {
  check_size(static_cast<double>(count) * static_cast<double>(names.size()));
  const auto chooser = state_->chooser(net, question, names, count);
  if (!chooser) return {};
  const auto draws =
      state_->caches.contractor.sample(chooser->simplified.network, chooser->asked.indices, count, seed);
  return {chooser->evidence, chooser->values_at(draws.values, count)};
}

}  // namespace qpn
