// The forward algorithm on the trellis of a linear code (Bahl, Cocke, Jelinek and Raviv, 1974). Its gradient
// goes back through the passes, whose tables are found again from checkpoints by bisection (Griewank, 1992).

#include "engine/methods/stabilizer/sweep/sweep.hpp"

#include <cfenv>
#include <cmath>
#include <cstring>
#include <deque>
#include <utility>

#include "base/interrupt.hpp"
#include "base/pages.hpp"
#include "engine/methods/stabilizer/sweep/kernels.hpp"
#include "tensor/kernel/scalar.hpp"
#include "tensor/kernel/vectors.hpp"
#include "tensor/memory.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// A number with an exponent of its own, for tables whose entries are too far apart for doubles.
struct WideNumber {
  WideNumber(double mantissa = 0, std::int64_t exponent = 0) : number(tensor::widened(mantissa, exponent)) {}
  explicit WideNumber(Scaled<double> widened) : number(widened) {}
  friend WideNumber operator+(WideNumber a, WideNumber b) {
    return WideNumber(tensor::operator+(a.number, b.number));
  }
  friend WideNumber operator*(WideNumber a, WideNumber b) {
    return WideNumber(tensor::operator*(a.number, b.number));
  }
  Scaled<double> number;
};

/// The number whose bits at these positions spell each count in turn.
void fill_offsets(std::vector<std::size_t>& offsets, std::span<const std::uint32_t> positions) {
  offsets.assign(std::size_t{1} << positions.size(), 0);
  for (std::size_t k = 0; k < positions.size(); ++k)
    for (std::size_t i = 0, half = std::size_t{1} << k; i < half; ++i)
      offsets[half + i] = offsets[i] | std::size_t{1} << positions[k];
}

/// Calls `visit(a place in the answer, its place in the last table)`, in tiles that have whole cache lines of
/// both.
template <class Visit>
void for_each_answer(const SweepPasses& passes, const Visit& visit) {
  constexpr std::uint32_t line_bits = 5;
  // Within a tile and between tiles; in the answer and in the table.
  std::array<std::array<SweepPasses::Positions, 2>, 2> positions;
  std::array<std::array<std::vector<std::size_t>, 2>, 2> offsets;
  for (std::uint32_t bit = 0; bit < passes.answer.size(); ++bit) {
    auto& own = positions[std::min(bit, passes.answer[bit]) < line_bits ? 0 : 1];
    own[0].push_back(bit);
    own[1].push_back(passes.answer[bit]);
  }
  for (const std::size_t level : {0, 1})
    for (const std::size_t side : {0, 1}) fill_offsets(offsets[level][side], positions[level][side]);
  const auto& [within, between] = offsets;
  for (std::size_t tile = 0; tile < between[0].size(); ++tile)
    for (std::size_t i = 0; i < within[0].size(); ++i)
      visit(between[0][tile] | within[0][i], (between[1][tile] | within[1][i]) ^ passes.answer_offset);
}

template <class Number>
class Sweeper {
  static constexpr bool is_plain = std::is_same_v<Number, double>;
  using Pass = SweepPasses::Pass;
  using Operation = SweepPasses::Operation;

 public:
  explicit Sweeper(const SweepPasses& passes)
      : passes_(passes), largest_(passes.records << passes.plan.width), scales_(passes.passes.size(), 1) {}

