#include "engine/methods/stabilizer/characters.hpp"

#include <array>
#include <cmath>
#include <limits>
#include <map>

#include "base/interrupt.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// Each character takes 16 bytes.
constexpr std::size_t most_generators = 24;
/// Nanoseconds for a product in 256 bits, of which half are skipped.
constexpr double factor_time = 10;

}  // namespace

Characters::Characters(const StabilizerPart& part, ParityNetwork network, std::uint32_t open,
                       std::span<const StabilizerPart::Factor> product)
    : part_(&part), open_(open), observed_(network.bits - open - 2 * part.rotations().size()) {
  Echelon gauges(network.bits);
  for (auto& gauge : network.gauges) gauges.add(std::move(gauge));
  // A generator is what one bit that is no pivot becomes, once the gauges are taken out of a set.
  std::vector<std::uint32_t> generator_of(network.bits);
  std::size_t count = 0;
  for (std::uint32_t bit = 0; bit < network.bits; ++bit)
    if (gauges.rows()[bit].empty()) generator_of[bit] = count++;
  if (count > most_generators || open > most_generators) {
    cost_ = std::numeric_limits<double>::infinity();
    return;
  }
  const auto signature_of = [&](Flips flips) {
    gauges.reduce(flips);
    std::uint32_t signature = 0;
    flips.for_each([&](std::uint32_t bit) { signature |= 1U << generator_of[bit]; });
    return signature;
  };

  generators_.resize(count);
  for (std::uint32_t bit = 0; bit < network.bits; ++bit) {
    Flips single;
    single.toggle(bit);
    for (auto signature = signature_of(single); signature != 0; signature &= signature - 1) {
      auto& generator = generators_[std::countr_zero(signature)];
      if (bit < open) generator.open |= 1U << (open - 1 - bit);
      if (const auto probe = bit - open - observed_; bit >= open + observed_)
        (probe % 2 == 0 ? generator.pauli.x : generator.pauli.z) |= 1U << (probe / 2);
    }
  }
  const auto negated = signature_of(network.offset);
  for (std::size_t i = 0; i < count; ++i) {
    auto& [pauli, bits] = generators_[i];
    pauli = clifford::Pauli::hermitian(pauli.x, pauli.z);
    if (part.is_negative(bits % 2 == 1 ? product : product.first(0), pauli) != ((negated >> i) % 2 == 1))
      pauli.phase ^= 2U;
  }

  std::map<std::uint32_t, BigFloat> biases;
  for (auto& error : network.errors) {
    auto& bias = biases.try_emplace(signature_of(std::move(error.flips)), 1.0).first->second;
    bias = bias * (error.bias < 0.5 ? BigFloat(error.bias) : BigFloat(1) - BigFloat(2 * error.probability));
  }
  errors_.assign(biases.begin(), biases.end());
  auto factors = errors_.size() + part.rotations().size() + 4;
  for (auto& choice : network.choices) {
    auto& noise = choices_.emplace_back();
    for (auto& effect : choice.effects)
      noise.signatures.emplace_back(signature_of(std::move(effect.flips)), effect.probability);
    factors += noise.signatures.size();
  }
  cost_ = std::ldexp(factor_time * static_cast<double>(factors), static_cast<int>(count)) +
          std::ldexp(4 * factor_time * open, static_cast<int>(open));
}

BigFloat Characters::bias(std::uint32_t character) const {
  const auto is_odd = [&](std::uint32_t signature) { return std::popcount(signature & character) % 2 == 1; };
  BigFloat product = 1;
  for (const auto& [signature, factor] : errors_)
    if (is_odd(signature)) product = product * factor;
  for (const auto& choice : choices_) {
    BigFloat factor = 1;
    for (const auto& [signature, probability] : choice.signatures)
      if (is_odd(signature)) factor += -2 * probability;
    product = product * factor;
  }
  return product;
}

Characters::Sums Characters::sums() const {
  // Each angle is made exact, so that the rounding of a table moves amplitudes and not probabilities.
  std::vector<std::array<BigFloat, 2>> effects;
  for (const auto turn : part_->rotations()) {
    const auto scale =
        (BigFloat(turn.real()) * turn.real() + BigFloat(turn.imag()) * turn.imag()).inverse_root();
    effects.push_back({scale * turn.real(), scale * -turn.imag()});
  }
  Sums result{std::vector<BigFloat>(std::size_t{1} << open_), {}};
  std::vector<Character> all(std::size_t{1} << generators_.size());
  for (std::uint32_t number = 0; number < all.size(); ++number) {
    if (number % 256 == 0) check_interrupt();
    if (number > 0) {
      const auto& rest = all[number & (number - 1)];
      const auto& generator = generators_[std::countr_zero(number)];
      all[number] = {rest.pauli * generator.pauli, rest.open ^ generator.open};
    }
    const auto [pauli, open] = all[number];
    if ((pauli.z & ~pauli.x) != 0) continue;
    auto term = shifted(bias(number), -static_cast<std::int64_t>(observed_));
    for (auto rest = pauli.x; rest != 0; rest &= rest - 1)
      term = term * effects[std::countr_zero(rest)][(pauli.z >> std::countr_zero(rest)) % 2];
    result.values[open] += pauli == clifford::Pauli::hermitian(pauli.x, pauli.z) ? term : -term;
    result.size += magnitude(term);
  }
  return result;
}

}  // namespace qpn::engine::stabilizer
