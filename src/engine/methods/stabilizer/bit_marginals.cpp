#include "engine/methods/stabilizer/bit_marginals.hpp"

namespace qpn::engine::stabilizer {
namespace {

constexpr BitMarginals::Pair fair_bit{0.5, 0.5}, zero_bit{1, 0};

BitMarginals::Pair independent_sum(BitMarginals::Pair a, BitMarginals::Pair b) {
  if (a == fair_bit || b == fair_bit) return fair_bit;
  return {a.first * b.first + a.second * b.second, a.first * b.second + a.second * b.first};
}

}  // namespace

void BitMarginals::add(const Flips& flips, Pair term) {
  if (!flips.empty() && flips.highest() >= sums_.size()) sums_.resize(flips.highest() + 1, zero_bit);
  flips.for_each([&](std::uint32_t bit) { sums_[bit] = independent_sum(sums_[bit], term); });
}

void BitMarginals::add_errors(std::span<const ParityNetwork::Effect> errors) {
  for (const auto& error : errors) add(error.flips, {1 - error.probability, error.probability});
}

std::vector<BitMarginals::Pair> BitMarginals::finish(const ParityNetwork& network) && {
  sums_.resize(network.bits, zero_bit);
  add_errors(network.errors);
  std::vector<double> flipping(network.bits);
  for (const auto& choice : network.choices) {
    for (const auto& effect : choice.effects)
      effect.flips.for_each([&](std::uint32_t bit) { flipping[bit] += effect.probability; });
    for (const auto& effect : choice.effects)
      effect.flips.for_each([&](std::uint32_t bit) {
        const double probability = std::exchange(flipping[bit], 0);
        sums_[bit] = independent_sum(sums_[bit], {1 - probability, probability});
      });
  }
  add(network.offset, {0, 1});
  for (const auto& gauge : network.gauges) add(gauge, fair_bit);
  // No event flips both a bundle and a bit within it, so the two are independent.
  for (auto bundle = network.bundles.rbegin(); bundle != network.bundles.rend(); ++bundle) {
    add(*bundle, sums_.back());
    sums_.pop_back();
  }
  return std::move(sums_);
}

}  // namespace qpn::engine::stabilizer