  /// `kept` has, for each observed bit and each of its values, the weight in each record. Gives nothing if
  /// underflow may have reached the answer's digits.
  std::optional<tensor::Contraction<double>> run(std::span<const double> weights,
                                                 std::span<const double> kept) {
    weights_.assign(weights.begin(), weights.end());
    kept_.assign(kept.begin(), kept.end());
    exponent_ = -passes_.plan.halvings;
    std::optional<std::int64_t> underflowed_at;
    const Number* table = first_table();
    int shift = 0;
    for (std::size_t at = 0; at < scales_.size(); ++at) {
      std::feclearexcept(FE_UNDERFLOW);
      scales_[at] = std::ldexp(1.0, -shift);
      exponent_ += shift;
      auto* const next = tables_[at % 2].template reserve<Number>(largest_);
      const Number total = forward(at, std::exchange(table, next), next);
      if constexpr (is_plain) {
        shift = total > 0 ? std::max(std::ilogb(total), -1000) : 0;
        if (std::fetestexcept(FE_UNDERFLOW) != 0)
          underflowed_at = std::max(exponent_, underflowed_at.value_or(exponent_));
      }
    }
    auto answer = answer_from(table, std::min(shift, 0));
    // No later step enlarges what was lost, which is under 2^-1074 for each of at most 2^60 operations.
    constexpr std::int64_t safe_exponent = -970;
    if (underflowed_at && !(std::ranges::min(answer.mantissas) >
                            tensor::shifted(1.0, *underflowed_at + safe_exponent - answer.exponents[0])))
      return std::nullopt;
    return answer;
  }

  /// False if a number leaves its range.
  bool pull_back(std::span<const double> seeds, std::int64_t exponent, std::span<double> gradient) {
    gradient_.assign(gradient.size(), 0);
    auto* const last = cotangents_[scales_.size() % 2].template reserve<Number>(largest_);
    for_each_answer(passes_, [&](std::size_t place, std::size_t entry) {
      if constexpr (is_plain)
        last[entry] = tensor::shifted(seeds[place], exponent_ - exponent);
      else
        last[entry] = WideNumber(seeds[place], exponent_ - exponent);
    });
    if (!scales_.empty()) go_back(0, scales_.size(), first_table(), 0);
    if constexpr (is_plain) {
      if (!std::ranges::all_of(gradient_, [](double slope) { return std::isfinite(slope); })) return false;
      for (std::size_t i = 0; i < gradient.size(); ++i) gradient[i] += gradient_[i];
    } else {
      for (std::size_t i = 0; i < gradient.size(); ++i)
        gradient[i] += tensor::shifted(gradient_[i].number.mantissa, gradient_[i].number.exponent);
    }
    return true;
  }

 private:
  const Number* first_table() {
    auto* const table = first_.reserve<Number>(passes_.records);
    std::fill_n(table, passes_.records, Number(1));
    return table;
  }

  tensor::Contraction<double> answer_from(const Number* table, int shift) {
    // The answer takes the room of the other table.
    constexpr std::size_t large_table = std::size_t{1} << 20U;
    if (largest_ > large_table) tables_[scales_.size() % 2].release();
    const std::size_t size = std::size_t{1} << passes_.answer.size();
    tensor::Contraction<double> answer{{}, std::vector(is_plain ? 1 : size, exponent_ + shift)};
    reserve_pages(answer.mantissas, size);
    answer.mantissas.resize(size);
    const double scale = std::ldexp(1.0, -shift);
    for_each_answer(passes_, [&](std::size_t place, std::size_t entry) {
      if constexpr (is_plain) {
        answer.mantissas[place] = scale * table[entry];
      } else {
        answer.mantissas[place] = table[entry].number.mantissa;
        answer.exponents[place] += table[entry].number.exponent;
      }
    });
    return answer;
  }

  /// Calls `visit(a null pointer to a packet, the block's number, its first lane)`.
  template <class Visit>
  void for_each_block(const Pass& pass, const Visit& visit) {
    check_interrupt();
    fill_offsets(lanes_, pass.lanes);
    fill_offsets(inner_, pass.inner);
    fill_offsets(outer_, pass.outer);
    const auto with = [&]<class Packet>(Packet* type) {
      for (std::size_t block = 0; block < outer_.size(); ++block)
        for (std::size_t lane = 0; lane < lanes_.size(); lane += width_of<Packet>()) visit(type, block, lane);
    };
    if constexpr (is_plain) {
      if (!pass.lanes.empty())
        return tensor::vectorized(lanes_.size(), [&](auto width) {
          if constexpr (width() <= 1 << SweepPasses::lane_bits)
            with(static_cast<tensor::Vector<width()>*>(nullptr));
        });
    }
    with(static_cast<Number*>(nullptr));
  }

