#pragma once

#include <algorithm>
#include <cstdint>

#include "tensor/tuning.hpp"

namespace qpn::tensor {

/// What a program does with its tree.
enum class Goal : std::uint8_t {
  /// Goes up it once, with the indices asked for left open.
  contract,
  /// The same, for a root that is used one slice at a time.
  squares,
  /// Goes up and then down.
  marginals,
  /// Go up and keep every tensor, so that values can be chosen from the root down. No entry is negative.
  maximum,
  sample,
  /// Samples by drawing each index asked for from its marginal given those before it. The shape's last index
  /// is on no tensor, and numbers the samples that are made side by side.
  draw,
};

/// The multiply-adds of a step, and the entries of its three tensors.
struct StepSize {
  double operations;
  double a;
  double b;
  double result;
};

/// Which kernel suits a step, and about how many nanoseconds it takes there.
struct CostModel {
  static constexpr double step_overhead = 60;
  /// For the system to clear a page.
  static constexpr double fresh_byte = 0.2;
  static constexpr double largest_gate = 4096;

  Tuning tuning;
  Goal goal = Goal::contract;
  bool complex = false;
  /// Each entry has an exponent of its own, which leaves only the plainest kernel.
  bool wide = false;
  /// Entries have 256 bits, and are wide too.
  bool big = false;
  /// Whether gates may share a pass over a stem, in which the tensors between them are never whole.
  bool fuses = true;

  [[nodiscard]] bool keeps_tensors() const { return goal != Goal::contract && goal != Goal::squares; }
  [[nodiscard]] double entry_bytes() const {
    return (complex ? 2 : 1) * (big ? 48 : 8) + (wide && !big ? 8 : 0);
  }
  /// How many steps are run for each in the tree.
  [[nodiscard]] double passes() const { return goal == Goal::marginals ? 3 : goal == Goal::draw ? 4 : 1; }

  [[nodiscard]] bool suits_gemm(const StepSize& step) const {
    const double operations = step.operations;
    const double side = complex ? tuning.gemm_side / 2 : tuning.gemm_side;
    // The cube of the operations, over the three sizes, is the operations in one product of a batch.
    return !wide && goal != Goal::maximum && operations >= side * std::max({step.a, step.b, step.result}) &&
           operations * operations * operations >= tuning.gemm_operations * step.a * step.b * step.result;
  }

  /// The fewest values of the indices of a stem that a gate, or all those of a pass, may leave alone.
  [[nodiscard]] double least_spare() const { return tuning.stem_entries / 16; }

  [[nodiscard]] bool suits_stem(const StepSize& step) const {
    const double gate = std::min(step.a, step.b);
    return fuses && !wide && !keeps_tensors() && std::max(step.a, step.b) >= tuning.stem_entries &&
           gate <= largest_gate && step.operations >= gate * least_spare();
  }

  /// For each multiply-add of a gate, and for each entry that it reads or writes within a block.
  [[nodiscard]] double gate_operation() const { return complex ? 0.07 : 0.02; }
  [[nodiscard]] double gate_entry() const { return complex ? 0.06 : 0.03; }
  [[nodiscard]] double gate_preparation(double entries) const { return tuning.stem_entries + 3 * entries; }
  /// For each entry that a pass over a stem reads from memory or writes to it.
  [[nodiscard]] double pass_entry() const { return complex ? 0.6 : 0.4; }

  [[nodiscard]] double product_work(const StepSize& step) const {
    const double entries = (step.a + step.b + step.result) * (complex ? 2 : 1);
    if (suits_gemm(step)) return step_overhead + step.operations * (complex ? 0.17 : 0.045) + entries * 0.8;
    return step_overhead +
           step.operations * (complex ? 0.9 : 0.3) *
               (big    ? 40
                : wide ? 8
                       : 1) +
           entries * (big ? 3 : 0.3);
  }

  [[nodiscard]] static double function_work(const StepSize& step) {
    return step_overhead + step.operations * 1.2 + step.result * 0.4;
  }

  /// Of a step of a tree. Several gates are taken to share each pass over a stem.
  [[nodiscard]] double work(const StepSize& step, bool function) const {
    if (function) return function_work(step);
    if (keeps_tensors()) return product_work(step) + step.result * entry_bytes() * fresh_byte / passes();
    if (!suits_stem(step)) return product_work(step);
    return gate_preparation(std::min(step.a, step.b)) + step.operations * gate_operation() +
           (std::max(step.a, step.b) + step.result) * (gate_entry() + pass_entry() / 4);
  }
};

}  // namespace qpn::tensor
