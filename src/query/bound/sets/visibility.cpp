// The visibility of a behaviour P is 1 / t, for the least total weight t of strategies D with Σ w (D - U) = P
// - U, where U is uniform. The prices of this linear program are a Bell inequality, and the strategies that
// break it most are its next columns. Until there are enough, each row may be missed at a cost, which keeps
// prices small.

#include "query/bound/sets/visibility.hpp"

#include <algorithm>
#include <numeric>
#include <set>

#include "base/diagnostic.hpp"
#include "query/bound/progress.hpp"
#include "query/bound/sets/collins_gisin.hpp"
#include "query/bound/sets/sets.hpp"
#include "query/bound/sets/strategies.hpp"

namespace qpn::bound {
namespace {

double dot(std::span<const double> a, std::span<const double> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

/// Of the inequalities that agree on all behaviours that do not signal, the one with the smallest
/// coefficients. It has their symmetries. A party's total over its outcomes is the same for each setting.
std::vector<double> without_signalling_terms(const Scenario& scenario, std::vector<double> coefficients) {
  auto stride = coefficients.size();
  for (const auto& party : scenario.stages) {
    const auto cells = party.settings * party.outcomes;
    stride /= cells;
    for (std::size_t line = 0; line < coefficients.size() / cells; ++line) {
      double* first = &coefficients[line / stride * cells * stride + line % stride];
      std::vector<double> totals(party.settings);
      for (std::size_t cell = 0; cell < cells; ++cell) totals[cell / party.outcomes] += first[cell * stride];
      const double mean =
          std::accumulate(totals.begin(), totals.end(), 0.0) / static_cast<double>(party.settings);
      for (std::size_t cell = 0; cell < cells; ++cell)
        first[cell * stride] -= (totals[cell / party.outcomes] - mean) / static_cast<double>(party.outcomes);
    }
  }
  return coefficients;
}

class VisibilitySearch {
 public:
  VisibilitySearch(const Scenario& scenario, std::span<const double> table)
      : scenario_(scenario), marginals_(scenario) {
    double outcomes = 1;
    for (const auto& party : scenario.stages) outcomes *= static_cast<double>(party.outcomes);
    uniform_ = marginals_.marginals(std::vector<double>(table.size(), 1 / outcomes));
    excess_ = marginals_.marginals(std::vector<double>(table.begin(), table.end()));
    for (std::size_t i = 0; i < excess_.size(); ++i) excess_[i] -= uniform_[i];
    excess_[0] = 0;
  }

  Visibility run() {
    const auto rows = excess_.size(), slacks = 2 * (rows - 1);
    LinearProgram master(excess_);
    double miss_cost = 4.0 / static_cast<double>(rows);
    for (std::size_t i = 1; i < rows; ++i)
      for (const double sign : {1.0, -1.0}) master.add_column({{{i, sign}}}, miss_cost, 0, HUGE_VAL);
    std::vector<Term> total_weight;
    for (std::size_t i = 0; i < rows; ++i) total_weight.push_back({i, -uniform_[i]});
    master.add_column(total_weight, 1, 0, HUGE_VAL);

    while (master.solve()) {
      const auto misses = master.weights().first(slacks);
      const bool is_model = std::accumulate(misses.begin(), misses.end(), 0.0) <= wanted_gap;
      const double weight = master.weights()[slacks], cost = master.cost();
      if (is_model && weight <= 1 + wanted_gap) return {};
      const std::vector<double> prices(master.prices().begin(), master.prices().end());
      const bool has_grown = add_strategies(master, prices);
      const double gap = weight - violation_;
      if (is_model && gap <= (has_grown ? wanted_gap : allowed_gap) * weight) return result();
      report_progress(is_model ? std::log(gap) / std::log(wanted_gap) : 0);
      if (is_model && !has_grown) break;
      // Misses cost more once the best inequality is within 5% of all that these prices can give.
      if (is_model || (has_grown && cost > violation_ * 1.05)) continue;
      if ((miss_cost *= 2) > violation_cost) break;
      master.scale_costs(slacks, 2);
    }
    throw solver_failure();
  }

 private:
  static constexpr double wanted_gap = 1e-10, allowed_gap = 1e-7;

  /// Tells whether any strategy breaks the inequality of these prices and is new.
  bool add_strategies(LinearProgram& master, const std::vector<double>& prices) {
    const auto before = seen_.size();
    constexpr double share = 0.8;
    // Prices swing widely, so a mixture with the best inequality so far is tried first (Wentges, 1997).
    for (const double kept : {share, 0.0}) {
      if (kept > 0 && best_.empty()) continue;
      auto inequality = prices;
      for (std::size_t i = 0; kept > 0 && i < prices.size(); ++i)
        inequality[i] += kept * (best_[i] - prices[i]);
      for (auto& candidate : try_inequality(std::move(inequality))) {
        const auto column = marginals_.marginals(candidate.strategy);
        double price = 0;
        for (const auto& term : column) price += prices[term.index];
        if (price > wanted_gap && seen_.insert(std::move(candidate.strategy)).second)
          master.add_column(column, 0, 0, HUGE_VAL);
      }
      if (seen_.size() > before) return true;
    }
    return false;
  }

  /// Keeps an inequality if the behaviour breaks it more than any before, and gives its best strategies.
  std::vector<ScoredStrategy> try_inequality(std::vector<double> inequality) {
    inequality[0] -= dot(inequality, uniform_);
    const auto gains = marginals_.cell_coefficients(inequality);
    auto best = best_strategies(scenario_, gains, 1 + inequality.size() / 4);
    const double local_bound = best[0].score + score_error(scenario_, gains);
    if (local_bound > 0 && dot(inequality, excess_) > violation_ * local_bound) {
      for (auto& coefficient : inequality) coefficient /= local_bound;
      violation_ = dot(inequality, excess_);
      best_ = std::move(inequality);
    }
    return best;
  }

  [[nodiscard]] Visibility result() const {
    if (violation_ <= 1) return {};
    return {1 / violation_, without_signalling_terms(scenario_, marginals_.cell_coefficients(best_))};
  }

  const Scenario& scenario_;
  const CollinsGisin marginals_;
  /// The marginals of U, and of P - U.
  std::vector<double> uniform_, excess_;
  std::set<Strategy> seen_;
  /// The best inequality so far, with the local bound 1, and the behaviour's score.
  std::vector<double> best_;
  double violation_ = 0;
};

}  // namespace

Visibility local_visibility(const Scenario& scenario, std::span<const double> table) {
  return VisibilitySearch(scenario, table).run();
}

}  // namespace qpn::bound