  template <class Packet>
  static constexpr std::size_t width_of() {
    constexpr std::size_t number_bytes = sizeof(Number);
    return sizeof(Packet) / number_bytes;
  }

  template <class Packet>
  static void load(Packet& packet, const Number* from) {
    std::memcpy(static_cast<void*>(&packet), from, sizeof packet);
  }

  template <class Packet>
  static Number sum_of_lanes(const Packet& packet) {
    if constexpr (std::is_same_v<Packet, Number>) {
      return packet;
    } else {
      Number sum = 0;
      for (std::size_t lane = 0; lane < width_of<Packet>(); ++lane) sum += packet[lane];
      return sum;
    }
  }

  template <class Packet>
  void gather(Packet* block, const Number* from, std::size_t lane, Number scale) const {
    const std::size_t* const offsets = inner_.data();
    const std::size_t size = inner_.size();
    if constexpr (constexpr std::size_t width = width_of<Packet>(); width > 1) {
      if (lanes_.back() != lanes_.size() - 1) {
        std::array<const Number*, width> starts{};
        for (std::size_t k = 0; k < starts.size(); ++k) starts[k] = from + lanes_[lane + k];
        for (std::size_t i = 0; i < size; ++i) {
          Packet packet{};
#pragma GCC unroll 4
          for (std::size_t k = 0; k < width; ++k) packet[k] = starts[k][offsets[i]];
          block[i] = scale * packet;
        }
        return;
      }
    }
    from += lanes_[lane];
    for (std::size_t i = 0; i < size; ++i) {
      Packet packet{};
      load(packet, from + offsets[i]);
      block[i] = scale * packet;
    }
  }

  /// Calls `use(the weights of 0, those of 1)` for a bit that is closed.
  template <class Packet, class Use>
  void with_evidence(const Operation& closing, std::size_t lane, const Use& use) const {
    const auto records = passes_.records;
    const Number* const own = &kept_[2 * records * (closing.bit - passes_.plan.asked)];
    Packet zero{};
    Packet one{};
    if (records > 1) {
      load(zero, own + lane);
      load(one, own + records + lane);
    } else {
      zero = zero + own[0];
      one = one + own[1];
    }
    use(zero, one);
  }

  template <class Packet>
  void operate(const Operation& operation, Packet* block, Packet* spare, std::size_t lane) const {
    if (operation.kind == Operation::Kind::open)
      std::fill_n(block + operation.size, operation.size, Packet{});
    else if (operation.kind == Operation::Kind::close)
      with_evidence<Packet>(operation, lane, [&](const Packet& zero, const Packet& one) {
        kernels::close(block, operation, zero, one);
      });
    else
      kernels::convolve(block, spare, operation, weights_.data());
  }

  /// Gives the sum of the new table.
  Number forward(std::size_t at, const Number* table, Number* next) {
    const Pass& pass = passes_.passes[at];
    Number total = 0;
    for_each_block(pass, [&]<class Packet>(Packet*, std::size_t number, std::size_t lane) {
      auto* const block = block_.reserve<Packet>(2 * pass.largest_size);
      gather(block, table + outer_[number], lane, scales_[at]);
      for (std::size_t i = 0; i < pass.operations.size(); i += pass.operations[i].fused) {
        const Operation& operation = pass.operations[i];
        if (operation.fused == 3)
          kernels::mix<3>(block, &operation, weights_.data());
        else if (operation.fused == 2)
          kernels::mix<2>(block, &operation, weights_.data());
        else
          operate(operation, block, block + pass.largest_size, lane);
      }
      const std::size_t size = pass.final_size;
      const std::size_t stride = lanes_.size();
      Number* const out = next + number * size * stride + lane;
      Packet sum{};
      for (std::size_t i = 0; i < size; ++i) {
        sum = sum + block[i];
        std::memcpy(static_cast<void*>(out + i * stride), block + i, sizeof(Packet));
      }
      total = total + sum_of_lanes(sum);
    });
    return total;
  }

