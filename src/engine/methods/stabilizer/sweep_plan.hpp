#pragma once

#include <optional>

#include "engine/methods/stabilizer/parity_network.hpp"

namespace qpn::engine::stabilizer {

/// An order in which to sum a parity network whose first bits are asked for, and whose others must all be 0.
///
/// A sweep keeps the joint distribution of the *open* bits: those that some of the events so far can flip,
/// and some of those to come. Its work is in 2 to the power of their number, and it only adds and multiplies
/// probabilities, so nothing cancels.
struct SweepPlan {
  struct Action {
    enum class Kind : std::uint8_t { open, error, choice, close };
    Kind kind = Kind::open;
    /// A bit, or a position among the network's errors or choices.
    std::uint32_t subject = 0;
  };

  /// Has no gauges, and an offset on the bits that must be 0 only if they must be 1 instead.
  ParityNetwork network;
  std::uint32_t asked = 0;
  /// The weights are to be divided by 2 this many times.
  std::int64_t halvings = 0;
  std::vector<Action> actions;
  std::uint32_t width = 0;
  /// Roughly, in nanoseconds.
  double cost = 0;
};

/// Nothing if no order is found in which at most `widest` bits are open at once.
std::optional<SweepPlan> plan_sweep(ParityNetwork network, std::uint32_t asked, std::uint32_t widest);

}  // namespace qpn::engine::stabilizer
