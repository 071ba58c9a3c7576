#include "engine/methods/stabilizer/sampling/reweighting.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "engine/prepared/prepared.hpp"

namespace qpn::engine::stabilizer {
namespace {

struct PlainNumbers {
  using Number = double;
  static double constant(double number) { return number; }
  static std::vector<double> entries(const Table& table) { return flat_entries(table); }
  [[nodiscard]] std::vector<double> effect(const Gadget& gadget) const { return effect_of(gadget, *this); }
  static bool is_zero(double number) { return number == 0; }
};

/// The network of the probes alone, under the gauges that flip nothing else.
ParityNetwork hidden_gauges(const Echelon& gauges, std::uint32_t probes) {
  const auto rows = gauges.rows().first(probes);
  return {.bits = probes, .gauges = {rows.begin(), rows.end()}};
}

}  // namespace

Echelon Reweighting::probes_first(const ParityNetwork& network, std::uint32_t probes) {
  Echelon echelon(network.bits);
  for (const auto& gauge : network.gauges) {
    Flips moved;
    gauge.for_each([&](std::uint32_t bit) { moved.toggle((bit + probes) % network.bits); });
    echelon.add(std::move(moved));
  }
  return echelon;
}

Reweighting::Reweighting(const StabilizerPart& part, const ParityNetwork& network)
    : probes_(part.probes()),
      first_probe_(network.bits - probes_),
      gauges_(probes_first(network, probes_)),
      characters_(part, hidden_gauges(gauges_, probes_), 0) {}

double Reweighting::cost() const {
  // Two tables of doubles then take a gigabyte. An operation takes about two nanoseconds.
  constexpr std::size_t most_generators = 26;
  return characters_.generator_count() <= most_generators ? 2 * characters_.operations()
                                                          : std::numeric_limits<double>::infinity();
}

std::uint32_t Reweighting::place_of(std::uint32_t syndrome) const {
  std::uint32_t place = 0;
  std::uint32_t pivots = 0;
  for (std::size_t k = 0; k < shifts_.size(); ++k) {
    const auto pivot = std::bit_floor(shifts_[k].syndrome);
    pivots |= pivot;
    if ((syndrome & pivot) == 0) continue;
    syndrome ^= shifts_[k].syndrome;
    place |= 1U << k;
  }
  for (std::size_t bit = 0, next = shifts_.size(); bit < characters_.generator_count(); ++bit)
    if (((pivots >> bit) & 1U) == 0) place |= ((syndrome >> bit) & 1U) << next++;
  return place;
}

void Reweighting::prepare() {
  std::vector<std::uint32_t> syndromes;
  for (std::uint32_t probe = 0; probe < probes_; ++probe) {
    Flips single;
    single.toggle(probe);
    syndromes.push_back(characters_.signature_of(std::move(single)));
  }
  for (const auto& gauge : gauges_.rows().subspan(probes_)) {
    Shift shift;
    gauge.for_each([&](std::uint32_t bit) {
      if (bit < probes_)
        shift.syndrome ^= syndromes[bit];
      else
        shift.flips.toggle(bit - probes_);
    });
    for (const auto& earlier : shifts_) {
      if ((shift.syndrome & std::bit_floor(earlier.syndrome)) == 0) continue;
      shift.syndrome ^= earlier.syndrome;
      shift.flips ^= earlier.flips;
    }
    if (shift.syndrome != 0) shifts_.push_back(std::move(shift));
  }
  for (const auto syndrome : syndromes) places_.push_back(place_of(syndrome));

  std::vector<double> weights(std::size_t{1} << characters_.generator_count());
  double size = 0;
  characters_.for_each_term(PlainNumbers(), [&](std::uint32_t character, std::uint32_t, double term) {
    size += std::abs(weights[character] = term);
  });
  walsh_hadamard(std::span(weights));
  std::vector<std::uint32_t> steps;
  for (std::size_t bit = 0; bit < characters_.generator_count(); ++bit) steps.push_back(place_of(1U << bit));
  cumulative_.resize(weights.size());
  for (std::uint32_t count = 0, place = 0; count < weights.size(); ++count) {
    if (count > 0) place ^= steps[std::countr_zero(count)];
    cumulative_[place] = std::max(flush(weights[count ^ count >> 1U], size), 0.0);
  }
  const std::ptrdiff_t length = std::ptrdiff_t{1} << shifts_.size();
  for (auto coset = cumulative_.begin(); coset != cumulative_.end(); coset += length)
    std::partial_sum(coset, coset + length, coset);
}

void Reweighting::apply(std::uint64_t* sample, Random& random) const {
  std::uint32_t place = 0;
  for (std::uint32_t probe = 0; probe < probes_; ++probe) {
    const auto bit = first_probe_ + probe;
    place ^= places_[probe] * static_cast<std::uint32_t>((sample[bit / 64] >> (bit % 64)) & 1U);
    sample[bit / 64] &= ~(std::uint64_t{1} << (bit % 64));
  }
  const std::uint32_t length = 1U << shifts_.size();
  const auto coset = std::span(cumulative_).subspan(place & ~(length - 1), length);
  const std::uint32_t drawn =
      std::ranges::lower_bound(coset, random.uniform() * coset.back()) - coset.begin();
  for (auto rest = (place ^ drawn) & (length - 1); rest != 0; rest &= rest - 1)
    for (const auto& word : shifts_[std::countr_zero(rest)].flips.words()) sample[word.at] ^= word.bits;
}

}  // namespace qpn::engine::stabilizer
