// The table of a wide sweep is far larger than the processor's caches, and one event touches few of its bits.
// So the actions are grouped into passes, and each pass takes the table through a small buffer, block by
// block.

#include "engine/methods/stabilizer/sweep.hpp"

#include <algorithm>
#include <array>
#include <cfenv>
#include <cmath>
#include <utility>

#include "base/interrupt.hpp"
#include "tensor/kernel/vectors.hpp"
#include "tensor/memory.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// A block has up to 2^15 numbers, to stay in the second cache, and is read in runs of at least 2^4.
constexpr std::size_t block_bits = 15;
constexpr std::size_t run_bits = 4;
/// The table is rescaled between passes. Each closing can shrink it by the probability of an error.
constexpr std::size_t most_closings = 6;

using Layout = std::vector<std::uint32_t>;

std::size_t position_of(const Layout& layout, std::uint32_t bit) {
  return std::ranges::find(layout, bit) - layout.begin();
}

/// An action in terms of a block's positions.
struct Operation {
  SweepPlan::Action::Kind kind = SweepPlan::Action::Kind::open;
  /// The block's bits before it.
  std::size_t bits = 0;
  /// For closing: the position, and the value that the bit must have.
  std::size_t position = 0;
  bool value = false;
  double quiet = 1;
  std::vector<std::pair<std::size_t, double>> effects;
};

struct Pass {
  /// The positions of the table that a block has, in order, and those that count the blocks.
  std::vector<std::size_t> inner;
  std::vector<std::size_t> outer;
  std::vector<Operation> operations;
  std::size_t bits_after = 0;
  std::size_t most_bits = 0;
};

/// Groups a plan's actions. After each pass, the bits of its blocks are the table's lowest.
class PassMaker {
 public:
  explicit PassMaker(const SweepPlan& plan) : plan_(plan), is_set_(plan.network.bits) {
    plan.network.offset.for_each([&](std::uint32_t bit) { is_set_[bit] = true; });
  }

  [[nodiscard]] bool is_done() const { return next_ == plan_.actions.size(); }
  [[nodiscard]] const Layout& layout() const { return layout_; }

  Pass next() {
    std::uint64_t inner = (std::uint64_t{1} << std::min(run_bits, layout_.size())) - 1;
    int growth = 0;
    int most_growth = 0;
    auto end = next_;
    for (std::size_t closings = 0; end < plan_.actions.size() && closings < most_closings; ++end) {
      const auto action = plan_.actions[end];
      auto wider = inner;
      const auto touch = [&](std::uint32_t bit) {
        if (const auto at = position_of(layout_, bit); at < layout_.size()) wider |= std::uint64_t{1} << at;
      };
      for (const auto& effect : effects_of(action)) effect.flips.for_each(touch);
      if (action.kind == Kind::close) touch(action.subject);
      growth += action.kind == Kind::open ? 1 : action.kind == Kind::close ? -1 : 0;
      if (end > next_ && std::popcount(wider) + std::max(most_growth, growth) > static_cast<int>(block_bits))
        break;
      inner = wider;
      most_growth = std::max(most_growth, growth);
      closings += action.kind == Kind::close ? 1 : 0;
    }
    // A few more low bits make the runs longer, as long as the block stays in the first cache.
    constexpr int small_block_bits = 11;
    for (std::size_t at = 0; at < layout_.size() && std::popcount(inner) + most_growth < small_block_bits;
         ++at)
      inner |= std::uint64_t{1} << at;

    Pass pass;
    Layout block;
    Layout others;
    for (std::size_t at = 0; at < layout_.size(); ++at) {
      const bool is_inner = ((inner >> at) & 1U) != 0;
      (is_inner ? pass.inner : pass.outer).push_back(at);
      (is_inner ? block : others).push_back(layout_[at]);
    }
    pass.most_bits = block.size() + most_growth;
    for (; next_ < end; ++next_) pass.operations.push_back(operation_of(plan_.actions[next_], block));
    pass.bits_after = block.size();
    layout_ = std::move(block);
    layout_.insert(layout_.end(), others.begin(), others.end());
    return pass;
  }

 private:
  using Kind = SweepPlan::Action::Kind;

  [[nodiscard]] std::span<const ParityNetwork::Effect> effects_of(SweepPlan::Action action) const {
    if (action.kind == Kind::error) return {&plan_.network.errors[action.subject], 1};
    if (action.kind == Kind::choice) return plan_.network.choices[action.subject].effects;
    return {};
  }

