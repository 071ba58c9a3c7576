#include "engine/methods/stabilizer/sampling/sampler.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>
#include <utility>

#include "base/interrupt.hpp"
#include "base/pages.hpp"

namespace qpn::engine::stabilizer {
namespace {

/// A block of samples stays in the first cache.
constexpr std::size_t block_words = 2048;
/// The tables of gauges stay in the second cache, if they can.
constexpr std::size_t most_sum_words = std::size_t{1} << 17U;
/// One piece of a gauge takes as long as its share of so many words of a table.
constexpr std::size_t words_per_piece = 32;
/// Beyond this an error takes more than one event for each time that it happens, and is drawn by itself.
constexpr double likeliest_error = 0.4;

class RejectingSampler final : public BitSampler {
 public:
  RejectingSampler(Sampler sampler, std::size_t width) : sampler_(std::move(sampler)), width_(width) {}

  void draw(std::size_t count, std::uint8_t* rows) override {
    static_assert(std::endian::native == std::endian::little);
    const auto words = sampler_.words();
    const auto bytes = (width_ + 7) / 8;
    const auto first = width_ / 64;
    const auto* const end = rows + count * bytes;
    while (rows != end) {
      check_interrupt();
      if (block_.empty()) block_ = sampler_.next_block();
      const auto* sample = block_.data();
      for (; sample != block_.data() + block_.size() && rows != end; sample += words) {
        std::uint64_t wrong = first < words ? sample[first] >> (width_ % 64) : 0;
        for (auto w = first + 1; w < words; ++w) wrong |= sample[w];
        if (wrong != 0) continue;
        // Whole words are quicker to copy, and the next row overwrites what sticks out.
        if (bytes <= 64 && end - rows >= 64 + 8)
          for (std::size_t w = 0; 8 * w < bytes; ++w) std::memcpy(rows + 8 * w, sample + w, 8);
        else
          std::memcpy(rows, sample, bytes);
        rows += bytes;
      }
      block_ = block_.subspan(sample - block_.data());
    }
  }

