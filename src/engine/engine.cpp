#include "engine/engine.hpp"

#include <fmt/format.h>

#include <set>

#include "base/scoped_value.hpp"
#include "engine/choice.hpp"
#include "engine/gram.hpp"
#include "engine/marginals.hpp"
#include "engine/methods/stabilizer/method.hpp"
#include "engine/precision/evaluation.hpp"
#include "engine/precision/signs.hpp"
#include "engine/pruner.hpp"

namespace qpn {

using engine::Evaluation;
using engine::MethodSelector;
using engine::Model;
using engine::Readout;
using engine::stabilizer::StabilizerMethod;
using tensor::Contraction;

namespace {

std::vector<Weight> weights_of(const Contraction<double>& values, const Model& model) {
  std::vector<Weight> weights(values.mantissas.size());
  for (std::size_t at = 0; at < weights.size(); ++at)
    if (values.mantissas[at] > 0 || (values.mantissas[at] < 0 && model.is_signed))
      weights[at] = balanced({values.mantissas[at], values[at].exponent + model.exponent});
  return weights;
}

std::vector<std::uint32_t> unpacked(BitSampler& sampler, std::size_t count, std::size_t width) {
  const std::size_t bytes = (width + 7) / 8;
  std::vector<std::uint8_t> rows(count * bytes);
  sampler.draw(count, rows.data());
  std::vector<std::uint32_t> values(count * width);
  for (std::size_t row = 0; row < count; ++row)
    for (std::size_t bit = 0; bit < width; ++bit)
      values[row * width + bit] = (rows[row * bytes + bit / 8] >> (bit % 8)) & 1U;
  return values;
}

}  // namespace

Question Question::without_evidence(const Qbn& net) const {
  Question free = *this;
  std::erase_if(free.observed, [&](const Observation& observation) {
    return std::ranges::count(intervened, observation.name) == 0 &&
           std::ranges::count(net.inputs, observation.name) == 0;
  });
  return free;
}

struct Engine::State {
  engine::EngineCaches caches;
  engine::Pruner pruner;

  Model cut(const Qbn& net, const Question& question, std::span<const NameId> asked,
            std::span<const NameId> quantum_in = {}, std::span<const NameId> quantum_out = {}) {
    caches.conversions.trim();
    Model model = pruner.prune(net, question, asked, quantum_in, quantum_out);
    if (caches.settings.explain)
      caches.settings.explain(fmt::format("pruned: {} of {} boxes remain",
                                          model.steps.size() - question.likelihoods.size(),
                                          net.nodes.size() + question.derived.nodes.size()));
    return model;
  }

  Model prune(const Qbn& net, const Question& question, std::span<const NameId> asked,
              std::span<const NameId> quantum_in = {}, std::span<const NameId> quantum_out = {}) {
    Model model = cut(net, question, asked, quantum_in, quantum_out);
    if (model.is_signed) push_signs_back(model);
    return model;
  }

  /// The stabilizer method has the mean of a parity as one product, where a contraction would cancel. If it
  /// does not, the model is made ready for that.
  std::optional<Estimate> mean_of_signs(Model& model) {
    if (!model.is_signed) return std::nullopt;
    auto method = StabilizerMethod::of(model, caches);
    if (const auto found = method ? method->joint() : std::nullopt)
      return Estimate{weights_of(found->entries, model), {double_rounding * found->roundings}};
    push_signs_back(model);
    return std::nullopt;
  }

  Contraction<double> precise(const Model& model, Readout::Kind kind, Digits digits = Digits::six) {
    Evaluation evaluation(model, kind, caches);
    MethodSelector selector(model, tensor::Task::contract, caches);
    return digits == Digits::any ? evaluation.estimate(selector, false).values
                                 : evaluation.precise(selector, digits == Digits::six);
  }