  Operation operation_of(SweepPlan::Action action, Layout& block) const {
    Operation operation{action.kind, block.size()};
    for (const auto& effect : effects_of(action)) {
      std::size_t mask = 0;
      effect.flips.for_each([&](std::uint32_t bit) { mask |= std::size_t{1} << position_of(block, bit); });
      operation.effects.emplace_back(mask, effect.probability);
    }
    if (action.kind == Kind::error) operation.quiet = 1 - operation.effects[0].second;
    if (action.kind == Kind::choice) operation.quiet = plan_.network.choices[action.subject].quiet;
    if (action.kind == Kind::open) block.push_back(action.subject);
    if (action.kind == Kind::close) {
      operation.position = position_of(block, action.subject);
      operation.value = is_set_[action.subject];
      std::erase(block, action.subject);
    }
    return operation;
  }

  const SweepPlan& plan_;
  std::vector<bool> is_set_;
  std::size_t next_ = 0;
  Layout layout_;
};

/// Mixes entry i with entry i ^ (high | low), in vectors whose lanes `low` exchanges.
template <int width, int low, int... lane>
void mix_vectors(double* block, std::size_t size, std::size_t high, double quiet, double p,
                 std::integer_sequence<int, lane...>) {
  tensor::Vector<width> a;
  tensor::Vector<width> b;
  if (high == 0) {
    for (std::size_t i = 0; i < size; i += width) {
      tensor::load(a, block + i);
      b = quiet * a + p * __builtin_shufflevector(a, a, (lane ^ low)...);
      tensor::store(b, block + i);
    }
    return;
  }
  const auto top = std::bit_floor(high);
  for (std::size_t half = 0; half < size / 2; half += width) {
    const auto i = half + (half & ~(top - 1));
    tensor::load(a, block + i);
    tensor::load(b, block + (i ^ high));
    const tensor::Vector<width> new_a = quiet * a + p * __builtin_shufflevector(b, b, (lane ^ low)...);
    const tensor::Vector<width> new_b = quiet * b + p * __builtin_shufflevector(a, a, (lane ^ low)...);
    tensor::store(new_a, block + i);
    tensor::store(new_b, block + (i ^ high));
  }
}

template <int width, class Number>
void mix(Number* block, std::size_t size, std::size_t mask, double quiet, double p) {
  if constexpr (width > 1) {
    if (size >= width) {
      constexpr auto lanes = std::make_integer_sequence<int, width>();
      [&]<int... low>(std::integer_sequence<int, low...>) {
        ((mask % width == low ? mix_vectors<width, low>(block, size, mask - low, quiet, p, lanes) : void()),
         ...);
      }
      (lanes);
      return;
    }
  }
  for (std::size_t i = 0; i < size; ++i) {
    if (i > (i ^ mask)) continue;
    const Number a = block[i];
    const Number b = block[i ^ mask];
    block[i] = quiet * a + p * b;
    block[i ^ mask] = quiet * b + p * a;
  }
}

template <int width, class Number>
void operate(const Operation& operation, Number* block, Number* spare) {
  using enum SweepPlan::Action::Kind;
  const std::size_t size = std::size_t{1} << operation.bits;
  switch (operation.kind) {
    case open: std::fill_n(block + size, size, Number(0)); break;
    case error:
      mix<width>(block, size, operation.effects[0].first, operation.quiet, operation.effects[0].second);
      break;
    case choice:
      std::copy_n(block, size, spare);
      for (std::size_t i = 0; i < size; ++i) block[i] *= operation.quiet;
      for (const auto& [mask, p] : operation.effects)
        for (std::size_t i = 0; i < size; ++i) block[i] += p * spare[i ^ mask];
      break;
    case close: {
      const std::size_t run = std::size_t{1} << operation.position;
      const auto* const kept = block + (operation.value ? run : 0);
      if (run >= 8)
        for (std::size_t i = 0; i < size / 2; i += 8)
          std::memmove(block + i, kept + i + (i & ~(run - 1)), 8 * sizeof(Number));
      else
        for (std::size_t i = 0; i < size / 2; ++i) block[i] = kept[i + (i & ~(run - 1))];
    }
  }
}