  /// From the table before a pass and the cotangent after it, finds the cotangent before it.
  void backward(std::size_t at, const Number* table) {
    const Pass& pass = passes_.passes[at];
    const auto* const after = cotangents_[(at + 1) % 2].template reserve<Number>(largest_);
    auto* const before = cotangents_[at % 2].template reserve<Number>(largest_);
    for_each_block(pass, [&]<class Packet>(Packet*, std::size_t number, std::size_t lane) {
      auto* const block = block_.reserve<Packet>(2 * pass.largest_size + pass.varying_size);
      auto* const spare = block + pass.largest_size;
      auto* stack = spare + pass.largest_size;
      gather(block, table + outer_[number], lane, scales_[at]);
      for (const Operation& operation : pass.operations) {
        if (operation.varies) stack = std::copy_n(block, operation.size, stack);
        operate(operation, block, spare, lane);
      }
      for (std::size_t i = 0; i < pass.final_size; ++i)
        load(block[i], after + (number * pass.final_size + i) * lanes_.size() + lane);
      for (auto operation = pass.operations.rbegin(); operation != pass.operations.rend(); ++operation) {
        if (operation->kind == Operation::Kind::close)
          with_evidence<Packet>(*operation, lane, [&](const Packet& zero, const Packet& one) {
            kernels::reopen(block, *operation, zero, one);
          });
        if (operation->effects.empty()) continue;
        if (operation->varies) add_slopes(*operation, block, stack -= operation->size);
        kernels::convolve(block, spare, *operation, weights_.data());
      }
      const auto* const numbers = reinterpret_cast<const Number*>(block);
      for (std::size_t i = 0; i < inner_.size(); ++i)
        for (std::size_t k = 0; k < width_of<Packet>(); ++k)
          before[outer_[number] + inner_[i] + lanes_[lane + k]] =
              scales_[at] * numbers[i * width_of<Packet>() + k];
    });
  }

  template <class Packet>
  void add_slopes(const Operation& event, const Packet* cotangent, const Packet* before) {
    for (const auto& [mask, weight] : event.effects) {
      Packet sum{};
      kernels::overlap(cotangent, before, event.size, mask, sum);
      gradient_[weight] = gradient_[weight] + sum_of_lanes(sum);
    }
  }

  /// Through the passes from `end` back to `first`, before which there is this table.
  void go_back(std::size_t first, std::size_t end, const Number* table, std::size_t depth) {
    for (; end - first > 1; end = (first + end) / 2) {
      const std::size_t middle = (first + end) / 2;
      if (depth == checkpoints_.size()) checkpoints_.emplace_back();
      const Number* reached = table;
      for (auto at = first; at < middle; ++at) {
        auto* const next =
            (at + 1 == middle ? checkpoints_[depth] : tables_[at % 2]).template reserve<Number>(largest_);
        forward(at, std::exchange(reached, next), next);
      }
      go_back(middle, end, reached, depth + 1);
    }
    backward(first, table);
  }

  const SweepPasses& passes_;
  std::size_t largest_;
  std::vector<Number> weights_;
  std::vector<Number> kept_;
  std::vector<Number> gradient_;
  /// What each pass multiplies its table by, and the power of 2 by which the last table is to be multiplied.
  std::vector<Number> scales_;
  std::int64_t exponent_ = 0;
  /// The offsets of the pass in hand.
  std::vector<std::size_t> lanes_;
  std::vector<std::size_t> inner_;
  std::vector<std::size_t> outer_;
  tensor::Buffer first_;
  tensor::Buffer block_;
  std::array<tensor::Buffer, 2> tables_;
  std::array<tensor::Buffer, 2> cotangents_;
  std::deque<tensor::Buffer> checkpoints_;
};

}  // namespace

