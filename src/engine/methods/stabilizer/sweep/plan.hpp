#pragma once

#include <optional>

#include "base/big_float.hpp"
#include "engine/methods/stabilizer/parity_network.hpp"

namespace qpn::engine::stabilizer {

/// An order in which to sum a parity network whose first bits are asked for, and whose others are observed.
///
/// A sweep keeps the joint distribution of the *open* bits: those that some of the events so far can flip,
/// and some of those to come. Its work is in 2 to the power of their number, and it only adds and multiplies
/// probabilities, so nothing cancels.
struct SweepPlan {
  struct Effect {
    Flips flips;
    /// The place of its probability in `weights`.
    std::uint32_t weight = 0;
  };
  /// An error, a choice or a site: one of its effects happens, or else, with the weight `quiet`, none.
  struct Event {
    std::uint32_t quiet = 0;
    std::vector<Effect> effects;
    /// As in the network, for an error.
    double bias = 1;
  };
  struct Action {
    enum class Kind : std::uint8_t { open, event, close };
    Kind kind = Kind::open;
    /// A bit, or a position among the events.
    std::uint32_t subject = 0;
  };

  std::uint32_t bits = 0;
  std::uint32_t asked = 0;
  Flips offset;
  std::vector<Event> events;
  /// The tables of the network's sites, whose probabilities are the first `variables` of the weights.
  std::vector<TablePtr> tables;
  std::size_t variables = 0;
  std::vector<double> weights;
  /// The answer is to be divided by 2 this many times.
  std::int64_t halvings = 0;
  /// As in the network.
  std::size_t roundings = 0;

  std::vector<Action> actions;
  std::uint32_t width = 0;
  /// Roughly, in nanoseconds.
  double cost = 0;
};

/// The plan's weights in 256 bits, for a variant as in `settle`. Those of each event sum to 1, so that their
/// rounding leaks no probability. `given` is empty, or has a number for each variable.
std::vector<BigFloat> big_weights(const SweepPlan& plan, unsigned variant, std::vector<BigFloat> given = {});

struct SweepRequest {
  std::uint32_t asked = 0;
  /// The bytes that it may take, or 0 for what the machine has.
  std::size_t memory = 0;
  bool has_gradient = false;
  /// Whether records will give the observed bits their values. If not, those must all be 0.
  bool has_records = false;
  /// Roughly how often it will be run, which says how long a search for an order is worth.
  double runs = 1;
};

/// Nothing if no order is found that fits in memory. The tables of the sites are sources.
std::optional<SweepPlan> plan_sweep(ParityNetwork network, const SweepRequest& request);

}  // namespace qpn::engine::stabilizer