 private:
  Sampler sampler_;
  std::size_t width_;
  std::span<const std::uint64_t> block_;
};

}  // namespace

void Sampler::add_network(ParityNetwork network, std::unique_ptr<Reweighting> reweighting) {
  reweighting_ = std::move(reweighting);
  words_ = std::max<std::size_t>((network.bits + 63) / 64, 1);
  block_bits_ = std::bit_width(block_words / words_ | 1U) - 1;
  block_.resize(words_ << block_bits_);
  offset_.resize(words_);
  for (const auto& word : network.offset.words()) offset_[word.at] = word.bits;
  add_gauges(std::move(network.gauges), network.bits);
  add_errors(network.errors);
  for (const auto& choice : network.choices) add_choice(choice.effects);
  tabulate_aliases();
  first_bundle_ = network.bits - network.bundles.size();
  for (const auto& bundle : network.bundles) bundles_.push_back(store(bundle));
}

void Sampler::prepare() {
  tabulate_counts();
  if (reweighting_) reweighting_->prepare();
}

/// The Poisson distribution, from its mode outwards for as long as a double can tell.
void Sampler::tabulate_counts() {
  constexpr double negligible = 0x1p-60;
  const double mean = std::ldexp(rate_, static_cast<int>(block_bits_));
  counts_ = {1};
  for (fewest_events_ = static_cast<std::size_t>(mean); fewest_events_ > 0 && counts_.back() > negligible;
       --fewest_events_)
    counts_.push_back(counts_.back() * static_cast<double>(fewest_events_) / mean);
  std::ranges::reverse(counts_);
  while (counts_.back() > negligible)
    counts_.push_back(counts_.back() * mean / static_cast<double>(fewest_events_ + counts_.size()));
  std::partial_sum(counts_.begin(), counts_.end(), counts_.begin());
}

void Sampler::add_gauges(std::vector<Flips> gauges, std::uint32_t bits) {
  Echelon echelon(bits);
  for (auto& gauge : gauges) echelon.add(std::move(gauge));
  std::vector<const Flips*> basis;
  for (const auto& row : echelon.rows()) {
    if (row.empty()) continue;
    if (words_per_piece * row.words().size() < words_)
      sparse_gauges_.push_back(store(row));
    else
      basis.push_back(&row);
  }
  group_bits_ = 8;
  while (group_bits_ > 2 && (basis.size() / group_bits_ << group_bits_) * words_ > most_sum_words)
    group_bits_ /= 2;
  groups_ = (basis.size() + group_bits_ - 1) / group_bits_;
  sums_.resize((groups_ << group_bits_) * words_);
  for (std::size_t entry = 0; entry < groups_ << group_bits_; ++entry) {
    const auto subset = entry % (std::size_t{1} << group_bits_);
    if (subset == 0) continue;
    auto* const sum = sums_.data() + entry * words_;
    std::copy_n(sums_.data() + (entry & (entry - 1)) * words_, words_, sum);
    if (const auto gauge = (entry >> group_bits_) * group_bits_ + std::countr_zero(subset);
        gauge < basis.size())
      for (const auto& word : basis[gauge]->words()) sum[word.at] ^= word.bits;
  }
}

std::uint32_t Sampler::store(const Flips& flips) {
  const std::uint32_t first = pieces_.size();
  for (const auto& word : flips.words()) pieces_.push_back({word.bits, word.at});
  pieces_.back().is_last = true;
  return first;
}

Sampler::Bytes Sampler::bytes_of(const Flips& flips) {
  constexpr std::uint32_t most_words = 1U << 21U;
  Bytes bytes{};
  std::size_t count = 0;
  for (const auto& word : flips.words()) {
    for (auto rest = word.bits; rest != 0; ++count) {
      if (count == bytes.size() || word.at >= most_words) return {0, store(flips)};
      const unsigned shift = std::countr_zero(rest) / 8 * 8;
      bytes[count] = (8 * word.at + shift / 8) << 8U | ((rest >> shift) & 0xFFU);
      rest &= ~(std::uint64_t{0xFF} << shift);
    }
  }
  return bytes;
}

void Sampler::add_errors(std::span<const ParityNetwork::Effect> errors) {
  for (const auto& error : errors) {
    if (error.probability >= likeliest_error) {
      add_choice({&error, 1});
      continue;
    }
    const auto [found, is_new] = class_of_.try_emplace(error.probability, classes_.size());
    if (is_new) classes_.push_back({error.probability, {}});
    classes_[found->second].errors.push_back(bytes_of(error.flips));
  }
}

/// By Vose's method: each column that is short is filled up from one that is tall.
void Sampler::tabulate_aliases() {
  std::vector<double> shares;
  std::size_t count = 0;
  for (const auto& each : classes_) count += each.errors.size();
  reserve_pages(errors_, count);
  for (const auto& [probability, own] : std::exchange(classes_, {})) {
    const std::span<const Bytes> errors(&*errors_.insert(errors_.end(), own.begin(), own.end()), own.size());
    rate_ += shares.emplace_back(-std::log1p(-2 * probability) / 2 * static_cast<double>(errors.size()));
    aliases_.push_back({0, {errors, errors}});
  }
  std::vector<std::uint32_t> short_ones;
  std::vector<std::uint32_t> tall_ones;
  for (std::uint32_t i = 0; i < shares.size(); ++i) {
    shares[i] = shares[i] / rate_ * static_cast<double>(shares.size());
    (shares[i] < 1 ? short_ones : tall_ones).push_back(i);
  }
  while (!short_ones.empty() && !tall_ones.empty()) {
    const auto low = short_ones.back();
    const auto high = tall_ones.back();
    short_ones.pop_back();
    aliases_[low].threshold = static_cast<std::uint64_t>(std::max(shares[low], 0.0) * 0x1p64);
    aliases_[low].errors[1] = aliases_[high].errors[0];
    if ((shares[high] -= 1 - shares[low]) < 1) {
      tall_ones.pop_back();
      short_ones.push_back(high);
    }
  }
}

void Sampler::add_choice(std::span<const ParityNetwork::Effect> effects) {
  Choice choice;
  double total = 0;
  for (const auto& effect : effects)
    choice.effects.emplace_back(total += effect.probability, store(effect.flips));
  for (auto& effect : choice.effects) effect.first /= total;
  choice.rate = -std::log1p(-total);
  turns_.emplace(std::floor(-std::log(random_.uniform()) / choice.rate), choices_.size());
  choices_.push_back(std::move(choice));
}

double Sampler::cost() const {
  double events = rate_;
  for (const auto& choice : choices_) events += 4 * std::min(choice.rate, 1.0);
  constexpr double reweighting_time = 100;
  return (reweighting_ ? reweighting_time : 5) + 6 * events +
         static_cast<double>((groups_ + 1) * words_ + sparse_gauges_.size() + bundles_.size());
}

inline void Sampler::flip(std::uint64_t* sample, std::uint32_t effect, std::uint64_t mask) const {
  for (const auto* piece = &pieces_[effect];; ++piece) {
    sample[piece->word] ^= piece->bits & mask;
    if (piece->is_last) return;
  }
}

void Sampler::draw_gauges() {
  const auto words = words_;
  const auto bits = group_bits_;
  const auto groups = groups_;
  const std::uint64_t mask = (std::uint64_t{1} << bits) - 1;
  auto random = random_;
  std::vector<const std::uint64_t*> rows(groups);
  for (auto* sample = block_.data(); sample != block_.data() + block_.size(); sample += words) {
    std::uint64_t drawn = 0;
    for (std::size_t group = 0; group < groups; ++group, drawn >>= bits) {
      if (group * bits % 64 == 0) drawn = random.bits();
      rows[group] = sums_.data() + ((group << bits) + (drawn & mask)) * words;
    }
    // Four words at a time stay in registers.
    std::size_t w = 0;
    for (; w + 4 <= words; w += 4) {
      std::array<std::uint64_t, 4> sum{};
      for (const auto* const row : rows)
        for (std::size_t k = 0; k < 4; ++k) sum[k] ^= row[w + k];
      for (std::size_t k = 0; k < 4; ++k) sample[w + k] ^= sum[k];
    }
    for (; w < words; ++w) {
      std::uint64_t sum = 0;
      for (const auto* const row : rows) sum ^= row[w];
      sample[w] ^= sum;
    }
  }
  random_ = random;
}

void Sampler::draw_sparse_gauges() {
  for (std::size_t start = 0; start < block_.size(); start += words_) {
    std::uint64_t drawn = 0;
    for (std::size_t i = 0; i < sparse_gauges_.size(); ++i, drawn >>= 1U) {
      if (i % 64 == 0) drawn = random_.bits();
      flip(&block_[start], sparse_gauges_[i], 0 - (drawn & 1U));
    }
  }
}

void Sampler::draw_errors() {
  __extension__ using Wide = unsigned __int128;
  auto random = random_;
  auto* const block = block_.data();
  const auto* const aliases = aliases_.data();
  const auto words = words_;
  const std::uint64_t columns = aliases_.size();
  const std::uint64_t last_sample = (std::uint64_t{1} << block_bits_) - 1;
  // A batch of events is picked before any is applied, so that their errors are on their way from memory.
  constexpr std::size_t batch = 128;
  std::array<const Bytes*, batch> picked{};
  std::array<std::uint32_t, batch> starts{};
  std::size_t left = fewest_events_ +
                     (std::ranges::lower_bound(counts_, random.uniform() * counts_.back()) - counts_.begin());
  while (left > 0) {
    const auto count = std::min(left, batch);
    left -= count;
    for (std::size_t i = 0; i < count; ++i) {
      const Wide scaled = static_cast<Wide>(random.bits()) * columns;
      const auto& alias = aliases[static_cast<std::size_t>(scaled >> 64U)];
      const auto& errors = alias.errors[static_cast<std::uint64_t>(scaled) < alias.threshold ? 0 : 1];
      const auto drawn = random.bits();
      picked[i] =
          &errors[static_cast<std::size_t>(static_cast<Wide>(drawn & ~last_sample) * errors.size() >> 64U)];
      starts[i] = (drawn & last_sample) * words;
      __builtin_prefetch(picked[i]);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const auto bytes = *picked[i];
      auto* const sample = reinterpret_cast<std::uint8_t*>(block + starts[i]);
      if (bytes[0] == 0) {
        flip(block + starts[i], bytes[1]);
        continue;
      }
#pragma GCC unroll 4
      for (const auto byte : bytes) sample[byte >> 8U] ^= static_cast<std::uint8_t>(byte);
    }
  }
  random_ = random;
}

void Sampler::draw_choices() {
  const double first = std::exchange(drawn_, drawn_ + std::ldexp(1.0, static_cast<int>(block_bits_)));
  while (!turns_.empty() && turns_.top().first < drawn_) {
    auto [next, which] = turns_.top();
    turns_.pop();
    const auto& [rate, effects] = choices_[which];
    for (; next < drawn_; next += 1 + std::floor(-std::log(random_.uniform()) / rate)) {
      const auto effect =
          std::ranges::lower_bound(effects, random_.uniform(), {}, &std::pair<double, std::uint32_t>::first);
      flip(block_.data() + static_cast<std::size_t>(next - first) * words_, effect->second);
    }
    turns_.emplace(next, which);
  }
}

void Sampler::undo_bundles() {
  for (auto* sample = block_.data(); sample != block_.data() + block_.size(); sample += words_) {
    for (auto word = words_; word-- > first_bundle_ / 64;) {
      while (sample[word] != 0) {
        const std::size_t bit = 64 * word + std::bit_width(sample[word]) - 1;
        if (bit < first_bundle_) break;
        flip(sample, bundles_[bit - first_bundle_]);
      }
    }
  }
}

std::span<const std::uint64_t> Sampler::next_block() {
  std::ranges::copy(offset_, block_.begin());
  for (auto filled = words_; filled < block_.size(); filled *= 2)
    std::copy_n(block_.data(), filled, block_.data() + filled);
  if (groups_ > 0) draw_gauges();
  if (!sparse_gauges_.empty()) draw_sparse_gauges();
  draw_errors();
  draw_choices();
  if (!bundles_.empty()) undo_bundles();
  for (std::size_t start = 0; reweighting_ && start < block_.size(); start += words_)
    reweighting_->apply(&block_[start], random_);
  return block_;
}

std::unique_ptr<BitSampler> packed_samples(Sampler sampler, std::size_t width) {
  return std::make_unique<RejectingSampler>(std::move(sampler), width);
}

}  // namespace qpn::engine::stabilizer
