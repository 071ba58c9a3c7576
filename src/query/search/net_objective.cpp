#include "query/search/net_objective.hpp"

#include "language/value/work.hpp"

namespace qpn {
namespace {

bool is_real(Complex number) {
  return std::abs(number.imag()) <= tolerance * std::max(1.0, std::abs(number.real()));
}

}  // namespace

double Comparison::allowance(std::span<const Complex> numbers) const {
  return std::max(slack,
                  relative_slack * std::max(std::abs(numbers[left].real()), std::abs(numbers[right].real())));
}

double Comparison::miss(std::span<const Complex> numbers) const {
  const double a = numbers[left].real(), b = numbers[right].real();
  const double excess = is_equation ? std::abs(a - b) : a - b;
  // A side may be 0 and the slack as well, and a miss is still to be ranked among others.
  constexpr double worst = 1e200;
  return excess <= 0 ? 0 : std::min(excess / allowance(numbers), worst);
}

NetObjective::NetObjective(const PreparedQuery& query, const tensor::Settings& settings, Unknowns unknowns,
                           const Aim& aim)
    : engine_(settings),
      query_(query.copy(engine_)),
      unknowns_(std::move(unknowns)),
      aim_(aim),
      entries_(unknowns_.coordinates().size()),
      entry_gradient_(entries_.size()) {}

std::span<const Complex> NetObjective::numbers_at(std::span<const double> point) {
  point_.assign(point.begin(), point.end());
  numbers_ = {};
  if (!unknowns_.write_entries(point, entries_)) return {};
  Work::reset();
  numbers_ = query_.evaluate_if_defined(entries_);
  if (numbers_.empty()) undefined_ = entries_;
  if (numbers_.size() != aim_.number_count) numbers_ = {};
  return numbers_;
}

Diagnostic NetObjective::last_error() {
  try {
    if (!undefined_.empty()) query_.evaluate(undefined_);
  } catch (Error& error) {
    return std::move(error.diagnostic);
  }
  return {};
}

const optimize::Evaluation* NetObjective::evaluate(std::span<const double> point) {
  if (numbers_at(point).empty() || !is_real(numbers_[0])) return nullptr;
  evaluation_.loss = aim_.sign * numbers_[0].real();
  if (aim_.prior > 0)
    unknowns_.each_probability(
        [&](std::size_t i) { evaluation_.loss -= aim_.prior * std::log(entries_[i]); });
  evaluation_.residuals.clear();
  evaluation_.violation = 0;
  for (const auto& each : aim_.comparisons) {
    const double a = numbers_[each.left].real() / each.unit, b = numbers_[each.right].real() / each.unit;
    // asinh(a) - asinh(b), which would lose the digits of a small difference between large sides.
    const double roots = std::hypot(1.0, a) + std::hypot(1.0, b);
    const bool are_near = std::abs(a - b) < 1e-3 * std::abs(a);
    evaluation_.residuals.push_back(are_near ? 2 * (a - b) / roots : std::asinh(a) - std::asinh(b));
    evaluation_.violation = std::max(evaluation_.violation, each.miss(numbers_));
    if (!std::isfinite(evaluation_.residuals.back())) return nullptr;
  }
  return std::isfinite(evaluation_.loss) ? &evaluation_ : nullptr;
}

void NetObjective::gradient(double loss_weight, std::span<const double> weights, std::span<double> result) {
  number_weights_.assign(numbers_.size(), 0);
  number_weights_[0] = aim_.sign * loss_weight;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const auto& each = aim_.comparisons[i];
    number_weights_[each.left] += weights[i] / std::hypot(each.unit, numbers_[each.left].real());
    number_weights_[each.right] -= weights[i] / std::hypot(each.unit, numbers_[each.right].real());
  }
  query_.gradient(number_weights_, entry_gradient_);
  if (aim_.prior > 0)
    unknowns_.each_probability(
        [&](std::size_t i) { entry_gradient_[i] -= loss_weight * aim_.prior / entries_[i]; });
  unknowns_.pull_back(point_, entries_, entry_gradient_, result);
}

}  // namespace qpn
