#include "engine/prepared/prepared.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <utility>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "engine/prepared/part_planner.hpp"
#include "tensor/units.hpp"

namespace qpn {
namespace engine {

/// All that copies of a prepared question share.
struct PreparedPlan {
  SlotLayout layout;
  std::vector<PartPlan> parts;
  std::vector<Prepared::Part> descriptions;
  std::vector<SlotLayout::Conversion> conversions;
  std::size_t value_count = 1, observable_count = 0;
  tensor::Tuning tuning;
};

namespace {

std::size_t count_values(const Qbn& net, const Question& question, const Request& request) {
  invariant(request.quantum_out.empty() || request.observables.empty(),
            "a request is for matrices or for expectations");
  const auto size_of = [&](NameId name) -> double { return question.size_of(net, name); };
  auto count = static_cast<double>(std::max<std::size_t>(request.observables.size(), 1));
  for (const NameId name : request.open) count *= size_of(name);
  for (const NameId name : request.quantum_out) count *= size_of(name) * size_of(name);
  if (count > limits::table)
    throw Error(Code::limit,
                fmt::format("this answer would have {:.3g} numbers, and the limit is 2^26", count))
        .hint("ask about fewer names, or fix the values of some");
  return static_cast<std::size_t>(count) * (request.quantum_out.empty() ? 1 : 2);
}

/// One part for some terms, or where no network can have them all, those of each half.
void plan_in_halves(Planning& planning, PartPlanner& planner, std::span<const NumberedTerm> terms,
                    std::vector<PartPlan>& parts) {
  if (planner.has_method() || terms.size() < 2) return parts.push_back(planner.take());
  for (const auto half : {terms.first(terms.size() / 2), terms.subspan(terms.size() / 2)}) {
    PartPlanner own(planning, half);
    plan_in_halves(planning, own, half, parts);
  }
}

/// One part for all the terms, or one for those on each list of names, which has its own light cone.
std::vector<PartPlan> plan_parts(Planning& planning) {
  std::vector<NumberedTerm> all;
  std::map<std::vector<std::vector<NameId>>, std::vector<NumberedTerm>> groups;
  const std::vector<Observable>& observables = planning.request.observables;
  for (std::uint32_t observable = 0; observable < observables.size(); ++observable) {
    for (const Observable::Term& term : observables[observable].terms) {
      std::vector<std::vector<NameId>> names;
      for (const Observable::Factor& factor : term.factors) names.push_back(factor.names);
      std::ranges::sort(names);
      groups[std::move(names)].push_back(all.emplace_back(NumberedTerm{observable, &term}));
    }
  }
  std::vector<PartPlan> parts;
  if (!observables.empty() && all.empty()) return parts;
  PartPlanner whole(planning, all);
  // About the least nanoseconds that planning a part takes.
  constexpr double least_setup = 1e5;
  double spare = whole.estimate() - least_setup * static_cast<double>(groups.size());
  std::deque<PartPlanner> separate;
  for (auto group = groups.begin(); groups.size() > 1 && group != groups.end(); ++group) {
    // Trying stops once a few parts have taken well over their share.
    if (!(spare > 0) ||
        (separate.size() >= 4 && (whole.estimate() - spare) * static_cast<double>(groups.size()) >
                                     8 * whole.estimate() * static_cast<double>(separate.size())))
      break;
    const PartPlanner& next = separate.emplace_back(planning, group->second);
    if (std::isfinite(spare)) spare -= next.estimate() + next.setup();
  }
  if (groups.size() > 1 && separate.size() == groups.size() && spare > 0) {
    auto planner = separate.begin();
    for (const auto& [names, terms] : groups) plan_in_halves(planning, *planner++, terms, parts);
  } else {
    plan_in_halves(planning, whole, all, parts);
  }
  return parts;
}

tensor::Cost total_cost(const PreparedPlan& plan) {
  tensor::Cost total;
  for (const auto& [method, cost, slices] : plan.descriptions)
    total = {total.work + cost.work, total.operations + cost.operations, std::max(total.width, cost.width),
             total.peak_bytes + cost.peak_bytes};
  return total;
}

void explain_plan(const PreparedPlan& plan, const tensor::Settings& settings) {
  if (!settings.explain || plan.parts.empty()) return;
  const tensor::Cost total = total_cost(plan);
  const auto [method, cost, slices] =
      std::ranges::max(plan.descriptions, {}, [](const auto& part) { return part.cost.work; });
  settings.explain(fmt::format(
      "prepared: {}{}; boxes that vary: {}; width {:.1f}, {:.3g} operations, memory {}{}; about {} "
      "for each evaluation",
      plan.parts.size() > 1 ? fmt::format("{} networks, the largest by ", plan.parts.size()) : "",
      method == Method::real      ? "real tensors"
      : method == Method::doubled ? "amplitudes beside their conjugates"
                                  : "amplitudes",
      plan.layout.slots.size(), total.width, total.operations, tensor::show_bytes(total.peak_bytes),
      slices > 1 ? fmt::format(", {} slices", slices) : "", tensor::show_duration(total.work * 1e-9)));
}

}  // namespace
}  // namespace engine

class Prepared::State {
 public:
  State(tensor::Settings given, std::shared_ptr<const engine::PreparedPlan> shared,
        std::span<const double> entries)
      : settings(std::move(given)), plan(std::move(shared)), workers_(settings, plan->tuning) {
    for (std::size_t part = 0; part < 2; ++part) {
      pools[part].resize(plan->layout.size);
      gradients[part].resize(plan->layout.size);
    }
    std::copy_n(entries.begin(), plan->layout.entries_end, pools[0].begin());
    for (const engine::PartPlan& part : plan->parts) runs_.emplace_back(part, workers_);
  }

