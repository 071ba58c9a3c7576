#include "query/parities/sweep_block.hpp"

#include <algorithm>

#include "engine/methods/stabilizer/sweep/plain.hpp"
#include "engine/prepared/prepared.hpp"
#include "language/trace/big_replay.hpp"

namespace qpn {
namespace {

/// A number with its slope.
struct BigDual {
  BigDual(double constant = 0, double moves = 0) : value(constant), slope(moves) {}
  friend BigDual operator+(BigDual a, const BigDual& b) {
    a.value += b.value;
    a.slope += b.slope;
    return a;
  }
  friend BigDual operator*(BigDual a, const BigDual& b) {
    a.slope = a.slope * b.value + a.value * b.slope;
    a.value = a.value * b.value;
    return a;
  }
  BigFloat value, slope;
};

}  // namespace

SweepBlock::SweepBlock(engine::stabilizer::SweepPlan plan) : sweep_(std::move(plan)) {
  for (const auto& table : sweep_.plan().tables)
    std::ranges::copy(table->sources, std::back_inserter(inputs));
  output_count = (std::size_t{1} << sweep_.plan().asked) + 1;
  has_real_outputs = true;
  role = Role::asks_engine;
}

tracing::Verdict SweepBlock::forward(std::span<const Complex> values, std::span<Complex> outputs,
                                     tracing::Replay replay) {
  if (replay == tracing::Replay::normalization) return tracing::Verdict::holds;
  const auto variables = sweep_.variables();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const double now = inputs[i] == tracing::fixed ? variables[i] : std::max(values[inputs[i]].real(), 0.0);
    if (std::exchange(variables[i], now) != now) values_.clear();
  }
  if (values_.empty()) evaluate();
  const double rounding =
      replay != tracing::Replay::shaken
          ? 0
          : 4 * double_rounding * std::sqrt(static_cast<double>(sweep_.plan().roundings + 1));
  for (std::size_t i = 0; i < values_.size(); ++i)
    outputs[i] = values_[i] * (1 + rounding * tracing::shake(first_output + i));
  outputs.back() = static_cast<double>(exponent_);
  return tracing::Verdict::holds;
}

void SweepBlock::evaluate() {
  const auto found = sweep_.run();
  exponent_ = shared_exponent(engine::stabilizer::top_exponent(found));
  is_doubtful_ = false;
  for (std::size_t i = 0; i < found.mantissas.size(); ++i) {
    values_.push_back(scaled(found[i].mantissa, found[i].exponent - exponent_));
    is_doubtful_ |= found[i].mantissa != 0 && !std::isnormal(values_.back());
  }
}

double SweepBlock::unit() const { return std::ranges::max(values_) * static_cast<double>(inputs.size() + 1); }

std::vector<double> SweepBlock::gradient(std::span<const double> seeds) {
  std::vector<double> found(inputs.size());
  sweep_.pull_back(seeds, exponent_, found);
  return found;
}

void SweepBlock::backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) {
  std::vector<double> seeds(values_.size());
  for (std::size_t i = 0; i < seeds.size(); ++i) seeds[i] = output_adjoints[i].real();
  const auto found = gradient(seeds);
  for (std::size_t i = 0; i < inputs.size(); ++i)
    if (inputs[i] != tracing::fixed) adjoints.add(inputs[i], found[i]);
}

double SweepBlock::big_work() const { return engine::stabilizer::plain_slowdown * sweep_.plan().cost; }

std::vector<double> SweepBlock::slopes(std::span<const double> direction) {
  const auto& plan = sweep_.plan();
  std::vector<double> found(values_.size());
  if (std::ranges::all_of(direction, [](double slope) { return slope == 0; })) return found;
  if (!std::ranges::all_of(direction, [](double slope) { return std::isfinite(slope); }))
    return std::vector(values_.size(), tracing::unknown.real());
  if (static_cast<double>(found.size()) * sweep_.work(true) < 3 * big_work()) {
    std::vector<double> seeds(found.size());
    for (std::size_t i = 0; i < found.size(); ++i) {
      seeds[i] = 1;
      double size = 0;
      for (std::size_t k = 0; const double share : gradient(seeds)) {
        found[i] += share * direction[k];
        size += std::abs(share * direction[k++]);
      }
      found[i] = flush(found[i], size);
      seeds[i] = 0;
    }
    return found;
  }
  std::vector<BigDual> weights(plan.weights.begin(), plan.weights.end());
  for (std::size_t i = 0; i < direction.size(); ++i) weights[i] = {sweep_.variables()[i], direction[i]};
  std::ranges::transform(engine::stabilizer::sweep_plainly(plan, weights), found.begin(),
                         [&](const BigDual& each) {
                           return to_double(to_weight(shifted(each.slope, -plan.halvings - exponent_)));
                         });
  return found;
}

void SweepBlock::push_forward(const tracing::Motion& motion, std::span<tracing::Jet> outputs) {
  std::vector<double> halves, wholes;
  for (const auto input : inputs) {
    halves.push_back(motion.jets[input].half.real());
    // The products of two halves would be slopes too.
    wholes.push_back(halves.back() == 0 ? motion.jets[input].slope.real() : tracing::unknown.real());
  }
  const auto half = slopes(halves), slope = slopes(wholes);
  for (std::size_t i = 0; i < half.size(); ++i) outputs[i] = {half[i], slope[i]};
}

double SweepBlock::seconds_for_zeros(std::span<const Complex> /*values*/) const {
  const bool is_nearly_certain = Weight{1 - tolerance} < Weight{std::ranges::max(values_), exponent_};
  return is_nearly_certain ? needed_seconds : brief_seconds(sweep_.plan().events.size());
}

bool SweepBlock::forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                             const tracing::BigPass& pass) {
  if (big_work() > pass.seconds * 1e9) return pass.refuse();
  const auto& plan = sweep_.plan();
  std::vector<BigFloat> variables;
  for (std::size_t i = 0; i < inputs.size(); ++i)
    variables.push_back(inputs[i] != tracing::fixed ? values[inputs[i]].real() : pass.widen(plan.weights[i]));
  const auto weights = engine::stabilizer::big_weights(plan, pass.variant, std::move(variables));
  std::ranges::transform(engine::stabilizer::sweep_plainly(plan, weights), outputs.begin(),
                         [&](const BigFloat& each) { return shifted(each, -plan.halvings - exponent_); });
  outputs.back() = static_cast<double>(exponent_);
  return true;
}

}  // namespace qpn
