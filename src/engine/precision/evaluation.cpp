#include "engine/precision/evaluation.hpp"

#include <algorithm>
#include <memory>

#include "engine/precision/big_network.hpp"
#include "engine/precision/zeros.hpp"

namespace qpn::engine {
namespace {

using Cancelling = Rounding::Cancelling;

/// An amplitude that is taken as zero cannot reach the sixth digit of a probability above this.
constexpr double above_flushing = 1e-21;

/// Rounding is taken as four times that of one step, which is over ten times its usual size.
constexpr double to_rounding = 4 * double_rounding / Disturbance::of_doubles;

Contraction<double> as_contraction(const std::vector<Weight>& values) {
  Contraction<double> result;
  for (const Weight value : values) {
    result.mantissas.push_back(value.mantissa);
    result.exponents.push_back(value.exponent);
  }
  return result;
}

}  // namespace

Evaluation::Evaluation(const Model& model, Readout::Kind kind, EngineCaches& caches)
    : model_(model), readout_(model, kind), caches_(caches) {
  if (!model.likelihoods) return;
  for (const Model::Step& step : model.steps) {
    if (!model.ports_of(step).is_likelihood()) continue;
    double largest = 0;
    for (const double weight : std::get<Probabilities>((*step.table)->entries).values)
      largest = std::max(largest, std::abs(weight));
    scale_ = largest * scale_;
  }
}

bool Evaluation::is_probability(std::size_t at) const {
  const std::size_t side = readout_.side();
  return side == 0 ? !model_.is_signed : at % 2 == 0 && at / 2 % (side * side) % (side + 1) == 0;
}

Weight Evaluation::coherence_floor(const Contraction<double>& values, std::size_t at) const {
  const std::size_t side = readout_.side();
  if (side == 0 || is_probability(at)) return {};
  const std::size_t entry = at / 2 % (side * side), start = at / 2 - entry;
  const auto diagonal = [&](std::size_t i) { return values[2 * (start + i * (side + 1))]; };
  return 2 * double_rounding * root_of(diagonal(entry / side) * diagonal(entry % side));
}

bool Evaluation::is_about_common_events(const Contraction<double>& values) const {
  const Weight rare = 0x1p-24 * scale_;
  bool has_any = false;
  for (std::size_t at = 0; at < values.mantissas.size(); ++at) {
    if (values.mantissas[at] == 0 || !is_probability(at)) continue;
    if (values[at] < rare) return false;
    has_any = true;
  }
  return has_any;
}

ErrorBound Evaluation::bound(const Rounding& rounding) const {
  const double whole = rounding_after(model_.steps.size());
  const double relative = whole + 4 * double_rounding * rounding.loss;
  if (rounding.cancelling == Cancelling::in_probabilities || relative > six_digits / 2)
    return {.absolute = whole * scale_};
  if (rounding.cancelling == Cancelling::nowhere) return {relative};
  return {relative, whole * root_of(scale_)};
}

std::vector<Evaluation::Suspect> Evaluation::suspects_among(Attempt& attempt, const Rounding& rounding,
                                                            bool has_computed_zero) const {
  const Contraction<double>& values = attempt.values;
  const ErrorBound errors = bound(rounding);
  // Where what cancelled is precise, so is any sum of multiples of it.
  const Weight least = rounding.least * scale_;
  const bool all_precise = (is_zero(errors.absolute) && is_zero(errors.amplitude)) ||
                           (!is_zero(least) && is_precise(least, errors.of(least)));
  const Weight for_probabilities = all_precise ? Weight{} : errors.least_precise();
  const Weight for_others = rounding_after(model_.steps.size()) / six_digits * scale_;
  const bool zeros_are_suspect =
      !all_precise && has_computed_zero && rounding.cancelling == Cancelling::in_probabilities;

  std::vector<Suspect> suspects;
  if (all_precise && !rounding.flushed && readout_.side() == 0) return suspects;
  // The thresholds as mantissas, for the exponent in hand.
  std::optional<std::int64_t> exponent;
  double precise_probability = 0, precise_other = 0, unflushed = 0;
  for (std::size_t at = 0; at < values.mantissas.size(); ++at) {
    const Weight value = values[at];
    if (exponent != value.exponent) {
      exponent = value.exponent;
      const auto mantissa_of = [&](Weight x) { return scaled(x.mantissa, x.exponent - value.exponent); };
      precise_probability = mantissa_of(for_probabilities);
      precise_other = mantissa_of(for_others);
      unflushed = mantissa_of(above_flushing * scale_);
    }
    const double size = std::abs(value.mantissa);
    if (size > precise_probability && size > precise_other) continue;
    const bool probability = is_probability(at);
    if (size == 0) {
      const std::size_t side = readout_.side();
      const bool is_real_anyway = side > 0 && at % 2 == 1 && is_probability(at - 1);
      attempt.doubtful |= probability ? rounding.flushed : !is_real_anyway && (side > 0 || rounding.flushed);
      if (zeros_are_suspect && (probability || side == 0)) suspects.push_back({at});
    } else if (probability || readout_.side() == 0) {
      attempt.doubtful |= rounding.flushed && size < unflushed;
      if (size <= precise_probability) suspects.push_back({at});
    } else if (size <= precise_other) {
      suspects.push_back({at});
    }
  }
  return suspects;
}

Contraction<double> Evaluation::disturbed(MethodSelector& selector, const Reduction& reduction,
                                          unsigned seed) {
  // The tables alone would not do: a code corrects errors in its gates, but not those of the arithmetic.
  tensor::Contractor& contractor = caches_.contractor;
  contractor.disturb(Disturbance::of_doubles, seed);
  const std::unique_ptr<tensor::Contractor, void (*)(tensor::Contractor*)> restore(
      &contractor, [](tensor::Contractor* own) { own->disturb(0); });
  Disturbance disturbance(seed);
  return readout_.read(selector.disturbed(reduction, disturbance), contractor).values;
}

void Evaluation::measure(Attempt& attempt, std::vector<Suspect>& suspects, MethodSelector& selector,
                         const Reduction& reduction) {
  Contraction<double>& values = attempt.values;
  const Rounding& rounding = reduction.rounding;
  unsigned seed = 0;
  // One disturbance may move a value little by chance, so the first ones must show a margin.
  for (const double margin : {32, 2, 1, 1}) {
    const Contraction<double> others = disturbed(selector, reduction, ++seed);
    bool hopeless = false;
    std::erase_if(suspects, [&](Suspect& suspect) {
      const bool probability = is_probability(suspect.at);
      const bool squared = probability && rounding.cancelling == Cancelling::in_amplitudes;
      const Weight value = squared ? root_of(values[suspect.at]) : values[suspect.at];
      const Weight moved = modulus((squared ? root_of(others[suspect.at]) : others[suspect.at]) - value);
      suspect.error = std::max({suspect.error, to_rounding * moved, coherence_floor(values, suspect.at)});
      if (is_precise(value, margin * (squared ? 2 : 1) * rounding.loss * suspect.error)) return true;
      // The rounding of the tables reaches amplitudes, means and coherences as far as that of the arithmetic
      // does.
      const bool may_vanish = squared || !probability;
      if (may_vanish && modulus(value) < 2 * suspect.error) {
        values.mantissas[suspect.at] = 0;
        attempt.doubtful = true;
        attempt.has_steady_coherence |= !probability && is_precise(value, to_rounding * moved);
        return true;
      }
      constexpr double chance = 100;
      hopeless |=
          !is_precise(value, suspect.error) && !(may_vanish && modulus(value) < chance * suspect.error);
      return false;
    });
    if (hopeless || suspects.empty()) return;
  }
}

Evaluation::Attempt Evaluation::attempt(MethodSelector& selector) {
  const Reduction reduction = selector.take();
  auto [values, has_computed_zero] = readout_.read(reduction.simplified, caches_.contractor);
  Attempt result{std::move(values)};
  constexpr double slight_loss = 16;
  Leniency::notes(reduction.rounding.loss > slight_loss ? Cancelling::in_probabilities
                                                        : reduction.rounding.cancelling);
  std::vector<Suspect> suspects =
      suspects_among(result, reduction.rounding, has_computed_zero || reduction.has_computed_zeros);
  if (suspects.empty()) return result;
  caches_.explain(
      "precision: some values are small, so their rounding is measured by disturbing the tensors");
  measure(result, suspects, selector, reduction);
  for (Suspect& suspect : suspects) {
    const Weight value = result.values[suspect.at];
    if (reduction.rounding.cancelling == Cancelling::in_amplitudes && is_probability(suspect.at))
      suspect.error = ErrorBound{.amplitude = suspect.error}.of(value);
  }
  result.unsettled = std::move(suspects);
  return result;
}

Evaluation::Rough Evaluation::estimate(MethodSelector& selector, bool measures) {
  const Reduction reduction = selector.take();
  Rounding rounding = reduction.rounding;
  if (rounding.flushed && rounding.cancelling == Cancelling::nowhere)
    rounding.cancelling = Cancelling::in_amplitudes;
  Rough rough{readout_.read(reduction.simplified, caches_.contractor).values, bound(rounding)};
  if (!measures || reduction.rounding.cancelling == Cancelling::nowhere) return rough;
  // One disturbance may move a value little by chance. A second is better than a margin, unless it takes
  // long.
  constexpr double long_work = 2e7, margin = 8;
  const unsigned runs = selector.work() > long_work ? 1 : 2;
  const double factor = to_rounding * rounding.loss * (runs == 1 ? margin : 2);
  rough.measured.resize(readout_.size());
  for (unsigned seed = 1; seed <= runs; ++seed) {
    const Contraction<double> others = disturbed(selector, reduction, seed);
    for (std::size_t at = 0; at < rough.measured.size(); ++at)
      rough.measured[at] = std::max(rough.measured[at], factor * modulus(others[at] - rough.values[at]));
  }
  return rough;
}

std::optional<std::vector<BigFloat>> Evaluation::big(const Widening& widening) {
  // Each number is held in several forms, which take some 300 bytes between them.
  constexpr std::size_t most_numbers = std::size_t{1} << 22U;
  if (readout_.size() > most_numbers) return std::nullopt;
  BigNetwork network(model_, readout_.task(), caches_, widening);
  const auto simplified = network.build(widening.seconds * 1e9);
  if (!simplified) return std::nullopt;
  if (widening.variant == 0)
    caches_.explain("precision: terms cancel, so the contraction is repeated in 256 bits");
  Contraction<BigFloat> values = readout_.read(*simplified, caches_.contractor).values;
  for (std::size_t at = 0; at < values.mantissas.size(); ++at)
    values.mantissas[at] = shifted(values.mantissas[at], values[at].exponent);
  return std::move(values.mantissas);
}

std::optional<Settled> Evaluation::in_big_numbers(double seconds) {
  auto first = big({0, seconds});
  if (!first) return std::nullopt;
  return settle(
      [&](unsigned variant) {
        auto values = variant == 0 ? std::move(first) : big({variant, needed_seconds});
        if (!values) throw too_large_to_refine();
        return std::move(*values);
      },
      {.sure = rounding_after(model_.steps.size()) / six_digits * scale_});
}

bool Evaluation::is_excused(const Contraction<double>& values, std::span<const Suspect> lacking) const {
  // What a value is divided by is a sum of probabilities, among which is one that has its digits if any has.
  std::vector<bool> lacks(values.mantissas.size());
  for (const Suspect& suspect : lacking) lacks[suspect.at] = true;
  const std::size_t side = readout_.side(), block = side == 0 ? lacks.size() : 2 * side * side;
  std::vector<Weight> divisors(lacks.size() / block);
  for (std::size_t at = 0; at < lacks.size(); ++at) {
    if (lacks[at] || !is_probability(at) || !(values.mantissas[at] > 0)) continue;
    Weight& divisor = divisors[at / block];
    divisor = side > 0 ? divisor + values[at] : is_zero(divisor) ? values[at] : std::min(divisor, values[at]);
  }
  return std::ranges::all_of(lacking, [&](const Suspect& suspect) {
    const Weight divisor = divisors[suspect.at / block];
    return Leniency::excuses(values[suspect.at], suspect.error,
                             is_zero(divisor) ? values[suspect.at] : divisor);
  });
}

Contraction<double> Evaluation::precise(MethodSelector& selector, bool insists) {
  Attempt best = attempt(selector);
  if (!best.unsettled.empty() && !model_.is_signed && selector.prefer_amplitudes(big_slowdown))
    best = attempt(selector);
  if (!best.unsettled.empty()) {
    const auto settled = in_big_numbers(caches_.seconds_to_refine);
    if (settled) {
      best = {as_contraction(settled->values)};
      for (std::size_t k = 0; k < settled->imprecise.size(); ++k)
        best.unsettled.push_back({settled->imprecise[k], settled->errors[k]});
    }
    if (insists && !best.unsettled.empty() && !is_excused(best.values, best.unsettled))
      throw settled ? tables_are_too_coarse() : too_large_to_refine();
    for (const Suspect& suspect : best.unsettled)
      if (modulus(best.values[suspect.at]) < suspect.error) best.values.mantissas[suspect.at] = 0;
    return std::move(best.values);
  }
  if (!best.doubtful) return std::move(best.values);
  const double seconds = seconds_to_look_into(
      model_, {is_about_common_events(best.values), readout_.side() > 0, best.has_steady_coherence});
  auto settled = seconds * 1e9 > big_slowdown * selector.work() ? in_big_numbers(seconds) : std::nullopt;
  if (!settled && best.has_steady_coherence && insists) {
    settled = in_big_numbers(caches_.seconds_to_refine);
    if (!settled && !Leniency::excuses({}, double_rounding * scale_, scale_)) throw too_large_to_refine();
  }
  if (!settled) return std::move(best.values);
  for (const std::size_t at : settled->imprecise) settled->values[at] = best.values[at];
  return as_contraction(settled->values);
}

}  // namespace qpn::engine