  const Answer& evaluate(std::size_t part_count) {
    parts = 0;
    for (const auto conversion : plan->conversions)
      plan->layout.convert(conversion, pools, part_count, scratch_);
    bool underflowed = false;
    for (engine::PartRun& run : runs_) {
      run.evaluate(pools, part_count);
      underflowed = underflowed || (run.values(0) != nullptr && tensor::range_exceeded());
    }
    parts = part_count;
    answer_.exponent = common_exponent();
    for (std::size_t part = 0; part < parts; ++part) {
      values_[part].assign(plan->value_count, 0);
      for (std::size_t at = 0; at < runs_.size(); ++at) {
        const double* const own = runs_[at].values(part);
        for_each_value(at, [&](std::size_t local, std::size_t global, double factor) {
          values_[part][global] += factor * own[local];
        });
      }
    }
    answer_.values = values_[0];
    answer_.slopes = parts > 1 ? std::span(values_[1]) : std::span<double>();
    const bool has_run = !runs_.empty() && runs_.back().values(0) != nullptr;
    const bool lost = underflowed || (has_run && tensor::range_exceeded());
    answer_.noise = noise() + (lost ? 0x1p-900 : 0);
    return answer_;
  }

  void pull_back(std::array<std::span<const double>, 2> weights) {
    for (std::size_t part = 0; part < parts; ++part) {
      invariant(weights[part].size() == plan->value_count, "there is a weight for each value");
      std::fill_n(gradients[part].begin(), plan->layout.entries_end, 0);
    }
    for (std::size_t at = 0; at < runs_.size(); ++at) {
      for (std::size_t part = 0; part < parts; ++part) {
        std::vector<double>& own = runs_[at].weights[part];
        own.resize(plan->parts[at].value_count);
        for_each_value(at, [&](std::size_t local, std::size_t global, double factor) {
          own[local] = factor * weights[part][global];
        });
      }
      runs_[at].pull_back(gradients, parts);
    }
    for (const auto conversion : plan->conversions)
      plan->layout.pull_back(conversion, pools, gradients, parts, scratch_);
    if (parts == 2)
      std::swap_ranges(gradients[0].data(), gradients[0].data() + plan->layout.entries_end,
                       gradients[1].data());
  }

  template <class Pool>
  auto slot_in(Pool& pool, std::size_t slot) const {
    return std::span(pool).subspan(plan->layout.slots[slot].start, plan->layout.slots[slot].size);
  }

  tensor::Settings settings;
  std::shared_ptr<const engine::PreparedPlan> plan;
  engine::Pools pools, gradients;
  /// Of the last evaluation, or 0 if there is none.
  std::size_t parts = 0;

 private:
  /// Calls `visit(its place in the part, its place in the answer, the factor between the two)`.
  template <class Visit>
  void for_each_value(std::size_t part, Visit visit) const {
    const engine::PartPlan& own = plan->parts[part];
    const std::int64_t shift = runs_[part].exponent() - answer_.exponent;
    const double factor = shift == 0 ? 1 : tensor::shifted(1.0, std::min<std::int64_t>(shift, 1000));
    if (own.columns.size() == plan->observable_count) {
      for (std::size_t at = 0; at < own.value_count; ++at) visit(at, at, factor);
      return;
    }
    for (std::size_t local = 0, row = 0; local < own.value_count; row += plan->observable_count)
      for (const std::uint32_t column : own.columns) visit(local++, row + column, factor);
  }

