#include "engine/prepared/part_planner.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "base/linear/spectral.hpp"
#include "engine/methods/quantum_part.hpp"
#include "engine/precision/errors.hpp"
#include "engine/quantum_profile.hpp"
#include "engine/wire_indices.hpp"

namespace qpn::engine {
namespace {

/// Nanoseconds for each double of a variable, to gather it and to convert it to coordinates or a Choi matrix;
/// and for each amplitude, to apply one term to it or square it.
constexpr double per_gathered = 1, per_converted = 4, per_read = 1;

tensor::Tuning tuning_of(const Request& request, double repeats) {
  tensor::Tuning tuning = request.tuning;
  // Several methods may each be searched, so each has half of the usual share.
  tuning.effort *= std::max(repeats / 2, 1.0);
  // On the way back a block lies in the cache beside its cotangent.
  if (!request.slots.empty()) tuning.block_packets /= 4;
  return tuning;
}

}  // namespace

Planning::Planning(const tensor::Settings& settings, const Qbn& of, const Question& assuming,
                   const Request& asking)
    : net(of),
      question(assuming),
      request(asking),
      repeats(std::max(asking.evaluations, 1.0) * (asking.slots.empty() ? 1 : 3)),
      tuning(tuning_of(asking, repeats)),
      workers(settings, tuning),
      planner(settings, tuning, workers),
      slots(asking.slots) {}

PartPlanner::PartPlanner(Planning& planning, std::span<const NumberedTerm> terms)
    : planning_(planning), maker_(planning.slots, planning.conversions) {
  prune(terms);
  zero_ = model_.contradictory;
  if (zero_) return;
  const QuantumProfile profile(model_);
  const Method forced = profile.quantum ? planning.request.method : Method::real;
  const auto is_wanted = [&](Method method, double setup) {
    if (zero_ || !std::isfinite(setup)) return false;
    const bool wanted =
        candidates_.empty() || (forced == Method::cheapest && estimate() > 2 * setup) || forced == method;
    if (wanted) setup_ += setup;
    return wanted;
  };
  if ((forced == Method::cheapest ? profile.mostly_pure() : forced == Method::amplitudes) &&
      is_wanted(Method::amplitudes, profile.amplitude_setup))
    add_amplitudes();
  if (zero_ ||
      (!candidates_.empty() && (forced != Method::cheapest || estimate() < 2 * profile.amplitude_setup)))
    return;

  Model open = model_;
  open.asked.resize(planning.request.open.size());
  const std::optional<Model> whole = terms.empty() ? std::move(open)
                                                   : with_chain(open, terms_, observables_.size(), order_,
                                                                planning.request.chain_entries, tables_);
  if (!whole) return;
  const QuantumProfile chained(*whole);
  const auto add_real = [&] {
    if (forced == Method::doubled || !is_wanted(Method::real, chained.real_setup)) return;
    if (profile.quantum) maker_.find_inert_steps(*whole);
    VariableNetwork<double> network = maker_.real(*whole);
    add(Method::real, std::move(network), {}, 0);
  };
  const bool large_kraus = chained.real_setup > 2 * chained.amplitude_setup && forced != Method::real;
  if (!large_kraus) add_real();
  if (profile.quantum && is_wanted(Method::doubled, 2 * profile.amplitude_setup))
    add(Method::doubled, maker_.doubled(*whole), {}, 0);
  if (large_kraus) add_real();
}

void PartPlanner::prune(std::span<const NumberedTerm> terms) {
  const Qbn& net = planning_.net;
  std::map<NameId, Wire> wires;
  for (const NumberedTerm& each : terms) {
    if (observables_.empty() || observables_.back() != each.observable)
      observables_.push_back(each.observable);
    for (const Observable::Factor& factor : each.term->factors)
      for (const NameId name : factor.names) wires[name];
  }
  const auto is_quantum = [&](NameId name) {
    return index(name) < net.names.size() && net.names[index(name)].sort.is_quantum();
  };
  std::vector<NameId> asked = planning_.request.open, outputs = planning_.request.quantum_out;
  for (const auto& [name, wire] : wires) (is_quantum(name) ? outputs : asked).push_back(name);
  model_ = planning_.pruner.prune(net, planning_.question, asked, {}, outputs);
  auto next_asked = model_.asked.begin() + std::ssize(planning_.request.open),
       next_output = model_.quantum_out.begin();
  for (auto& [name, wire] : wires) order_.push_back(wire = *(is_quantum(name) ? next_output : next_asked)++);

  for (const auto& [observable, term] : terms) {
    WireTerm& made = terms_.emplace_back(WireTerm{
        static_cast<std::uint32_t>(std::ranges::lower_bound(observables_, observable) - observables_.begin()),
        term->weight});
    for (const Observable::Factor& factor : term->factors) {
      std::vector<Wire> own;
      for (const NameId name : factor.names) own.push_back(wires[name]);
      // Two classical names are one wire if an identity box joins them.
      const auto same = is_quantum(factor.names.at(0))
                            ? made.factors.end()
                            : std::ranges::find(made.factors, own, &WireTerm::Factor::wires);
      if (same == made.factors.end()) {
        made.factors.push_back({std::move(own), &factor.matrix});
        continue;
      }
      Matrix& product = matrices_.emplace_back(factor.matrix);
      for (std::size_t at = 0; at < product.rows; ++at) product.entries[at] *= same->matrix->entries[at];
      same->matrix = &product;
    }
  }
}

template <class T>
void PartPlanner::add(Method method, VariableNetwork<T> network, std::vector<Index> open, double overhead) {
  zero_ = network.simplified.zero;
  if (zero_) return;
  open.insert(open.end(), network.whole.begin(), network.whole.end());
  overhead += per_gathered * static_cast<double>(network.sources.size());
  std::ranges::sort(network.conversions);
  network.conversions.erase(std::unique(network.conversions.begin(), network.conversions.end()),
                            network.conversions.end());
  for (const SlotLayout::Conversion& conversion : network.conversions) {
    const SlotLayout::Entry& slot = planning_.slots.layout.slots[conversion.slot];
    overhead += (conversion.to_real ? per_converted : per_gathered) *
                static_cast<double>(slot.maps.size() * slot.choi_size());
  }
  auto job = planning_.planner.job(network.network.shape(), tensor::Goal::contract, open);
  price(candidates_.emplace_back(Candidate{method, std::move(network), std::move(job), overhead}));
  std::ranges::stable_sort(candidates_, {}, &Candidate::work);
}

void PartPlanner::price(Candidate& candidate) {
  const tensor::Cost cost = candidate.job->search.cost();
  // One that would not fit comes last, and is still sliced if there is no other.
  constexpr double penalty = 1e6;
  const bool fits = cost.peak_bytes <= planning_.planner.budget(cost.peak_bytes).bytes;
  candidate.work = (cost.work + candidate.overhead) * (fits ? 1 : penalty);
}

void PartPlanner::add_amplitudes() {
  Flags chosen = quantum_steps(model_);
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    const auto slot = maker_.slot_of(model_.steps[at]);
    if (!slot || planning_.slots.layout.slots[*slot].kraus_count > 0) continue;
    // The root of a probability has no derivative at 0, and that of a Choi matrix is not even smooth.
    if (model_.ports_of(model_.steps[at]).quantum()) return;
    chosen[at] = false;
  }
  std::map<std::pair<std::uint32_t, std::vector<const Matrix*>>, std::vector<const WireTerm*>> columns;
  for (const WireTerm& term : terms_) {
    std::vector<const Matrix*> classical;
    for (const WireTerm::Factor& factor : term.factors) {
      if (model_.wires[factor.wires[0]].quantum) continue;
      if (std::ranges::any_of(factor.matrix->entries, [](Complex z) { return z.imag() != 0; })) return;
      classical.push_back(factor.matrix);
    }
    columns[{term.column, classical}].push_back(&term);
  }
  for (auto& column : columns) junction_.columns.push_back(std::move(column.second));