/// The number whose bits at these positions spell each count in turn.
std::vector<std::size_t> offsets_of(std::span<const std::size_t> positions) {
  std::vector<std::size_t> offsets{0};
  offsets.reserve(std::size_t{1} << positions.size());
  for (const auto position : positions)
    for (std::size_t i = 0, size = offsets.size(); i < size; ++i)
      offsets.push_back(offsets[i] | std::size_t{1} << position);
  return offsets;
}

template <class Number>
class Sweeper {
 public:
  explicit Sweeper(const SweepPlan& plan) : plan_(plan) {}

  /// Nothing if a number underflows.
  std::optional<ParityTable> run() {
    std::feclearexcept(FE_UNDERFLOW);
    *(table_ = tables_[0].template reserve<Number>(std::size_t{1} << plan_.width)) = 1;
    next_ = tables_[1].template reserve<Number>(std::size_t{1} << plan_.width);
    PassMaker passes(plan_);
    while (!passes.is_done()) {
      const auto pass = passes.next();
      if constexpr (std::is_same_v<Number, double>)
        tensor::vectorized(8, [&](auto width) { run<width()>(pass); });
      else
        run<1>(pass);
      if (std::fetestexcept(FE_UNDERFLOW) != 0) return std::nullopt;
      check_interrupt();
    }
    auto result = in_order(passes.layout());
    return std::fetestexcept(FE_UNDERFLOW) == 0 ? std::optional(std::move(result)) : std::nullopt;
  }

 private:
  template <int width>
  void run(const Pass& pass) {
    std::size_t low = 0;
    while (low < pass.inner.size() && pass.inner[low] == low) ++low;
    const std::size_t length = std::size_t{1} << low;
    const auto runs = offsets_of(std::span(pass.inner).subspan(low));
    Number* const block = block_.template reserve<Number>(std::size_t{2} << pass.most_bits);
    const std::size_t size = std::size_t{1} << pass.bits_after;
    const Number scale = std::ldexp(Number(1), -shift_);
    exponent_ += shift_;
    std::array<Number, 8> sums{};
    Number* out = next_;
    for (const auto start : offsets_of(pass.outer)) {
      for (std::size_t i = 0; i < runs.size(); ++i) {
        const Number* __restrict const from = table_ + start + runs[i];
        Number* __restrict const to = block + i * length;
        for (std::size_t j = 0; j < length; ++j) to[j] = scale * from[j];
      }
      for (const auto& operation : pass.operations)
        operate<width>(operation, block, block + (std::size_t{1} << pass.most_bits));
      for (std::size_t i = 0; i + sums.size() <= size; i += sums.size())
        for (std::size_t j = 0; j < sums.size(); ++j) sums[j] += block[i + j];
      for (std::size_t i = 0; i < size % sums.size(); ++i) sums[0] += block[i];
      out = std::copy_n(block, size, out);
    }
    std::swap(table_, next_);
    const Number largest = std::ranges::max(sums);
    shift_ = largest > 0 ? std::ilogb(largest) : 0;
  }

  ParityTable in_order(const Layout& layout) {
    tables_[table_ == tables_[0].template reserve<Number>(1) ? 1 : 0].release();
    std::vector<std::size_t> positions;
    for (auto bit = plan_.asked; bit-- > 0;) positions.push_back(position_of(layout, bit));
    std::size_t offset = 0;
    plan_.network.offset.for_each([&](std::uint32_t bit) {
      if (bit < plan_.asked) offset |= std::size_t{1} << position_of(layout, bit);
    });
    ParityTable result{{}, exponent_ + shift_ - plan_.halvings};
    result.weights.reserve(std::size_t{1} << plan_.asked);
    const Number scale = std::ldexp(Number(1), -shift_);
    const auto lows = offsets_of(std::span(positions).first(positions.size() / 2));
    for (const auto high : offsets_of(std::span(positions).subspan(positions.size() / 2)))
      for (const auto low : lows)
        result.weights.push_back(static_cast<double>(scale * table_[(high | low) ^ offset]));
    return result;
  }

  const SweepPlan& plan_;
  std::array<tensor::Buffer, 2> tables_;
  tensor::Buffer block_;
  Number* table_ = nullptr;
  Number* next_ = nullptr;
  std::int64_t exponent_ = 0;
  /// The power of 2 by which the table is still to be divided.
  int shift_ = 0;
};

}  // namespace

std::optional<ParityTable> sweep(const SweepPlan& plan) {
  if (auto table = Sweeper<double>(plan).run()) return table;
  return Sweeper<long double>(plan).run();
}

}  // namespace qpn::engine::stabilizer