  [[nodiscard]] std::int64_t common_exponent() const {
    std::optional<std::int64_t> top;
    for (std::size_t part = 0; part < parts && !top; ++part) {
      for (std::size_t at = 0; at < runs_.size(); ++at) {
        double largest = 0;
        for (const double value : std::span(runs_[at].values(part), plan->parts[at].value_count))
          largest = std::max(largest, std::abs(value));
        if (largest == 0 || !std::isfinite(largest)) continue;
        const std::int64_t exponent = runs_[at].exponent() + std::ilogb(largest);
        top = std::max(top.value_or(exponent), exponent);
      }
    }
    return shared_exponent(top.value_or(0));
  }

  [[nodiscard]] double noise() const {
    double total = 0;
    for (const engine::PartPlan& part : plan->parts) {
      if (part.rounding == 0) continue;
      const std::int64_t shift = part.scale.exponent - answer_.exponent;
      const double size = shift == 0 ? part.scale.mantissa : tensor::shifted(part.scale.mantissa, shift);
      // A small probability has small amplitudes, which multiply their own errors.
      double share = 1;
      if (part.squares)
        share =
            std::min(1.0, 2 * std::sqrt(std::max(std::ranges::max(values_[0]), 0.0) / size) + part.rounding);
      total += size * part.rounding * share;
    }
    return total;
  }

  tensor::Workers workers_;
  std::deque<engine::PartRun> runs_;
  std::array<std::vector<double>, 2> values_;
  std::vector<double> scratch_;
  Answer answer_;
};

Prepared::Prepared(const tensor::Settings& settings, const Qbn& net, const Question& question,
                   const Request& request) {
  auto plan = std::make_shared<engine::PreparedPlan>();
  plan->value_count = engine::count_values(net, question, request);
  plan->observable_count = request.observables.size();
  engine::Planning planning(settings, net, question, request);
  plan->parts = engine::plan_parts(planning);
  plan->layout = std::move(planning.slots.layout);
  plan->tuning = planning.tuning;
  // Making a slot's coordinates makes its Choi matrices too.
  std::map<std::uint32_t, bool> conversions;
  for (const engine::PartPlan& part : plan->parts) {
    plan->descriptions.push_back(part.description);
    for (const auto [slot, to_real] : part.conversions) conversions[slot] |= to_real;
  }
  for (const auto& [slot, to_real] : conversions) plan->conversions.push_back({slot, to_real});
  engine::explain_plan(*plan, settings);
  settings.admit(engine::total_cost(*plan).work);
  state_ = std::make_unique<State>(settings, std::move(plan), planning.slots.entries);
}

Prepared::Prepared(const Prepared& other)
    : state_(std::make_unique<State>(other.state_->settings, other.state_->plan, other.state_->pools[0])) {}
Prepared::Prepared(Prepared&& other) noexcept = default;
Prepared::~Prepared() = default;

Prepared& Prepared::operator=(Prepared other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

std::span<const Prepared::Part> Prepared::plan() const { return state_->plan->descriptions; }
tensor::Settings& Prepared::settings() { return state_->settings; }
std::span<double> Prepared::entries(std::size_t slot) { return state_->slot_in(state_->pools[0], slot); }
std::span<double> Prepared::direction(std::size_t slot) { return state_->slot_in(state_->pools[1], slot); }
const Prepared::Answer& Prepared::evaluate() { return state_->evaluate(1); }
const Prepared::Answer& Prepared::evaluate_along() { return state_->evaluate(2); }

// With slopes, the weights are numbers in two parts as well. The slope of their pull-back is then the
// gradient.
void Prepared::pull_back_along(std::span<const double> weights, std::span<const double> slope_weights) {
  invariant(state_->parts == 2, "slopes are pulled back after they are evaluated");
  state_->pull_back({slope_weights, weights});
}

void Prepared::pull_back(std::span<const double> weights) {
  invariant(state_->parts > 0, "values are pulled back after they are evaluated");
  if (state_->parts == 2) return pull_back_along(weights, std::vector<double>(weights.size()));
  state_->pull_back({weights, {}});
}

std::span<const double> Prepared::gradient(std::size_t slot) const {
  return state_->slot_in(state_->gradients[0], slot);
}

std::span<const double> Prepared::direction_gradient(std::size_t slot) const {
  return state_->slot_in(state_->gradients[1], slot);
}

}  // namespace qpn
