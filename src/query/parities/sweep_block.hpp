#pragma once

#include "engine/methods/stabilizer/sweep/sweep.hpp"
#include "language/trace/tape.hpp"

namespace qpn {

/// A sweep over parities, on a tape. Its inputs are the plan's variables, and its outputs the answer's values
/// and then their exponent.
class SweepBlock final : public tracing::Block {
 public:
  explicit SweepBlock(engine::stabilizer::SweepPlan plan);

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay replay) override;
  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override;
  void push_forward(const tracing::Motion& motion, std::span<tracing::Jet> outputs) override;
  bool forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                   const tracing::BigPass& pass) override;
  [[nodiscard]] double seconds_for_zeros(std::span<const Complex> values) const override;
  [[nodiscard]] bool is_doubtful() const override { return is_doubtful_; }
  [[nodiscard]] double unit() const override;
  [[nodiscard]] double cost() const override { return Block::cost() + sweep_.work(true); }

 private:
  void evaluate();
  std::vector<double> gradient(std::span<const double> seeds);
  /// Of the values, as the variables move.
  std::vector<double> slopes(std::span<const double> direction);
  /// The nanoseconds of one sweep in 256 bits.
  [[nodiscard]] double big_work() const;

  engine::stabilizer::Sweep sweep_;
  /// Empty while they are out of date.
  std::vector<double> values_;
  std::int64_t exponent_ = 0;
  bool is_doubtful_ = false;
};

}  // namespace qpn
