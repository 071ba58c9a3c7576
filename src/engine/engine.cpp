#include "engine/engine.hpp"

#include <fmt/format.h>

#include "base/scoped_value.hpp"
#include "engine/choice.hpp"
#include "engine/gram.hpp"
#include "engine/marginals.hpp"
#include "engine/precision/evaluation.hpp"
#include "engine/precision/signs.hpp"
#include "engine/pruner.hpp"

namespace qpn {

using engine::Evaluation;
using engine::MethodSelector;
using engine::Model;
using engine::Readout;
using tensor::Contraction;

namespace {

std::vector<Weight> weights_of(const Contraction<double>& values, const Model& model) {
  std::vector<Weight> weights(values.mantissas.size());
  for (std::size_t at = 0; at < weights.size(); ++at)
    if (values.mantissas[at] > 0 || (values.mantissas[at] < 0 && model.is_signed))
      weights[at] = balanced({values.mantissas[at], values[at].exponent + model.exponent});
  return weights;
}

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
    if (model.is_signed) push_signs_back(model);
    return model;
  }

  Contraction<double> precise(const Model& model, Readout::Kind kind, Digits digits = Digits::six) {
    Evaluation evaluation(model, kind, caches);
    MethodSelector selector(model, tensor::Task::contract, caches);
    return digits == Digits::any ? evaluation.estimate(selector, false).values
                                 : evaluation.precise(selector, digits == Digits::six);
  }

  std::optional<std::vector<BigFloat>> big(const Model& model, Readout::Kind kind, unsigned variant,
                                           double seconds) {
    auto values = Evaluation(model, kind, caches).big(variant, seconds * 1e9);
    if (values)
      for (BigFloat& value : *values) value = shifted(value, model.exponent);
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
  if (open.empty() && question.observed.empty() && question.likelihoods.empty()) return {{1}};
  const Model model = state_->prune(net, question, open);
  return weights_of(state_->precise(model, Readout::Kind::table), model);
}

Estimate Engine::estimate_joint(const Qbn& net, const Question& question, std::span<const NameId> open,
                                bool measures) {
  const Model model = state_->prune(net, question, open);
  Evaluation evaluation(model, Readout::Kind::table, state_->caches);
  MethodSelector selector(model, tensor::Task::contract, state_->caches);
  auto [values, bound, measured] = evaluation.estimate(selector, measures);
  bound.absolute.exponent += model.exponent;
  bound.amplitude = bound.amplitude * root_of({1, model.exponent});
  for (Weight& error : measured) error.exponent += model.exponent;
  return {weights_of(values, model), bound, std::move(measured)};
}

std::optional<std::vector<BigFloat>> Engine::big_joint(const Qbn& net, const Question& question,
                                                       std::span<const NameId> open, unsigned variant,
                                                       double seconds) {
  return state_->big(state_->prune(net, question, open), Readout::Kind::table, variant, seconds);
}

std::optional<std::vector<BigFloat>> Engine::big_operators(const Qbn& net, const Question& question,
                                                           std::span<const NameId> open,
                                                           std::span<const NameId> quantum, unsigned variant,
                                                           double seconds) {
  return state_->big(state_->prune(net, question, open, {}, quantum), Readout::Kind::matrices, variant,
                     seconds);
}

std::optional<std::vector<ScaledMatrix>> Engine::gram_matrices(const Qbn& net, const Question& question,
                                                               std::span<const NameId> open,
                                                               std::span<const NameId> quantum) {
  return engine::gram_matrices(state_->prune(net, question, open, {}, quantum), state_->caches);
}

bool Engine::is_impossible(const Qbn& net, const Question& question, double& seconds) {
  // Seconds to prune and to simplify, for each question and for each step.
  constexpr double per_question = 50e-6, per_step = 3e-6;
  const ScopedValue quiet(state_->caches.settings.explain, decltype(tensor::Settings::explain)());
  const Model model = state_->prune(net, question, {});
  seconds -= per_question + per_step * static_cast<double>(model.steps.size());
  MethodSelector selector(model, tensor::Task::contract, state_->caches);
  const double work = selector.estimate() * 1e-9;
  if (work > seconds / 2) return false;
  seconds -= work;
  return Evaluation(model, Readout::Kind::table, state_->caches).precise(selector, false).mantissas[0] == 0;
}

std::vector<ScaledMatrix> Engine::operators(const Qbn& net, const Question& question,
                                            std::span<const NameId> open, std::span<const NameId> quantum_in,
                                            std::span<const NameId> quantum_out, Digits digits) {
  const Model model = state_->prune(net, question, open, quantum_in, quantum_out);
  Contraction<double> values = state_->precise(model, Readout::Kind::matrices, digits);
  const std::size_t side = Readout(model, Readout::Kind::matrices).side();
  std::vector<ScaledMatrix> result;
  const double* next = values.mantissas.data();
  for (const std::int64_t exponent : engine::align_runs(values, 2 * side * side)) {
    Matrix matrix(side, side);
    for (Complex& entry : matrix.entries) {
      entry = {next[0], next[1]};
      next += 2;
    }
    // A positive matrix is zero all along the row and the column of a zero on its diagonal.
    for (std::size_t i = 0; i < side; ++i)
      if (matrix(i, i).real() <= 0)
        for (std::size_t j = 0; j < side; ++j) matrix(i, j) = matrix(j, i) = 0;
    result.push_back({std::move(matrix), exponent + model.exponent});
  }
  return result;
}

Marginals Engine::marginals(const Qbn& net, const Question& question, std::span<const NameId> names) {
  return find_marginals(state_->prune(net, question, names), state_->caches);
}

Explanation Engine::most_probable(const Qbn& net, const Question& question, std::span<const NameId> names) {
  const Weight evidence = joint(net, question, {})[0];
  if (is_zero(evidence)) return {};
  const auto joint_of = [&](std::span<const std::uint32_t> values) {
    Question chosen = question;
    for (std::size_t at = 0; at < names.size(); ++at) chosen.observed.push_back({names[at], values[at]});
    // Not through `prune`, whose trimming would free what the caller's network borrows.
    const Model model = state_->pruner.prune(net, chosen, {});
    return weights_of(state_->precise(model, Readout::Kind::table), model)[0];
  };
  return find_most_probable(state_->prune(net, question, names), evidence, joint_of, state_->caches);
}

Samples Engine::sample(const Qbn& net, const Question& question, std::span<const NameId> names,
                       std::size_t count, std::uint64_t seed) {
  engine::check_answer_size(static_cast<double>(count) * static_cast<double>(names.size()));
  const Weight evidence = joint(net, question, {})[0];
  if (is_zero(evidence)) return {};
  return draw_samples(state_->prune(net, question, names), evidence, count, seed, state_->caches);
}

}  // namespace qpn
