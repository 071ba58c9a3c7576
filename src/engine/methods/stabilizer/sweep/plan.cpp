#include "engine/methods/stabilizer/sweep/plan.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "base/interrupt.hpp"
#include "base/rounding.hpp"
#include "engine/methods/stabilizer/random.hpp"
#include "tensor/memory.hpp"

namespace qpn::engine::stabilizer {
namespace {

using Action = SweepPlan::Action;

/// Nanoseconds for each entry of the table, on the distance-5 surface code: to apply one effect, and to close
/// a bit.
constexpr double effect_time = 0.09;
constexpr double close_time = 1.0;

/// Closes one bit after another, each time that which opens the fewest others.
class OrderFinder {
 public:
  enum class Rule : std::uint8_t { in_turn, lowest_first, oldest_first, at_random };

  OrderFinder(const SweepPlan& plan, std::uint32_t widest)
      : asked_(plan.asked), widest_(widest), events_of_(plan.bits), neighbours_(plan.bits) {
    for (const auto& [quiet, effects, bias] : plan.events) {
      Event event{{}, static_cast<double>(effects.size() == 1 ? 1 : effects.size() + 2)};
      for (const auto& effect : effects)
        effect.flips.for_each([&](std::uint32_t bit) { event.bits.push_back(bit); });
      distinct(event.bits);
      is_too_wide_ = event.bits.size() > widest;
      if (is_too_wide_) return;
      for (const auto bit : event.bits) {
        events_of_[bit].push_back(events_.size());
        if (bit >= asked_)
          neighbours_[bit].insert(neighbours_[bit].end(), event.bits.begin(), event.bits.end());
      }
      events_.push_back(std::move(event));
    }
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
    open_asked();
    if (is_lost()) return;
    plan.actions = actions_;
    plan.cost = cost_;
    plan.width = width_;
  }

