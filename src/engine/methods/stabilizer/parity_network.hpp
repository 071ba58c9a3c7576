#pragma once

#include <bit>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "qbn/table.hpp"

namespace qpn::engine::stabilizer {

/// A set of a network's bits under symmetric difference: the nonzero words of a bit vector, in order.
class Flips {
 public:
  struct Word {
    std::uint32_t at = 0;
    std::uint64_t bits = 0;
  };
  /// The sum of a random 128-bit key for each member. Sets are compared by it: two that differ have the same
  /// one with probability 2^-128, and that of a sum of sets is known without making it.
  struct Key {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    friend Key operator^(Key a, Key b) { return {a.low ^ b.low, a.high ^ b.high}; }
    friend bool operator==(Key, Key) = default;
  };

  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] std::span<const Word> words() const { return words_; }
  [[nodiscard]] Key key() const { return key_; }
  [[nodiscard]] std::uint32_t highest() const {
    return 64 * words_.back().at + std::bit_width(words_.back().bits) - 1;
  }
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& word : words_)
      for (auto rest = word.bits; rest != 0; rest &= rest - 1)
        visit(64 * word.at + static_cast<std::uint32_t>(std::countr_zero(rest)));
  }

  void clear();
  void toggle(std::uint32_t bit);
  Flips& operator^=(const Flips& other);

 private:
  void add(std::span<const Word> others);

  std::vector<Word> words_;
  Key key_;
};

/// Bits that are sums modulo 2 of a constant and of independent random sets: what Stim calls a detector error
/// model, with choices among several errors kept whole.
struct ParityNetwork {
  struct Effect {
    Flips flips;
    double probability = 0;
    /// For an error, 1 - 2p, which keeps the digits that p loses near 1/2.
    double bias = 1;
  };
  /// At most one of its effects happens. `quiet`, the probability of none, is the largest.
  struct Choice {
    std::vector<Effect> effects;
    double quiet = 1;
  };
  /// A box whose probabilities change between evaluations. Its outcome with the mask m flips the sum of those
  /// generators: for a source, that is entry m of its table, and for a channel its Pauli with that mask.
  struct Site {
    TablePtr table;
    std::vector<Flips> generators;
  };

  std::uint32_t bits = 0;
  Flips offset;
  /// Each happens with probability 1/2.
  std::vector<Flips> gauges;
  /// These differ from each other, and have probabilities of at most 1/2.
  std::vector<Effect> errors;
  std::vector<Choice> choices;
  std::vector<Site> sites;
  /// The last bits may be bundles, each the highest bit of one of these. From the last to the first, each set
  /// is added where its bundle is 1.
  std::vector<Flips> bundles;
  /// Bounds the roundings that went into any answer, all of which are of sums and products of positive
  /// numbers.
  std::size_t roundings = 0;
};

/// Takes over some of a network's errors, which are independent of all others, though they may equal them.
using ErrorSink = std::function<void(std::span<const ParityNetwork::Effect>)>;

/// Collects a network's random sets, and merges errors that are equal.
class NetworkWriter {
 public:
  /// Errors go to the sink, if there is one, whenever they have become too many for the processor's cache.
  explicit NetworkWriter(std::uint32_t bits, ErrorSink sink = {}) : network{bits}, sink_(std::move(sink)) {}

  /// An outcome is a sum of some of the generators: those of its mask.
  struct Outcome {
    std::uint64_t mask = 0;
    double probability = 0;
  };
  using Generators = std::span<const Flips* const>;

  void add_gauge(const Flips& flips);
  void add_error(const ParityNetwork::Effect& error);
  /// The probabilities sum to 1.
  void add_choice(Generators generators, std::span<const Outcome> outcomes);
  /// With probability `strength`, a uniformly random sum of up to 8 generators.
  void add_uniform(Generators generators, double strength);
  void add_site(const TablePtr& table, Generators generators);

  ParityNetwork network;

 private:
  /// The error with this key, which is new and empty if there was none.
  ParityNetwork::Effect& error_of(Flips::Key key);
  void add_error(Generators generators, std::uint64_t mask, Flips::Key key, double probability, double bias);

  struct Place {
    /// The low bits of an error's key, and its position in `errors`, counted from 1.
    std::uint32_t hash = 0;
    std::uint32_t error = 0;
  };
  /// An open-addressed table.
  std::vector<Place> places_ = std::vector<Place>(64);
  ErrorSink sink_;
  /// Errors that the sink has taken, whose memory new ones reuse.
  std::vector<ParityNetwork::Effect> spare_;
};

Flips sum_of(NetworkWriter::Generators generators, std::uint64_t mask);

/// For a network whose bits after the first `asked` must be 0: a gauge whose highest bit is one of those
/// settles that bit, and is right half of the time whatever the errors do. Removes such gauges, and their
/// bits from all other sets, and gives their number.
std::int64_t settle_gauges(ParityNetwork& network, std::uint32_t asked);

/// Gaussian elimination on gauges, each of which is kept under its highest bit.
class Echelon {
 public:
  explicit Echelon(std::uint32_t bits) : rows_(bits), pivots_((bits + 63) / 64) {}

  void add(Flips gauge);
  /// Adds gauges to a set until it has no pivot.
  void reduce(Flips& flips) const;
  /// Empty where the bit is no pivot.
  [[nodiscard]] std::span<const Flips> rows() const { return rows_; }

 private:
  std::vector<Flips> rows_;
  std::vector<std::uint64_t> pivots_;
};

}  // namespace qpn::engine::stabilizer
