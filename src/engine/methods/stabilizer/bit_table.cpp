#include "engine/methods/stabilizer/bit_table.hpp"

#include <fmt/format.h>

#include <cfenv>
#include <limits>

#include "base/limits.hpp"
#include "engine/methods/stabilizer/sweep/plain.hpp"
#include "engine/precision/big_tables.hpp"
#include "tensor/units.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// Nanoseconds for a product in 256 bits.
constexpr double big_product_time = 15;

struct VariedNumbers {
  using Number = BigFloat;
  unsigned variant = 0;

  [[nodiscard]] BigFloat constant(double number) const { return varied(number, variant); }
  /// They preserve the trace in 256 bits, so their rounding leaks no probability.
  [[nodiscard]] std::vector<BigFloat> entries(const Table& table) const {
    Conversions conversions;
    BigTables tables(conversions, {variant});
    const TablePtr borrowed(TablePtr(), &table);
    if (const auto* const probabilities = std::get_if<Probabilities>(&table.entries)) {
      const std::span own(tables.real(borrowed), probabilities->values.size());
      return {own.begin(), own.end()};
    }
    const auto& stacked = tables.amplitudes(borrowed);
    const std::size_t length = stacked.kraus_count * table.shape.dimension_in() * table.shape.dimension_out();
    std::vector<BigFloat> all;
    for (std::size_t map = 0; const Operation& operation : std::get<Operations>(table.entries).maps) {
      std::vector<BigFloat> own;
      for (const BigComplex& entry : std::span(stacked.entries).subspan(length * map++, length))
        own.insert(own.end(), {entry.real(), entry.imag()});
      if (std::holds_alternative<Choi>(operation)) own = flat_choi<BigFloat>(own, table.shape);
      // Only operators that are zero are missing, or are too many.
      own.resize(2 * entry_count({&operation, 1}));
      all.insert(all.end(), own.begin(), own.end());
    }
    return all;
  }
  [[nodiscard]] std::vector<BigFloat> effect(const Gadget& gadget) const {
    auto coefficients = effect_of(gadget, *this);
    for (BigFloat& coefficient : coefficients) coefficient = flush(coefficient, 1);
    return coefficients;
  }
  static bool is_zero(const BigFloat& number) { return number.is_zero(); }
};

}  // namespace

std::vector<BigFloat> big_effect(const Gadget& gadget, unsigned variant) {
  return VariedNumbers{variant}.effect(gadget);
}

ParityNetwork BitTable::signed_network(const StabilizerPart& part, std::span<const Wire> open,
                                       StabilizerPart::Product product) {
  auto network = part.network(open, product);
  if (!product.empty() && part.noiseless_mean(product) < 0) network.offset.toggle(open.size());
  return network;
}

BitTable::BitTable(const StabilizerPart& part, std::span<const Wire> open, StabilizerPart::Product product,
                   std::size_t memory)
    : open_(open.size()),
      gadgets_(part.gadgets().size()),
      has_product_(!product.empty()),
      cost_(std::numeric_limits<double>::infinity()) {
  if (std::cmp_greater_equal(open_, std::bit_width(limits::table))) return;
  if (gadgets_ > 0 || has_product_) {
    std::feclearexcept(FE_UNDERFLOW);
    auto network = part.network(open, product);
    if (std::fetestexcept(FE_UNDERFLOW) != 0) return;
    roundings_ = part.probes() + network.roundings;
    cost_ = big_product_time * characters_.emplace(part, std::move(network), open_, product).operations();
  }
  // Characters keep the digits of a small mean, which a sweep finds as a difference.
  constexpr double quick = 1e7;
  if (gadgets_ > 0 || cost_ < quick) return;
  plan_ = plan_sweep(signed_network(part, open, product),
                     {.asked = static_cast<std::uint32_t>(open_ + (has_product_ ? 1 : 0)), .memory = memory});
  if (!plan_ || cost_ < plan_->cost) return;
  characters_.reset();
  cost_ = plan_->cost;
  roundings_ = plan_->roundings;
}

std::string BitTable::figures() const {
  const auto duration = tensor::show_duration(cost_ / 1e9);
  if (characters_)
    return fmt::format("boxes that are not Clifford: {}, terms: 2^{}, about {}", gadgets_,
                       characters_->generator_count(), duration);
  return !plan_ ? ""
                : fmt::format("parities: {}, errors: {}, open at once: {}, about {}", plan_->bits,
                              plan_->events.size(), plan_->width, duration);
}

std::optional<BitTable::Values> BitTable::values() {
  if (plan_ && !characters_ && !has_product_)
    return Values{Sweep(std::move(*plan_)).run(), 4 * static_cast<double>(roundings_)};
  return settled_values(big_values(0), [&](unsigned variant) { return big_values(variant).entries; });
}

BitTable::BigValues BitTable::big_values(unsigned variant, bool widens) {
  BigValues result{std::vector<BigFloat>(std::size_t{1} << open_), {}};
  auto& [entries, size] = result;
  if (characters_) {
    characters_->for_each_term(VariedNumbers{variant},
                               [&](std::uint32_t, std::uint32_t open, const BigFloat& term) {
                                 result.entries[open] += term;
                                 result.error += magnitude(term);
                               });
    walsh_hadamard(std::span(entries));
    for (auto& entry : entries) entry = shifted(flush(entry, size), characters_->exponent());
    size = shifted(size, characters_->exponent());
  } else if (plan_) {
    for (std::size_t at = 0;
         const BigFloat& weight : widens ? sweep_widely(variant) : sweep_roughly(variant)) {
      BigFloat& entry = entries[has_product_ ? at / 2 : at];
      entry = flush(entry + (has_product_ && at % 2 == 1 ? -weight : weight), weight);
      size += weight;
      ++at;
    }
  }
  size = size * rounding_after(roundings_);
  return result;
}

std::vector<BigFloat> BitTable::sweep_roughly(unsigned variant) {
  if (swept_.mantissas.empty()) swept_ = Sweep(*plan_).run();
  // Many roundings move a number by about the root of their count.
  const double change =
      variant == 0 ? 0 : 8 * double_rounding * std::sqrt(static_cast<double>(roundings_ + 1));
  std::vector<BigFloat> weights;
  for (std::size_t at = 0; at < swept_.mantissas.size(); ++at) {
    const BigFloat weight = to_big(swept_[at]);
    weights.push_back(weight + weight * (change * scatter(swept_.mantissas[at], variant)));
  }
  return weights;
}

std::vector<BigFloat> BitTable::sweep_widely(unsigned variant) const {
  auto weights = sweep_plainly(*plan_, big_weights(*plan_, variant));
  for (auto& weight : weights) weight = shifted(weight, -plan_->halvings);
  return weights;
}

double BitTable::widened_cost() const { return (characters_ ? 1 : plain_slowdown) * cost_; }

std::optional<BitTable::Values> settled_values(BitTable::BigValues first, const BigComputation& compute) {
  const Weight error = to_weight(first.error);
  const Settled settled =
      settle([&](unsigned variant) { return variant == 0 ? std::move(first.entries) : compute(variant); },
             {.sure = 4 / six_digits * error});
  if (!settled.imprecise.empty()) return std::nullopt;
  BitTable::Values result;
  for (const Weight value : settled.values) {
    result.entries.mantissas.push_back(value.mantissa);
    result.entries.exponents.push_back(value.exponent);
    const double share = is_zero(value) ? 0 : std::min(to_double(error / modulus(value)), six_digits / 4);
    result.roundings = std::max(result.roundings, share / double_rounding);
  }
  return result;
}

}  // namespace qpn::engine::stabilizer
