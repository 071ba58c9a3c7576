#include "query/prepared/contraction.hpp"

#include "base/ids.hpp"
#include "language/value/work.hpp"
#include "query/digits/refine.hpp"
#include "query/parities/parity_question.hpp"
#include "query/prepared/contraction_block.hpp"
#include "query/prepared/fixed_joint.hpp"
#include "query/prepared/precise_means.hpp"

namespace qpn {

Contractions::Contractions(Subject& subject, tracing::Recording tape, Digits wanted, double expected)
    : recording(std::move(tape)),
      boxes(std::make_unique<TracedBoxes>(*recording, wanted == Digits::six)),
      digits(wanted),
      evaluations(expected),
      subject_(subject) {}

Contractions::~Contractions() = default;

std::vector<TablePtr> Contractions::variable_ancestors(const Question& question, const Request& request) {
  const auto& net = subject_.qbn();
  if (producers_.empty()) {
    producers_.resize(net.names.size());
    for (std::uint32_t i = 0; i < net.nodes.size(); ++i)
      for (const auto name : net.outputs_of(net.nodes[i])) producers_[index(name)] = i + 1;
  }
  std::vector<NameId> pending = question.derived.ports;
  const auto add = [&](std::span<const NameId> names) {
    pending.insert(pending.end(), names.begin(), names.end());
  };
  add(request.open);
  add(request.quantum_out);
  for (const auto& observation : question.observed) pending.push_back(observation.name);
  for (const auto& likelihood : question.likelihoods) pending.push_back(likelihood.name);
  for (const auto& observable : request.observables)
    for (const auto& term : observable.terms)
      for (const auto& factor : term.factors) add(factor.names);
  std::vector<TablePtr> tables;
  std::vector<bool> is_seen(net.nodes.size() + 1);
  while (!pending.empty()) {
    const auto name = index(pending.back());
    pending.pop_back();
    const auto producer = name < producers_.size() ? producers_[name] : 0;
    if (producer == 0 || is_seen[producer]) continue;
    is_seen[producer] = true;
    const auto& node = net.nodes[producer - 1];
    if (!node.table->sources.empty()) tables.push_back(node.table);
    add(net.inputs_of(node));
  }
  return tables;
}

std::optional<TracedAnswer> Contractions::by_parities(const Question& question, const Request& request,
                                                      std::span<const TablePtr> tables) {
  // Means that need their digits have been put to the engine's own stabilizer method.
  if (!request.quantum_out.empty() || refines_means) return std::nullopt;
  ParityQuestion parities(subject_, *recording, *boxes, question, request, digits);
  if (is_for_big_numbers && tables.empty() && request.observables.empty() && parities.has_part())
    return record_fixed_joint(*recording, shared_net(), subject_.engine, question, request.open);
  if (!std::isfinite(parities.cost())) return std::nullopt;
  const auto has_rival_under = [&](double cost) {
    if (request.method == Method::stabilizer) return false;
    auto hasty = request;
    hasty.tuning.effort = 0;
    const auto rival = ContractionBlock::unless_too_large(shared_net(), subject_.engine, *recording, question,
                                                          std::move(hasty), tables, digits);
    return rival && rival->evaluation_cost() < cost;
  };
  if (evaluations * parities.cost() > parities.pricing_cost() && has_rival_under(parities.cost()))
    return std::nullopt;
  constexpr double one_gradient = 3;
  if (digits == Digits::six && evaluations <= one_gradient &&
      parities.pricing_cost() < 1e9 * seconds_for_unmerged &&
      has_rival_under(1e9 * seconds_for_unmerged / big_slowdown))
    return std::nullopt;
  if (parities.cost() > most_nanoseconds) throw NotWorthTracing();
  const bool cancels = parities.has_gadgets() && request.observables.empty();
  auto found = std::move(parities).record();
  // Among characters a rare event comes out as 0, which nothing can be divided by.
  constexpr double second = 1e9;
  if (cancels && digits == Digits::six && std::ranges::count(found.values, 0.0, &tracing::Term::value) > 0 &&
      has_rival_under(std::min(second / evaluations, most_nanoseconds)))
    return std::nullopt;
  if (tables.empty() && folds_constants()) {
    for (auto& value : found.values) value.source = tracing::fixed;
    found.exponent.source = tracing::fixed;
  }
  return found;
}

TracedAnswer Contractions::answer(const Question& question, Request request) {
  request.evaluations = evaluations;
  request.method = subject_.engine.method();
  const auto tables = variable_ancestors(question, request);
  if (auto found = by_parities(question, request, tables)) return std::move(*found);
  // The plain form prepares observables anew each time, so with them there is more to gain.
  const double most = request.observables.empty() ? most_nanoseconds : 100 * most_nanoseconds;
  const auto planned = [&](Request asked, double allowed) {
    auto made = std::make_unique<ContractionBlock>(shared_net(), subject_.engine, *recording, question,
                                                   std::move(asked), tables, digits);
    if (made->evaluation_cost() > allowed) throw NotWorthTracing();
    return made;
  };
  if (std::isfinite(most)) {
    // A first plan, found without a search, spares a long one that cannot gain more than this factor.
    constexpr double reach = 30;
    auto hasty = request;
    hasty.tuning.effort = 0;
    planned(std::move(hasty), reach * most);
  }
  auto block = planned(std::move(request), most);
  const auto& recorded = *block;
  auto values = recording->record(std::move(block));
  Work::spend(values.size());
  if (tables.empty() && folds_constants())
    for (auto& value : values) value.source = tracing::fixed;
  const auto exponent = values.back();
  values.pop_back();
  if (refines_means && recorded.is_doubtful() && !recorded.request().observables.empty()) {
    const auto scale = static_cast<std::int64_t>(exponent.value.real());
    // The noise is the rounding of the terms, and so tells their size.
    const Weight terms{recorded.noise() / rounding_after(subject_.qbn().nodes.size()), scale};
    std::vector<Approximation> rough;
    rough.reserve(values.size());
    for (const auto& value : values) {
      const double mean = value.value.real(), error = recorded.error(rough.size());
      // A few last bits of the terms may be steady by chance.
      const bool is_suspicion = is_precise(mean, error) && !is_precise(mean, recorded.noise()) &&
                                std::abs(mean) > 1e-6 * double_rounding * terms.mantissa;
      rough.push_back({{mean, scale}, {is_suspicion ? recorded.noise() : error, scale}, terms, is_suspicion});
    }
    const auto means = precise_means(subject_, question, recorded.request(), std::move(rough));
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] = as_double({means[i].mantissa, means[i].exponent - scale});
  }
  return {std::move(values), exponent};
}

void Contractions::pin_tables() const {
  for (const auto& node : subject_.qbn().nodes)
    for (const auto source : node.table->sources)
      if (source != tracing::fixed) recording->pin(source);
}

}  // namespace qpn