struct Sweep::State {
  std::shared_ptr<const SweepPasses> passes;
  std::vector<double> weights;
  std::vector<double> kept;
  /// The one that gave the last answer.
  std::optional<Sweeper<double>> plain;
  std::optional<Sweeper<WideNumber>> wide;

  tensor::Contraction<double> run_wide() {
    plain.reset();
    return wide.emplace(*passes).run(weights, kept).value_or(tensor::Contraction<double>());
  }
};

Sweep::Sweep(std::shared_ptr<const SweepPasses> passes) : state_(std::make_unique<State>()) {
  state_->weights = passes->plan.weights;
  state_->passes = std::move(passes);
}

Sweep::Sweep(const Sweep& other) : Sweep(other.state_->passes) { state_->weights = other.state_->weights; }
Sweep::Sweep(Sweep&& other) noexcept = default;
Sweep::~Sweep() = default;

Sweep& Sweep::operator=(Sweep other) noexcept {
  std::swap(state_, other.state_);
  return *this;
}

std::size_t Sweep::records() const { return state_->passes->records; }

double Sweep::work(bool with_gradient) const {
  // An action takes so many nanoseconds on the smallest table, and a gradient so many runs.
  constexpr double action_time = 10, gradient_runs = 6;
  return (with_gradient ? gradient_runs : 1) * (plan().cost * static_cast<double>(records()) +
                                                action_time * static_cast<double>(plan().actions.size()));
}

const SweepPlan& Sweep::plan() const { return state_->passes->plan; }

std::span<double> Sweep::variables() { return std::span(state_->weights).first(plan().variables); }

tensor::Contraction<double> Sweep::run(std::span<const std::uint32_t> records, std::size_t columns) {
  const std::size_t lanes = state_->passes->records;
  const std::size_t count = columns == 0 ? 0 : records.size() / columns;
  auto& kept = state_->kept;
  kept.resize(2 * lanes * (plan().bits - plan().asked));
  for (std::size_t bit = 0; bit < plan().bits - plan().asked; ++bit) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      // Lanes to spare repeat the last record.
      const auto value = bit < columns ? records[std::min(lane, count - 1) * columns + bit] : 0;
      kept[2 * bit * lanes + lane] = value != 1 ? 1 : 0;
      kept[(2 * bit + 1) * lanes + lane] = value != 0 ? 1 : 0;
    }
  }
  plan().offset.for_each([&](std::uint32_t bit) {
    if (bit < plan().asked) return;
    auto* const own = &kept[2 * lanes * (bit - plan().asked)];
    std::swap_ranges(own, own + lanes, own + lanes);
  });
  state_->wide.reset();
  auto& plain = state_->plain ? *state_->plain : state_->plain.emplace(*state_->passes);
  auto answer = plain.run(state_->weights, kept);
  return answer ? std::move(*answer) : state_->run_wide();
}

void Sweep::pull_back(std::span<const double> seeds, std::int64_t exponent, std::span<double> gradient) {
  if (state_->plain && state_->plain->pull_back(seeds, exponent, gradient)) return;
  if (!state_->wide) state_->run_wide();
  if (state_->wide) state_->wide->pull_back(seeds, exponent, gradient);
}

std::int64_t top_exponent(const tensor::Contraction<double>& table) {
  std::optional<std::int64_t> top;
  for (std::size_t at = 0; at < table.mantissas.size(); ++at) {
    if (table.mantissas[at] == 0) continue;
    const std::int64_t own = table[at].exponent + std::ilogb(table.mantissas[at]);
    top = std::max(top.value_or(own), own);
  }
  return top.value_or(0);
}

}  // namespace qpn::engine::stabilizer