  auto [inner, rest] = split_model(model_, chosen);
  junction_.rest = std::move(rest);
  junction_.rest.quantum_out.clear();
  junction_.shared = inner.asked;

  std::vector<Index> decohered;
  VariableNetwork<Complex> network = maker_.amplitudes(inner, decohered);
  zero_ = network.simplified.zero;
  if (zero_) return;
  const tensor::Shape& shape = network.network.shape();
  junction_.rows = Asked(network.simplified.readings(inner.asked), shape).indices;
  decohered.insert(decohered.begin(), inner.asked.begin(), inner.asked.end());
  std::vector<Index> open = Asked(network.simplified.readings(decohered), shape).indices;
  const double side = shape.size(network.whole), amplitudes = shape.size(open) * side;
  const double width = terms_.empty() ? side * side : static_cast<double>(junction_.columns.size());
  const double summary = shape.size(junction_.rows) * width;
  constexpr double most_amplitudes = 0x1p40;
  if (summary > limits::table || amplitudes > most_amplitudes) return;
  const double passes = terms_.empty() ? side : static_cast<double>(terms_.size()) + width;
  add(Method::amplitudes, std::move(network), std::move(open),
      per_read * amplitudes * passes + per_converted * summary + tensor::CostModel::step_overhead * 2);
}

