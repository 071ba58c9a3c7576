#pragma once

#include <array>
#include <memory>
#include <queue>
#include <unordered_map>

#include "engine/bit_sampler.hpp"
#include "engine/methods/stabilizer/sampling/reweighting.hpp"

namespace qpn::engine::stabilizer {

/// Draws the bits of a parity network. Errors are rare, so it draws which of them happen, and no gate is
/// simulated.
///
/// An error of probability p is an odd count of a Poisson process with mean -ln(1 - 2p)/2. All of these
/// together are one process. Each of its events picks a probability by Walker's alias method, and then one of
/// the errors that have it, so that a large circuit with few rates needs no large table besides its errors.
/// Gauges are drawn several at a time, from tables of their sums.
class Sampler {
 public:
  explicit Sampler(std::uint64_t seed) : random_(seed) {}

  /// Takes errors ahead of their network, as its `ErrorSink`.
  void add_errors(std::span<const ParityNetwork::Effect> errors);
  /// Call this once. The reweighting is null unless the network has probes.
  void add_network(ParityNetwork network, std::unique_ptr<Reweighting> reweighting);
  /// Call this next, before the first block.
  void prepare();

  /// The 64-bit words of one sample.
  [[nodiscard]] std::size_t words() const { return words_; }
  /// Roughly the nanoseconds for one sample.
  [[nodiscard]] double cost() const;
  /// The next few samples, one after another; they last until the next call.
  std::span<const std::uint64_t> next_block();

 private:
  /// Up to 64 bits that an effect flips, in one word of a sample.
  struct Piece {
    std::uint64_t bits = 0;
    std::uint32_t word = 0;
    bool is_last = false;
  };
  /// The bytes that an error flips, each as its place times 256 plus its mask. For one that flips more, these
  /// are 0 and then the place of its first piece.
  using Bytes = std::array<std::uint32_t, 4>;
  /// The errors that have one probability.
  struct Class {
    double probability = 0;
    std::vector<Bytes> errors;
  };
  /// The errors of its own class below the threshold, and else those of another.
  struct Alias {
    std::uint64_t threshold = 0;
    std::array<std::span<const Bytes>, 2> errors;
  };
  struct Choice {
    /// -ln of the probability that none of its effects happens.
    double rate = 0;
    /// With the probability of each and all before it, given that one happens.
    std::vector<std::pair<double, std::uint32_t>> effects;
  };

  void add_gauges(std::vector<Flips> gauges, std::uint32_t bits);
  void add_choice(std::span<const ParityNetwork::Effect> effects);
  /// These store a set that is not empty. The first gives the place of its first piece.
  std::uint32_t store(const Flips& flips);
  Bytes bytes_of(const Flips& flips);
  void tabulate_aliases();
  void tabulate_counts();
  void draw_gauges();
  void draw_sparse_gauges();
  void draw_errors();
  void draw_choices();
  void undo_bundles();
  void flip(std::uint64_t* sample, std::uint32_t effect, std::uint64_t mask = UINT64_MAX) const;

  Random random_;
  std::unique_ptr<Reweighting> reweighting_;
  std::size_t words_ = 0;
  /// A block has 2 to this power of samples.
  unsigned block_bits_ = 0;
  std::vector<std::uint64_t> block_;
  std::vector<std::uint64_t> offset_;

  /// For each group of so many gauges, the sum of each subset.
  unsigned group_bits_ = 1;
  std::size_t groups_ = 0;
  std::vector<std::uint64_t> sums_;
  /// The first pieces of those that flip too few of a sample's words for a table.
  std::vector<std::uint32_t> sparse_gauges_;

  std::vector<Piece> pieces_;
  /// Until they are laid one after another in `errors_`.
  std::vector<Class> classes_;
  std::unordered_map<double, std::size_t> class_of_;
  std::vector<Bytes> errors_;
  std::vector<Alias> aliases_;
  /// The mean number of events in a sample.
  double rate_ = 0;
  /// The fewest events that a block can have, and from there on the cumulative weight of each number.
  std::size_t fewest_events_ = 0;
  std::vector<double> counts_;

  std::vector<Choice> choices_;
  /// For each choice, the sample in which it next happens, so that a block meets only its own.
  using Turn = std::pair<double, std::size_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns_;
  /// The samples up to the end of the block.
  double drawn_ = 0;

  /// The bit of the first bundle, and the first piece of each.
  std::uint32_t first_bundle_ = 0;
  std::vector<std::uint32_t> bundles_;
};

/// The first `width` bits of those samples in which all the others are 0.
std::unique_ptr<BitSampler> packed_samples(Sampler sampler, std::size_t width);

}  // namespace qpn::engine::stabilizer
