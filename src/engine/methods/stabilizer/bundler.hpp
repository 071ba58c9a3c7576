#pragma once

#include "engine/methods/stabilizer/parity_network.hpp"

namespace qpn::engine::stabilizer {

/// An error in a code flips its measurements in all later rounds, so the plain network of those is quadratic.
/// But bits that are in the same sets of a backward pass are flipped alike by all that comes before, and one
/// new bit, their *bundle*, can stand for them.
class Bundler {
 public:
  /// Puts a new bit of the network in place of each class of two or more bits in these sets. Any other set
  /// that is in use must be pinned.
  void bundle(std::span<Flips* const> sets, ParityNetwork& network);
  /// Keeps a set's bits out of bundles, until it is unpinned. It must not change in between.
  void pin(const Flips& set);
  void unpin(const Flips& set);

 private:
  /// For each bit, the sum of a key for each set that has it. They are blank between calls, so that a call
  /// takes no time for the bits that it does not meet.
  std::vector<Flips::Key> keys_;
  /// For each bit, how many pinned sets have it.
  std::vector<std::uint32_t> pins_;
};

}  // namespace qpn::engine::stabilizer