 private:
  enum class State : std::uint8_t { waiting, open, closed };
  struct Event {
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
        actions_.push_back({Action::Kind::event, event});
        cost_ += events_[event].passes * std::ldexp(effect_time, static_cast<int>(open_.size()));
        is_done_[event] = true;
        return true;
      });
    }
  }

  /// For the events that are left, which flip only bits that are asked for. Each of those doubles the table,
  /// so the one that the fewest events wait for is opened last, and so on backwards.
  void open_asked() {
    std::vector<std::size_t> counts(asked_);
    std::vector<std::uint32_t> left(asked_);
    std::iota(left.begin(), left.end(), 0);
    for (const auto bit : left)
      counts[bit] = std::ranges::count_if(events_of_[bit], [&](auto event) { return !is_done_[event]; });
    auto is_placed = is_done_;
    std::vector<std::pair<std::uint32_t, std::vector<std::uint32_t>>> stages;
    while (!left.empty()) {
      const auto last = std::ranges::min(
          left, {}, [&](std::uint32_t bit) { return std::pair(states_[bit] == State::open, counts[bit]); });
      std::erase(left, last);
      auto& waiting = stages.emplace_back(last, std::vector<std::uint32_t>()).second;
      for (const auto event : events_of_[last]) {
        if (is_placed[event]) continue;
        is_placed[event] = true;
        waiting.push_back(event);
        for (const auto bit : events_[event].bits) --counts[bit];
      }
    }
    for (auto stage = stages.rbegin(); stage != stages.rend(); ++stage) {
      open(stage->first);
      apply(std::move(stage->second));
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

void add_events(SweepPlan& plan, ParityNetwork network) {
  std::unordered_map<const Table*, std::uint32_t> starts;
  for (const auto& [table, generators] : network.sites) {
    const auto [start, is_new] = starts.try_emplace(table.get(), plan.weights.size());
    if (is_new) {
      plan.tables.push_back(table);
      std::ranges::copy(std::get<Probabilities>(table->entries).values, std::back_inserter(plan.weights));
    }
    auto& [quiet, effects, bias] = plan.events.emplace_back(SweepPlan::Event{start->second, {}});
    for (std::uint32_t mask = 1; mask >> generators.size() == 0; ++mask) {
      auto flips = generators[std::countr_zero(mask)];
      if (const auto rest = mask & (mask - 1); rest != 0) flips ^= effects[rest - 1].flips;
      effects.push_back({std::move(flips), quiet + mask});
    }
  }
  plan.variables = plan.weights.size();
  const auto place = [&](double weight) {
    plan.weights.push_back(weight);
    return static_cast<std::uint32_t>(plan.weights.size() - 1);
  };
  const auto add = [&](double quiet, std::span<ParityNetwork::Effect> effects) {
    auto& event = plan.events.emplace_back(SweepPlan::Event{place(quiet), {}});
    for (auto& effect : effects)
      event.effects.push_back({std::move(effect.flips), place(effect.probability)});
  };
  for (auto& gauge : network.gauges) network.errors.push_back({std::move(gauge), 0.5});
  for (auto& error : network.errors) {
    add(1 - error.probability, {&error, 1});
    plan.events.back().bias = error.bias;
  }
  for (auto& choice : network.choices) add(choice.quiet, choice.effects);
  plan.offset = std::move(network.offset);
  plan.roundings = network.roundings + plan.events.size();
}

std::uint32_t widest_table(std::uint32_t bits, const SweepRequest& request) {
  // Asking the system for its memory takes longer than a small sweep.
  constexpr std::uint32_t always_fits = 20;
  if (request.memory == 0 && bits <= always_fits) return always_fits;
  // It holds two tables of doubles, and for a gradient about a dozen more.
  const std::size_t entry_bytes = request.has_gradient ? 128 : 16;
  return std::bit_width((request.memory > 0 ? request.memory : tensor::default_memory()) / entry_bytes | 1U) -
         1;
}

}  // namespace

std::vector<BigFloat> big_weights(const SweepPlan& plan, unsigned variant, std::vector<BigFloat> given) {
  std::vector<BigFloat> weights = std::move(given);
  for (const double weight : std::span(plan.weights).subspan(weights.size()))
    weights.push_back(varied(weight, variant));
  auto row = weights.begin();
  for (const TablePtr& table : plan.tables) {
    const auto end = row + std::ssize(std::get<Probabilities>(table->entries).values);
    const BigFloat factor = std::accumulate(row, end, BigFloat()).inverse();
    for (; row != end; ++row) *row = *row * factor;
  }
  for (const auto& [quiet, effects, bias] : plan.events) {
    if (quiet < plan.variables) continue;
    if (bias < 0.5) weights[effects[0].weight] = shifted(1 - varied(bias, variant), -1);
    weights[quiet] = 1;
    for (const auto& effect : effects) weights[quiet] += -weights[effect.weight];
  }
  return weights;
}

std::optional<SweepPlan> plan_sweep(ParityNetwork network, const SweepRequest& request) {
  const auto asked = request.asked;
  const auto widest = widest_table(network.bits, request);
  if (asked > widest) return std::nullopt;
  constexpr double unplanned = std::numeric_limits<double>::infinity();
  SweepPlan plan{.bits = network.bits, .asked = asked, .cost = unplanned};
  plan.halvings = settle_gauges(network, request.has_records ? network.bits : asked);
  add_events(plan, std::move(network));
  OrderFinder finder(plan, widest);
  Random random(1);
  using enum OrderFinder::Rule;
  for (const auto rule : {in_turn, lowest_first, oldest_first})
    if (request.runs * plan.cost > finder.effort()) finder.find(rule, random, plan);
  // Further tries may take a twentieth of the time that they could save, and a fifth of a second in all.
  for (double spent = finder.effort();
       plan.bits > asked && spent < std::min(request.runs * plan.cost / 20, 2e8); spent += finder.effort()) {
    check_interrupt();
    finder.find(at_random, random, plan);
  }
  return plan.cost < unplanned ? std::optional(std::move(plan)) : std::nullopt;
}

}  // namespace qpn::engine::stabilizer