  std::optional<std::vector<BigFloat>> big(const Model& model, Readout::Kind kind, const Widening& widening) {
    auto values = Evaluation(model, kind, caches).big(widening);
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

Method Engine::method() const { return state_->caches.method; }

std::vector<Weight> Engine::joint(const Qbn& net, const Question& question, std::span<const NameId> open) {
  if (open.empty() && question.observed.empty() && question.likelihoods.empty()) return {{1}};
  Model model = state_->cut(net, question, open);
  if (auto mean = state_->mean_of_signs(model)) return std::move(mean->weights);
  return weights_of(state_->precise(model, Readout::Kind::table), model);
}

Estimate Engine::estimate_joint(const Qbn& net, const Question& question, std::span<const NameId> open,
                                bool measures) {
  Model model = state_->cut(net, question, open);
  if (auto mean = state_->mean_of_signs(model)) return std::move(*mean);
  Evaluation evaluation(model, Readout::Kind::table, state_->caches);
  MethodSelector selector(model, tensor::Task::contract, state_->caches);
  auto [values, bound, measured] = evaluation.estimate(selector, measures);
  bound.absolute.exponent += model.exponent;
  bound.amplitude = bound.amplitude * root_of({1, model.exponent});
  for (Weight& error : measured) error.exponent += model.exponent;
  return {weights_of(values, model), bound, std::move(measured)};
}

std::optional<std::vector<BigFloat>> Engine::big_joint(const Qbn& net, const Question& question,
                                                       std::span<const NameId> open,
                                                       const Widening& widening) {
  const auto within = [&](double seconds) {
    return state_->big(state_->prune(net, question, open), Readout::Kind::table,
                       {widening.variant, seconds, widening.entries});
  };
  const double brief = brief_seconds(net.nodes.size());
  if (widening.seconds > brief && !widening.has_entries()) {
    if (auto found = within(brief)) return found;
    if (auto found = certain_joint(net, question, open)) return found;
  }
  return within(widening.seconds);
}

std::optional<std::vector<BigFloat>> Engine::certain_joint(const Qbn& net, const Question& question,
                                                           std::span<const NameId> open) {
  if (!question.likelihoods.empty()) return std::nullopt;
  const std::vector<Weight> weights = estimate_joint(net, question, open).weights;
  const auto largest = std::max_element(weights.begin(), weights.end());
  if (*largest < Weight{1 - six_digits} || !is_certain(net, question.without_evidence(net), question, open))
    return std::nullopt;
  std::vector<BigFloat> values(weights.size());
  values[largest - weights.begin()] = 1;
  return values;
}

bool Engine::is_certain(const Qbn& net, const Question& whole, const Question& part,
                        std::span<const NameId> open) {
  std::set<NameId> names;
  for (const auto& observation : part.observed) names.insert(observation.name);
  for (const auto& observation : whole.observed) names.erase(observation.name);
  names.insert(open.begin(), open.end());
  if (names.empty()) return true;
  // A probability that lacks digits is not zero, so there is no need to find them.
  const ScopedValue hasty(state_->caches.seconds_to_refine, 0.0);
  const Leniency lenient;
  try {
    const Marginals found = marginals(net, whole, std::vector(names.begin(), names.end()));
    return lenient.shortfall.relative == 0 && !is_zero(found.evidence) &&
           std::ranges::all_of(found.posteriors, [](const std::vector<Weight>& posterior) {
             return std::ranges::count_if(posterior, [](Weight share) { return !is_zero(share); }) == 1;
           });
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::limit && error.diagnostic.code != Code::imprecise) throw;
    return false;
  }
}

std::optional<std::vector<BigFloat>> Engine::big_operators(const Qbn& net, const Question& question,
                                                           std::span<const NameId> open,
                                                           std::span<const NameId> quantum,
                                                           const Widening& widening) {
  return state_->big(state_->prune(net, question, open, {}, quantum), Readout::Kind::matrices, widening);
}

std::optional<std::vector<ScaledMatrix>> Engine::gram_matrices(const Qbn& net, const Question& question,
                                                               std::span<const NameId> open,
                                                               std::span<const NameId> quantum) {
  return engine::gram_matrices(state_->prune(net, question, open, {}, quantum), state_->caches);
}

bool Engine::is_pure(const Qbn& net, const Question& question, std::span<const NameId> quantum) {
  return engine::is_pure(state_->prune(net, question, {}, {}, quantum), state_->caches);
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
  Model model = state_->cut(net, question, names);
  if (auto method = StabilizerMethod::of(model, state_->caches))
    if (auto found = method->marginals()) return std::move(*found);
  return find_marginals(std::move(model), state_->caches);
}

Weight Engine::evidence_for_choice(const Qbn& net, const Question& question, std::span<const NameId> names,
                                   std::optional<std::size_t> samples) {
  try {
    return joint(net, question, {})[0];
  } catch (const tensor::Postponed&) {
    foresee_choice(state_->cut(net, question, names), samples, state_->caches);
    throw;
  }
}

Explanation Engine::most_probable(const Qbn& net, const Question& question, std::span<const NameId> names) {
  const Weight evidence = evidence_for_choice(net, question, names, std::nullopt);
  if (is_zero(evidence)) return {};
  const auto joint_of = [&](std::span<const std::uint32_t> values) {
    Question chosen = question;
    for (std::size_t at = 0; at < names.size(); ++at) chosen.observed.push_back({names[at], values[at]});
    // Not through `prune`, whose trimming would free what the caller's network borrows.
    const Model model = state_->pruner.prune(net, chosen, {});
    return weights_of(state_->precise(model, Readout::Kind::table), model)[0];
  };
  return find_most_probable(state_->cut(net, question, names), evidence, joint_of, state_->caches);
}

Samples Engine::sample(const Qbn& net, const Question& question, std::span<const NameId> names,
                       std::size_t count, std::uint64_t seed) {
  engine::check_answer_size(static_cast<double>(count) * static_cast<double>(names.size()));
  const Weight evidence = evidence_for_choice(net, question, names, count);
  if (is_zero(evidence)) return {};
  const Model model = state_->cut(net, question, names);
  if (auto method = StabilizerMethod::of(model, state_->caches))
    if (const auto sampler = method->sampler(evidence, count, seed))
      return {evidence, unpacked(*sampler, count, names.size())};
  return draw_samples(model, evidence, count, seed, state_->caches);
}

std::optional<ParityTable> Engine::parity_joint(const Qbn& net, const Question& question,
                                                std::span<const NameId> open) {
  const Model model = state_->cut(net, question, open);
  auto method = StabilizerMethod::of(model, state_->caches);
  auto found = method ? method->joint() : std::nullopt;
  if (!found || found->entries.exponents.size() > 1) return std::nullopt;
  return ParityTable{std::move(found->entries.mantissas), found->entries.exponents[0] + model.exponent};
}

std::unique_ptr<BitSampler> Engine::bit_sampler(const Qbn& net, const Question& question,
                                                std::span<const NameId> names, std::size_t count,
                                                std::uint64_t seed) {
  const Weight evidence = evidence_for_choice(net, question, names, count);
  const Model model = state_->cut(net, question, names);
  auto method = is_zero(evidence) ? std::nullopt : StabilizerMethod::of(model, state_->caches);
  return method ? method->sampler(evidence, count, seed) : nullptr;
}

std::optional<double> Engine::stabilizer_entropy(const Qbn& net, const Question& question,
                                                 std::span<const NameId> qubits) {
  const Model model = state_->pruner.prune(net, question, {}, {}, qubits);
  auto method = StabilizerMethod::of(model, state_->caches);
  return method ? method->entropy() : std::nullopt;
}

std::optional<std::vector<Weight>> Engine::stabilizer_means(const Qbn& net, const Question& question,
                                                            std::span<const NameId> open,
                                                            std::span<const Observable> observables) {
  const engine::stabilizer::PauliSums sums(state_->pruner, open, net, question, observables);
  auto method = StabilizerMethod::of(sums.model(), state_->caches);
  const auto found = method ? method->means(sums, observables.size()) : std::nullopt;
  if (!found) return std::nullopt;
  std::vector<Weight> means(found->entries.mantissas.size());
  for (std::size_t at = 0; at < means.size(); ++at) means[at] = found->entries[at];
  return means;
}

}  // namespace qpn
