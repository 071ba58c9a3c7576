#include "query/prepared/fixed_joint.hpp"

#include <algorithm>

#include "language/trace/big_replay.hpp"

namespace qpn {
namespace {

/// Its outputs are the values and then their exponent.
class FixedJoint final : public tracing::Block {
 public:
  FixedJoint(std::shared_ptr<const Qbn> net, Engine& engine, Question question, std::vector<NameId> open)
      : net_(std::move(net)), engine_(engine), question_(std::move(question)), open_(std::move(open)) {
    const Leniency lenient;
    weights_ = engine_.joint(*net_, question_, open_);
    const Weight largest = *std::max_element(weights_.begin(), weights_.end());
    exponent_ = is_zero(largest) ? 0 : shared_exponent(balanced(largest).exponent);
    output_count = weights_.size() + 1;
    has_real_outputs = true;
    role = Role::asks_engine;
  }

  tracing::Verdict forward(std::span<const Complex> /*values*/, std::span<Complex> outputs,
                           tracing::Replay /*replay*/) override {
    std::ranges::transform(weights_, outputs.begin(), [&](Weight weight) {
      return scaled(weight.mantissa, weight.exponent - exponent_);
    });
    outputs.back() = static_cast<double>(exponent_);
    return tracing::Verdict::holds;
  }

  bool forward_big(std::span<const BigComplex> /*values*/, std::span<BigComplex> outputs,
                   const tracing::BigPass& pass) override {
    const auto found = engine_.big_joint(*net_, question_, open_, {pass.variant, pass.seconds});
    if (!found) return pass.refuse();
    std::ranges::transform(*found, outputs.begin(),
                           [&](const BigFloat& each) { return shifted(each, -exponent_); });
    outputs.back() = static_cast<double>(exponent_);
    return true;
  }

 private:
  std::shared_ptr<const Qbn> net_;
  Engine& engine_;
  Question question_;
  std::vector<NameId> open_;
  std::vector<Weight> weights_;
  std::int64_t exponent_ = 0;
};

}  // namespace

TracedAnswer record_fixed_joint(tracing::Tape& tape, std::shared_ptr<const Qbn> net, Engine& engine,
                                Question question, std::vector<NameId> open) {
  auto values =
      tape.record(std::make_unique<FixedJoint>(std::move(net), engine, std::move(question), std::move(open)));
  const tracing::Term exponent = values.back();
  values.pop_back();
  return {std::move(values), exponent};
}

}  // namespace qpn
