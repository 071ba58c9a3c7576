// The best deterministic nets. Steps are solved by backward induction. Of parties, all but one are
// enumerated, and that one gives its best reply to each of its settings.

#include "query/bound/sets/strategies.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "query/bound/progress.hpp"

namespace qpn::bound {
namespace {

ScoredStrategy best_of_steps(std::span<const Stage> steps, std::vector<double> gains) {
  // For each step, the best outcome after each history of settings and outcomes.
  std::vector<std::vector<std::uint32_t>> replies(steps.size());
  for (auto k = steps.size(); k-- > 0;) {
    const auto& step = steps[k];
    std::vector<double> earlier(gains.size() / step.outcomes / step.settings);
    for (std::size_t row = 0; row < gains.size() / step.outcomes; ++row) {
      const auto choices = std::span(gains).subspan(row * step.outcomes, step.outcomes);
      earlier[row / step.settings] +=
          choices[replies[k].emplace_back(std::ranges::max_element(choices) - choices.begin())];
    }
    gains = std::move(earlier);
  }
  ScoredStrategy best{gains[0], Strategy(steps.size())};
  std::vector<std::size_t> histories{0};
  for (std::size_t k = 0; k < steps.size(); ++k) {
    std::vector<std::size_t> longer;
    for (const auto history : histories)
      for (auto row = history * steps[k].settings; row < (history + 1) * steps[k].settings; ++row)
        longer.push_back(row * steps[k].outcomes + best.strategy[k].emplace_back(replies[k][row]));
    histories = std::move(longer);
  }
  return best;
}

double log_strategies(const Stage& party) {
  return static_cast<double>(party.settings) * std::log2(static_cast<double>(party.outcomes));
}

/// The positions of the parties, from the one with the fewest strategies to the one that is not enumerated.
std::vector<std::size_t> by_strategies(const Scenario& scenario) {
  std::vector<std::size_t> order(scenario.stages.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t p) { return log_strategies(scenario.stages[p]); });
  return order;
}

double log_enumerated(const Scenario& scenario) {
  double total = -log_strategies(scenario.stages[by_strategies(scenario).back()]);
  for (const auto& party : scenario.stages) total += log_strategies(party);
  return total;
}

class Enumeration {
 public:
  Enumeration(const Scenario& scenario, std::size_t count, bool shows_progress)
      : scenario_(scenario),
        order_(by_strategies(scenario)),
        last_(scenario.stages[order_.back()]),
        width_(1 + last_.settings * (last_.outcomes - 1)),
        count_(count),
        total_(shows_progress ? std::exp2(log_enumerated(scenario)) : 0) {
    for (const auto& party : scenario.stages) current_.emplace_back(party.settings);
    const auto& inner = scenario.stages[order_[order_.size() - 2]];
    for (; tabulated_ < inner.settings && lanes_ * inner.outcomes <= most_lanes; ++tabulated_)
      lanes_ *= inner.outcomes;
    endings_.resize(width_ * lanes_);
  }

  std::vector<ScoredStrategy> run(std::span<const double> gains) && {
    descend(0, arranged(gains));
    std::ranges::sort_heap(best_, is_better);
    return std::move(best_);
  }

 private:
  /// How many strategies are scored side by side. With 20 settings, their sums fill 42 KiB.
  static constexpr std::size_t most_lanes = 256;
  /// Additions between two looks at the context: a few milliseconds.
  static constexpr std::size_t work_per_check = std::size_t{1} << 22U;

  static bool is_better(const ScoredStrategy& a, const ScoredStrategy& b) { return a.score > b.score; }

