#include "engine/methods/stabilizer/sweep_plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "base/interrupt.hpp"
#include "engine/methods/stabilizer/random.hpp"

namespace qpn::engine::stabilizer {
namespace {

using Action = SweepPlan::Action;

/// Nanoseconds for each entry of the table, on the distance-5 surface code: to apply one effect, and to close
/// a bit.
constexpr double effect_time = 0.25;
constexpr double close_time = 1.0;

/// Closes one bit after another, each time that which opens the fewest others.
class OrderFinder {
 public:
  enum class Rule : std::uint8_t { in_turn, lowest_first, oldest_first, at_random };

  OrderFinder(const SweepPlan& plan, std::uint32_t widest)
      : asked_(plan.asked), widest_(widest), events_of_(plan.network.bits), neighbours_(plan.network.bits) {
    const auto add = [&](Action action, std::span<const ParityNetwork::Effect> effects) {
      Event event{action, {}, static_cast<double>(effects.size() == 1 ? 1 : 2 * effects.size())};
      for (const auto& effect : effects)
        effect.flips.for_each([&](std::uint32_t bit) { event.bits.push_back(bit); });
      distinct(event.bits);
      is_too_wide_ = is_too_wide_ || event.bits.size() > widest;
      if (is_too_wide_) return;
      for (const auto bit : event.bits) {
        events_of_[bit].push_back(events_.size());
        if (bit >= asked_)
          neighbours_[bit].insert(neighbours_[bit].end(), event.bits.begin(), event.bits.end());
      }
      events_.push_back(std::move(event));
    };
    const auto& network = plan.network;
    for (std::uint32_t i = 0; i < network.errors.size(); ++i)
      add({Action::Kind::error, i}, {&network.errors[i], 1});
    for (std::uint32_t i = 0; i < network.choices.size(); ++i)
      add({Action::Kind::choice, i}, network.choices[i].effects);
    for (auto& each : neighbours_) distinct(each);
  }

  /// Roughly the nanoseconds of one `find`.
  [[nodiscard]] double effort() const {
    return 200.0 * static_cast<double>(events_.size()) + 2000.0 * static_cast<double>(neighbours_.size());
  }

  /// Replaces the plan's order if this one is cheaper.
  void find(Rule rule, Random& random, SweepPlan& plan) {
    if (is_too_wide_) return;
    const std::uint32_t bits = events_of_.size();
    states_.assign(bits, State::waiting);
    is_done_.assign(events_.size(), false);
    open_.clear();
    actions_.clear();
    cost_ = 0;
    width_ = 0;
    const auto is_lost = [&] { return width_ > widest_ || cost_ >= plan.cost; };
    for (std::uint32_t first = asked_, left = bits - asked_; left > 0; --left) {
      while (states_[first] == State::closed) ++first;
      const auto start = rule == Rule::at_random && open_.empty() && actions_.empty()
                             ? first + random.bits() % std::min(left, 64U)
                             : first;
      const auto bit = rule == Rule::in_turn ? first : best_to_close(rule, random, start);
      apply(events_of_[bit]);
      open(bit);
      actions_.push_back({Action::Kind::close, bit});
      cost_ += std::ldexp(close_time, std::min<int>(open_.size(), 100));
      std::erase(open_, bit);
      states_[bit] = State::closed;
      if (is_lost()) return;
    }
    // What is left flips only bits that are asked for. An event waits for the last of these that it needs.
    for (std::uint32_t bit = 0; bit < asked_; ++bit) {
      auto ready = events_of_[bit];
      std::erase_if(ready, [&](std::uint32_t event) { return events_[event].bits.back() != bit; });
      apply(ready);
      open(bit);
    }
    if (is_lost()) return;
    plan.actions = actions_;
    plan.cost = cost_;
    plan.width = width_;
  }

 private:
  enum class State : std::uint8_t { waiting, open, closed };
  struct Event {
    Action action;
    std::vector<std::uint32_t> bits;
    double passes = 1;
  };

