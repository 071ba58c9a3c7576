#pragma once

#include <algorithm>

#include "base/interrupt.hpp"
#include "engine/methods/stabilizer/sweep/plan.hpp"

namespace qpn::engine::stabilizer {

/// How many times longer it takes in 256 bits than a `Sweep` does.
inline constexpr double plain_slowdown = 800;

/// What `Sweep::run` gives without records, and before the plan's halvings, for any numbers that add and
/// multiply. It takes one action at a time.
template <class Number>
std::vector<Number> sweep_plainly(const SweepPlan& plan, const std::vector<Number>& weights) {
  std::vector<Number> table{Number(1)};
  std::vector<Number> next;
  /// Each bit's mask in the table's index; 0 unless it is open.
  std::vector<std::size_t> masks(plan.bits);
  std::vector<std::uint32_t> open;
  std::vector<bool> is_negated(plan.bits);
  plan.offset.for_each([&](std::uint32_t bit) { is_negated[bit] = true; });
  for (const auto [kind, subject] : plan.actions) {
    check_interrupt();
    next.clear();
    if (kind == SweepPlan::Action::Kind::open) {
      masks[subject] = table.size();
      open.push_back(subject);
      table.resize(2 * table.size());
      continue;
    }
    if (kind == SweepPlan::Action::Kind::close) {
      const std::size_t closed = masks[subject];
      for (std::size_t i = 0; i < table.size(); ++i)
        if (((i & closed) != 0) == is_negated[subject]) next.push_back(table[i]);
      std::erase(open, subject);
      for (const auto bit : open) masks[bit] /= masks[bit] > closed ? 2 : 1;
      masks[subject] = 0;
    } else {
      const auto& event = plan.events[subject];
      for (const Number& entry : table) next.push_back(weights[event.quiet] * entry);
      for (const auto& effect : event.effects) {
        std::size_t mask = 0;
        effect.flips.for_each([&](std::uint32_t bit) { mask |= masks[bit]; });
        for (std::size_t i = 0; i < table.size(); ++i)
          next[i] = next[i] + weights[effect.weight] * table[i ^ mask];
      }
    }
    table.swap(next);
  }
  next.clear();
  for (std::size_t row = 0; row < table.size(); ++row) {
    std::size_t place = 0;
    for (std::uint32_t bit = 0; bit < plan.asked; ++bit)
      if (((row >> (plan.asked - 1 - bit)) % 2 == 1) != is_negated[bit]) place |= masks[bit];
    next.push_back(table[place]);
  }
  return next;
}

}  // namespace qpn::engine::stabilizer