double PartPlanner::estimate() const {
  if (zero_) return 0;
  return candidates_.empty() ? tensor::infinity : planning_.repeats * candidates_.front().work;
}

template <class T>
PartPlan::Stage PartPlanner::stage_of(PartPlan& plan, VariableNetwork<T>& network, const tensor::Job& job,
                                      bool ordered) {
  PartPlan::Stage stage{{planning_.planner, job, network.network.leaves(), network.variables, ordered},
                        std::move(network.sources)};
  plan.conversions.insert(plan.conversions.end(), network.conversions.begin(), network.conversions.end());
  plan.exponent += network.simplified.exponent;
  tensor::Cost& cost = plan.description.cost;
  cost = {cost.work + stage.tape.cost.work, cost.operations + stage.tape.cost.operations,
          std::max(cost.width, stage.tape.cost.width), cost.peak_bytes + stage.tape.cost.peak_bytes};
  plan.description.slices = std::max(plan.description.slices, stage.tape.slices());
  return stage;
}

PartPlan PartPlanner::zero_part() const {
  PartPlan plan;
  if (!model_.contradictory) estimate_rounding(plan);
  return plan;
}

PartPlan PartPlanner::take() {
  if (zero_) return zero_part();
  if (candidates_.empty())
    throw Error(Code::limit,
                "this query is too large to answer exactly: one of its operators is on too many names")
        .hint("write it as a product of operators on fewer names, or as a sum of those");
  double rival = tensor::infinity;
  for (Candidate& candidate : candidates_) {
    // A search seldom gains more than this on an order that is cheap to begin with.
    constexpr double reach = 30;
    if (candidate.overhead > rival || candidate.work > reach * rival) continue;
    tensor::Search& search = candidate.job->search;
    search.improve(rival, planning_.planner.budget(search.cost().peak_bytes).bytes, planning_.workers);
    price(candidate);
    rival = std::min(rival, candidate.work);
  }
  Candidate& best = *std::ranges::min_element(candidates_, {}, &Candidate::work);

  PartPlan plan{.description = {best.method, {best.overhead}},
                .matrices = !planning_.request.quantum_out.empty(),
                .columns = observables_,
                .exponent = model_.exponent};
  if (auto* real = std::get_if<VariableNetwork<double>>(&best.network)) {
    plan.real.emplace(stage_of(plan, *real, *best.job, true));
    if (plan.matrices) plan.basis.emplace(quantum_shape(model_));
  } else {
    auto& complex = std::get<VariableNetwork<Complex>>(best.network);
    plan.complex.emplace(stage_of(plan, complex, *best.job, best.method == Method::doubled));
    if (best.method == Method::amplitudes) {
      plan.exponent += complex.simplified.exponent;
      add_reader(plan, complex);
      add_classical_stage(plan, complex);
      if (!plan.real) return zero_part();
    }
  }
  plan.value_count =
      (plan.real ? plan.real : plan.complex)->tape.size() * (plan.matrices && !plan.reader ? 2 : 1);
  estimate_rounding(plan);
  return plan;
}

void PartPlanner::add_reader(PartPlan& plan, const VariableNetwork<Complex>& amplitudes) const {
  const tensor::Shape& shape = amplitudes.network.shape();
  const auto layout = plan.complex->tape.layout();
  if (plan.matrices) {
    plan.reader.emplace(shape, layout, junction_.rows, amplitudes.whole);
    return;
  }
  std::vector<std::vector<StateReader::Term>> columns;
  if (terms_.empty()) columns.push_back({{1, {}}});
  for (const auto& terms : junction_.columns) {
    columns.emplace_back();
    for (const WireTerm* term : terms) {
      auto& factors =
          columns.back().emplace_back(term->weight, std::vector<tensor::OperatorSum::Factor>()).second;
      for (const WireTerm::Factor& factor : term->factors) {
        if (!model_.wires[factor.wires[0]].quantum) continue;
        factors.push_back({{}, factor.matrix->entries});
        for (const Wire wire : factor.wires)
          factors.back().indices.push_back(
              amplitudes.whole[std::ranges::find(model_.quantum_out, wire) - model_.quantum_out.begin()]);
      }
    }
  }
  plan.reader.emplace(shape, layout, junction_.rows, columns);
}

