#include "engine/marginals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <memory>
#include <numeric>

#include "engine/precision/evaluation.hpp"

namespace qpn::engine {
namespace {

/// One pass, over the ancestors of the evidence and of some of the wires asked for.
struct Pass {
  Pass(Model part, std::vector<std::uint32_t> places_asked, EngineCaches& caches)
      : owned(std::make_unique<const Model>(std::move(part))),
        model(*owned),
        places(std::move(places_asked)),
        selector(model, tensor::Task::marginals, caches) {}

  /// The selector points to it, so it must stay in place when the pass moves.
  std::unique_ptr<const Model> owned;
  const Model& model;
  /// Where each of its wires is among all those asked for.
  std::vector<std::uint32_t> places;
  MethodSelector selector;
};

/// Halves a pass for as long as that promises to save more than it costs to find out.
class Splitter {
 public:
  explicit Splitter(EngineCaches& caches) : caches_(caches) {}

  std::vector<Pass> passes(Pass whole) {
    std::vector<Pass> result;
    if (worth_splitting(whole)) {
      allowance_ = std::min(whole.selector.estimate(), longest_search);
      Pass evidence = part_of(whole, {});
      least_ = evidence.selector.estimate();
    }
    split(std::move(whole), result);
    return result;
  }

 private:
  static constexpr double longest_search = 3e9;

  /// The nanoseconds that it takes to build and to price a pass.
  static double setup(const Pass& pass) {
    return 20e3 + 4e3 * static_cast<double>(pass.model.steps.size()) +
           30 * static_cast<double>(pass.model.wires.size());
  }

  /// Each half pays for the evidence again.
  bool worth_splitting(Pass& pass) const { return pass.selector.estimate() > 3 * (setup(pass) + least_); }

  Pass part_of(const Pass& pass, const std::vector<std::uint32_t>& members) {
    std::vector<Wire> asked;
    std::vector<std::uint32_t> places;
    for (const std::uint32_t member : members) {
      asked.push_back(pass.model.asked[member]);
      places.push_back(pass.places[member]);
    }
    Flags chosen = pass.model.producers_of_evidence_and(asked);
    pass.model.add_ancestors(chosen);
    Model part = pass.model.part(chosen);
    part.asked = std::move(asked);
    Pass result(std::move(part), std::move(places), caches_);
    allowance_ -= setup(result);
    return result;
  }

  /// The steps that nothing else in the model needs.
  static std::vector<std::uint32_t> last_steps(const Model& model) {
    const Flags evidence = model.producers_of_evidence_and({});
    Flags read(model.wires.size());
    std::vector<std::uint32_t> result;
    for (std::size_t at = model.steps.size(); at-- > 0;) {
      const Model::Ports ports = model.ports_of(model.steps[at]);
      if (!evidence[at] && !ports.produce_any(read)) result.push_back(at);
      for (const Wire wire : ports.all) read[wire] = true;
    }
    return result;
  }

  /// Appends the cheapest passes found for `pass`, and returns their work.
  double split(Pass pass, std::vector<Pass>& result) {
    const double own = pass.selector.estimate();
    const auto last =
        allowance_ > 0 && worth_splitting(pass) ? last_steps(pass.model) : std::vector<std::uint32_t>();
    if (last.size() > 1) {
      Flags chosen = pass.model.producers_of_evidence_and({});
      for (const std::uint32_t step : std::span(last).first(last.size() / 2)) chosen[step] = true;
      pass.model.add_ancestors(chosen);
      const Flags reached = pass.model.part(chosen).touched();
      std::array<std::vector<std::uint32_t>, 2> halves;
      for (std::uint32_t member = 0; member < pass.places.size(); ++member)
        halves[reached[pass.model.asked[member]]].push_back(member);

      std::vector<Pass> parts;
      double work = 0;
      for (const auto& half : halves)
        if (work < own) work += split(part_of(pass, half), parts);
      if (work < own) {
        std::ranges::move(parts, std::back_inserter(result));
        return work;
      }
    }
    result.push_back(std::move(pass));
    return own;
  }

  EngineCaches& caches_;
  /// The work of the evidence alone, and the nanoseconds left for trying parts.
  double least_ = 0, allowance_ = 0;
};

/// Sets the pass's posteriors, and returns the weight of the evidence.
Weight run(Pass& pass, EngineCaches& caches, std::vector<std::vector<Weight>>& posteriors) {
  const Contraction<double> sums =
      Evaluation(pass.model, Readout::Kind::marginals, caches).precise(pass.selector);
  if (!(sums.mantissas[0] > 0)) return {};
  std::size_t next = 1;
  for (std::size_t at = 0; at < pass.places.size(); ++at) {
    std::vector<Weight>& posterior = posteriors[pass.places[at]];
    posterior.resize(pass.model.wires[pass.model.asked[at]].size);
    // Dividing by their own sum cancels the rounding that they share.
    Weight total;
    for (Weight& share : posterior) total = total + (share = sums[next++]);
    if (is_zero(total)) return {};
    for (Weight& share : posterior) share = share / total;
  }
  return balanced({sums.mantissas[0], sums[0].exponent + pass.model.exponent});
}

}  // namespace

Marginals find_marginals(Model model, EngineCaches& caches) {
  std::vector<std::uint32_t> places(model.asked.size());
  std::iota(places.begin(), places.end(), 0);
  Marginals result{{}, std::vector<std::vector<Weight>>(places.size())};
  std::vector<Pass> passes = Splitter(caches).passes(Pass(std::move(model), std::move(places), caches));
  if (passes.size() > 1)
    caches.explain(fmt::format("marginals: in {} separately pruned passes", passes.size()));
  // The hardest goes first, so that a refusal does not wait for the others.
  std::vector<Pass*> order;
  order.reserve(passes.size());
  for (Pass& pass : passes) order.push_back(&pass);
  std::ranges::stable_sort(order, {}, [](Pass* pass) { return -pass->selector.estimate(); });
  for (Pass* const pass : order) {
    result.evidence = run(*pass, caches, result.posteriors);
    if (result.evidence.mantissa == 0) return {};
  }
  return result;
}

}  // namespace qpn::engine
