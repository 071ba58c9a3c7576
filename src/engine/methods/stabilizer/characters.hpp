#pragma once

#include <map>

#include "base/interrupt.hpp"
#include "engine/methods/stabilizer/gadget_effects.hpp"

namespace qpn::engine::stabilizer {

/// The Fourier coefficients of a stabilizer part's bits: the mean sign of each parity.
///
/// The effect of each gadget is a sum of Paulis. So a coefficient is a sum over the *characters*, the
/// parities of the network's bits that no gauge flips, and each probe at most doubles their number. The terms
/// cancel.
class Characters {
 public:
  /// The network is the part's, for `open` wires and the product. The part must outlive this.
  Characters(const StabilizerPart& part, ParityNetwork network, std::uint32_t open,
             StabilizerPart::Product product = {});

  /// Roughly the products of two numbers that all the terms take; infinite if they are too many.
  [[nodiscard]] double operations() const { return operations_; }
  /// There are 2 to this power of characters, and each is numbered by the generators that it has.
  [[nodiscard]] std::size_t generator_count() const { return generators_.size(); }
  /// The generators that some flips negate.
  [[nodiscard]] std::uint32_t signature_of(Flips flips) const;
  /// The power of 2 by which all terms are to be multiplied.
  [[nodiscard]] std::int64_t exponent() const { return exponent_; }

  /// Calls `visit(a character's number, its open bits, its term)`, unless that is zero. The Walsh-Hadamard
  /// transform of the sums for each set of open bits, the last being lowest, is their joint with the
  /// evidence, times the mean of the product. `numbers` is as for `effect_of`, and gives the `effect` of a
  /// gadget.
  template <class Numbers, class Visit>
  void for_each_term(const Numbers& numbers, const Visit& visit) const;

 private:
  struct Character {
    /// On the ancillas, with the sign that it has without noise.
    clifford::Pauli pauli;
    std::uint64_t probes = 0;
    std::uint32_t open = 0;
    bool has_product = false;
  };
  struct Error {
    std::uint32_t signature = 0;
    double probability = 0;
    double bias = 1;
  };
  struct Site {
    TablePtr table;
    std::vector<std::uint32_t> signatures;
  };
  /// The mean sign that the noise gives each character.
  template <class Number>
  class Biases;

  /// Whether all characters have their biases found at once, in about as many steps each as there are
  /// generators.
  [[nodiscard]] bool tabulates(std::size_t errors) const;

  const StabilizerPart* part_;
  Echelon gauges_;
  /// A generator is what one bit that is no pivot becomes, once the gauges are taken out of a set.
  std::vector<std::uint32_t> generator_of_;
  std::vector<Character> generators_;
  bool has_product_;
  std::int64_t exponent_;
  std::vector<Error> errors_;
  std::vector<std::vector<Error>> choices_;
  std::vector<Site> sites_;
  double operations_ = 0;
};

template <class Number>
class Characters::Biases {
 public:
  template <class Numbers>
  Biases(const Characters& of, const Numbers& numbers) {
    for (const auto& [signature, probability, bias] : of.errors_)
      add_error(signature,
                bias < 0.5 ? numbers.constant(bias) : Number(1) - numbers.constant(2 * probability));
    for (const auto& effects : of.choices_) {
      auto& choice = choices_.emplace_back();
      for (const auto& effect : effects)
        choice.emplace_back(effect.signature, numbers.constant(2 * effect.probability));
    }
    for (const auto& [table, signatures] : of.sites_) add_site(signatures, numbers.entries(*table));
    if (of.tabulates(errors_.size())) tabulate(of.generator_count());
  }

  [[nodiscard]] Number operator()(std::uint32_t character) const {
    const auto is_odd = [&](std::uint32_t signature) {
      return std::popcount(signature & character) % 2 == 1;
    };
    Number product = table_.empty() ? Number(1) : table_[character];
    for (const auto& [signature, bias] : errors_)
      if (is_odd(signature)) product = product * bias;
    for (const auto& choice : choices_) {
      Number bias(1);
      for (const auto& [signature, twice] : choice)
        if (is_odd(signature)) bias = bias - twice;
      product = product * bias;
    }
    return product;
  }