/// Adds no stage if that would be zero.
void PartPlanner::add_classical_stage(PartPlan& plan, const VariableNetwork<Complex>& amplitudes) {
  const tensor::Shape& shape = amplitudes.network.shape();
  const Model& rest = junction_.rest;
  RawVariableNetwork<double> start(with_wire_indices<double>(rest, rest.asked));
  std::vector<Index> axes;
  for (const Index index : junction_.rows) axes.push_back(start.raw.domains.add(shape.dimension(index)));
  const auto side = static_cast<std::size_t>(shape.size(amplitudes.whole));
  const std::size_t width =
      plan.matrices ? 2 * side * side : std::max<std::size_t>(junction_.columns.size(), 1);
  const Index column = axes.emplace_back(start.raw.domains.add(width));
  const VariableTensor summary = planning_.slots.fresh_tensor(start.raw.domains.dimension(axes));
  plan.summary = summary.sources.front();
  plan.summary_size = summary.sources.size();
  start.add(axes, summary);
  const std::vector<Reading> readings = amplitudes.simplified.readings(junction_.shared);
  const Asked rows(readings, shape);
  for (std::size_t at = 0; at < readings.size(); ++at) {
    const auto input =
        rows.slots[at] == tensor::no_index ? std::span<Index>() : std::span(axes).subspan(rows.slots[at], 1);
    start.raw.add_function(input, junction_.shared[at], readings[at].values.data());
  }

  RawVariableNetwork<double> raw = maker_.raw_real(rest, std::move(start));
  std::map<Wire, std::vector<double>> weights;
  std::vector<std::uint32_t> observables;
  for (const auto& terms : junction_.columns) {
    for (const auto& [wires, matrix] : terms[0]->factors) {
      if (model_.wires[wires[0]].quantum) continue;
      std::vector<double>& own = weights.try_emplace(wires[0], matrix->rows * width, 1).first->second;
      for (std::size_t value = 0; value < matrix->rows; ++value)
        own[value * width + observables.size()] = matrix->entries[value].real();
    }
    observables.push_back(terms[0]->column);
  }
  for (const auto& [wire, own] : weights) raw.raw.add(std::array{wire, column}, own.data());
  std::vector<Index> whole(rest.asked.begin(), rest.asked.begin() + std::ssize(planning_.request.open));
  whole.push_back(column);
  if (observables.size() > observables_.size()) {
    whole.back() = raw.raw.domains.add(observables_.size());
    raw.raw.add_function({&column, 1}, whole.back(), observables.data());
  }
  VariableNetwork<double> network = std::move(raw).simplified({}, whole);
  if (network.simplified.zero) return;
  const auto job = planning_.planner.job(network.network.shape(), tensor::Goal::contract, network.whole);
  job->search.improve(tensor::infinity, planning_.planner.budget(job->search.cost().peak_bytes).bytes,
                      planning_.workers);
  plan.real.emplace(stage_of(plan, network, *job, true));
}

void PartPlanner::estimate_rounding(PartPlan& plan) const {
  const auto is_positive = [](Complex z) { return z.real() >= 0 && z.imag() == 0; };
  bool cancels = model_.is_signed || QuantumProfile(model_).quantum;
  std::vector<double> sizes(observables_.size());
  for (const WireTerm& term : terms_) {
    double size = std::abs(term.weight);
    cancels = cancels || !is_positive(term.weight);
    for (const WireTerm::Factor& factor : term.factors) {
      size *= largest_row_sum(*factor.matrix);
      cancels = cancels || !std::ranges::all_of(factor.matrix->entries, is_positive);
    }
    sizes[term.column] += size;
  }
  if (cancels) plan.rounding = rounding_after(model_.steps.size());
  plan.squares = plan.reader && terms_.empty() && !model_.is_signed && maker_.has_exact_amplitudes();
  plan.scale = {sizes.empty() ? 1 : std::ranges::max(sizes), model_.exponent};
}

}  // namespace qpn::engine
