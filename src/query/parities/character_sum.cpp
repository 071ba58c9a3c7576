#include "query/parities/character_sum.hpp"

#include <algorithm>

#include "engine/prepared/prepared.hpp"
#include "language/trace/big_replay.hpp"

namespace qpn {
namespace {

using engine::stabilizer::walsh_hadamard;

/// Adds up the terms of each parity, and transforms the sums. It knows how much they cancel.
class CharacterSum final : public tracing::Block {
 public:
  CharacterSum(std::size_t open, std::int64_t exponent, std::size_t roundings)
      : exponent_(shared_exponent(exponent)),
        scale_(scaled(1, exponent - exponent_)),
        rounding_(rounding_after(roundings)) {
    output_count = (std::size_t{1} << open) + 1;
    has_real_outputs = true;
    role = Role::asks_engine;
  }

  void add(std::uint32_t parity, tracing::Register term) {
    parities_.push_back(parity);
    inputs.push_back(term);
  }

  tracing::Verdict forward(std::span<const Complex> values, std::span<Complex> outputs,
                           tracing::Replay replay) override {
    if (replay == tracing::Replay::normalization) return tracing::Verdict::holds;
    size_ = 0;
    for (const auto input : inputs) size_ += scale_ * std::abs(values[input].real());
    const auto sums = transformed<double>([&](tracing::Register at) { return values[at].real(); });
    is_doubtful_ = std::ranges::any_of(sums, [&](double sum) { return !is_precise(sum, noise()); });
    for (std::size_t i = 0; i < sums.size(); ++i) {
      outputs[i] = std::abs(sums[i]) <= noise() ? 0 : sums[i];
      if (replay == tracing::Replay::shaken) outputs[i] += tracing::shake(first_output + i) * noise();
    }
    outputs.back() = static_cast<double>(exponent_);
    return tracing::Verdict::holds;
  }

  void backward(std::span<const Complex> output_adjoints, tracing::Adjoints adjoints) override {
    std::vector<double> shares(output_count - 1);
    for (std::size_t i = 0; i < shares.size(); ++i) shares[i] = scale_ * output_adjoints[i].real();
    walsh_hadamard(std::span(shares));
    for (std::size_t i = 0; i < inputs.size(); ++i) adjoints.add(inputs[i], shares[parities_[i]]);
  }

  void push_forward(const tracing::Motion& motion, std::span<tracing::Jet> outputs) override {
    for (const auto coefficient : {&tracing::Jet::half, &tracing::Jet::slope}) {
      const auto of = [&](tracing::Register at) { return (motion.jets[at].*coefficient).real(); };
      double size = 0;
      for (const auto input : inputs) size += scale_ * std::abs(of(input));
      for (std::size_t i = 0; const double sum : transformed<double>(of))
        outputs[i++].*coefficient = std::abs(sum) <= rounding_ * size ? 0 : sum;
    }
  }

  bool forward_big(std::span<const BigComplex> values, std::span<BigComplex> outputs,
                   const tracing::BigPass& /*pass*/) override {
    std::ranges::transform(transformed<BigFloat>([&](tracing::Register at) { return values[at].real(); }),
                           outputs.begin(), [&](const BigFloat& sum) { return flush(sum, BigFloat(size_)); });
    outputs.back() = static_cast<double>(exponent_);
    return true;
  }

  [[nodiscard]] bool is_doubtful() const override { return is_doubtful_; }
  /// A term may have underflowed.
  [[nodiscard]] double noise() const override { return inputs.empty() ? 0 : rounding_ * size_ + 0x1p-1000; }
  [[nodiscard]] double unit() const override { return size_; }
  [[nodiscard]] double seconds_for_zeros(std::span<const Complex> /*values*/) const override { return 1; }

 private:
  template <class Number, class Read>
  [[nodiscard]] std::vector<Number> transformed(const Read& read) const {
    std::vector<Number> sums(output_count - 1);
    for (std::size_t i = 0; i < inputs.size(); ++i) sums[parities_[i]] += read(inputs[i]) * scale_;
    walsh_hadamard(std::span(sums));
    return sums;
  }

  std::int64_t exponent_;
  double scale_, rounding_;
  /// For each input.
  std::vector<std::uint32_t> parities_;
  double size_ = 0;
  bool is_doubtful_ = false;
};

}  // namespace

std::vector<tracing::Term> record_characters(tracing::Tape& tape,
                                             const engine::stabilizer::Characters& characters,
                                             const TracedBoxes& boxes, std::size_t open,
                                             std::size_t roundings) {
  auto sum = std::make_unique<CharacterSum>(open, characters.exponent(), roundings);
  characters.for_each_term(boxes, [&](std::uint32_t, std::uint32_t parity, const TapeNumber& number) {
    sum->add(parity, (number.is_constant() ? tape.hold(number.value()) : number.term).source);
  });
  return tape.record(std::move(sum));
}

}  // namespace qpn