  static void distinct(std::vector<std::uint32_t>& bits) {
    std::ranges::sort(bits);
    bits.erase(std::unique(bits.begin(), bits.end()), bits.end());
  }

  [[nodiscard]] std::size_t waiting_among(std::span<const std::uint32_t> bits) const {
    return std::ranges::count_if(bits, [&](std::uint32_t bit) { return states_[bit] == State::waiting; });
  }

  std::uint32_t best_to_close(Rule rule, Random& random, std::uint32_t start) const {
    double least = std::numeric_limits<double>::infinity();
    auto best = start;
    for (std::size_t age = 0; age < open_.size(); ++age) {
      const auto bit = open_[age];
      if (bit < asked_) continue;
      const double tie = rule == Rule::lowest_first
                             ? static_cast<double>(bit) / static_cast<double>(states_.size())
                         : rule == Rule::oldest_first ? static_cast<double>(age) / 64
                                                      : static_cast<double>(age) / 16 + random.uniform();
      if (const double score = static_cast<double>(waiting_among(neighbours_[bit])) + tie; score < least) {
        least = score;
        best = bit;
      }
    }
    return best;
  }

  void open(std::uint32_t bit) {
    if (states_[bit] != State::waiting) return;
    states_[bit] = State::open;
    open_.push_back(bit);
    actions_.push_back({Action::Kind::open, bit});
    width_ = std::max<std::uint32_t>(width_, open_.size());
  }

  /// Those that open nothing go first, while the table is small.
  void apply(std::vector<std::uint32_t> events) {
    std::erase_if(events, [&](std::uint32_t event) { return is_done_[event]; });
    while (!events.empty() && width_ <= widest_) {
      const auto next = *std::ranges::min_element(
          events, {}, [&](std::uint32_t event) { return waiting_among(events_[event].bits); });
      for (const auto bit : events_[next].bits) open(bit);
      std::erase_if(events, [&](std::uint32_t event) {
        if (waiting_among(events_[event].bits) > 0) return false;
        actions_.push_back(events_[event].action);
        cost_ += events_[event].passes * std::ldexp(effect_time, static_cast<int>(open_.size()));
        is_done_[event] = true;
        return true;
      });
    }
  }

  std::uint32_t asked_;
  std::uint32_t widest_;
  bool is_too_wide_ = false;
  std::vector<Event> events_;
  std::vector<std::vector<std::uint32_t>> events_of_;
  /// The bits that share an event with each.
  std::vector<std::vector<std::uint32_t>> neighbours_;

  std::vector<State> states_;
  std::vector<bool> is_done_;
  /// The oldest first.
  std::vector<std::uint32_t> open_;
  std::vector<Action> actions_;
  double cost_ = 0;
  std::uint32_t width_ = 0;
};

}  // namespace

std::optional<SweepPlan> plan_sweep(ParityNetwork network, std::uint32_t asked, std::uint32_t widest) {
  if (asked > widest) return std::nullopt;
  constexpr double unplanned = std::numeric_limits<double>::infinity();
  SweepPlan plan{.network = std::move(network), .asked = asked, .cost = unplanned};
  plan.halvings = settle_gauges(plan.network, asked);
  for (auto& gauge : std::exchange(plan.network.gauges, {}))
    plan.network.errors.push_back({std::move(gauge), 0.5});
  OrderFinder finder(plan, widest);
  Random random(1);
  using enum OrderFinder::Rule;
  for (const auto rule : {in_turn, lowest_first, oldest_first})
    if (plan.cost > finder.effort()) finder.find(rule, random, plan);
  // Further tries may take a twentieth of the time that they could save, and a fifth of a second in all.
  for (double spent = finder.effort(); plan.network.bits > asked && spent < std::min(plan.cost / 20, 2e8);
       spent += finder.effort()) {
    check_interrupt();
    finder.find(at_random, random, plan);
  }
  return plan.cost < unplanned ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace qpn::engine::stabilizer
