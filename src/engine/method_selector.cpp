#include "engine/method_selector.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "engine/quantum_profile.hpp"
#include "tensor/units.hpp"

namespace qpn::engine {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();
constexpr double millisecond = 1e6, second = 1e9;
/// The nanoseconds to store, scan and use one entry of a summary.
constexpr double per_summary_entry = 25;

std::string_view description(Method method) {
  switch (method) {
    case Method::amplitudes: return "amplitudes, squared at the end";
    case Method::doubled: return "amplitudes beside their conjugates";
    case Method::branches: return "the amplitudes that are not zero, branch by branch";
    default: return "real tensors";
  }
}

}  // namespace

MethodSelector::MethodSelector(const Model& model, tensor::Task task, EngineCaches& caches,
                               std::optional<std::size_t> samples)
    : caches_(&caches), task_(task), samples_(samples), zero_(model.contradictory) {
  if (zero_) return;
  const QuantumProfile profile(model);
  const Method forced = profile.quantum ? caches.method : Method::real;
  if (forced != Method::cheapest && forced != Method::real) {
    add_quantum_part(model);
    if (forced != Method::amplitudes) candidates_.clear();
    if (forced == Method::branches) try_branches(never);
    if (candidates_.empty()) add_doubled();
    return;
  }
  if (forced == Method::real && profile.real_setup < never) {
    add_real(model);
    return;
  }

  // Each further network is built only if what is in hand would take a few times longer than that does.
  const auto is_worth = [&](double setup) { return estimate() > 2 * setup; };
  const bool large_kraus = profile.real_setup > 2 * profile.amplitude_setup;
  const bool large_choi = profile.amplitude_setup > 2 * profile.real_setup;
  const bool real_first = large_choi || (!large_kraus && !profile.looks_pure());
  if (real_first) add_real(model);
  if ((large_kraus || profile.mostly_pure()) && is_worth(profile.amplitude_setup)) add_quantum_part(model);
  if (large_kraus && is_worth(profile.amplitude_setup)) add_doubled();
  if (!real_first && is_worth(profile.real_setup)) add_real(model);
  if (is_worth(profile.amplitude_setup)) {
    // A search for better orders would take about this long too.
    const double search_time = std::clamp(estimate() / 20, 50 * millisecond, 2 * second);
    try_branches(std::min(estimate() / 2, search_time));
  }
  if (!large_kraus && is_worth(8 * profile.amplitude_setup)) add_doubled();
}

void MethodSelector::add_real(const Model& model) {
  real_ = real_network(model, caches_->conversions);
  zero_ = real_.zero;
  if (zero_) return;
  const Asked asked(real_.readings(model.open()), real_.network.shape());
  candidates_.push_back({Method::real, task_, asked.indices});
  // Drawing one name after another costs about a pass of marginals for every ten samples, in batches.
  if (samples_)
    candidates_.push_back({.method = Method::real,
                           .task = tensor::Task::marginals,
                           .asked = asked.indices,
                           .repeats = static_cast<double>(*samples_) / 10 + 1});
}

void MethodSelector::add_quantum_part(const Model& model) {
  quantum_part_ = std::make_unique<QuantumPart>(model, caches_->conversions);
  zero_ = quantum_part_->zero();
  if (zero_ || quantum_part_->summary_size() > limits::table) return;
  const double amplitudes = quantum_part_->shape().size(quantum_part_->open_indices());
  const Shape open = quantum_shape(model);
  const bool matrices = !open.quantum_in.empty() || !open.quantum_out.empty();
  // Probabilities are summed slice by slice, but matrices are made from all the amplitudes at once.
  constexpr double most_amplitudes = 1e12;
  if (amplitudes > (matrices ? memory() / (4 * sizeof(Complex)) : most_amplitudes)) return;
  const auto side = static_cast<double>(open.dimension_in() * open.dimension_out());
  candidates_.push_back({Method::amplitudes, matrices ? tensor::Task::contract : tensor::Task::squares,
                         quantum_part_->open_indices(),
                         amplitudes * side + per_summary_entry * quantum_part_->summary_size()});
}

void MethodSelector::add_doubled() {
  if (zero_ || !quantum_part_ || quantum_part_->summary_size() > limits::table) return;
  doubled_ = quantum_part_->doubled();
  candidates_.push_back({Method::doubled, tensor::Task::contract,
                         Asked(doubled_->readings, doubled_->network.shape()).indices,
                         2 * per_summary_entry * quantum_part_->summary_size()});
}

void MethodSelector::try_branches(double budget) {
  if (zero_ || !quantum_part_ || branched_) return;
  branched_ = quantum_part_->branched(budget, std::min(memory(), 512.0 * (1U << 20U)));
  if (branched_) candidates_ = {{Method::branches, task_, {}, 0, 0}};
}

const tensor::Shape& MethodSelector::shape_of(const Candidate& candidate) const {
  if (candidate.method == Method::real) return real_.network.shape();
  return candidate.method == Method::doubled ? doubled_->network.shape() : quantum_part_->shape();
}

double MethodSelector::memory() const {
  const std::size_t given = caches_->settings.memory;
  return given > 0 ? static_cast<double>(given) : 4.0 * (1U << 30U);
}

double MethodSelector::estimate() {
  if (zero_) return 0;
  for (Candidate& candidate : candidates_)
    if (candidate.work < 0)
      candidate.price(caches_->contractor.estimate(shape_of(candidate), candidate.task, candidate.asked));
  std::ranges::sort(candidates_, {}, &Candidate::work);
  return candidates_.empty() ? never : candidates_.front().work;
}

void MethodSelector::search() {
  if (estimate() < millisecond) return;
  double rival = never;
  for (Candidate& candidate : candidates_) {
    // A search seldom gains more than this on an order that is cheap to begin with.
    constexpr double reach = 30;
    if (candidate.overhead > rival || (rival < second && candidate.work > reach * rival)) continue;
    candidate.price(caches_->contractor.plan(shape_of(candidate), candidate.task, candidate.asked,
                                             rival / candidate.repeats));
    rival = std::min(rival, candidate.work);
  }
  const double longest = caches_->settings.plan_only ? second : 100 * second;
  if (caches_->method == Method::cheapest && estimate() > 100 * millisecond)
    try_branches(std::min(estimate() / 2, longest));
}

SimplifiedNetwork<double> MethodSelector::take() {
  if (quantum_part_ && !zero_) search();
  if (zero_) caches_->explain("simplified to nothing: the conditions are impossible");
  if (zero_) return {};
  if (candidates_.empty())
    throw Error(Code::limit,
                "this query needs a table of more than 2^26 numbers for the outcomes of its large boxes")
        .hint("ask about fewer names at a time");
  const Candidate& best = candidates_.front();
  if (caches_->settings.explain) {
    for (const Candidate& other : candidates_)
      if (other.method != best.method)
        caches_->explain(fmt::format(
            "passed over: {}, {}", description(other.method),
            other.work < never ? "about " + tensor::show_duration(other.work / second) : "too costly"));
    const tensor::Shape& shape = shape_of(best);
    caches_->explain(fmt::format("method: {}; tensors after simplifying: {}, indices: {}",
                                 description(best.method), shape.tensor_count(), shape.index_count()));
  }
  if (best.method == Method::real) return std::move(real_);
  const Summary summary = best.method == Method::branches ? std::move(*branched_)
                          : best.method == Method::doubled
                              ? quantum_part_->summarize(*doubled_, caches_->contractor)
                              : quantum_part_->squared(caches_->contractor);
  return real_network(quantum_part_->rest(), caches_->conversions, &summary);
}

}  // namespace qpn::engine
