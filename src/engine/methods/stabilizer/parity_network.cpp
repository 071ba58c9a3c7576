#include "engine/methods/stabilizer/parity_network.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/methods/stabilizer/random.hpp"

namespace qpn::engine::stabilizer {
namespace {

void add_sum(Flips& sum, NetworkWriter::Generators generators, std::uint64_t mask) {
  for (; mask != 0; mask &= mask - 1) sum ^= *generators[std::countr_zero(mask)];
}

}  // namespace

Flips sum_of(NetworkWriter::Generators generators, std::uint64_t mask) {
  Flips sum;
  add_sum(sum, generators, mask);
  return sum;
}

void Flips::clear() {
  words_.clear();
  key_ = {};
}

void Flips::toggle(std::uint32_t bit) {
  const Word word{bit / 64, std::uint64_t{1} << (bit % 64)};
  add({&word, 1});
  key_ = key_ ^ Key { scrambled(2 * std::uint64_t{bit} + 1), scrambled(2 * std::uint64_t{bit} + 2) };
}

Flips& Flips::operator^=(const Flips& other) {
  add(other.words_);
  key_ = key_ ^ other.key_;
  return *this;
}

/// Merges from the back into the room behind the words, and then closes the gap.
void Flips::add(std::span<const Word> others) {
  if (others.empty()) return;
  if (words_.empty()) return words_.assign(others.begin(), others.end());
  auto own = words_.size();
  words_.resize(own + others.size());
  Word* const words = words_.data();
  auto out = words_.size();
  for (auto other = others.size(); other > 0;) {
    if (own > 0 && words[own - 1].at > others[other - 1].at) {
      words[--out] = words[--own];
      continue;
    }
    Word word = others[--other];
    if (own > 0 && words[own - 1].at == word.at) word.bits ^= words[--own].bits;
    if (word.bits != 0) words[--out] = word;
  }
  words_.erase(words_.begin() + own, words_.begin() + out);
}

ParityNetwork::Effect& NetworkWriter::error_of(Flips::Key key) {
  constexpr std::size_t most_held = 1U << 14U;
  auto& errors = network.errors;
  if (sink_ && errors.size() == most_held) {
    sink_(errors);
    errors.swap(spare_);
    errors.clear();
    std::ranges::fill(places_, Place());
  }
  const auto place_of = [&](std::uint32_t hash, const auto& is_wanted) -> Place& {
    auto at = hash & (places_.size() - 1);
    while (places_[at].error != 0 && !is_wanted(places_[at])) at = (at + 1) & (places_.size() - 1);
    return places_[at];
  };
  if (2 * errors.size() >= places_.size())
    for (const auto old : std::exchange(places_, std::vector<Place>(2 * places_.size())))
      if (old.error != 0) place_of(old.hash, [](Place) { return false; }) = old;
  const auto hash = static_cast<std::uint32_t>(key.low);
  auto& place = place_of(
      hash, [&](Place each) { return each.hash == hash && errors[each.error - 1].flips.key() == key; });
  if (place.error == 0) {
    auto& flips = errors.emplace_back().flips;
    if (!spare_.empty()) {
      flips = std::move(spare_[errors.size() - 1].flips);
      flips.clear();
    }
    place = {hash, static_cast<std::uint32_t>(errors.size())};
  }
  return errors[place.error - 1];
}

void NetworkWriter::add_gauge(const Flips& flips) {
  if (!flips.empty()) network.gauges.push_back(flips);
}

void NetworkWriter::add_error(Generators generators, std::uint64_t mask, Flips::Key key, double probability,
                              double bias) {
  if (probability == 0 || key == Flips::Key()) return;
  if (bias == 0) return add_gauge(sum_of(generators, mask));
  auto& error = error_of(key);
  if (error.flips.empty()) add_sum(error.flips, generators, mask);
  error.probability = error.probability * (1 - probability) + probability * (1 - error.probability);
  error.bias *= bias;
  ++network.roundings;
}

void NetworkWriter::add_error(const ParityNetwork::Effect& error) {
  const auto* const generator = &error.flips;
  add_error({&generator, 1}, 1, error.flips.key(), error.probability, error.bias);
}

void NetworkWriter::add_choice(Generators generators, std::span<const Outcome> outcomes) {
  struct Case {
    Flips::Key key;
    Outcome outcome;
  };
  if (std::ranges::all_of(generators, &Flips::empty)) return;
  thread_local std::vector<Case> cases;
  cases.clear();
  for (const auto& outcome : outcomes) {
    Flips::Key key;
    for (auto mask = outcome.mask; mask != 0; mask &= mask - 1)
      key = key ^ generators[std::countr_zero(mask)]->key();
    const auto same = std::ranges::find(cases, key, &Case::key);
    if (same != cases.end())
      same->outcome.probability += outcome.probability;
    else
      cases.push_back({key, outcome});
  }
  std::swap(cases.front(),
            *std::ranges::max_element(cases, {}, [](const Case& each) { return each.outcome.probability; }));
  const auto [usual_key, usual] = cases.front();
  if (usual_key != Flips::Key()) network.offset ^= sum_of(generators, usual.mask);
  if (cases.size() == 2)
    add_error(generators, cases[1].outcome.mask ^ usual.mask, cases[1].key ^ usual_key,
              cases[1].outcome.probability, usual.probability - cases[1].outcome.probability);
  if (cases.size() <= 2) return;
  auto& choice = network.choices.emplace_back(ParityNetwork::Choice{{}, usual.probability});
  for (const auto& each : std::span(cases).subspan(1))
    choice.effects.push_back({sum_of(generators, each.outcome.mask ^ usual.mask), each.outcome.probability});
  network.roundings += outcomes.size();
}

// On a group of 2^r sets this is the same as an independent error for each set but the empty one, with the
// probability q for which (1 - 2q)^(2^(r - 1)) = 1 - strength: both have that Fourier coefficient at each
// nontrivial character.
void NetworkWriter::add_uniform(Generators generators, double strength) {
  thread_local std::vector<std::pair<Flips::Key, std::uint64_t>> group;
  group.assign(1, {});
  for (std::size_t i = 0; i < generators.size(); ++i) {
    const auto key = generators[i]->key();
    if (std::ranges::any_of(group, [&](const auto& member) { return member.first == key; })) continue;
    for (std::size_t j = 0, size = group.size(); j < size; ++j)
      group.emplace_back(group[j].first ^ key, group[j].second | std::uint64_t{1} << i);
  }
  if (group.size() == 1) return;
  const double each =
      strength == 1 ? 0.5 : -std::expm1(std::log1p(-strength) * 2 / static_cast<double>(group.size())) / 2;
  for (const auto& member : group) __builtin_prefetch(&places_[member.first.low & (places_.size() - 1)]);
  for (const auto& [key, mask] : group) add_error(generators, mask, key, each, 1 - 2 * each);
}

void NetworkWriter::add_site(const TablePtr& table, Generators generators) {
  if (std::ranges::all_of(generators, &Flips::empty)) return;
  auto& site = network.sites.emplace_back(ParityNetwork::Site{table, {}});
  for (const auto* const generator : generators) site.generators.push_back(*generator);
}

std::int64_t settle_gauges(ParityNetwork& network, std::uint32_t asked) {
  if (network.gauges.empty()) return 0;
  Echelon all(network.bits);
  for (auto& gauge : network.gauges) all.add(std::move(gauge));
  NetworkWriter writer(network.bits);
  for (auto& error : network.errors) {
    all.reduce(error.flips);
    writer.add_error(error);
  }
  for (auto& choice : network.choices) {
    for (auto& effect : choice.effects) {
      all.reduce(effect.flips);
      if (effect.flips.empty()) choice.quiet += effect.probability;
    }
    std::erase_if(choice.effects, [](const auto& effect) { return effect.flips.empty(); });
    if (!choice.effects.empty()) writer.network.choices.push_back(std::move(choice));
  }
  for (auto& site : network.sites)
    for (auto& generator : site.generators) all.reduce(generator);
  writer.network.sites = std::move(network.sites);
  all.reduce(network.offset);
  writer.network.offset = std::move(network.offset);
  writer.network.roundings += network.roundings;
  for (const auto& row : all.rows().first(asked)) writer.add_gauge(row);
  network = std::move(writer.network);
  return std::ranges::count_if(all.rows().subspan(asked), [](const Flips& row) { return !row.empty(); });
}

void Echelon::add(Flips gauge) {
  while (!gauge.empty() && !rows_[gauge.highest()].empty()) gauge ^= rows_[gauge.highest()];
  if (gauge.empty()) return;
  const auto pivot = gauge.highest();
  pivots_[pivot / 64] |= std::uint64_t{1} << (pivot % 64);
  rows_[pivot] = std::move(gauge);
}

void Echelon::reduce(Flips& flips) const {
  // A gauge changes nothing above its pivot, so the words that are done stay at the end.
  for (std::size_t done = 0; done < flips.words().size();) {
    const auto word = flips.words()[flips.words().size() - 1 - done];
    if (const auto pivots = word.bits & pivots_[word.at]; pivots != 0)
      flips ^= rows_[std::size_t{64} * word.at + std::bit_width(pivots) - 1];
    else
      ++done;
  }
}

}  // namespace qpn::engine::stabilizer