  /// The gains with the parties in `order_`. The last has `width_` numbers: the total for its outcome 0 at
  /// every setting, and then what each other outcome of each setting would add to that.
  [[nodiscard]] std::vector<double> arranged(std::span<const double> gains) const {
    std::vector<std::size_t> strides(order_.size(), 1), starts{0};
    for (auto p = order_.size() - 1; p > 0; --p)
      strides[p - 1] = strides[p] * scenario_.stages[p].settings * scenario_.stages[p].outcomes;
    for (const auto p : std::span(order_).first(order_.size() - 1)) {
      std::vector<std::size_t> longer;
      for (const auto start : starts)
        for (std::size_t cell = 0; cell < scenario_.stages[p].settings * scenario_.stages[p].outcomes; ++cell)
          longer.push_back(start + cell * strides[p]);
      starts = std::move(longer);
    }
    std::vector<double> result;
    for (const auto start : starts) {
      const auto gain = [&](std::size_t y, std::size_t b) {
        return gains[start + (y * last_.outcomes + b) * strides[order_.back()]];
      };
      const auto first = result.size();
      result.push_back(0);
      for (std::size_t y = 0; y < last_.settings; ++y) {
        result[first] += gain(y, 0);
        for (std::size_t b = 1; b < last_.outcomes; ++b) result.push_back(gain(y, b) - gain(y, 0));
      }
    }
    return result;
  }

  /// Tries each strategy of the party at `depth`, where `gains` is over it and the parties after it.
  void descend(std::size_t depth, std::span<const double> gains) {
    const auto& party = scenario_.stages[order_[depth]];
    const bool is_inner = depth + 2 == order_.size();
    const auto rest = gains.size() / (party.settings * party.outcomes);
    const auto free = party.settings - (is_inner ? tabulated_ : 0);
    if (is_inner) tabulate_endings(party, gains);
    auto& outcomes = current_[order_[depth]];
    std::ranges::fill(outcomes, 0);
    // Keeping the sum over each number of settings stops rounding from building up between strategies.
    std::vector<double> sums((free + 1) * rest);
    for (std::size_t changed = 0;;) {
      for (auto x = changed; x < free; ++x) {
        const double* row = &gains[(x * party.outcomes + outcomes[x]) * rest];
        for (std::size_t j = 0; j < rest; ++j) sums[(x + 1) * rest + j] = sums[x * rest + j] + row[j];
      }
      if (is_inner)
        score_endings(party, &sums[free * rest]);
      else
        descend(depth + 1, std::span(sums).last(rest));
      for (changed = free; changed > 0 && ++outcomes[changed - 1] == party.outcomes;) outcomes[--changed] = 0;
      if (changed-- == 0) return;
    }
  }

  /// The sums for each choice of outcomes at the inner party's last settings, the last varying slowest.
  void tabulate_endings(const Stage& party, std::span<const double> gains) {
    for (std::size_t j = 0; j < width_; ++j) {
      double* lane = &endings_[j * lanes_];
      lane[0] = 0;
      std::size_t filled = 1;
      for (auto x = party.settings - tabulated_; x < party.settings; ++x, filled *= party.outcomes) {
        for (auto a = party.outcomes; a-- > 0;) {
          const double gain = gains[(x * party.outcomes + a) * width_ + j];
          for (std::size_t s = 0; s < filled; ++s) lane[a * filled + s] = lane[s] + gain;
        }
      }
    }
  }

  void score_endings(const Stage& party, const double* sums) {
    const auto lanes = lanes_, others = last_.outcomes - 1;
    std::array<double, most_lanes> scores, replies;
    for (std::size_t s = 0; s < lanes; ++s) scores[s] = sums[0] + endings_[s];
    for (std::size_t j = 1; j < width_; j += others) {
      const double* lane = &endings_[j * lanes];
      const double sum = sums[j];
      if (others == 1) {
        for (std::size_t s = 0; s < lanes; ++s) scores[s] += (sum + lane[s] + std::abs(sum + lane[s])) / 2;
        continue;
      }
      std::fill_n(replies.begin(), lanes, 0);
      for (std::size_t b = 0; b < others; ++b)
        for (std::size_t s = 0; s < lanes; ++s)
          replies[s] = std::max(replies[s], sums[j + b] + lane[b * lanes + s]);
      for (std::size_t s = 0; s < lanes; ++s) scores[s] += replies[s];
    }
    for (std::size_t s = 0; s < lanes; ++s)
      if (scores[s] > threshold_) keep(party, sums, s, scores[s]);

    done_ += static_cast<double>(lanes);
    if ((work_ += lanes * width_) < work_per_check) return;
    work_ = 0;
    total_ > 0 ? report_progress(done_ / total_) : check_interrupt();
  }