 private:
  void add_error(std::uint32_t signature, const Number& bias) {
    if (signature == 0) return;
    if (const auto [known, is_new] = errors_.try_emplace(signature, bias); !is_new)
      known->second = known->second * bias;
  }

  void add_site(std::span<const std::uint32_t> signatures, const std::vector<Number>& probabilities) {
    if (signatures.size() == 1) return add_error(signatures[0], probabilities[0] - probabilities[1]);
    auto& choice = choices_.emplace_back();
    for (std::uint32_t mask = 1; mask < probabilities.size(); ++mask) {
      const auto rest = mask & (mask - 1);
      choice.emplace_back(signatures[std::countr_zero(mask)] ^ (rest == 0 ? 0 : choice[rest - 1].first),
                          Number(2) * probabilities[mask]);
    }
  }

  /// A Walsh-Hadamard transform of products: each entry has that of the errors that are even, and that of the
  /// odd ones, on the generators so far.
  void tabulate(std::size_t generators) {
    std::vector<Number> even(std::size_t{1} << generators, Number(1));
    table_ = even;
    for (const auto& [signature, bias] : std::exchange(errors_, {})) even[signature] = bias;
    for (std::size_t half = 1; half < even.size(); half *= 2) {
      check_interrupt();
      for (std::size_t i = 0; i < even.size(); i = ((i | half) + 1) & ~half) {
        const auto j = i | half;
        const std::array products{even[i] * even[j], table_[i] * table_[j], even[i] * table_[j],
                                  table_[i] * even[j]};
        std::tie(even[i], table_[i], even[j], table_[j]) = std::tuple_cat(products);
      }
    }
  }

  /// The product of 1 - 2p for the errors of each signature.
  std::map<std::uint32_t, Number> errors_;
  std::vector<Number> table_;
  /// With twice the probability of each effect.
  std::vector<std::vector<std::pair<std::uint32_t, Number>>> choices_;
};

template <class Numbers, class Visit>
void Characters::for_each_term(const Numbers& numbers, const Visit& visit) const {
  using Number = typename Numbers::Number;
  const Biases<Number> biases(*this, numbers);
  std::map<const Table*, std::vector<Number>> known;
  std::vector<const std::vector<Number>*> effects;
  for (const auto& gadget : part_->gadgets()) {
    auto& effect = known[gadget.table];
    if (effect.empty()) effect = numbers.effect(gadget);
    effects.push_back(&effect);
  }
  std::vector<const Number*> factors;
  Character character;
  // In the order of a Gray code, each differs from the one before by a generator.
  for (std::uint32_t count = 0; count >> generators_.size() == 0; ++count) {
    if (count % 256 == 0) check_interrupt();
    if (count > 0) {
      const auto& step = generators_[std::countr_zero(count)];
      character = {character.pauli * step.pauli, character.probes ^ step.probes, character.open ^ step.open,
                   character.has_product != step.has_product};
    }
    if (character.has_product != has_product_) continue;
    factors.clear();
    for (auto probes = character.probes; const auto* const effect : effects) {
      const auto& factor = (*effect)[probes & (effect->size() - 1)];
      if (numbers.is_zero(factor)) break;
      factors.push_back(&factor);
      probes >>= std::countr_zero(effect->size());
    }
    if (factors.size() < effects.size()) continue;
    const auto number = count ^ count >> 1U;
    Number term = biases(number);
    for (const auto* const factor : factors) term = term * *factor;
    const auto pauli = character.pauli;
    visit(number, character.open,
          pauli == clifford::Pauli::hermitian(pauli.x, pauli.z) ? term : Number() - term);
  }
}

}  // namespace qpn::engine::stabilizer