  void keep(const Stage& party, const double* sums, std::size_t lane, double score) {
    auto strategy = current_;
    auto digits = lane;
    for (auto x = party.settings - tabulated_; x < party.settings; ++x, digits /= party.outcomes)
      strategy[order_[order_.size() - 2]][x] = digits % party.outcomes;
    for (std::size_t y = 0, j = 1; y < last_.settings; ++y) {
      double most = 0;
      for (std::uint32_t b = 1; b < last_.outcomes; ++b, ++j) {
        const double gain = sums[j] + endings_[j * lanes_ + lane];
        if (gain > most) strategy[order_.back()][y] = b;
        most = std::max(most, gain);
      }
    }
    if (best_.size() == count_) {
      std::ranges::pop_heap(best_, is_better);
      best_.pop_back();
    }
    best_.push_back({score, std::move(strategy)});
    std::ranges::push_heap(best_, is_better);
    if (best_.size() == count_) threshold_ = best_.front().score;
  }

  const Scenario& scenario_;
  const std::vector<std::size_t> order_;
  const Stage last_;
  const std::size_t width_, count_;
  const double total_;
  std::size_t tabulated_ = 0, lanes_ = 1, work_ = 0;
  double done_ = 0, threshold_ = -HUGE_VAL;
  std::vector<double> endings_;
  Strategy current_;
  /// A heap, with the worst in front.
  std::vector<ScoredStrategy> best_;
};

}  // namespace

void check_strategy_count(const Scenario& scenario) {
  if (!scenario.has_parties) return;
  const auto& last = scenario.stages[by_strategies(scenario).back()];
  const double enumerated = log_enumerated(scenario);
  const auto cells = last.settings * last.outcomes;
  if (enumerated + std::log2(static_cast<double>(cells)) > limits::log_local_work)
    throw Error(
        Code::limit,
        fmt::format("all parties but one have 2^{:.4g} strategies, each to be tried against {} replies; "
                    "the limit is 2^{} in all",
                    enumerated, cells, limits::log_local_work));
}

std::vector<ScoredStrategy> best_strategies(const Scenario& scenario, std::span<const double> gains,
                                            std::size_t count, bool shows_progress) {
  if (!scenario.has_parties) return {best_of_steps(scenario.stages, {gains.begin(), gains.end()})};
  return Enumeration(scenario, count, shows_progress).run(gains);
}

double score_error(const Scenario& scenario, std::span<const double> gains) {
  if (add_up_exactly(gains)) return 0;
  // A gain enters a score at most twice, and passes through one addition for each setting of each stage.
  double additions = 4, size = 0;
  for (const auto& stage : scenario.stages) additions += static_cast<double>(stage.settings);
  for (const double gain : gains) size += std::abs(gain);
  return 2 * additions * std::numeric_limits<double>::epsilon() * size;
}

std::vector<std::size_t> cells_of(const Scenario& scenario, const Strategy& strategy) {
  std::vector<std::size_t> cells{0};
  for (std::size_t k = 0; k < strategy.size(); ++k) {
    const auto& stage = scenario.stages[k];
    std::vector<std::size_t> longer;
    longer.reserve(cells.size() * stage.settings);
    for (const auto cell : cells)
      for (std::size_t x = 0; x < stage.settings; ++x)
        longer.push_back((cell * stage.settings + x) * stage.outcomes +
                         strategy[k][scenario.has_parties ? x : longer.size()]);
    cells = std::move(longer);
  }
  return cells;
}

}  // namespace qpn::bound
