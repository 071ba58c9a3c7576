#pragma once

#include "engine/model.hpp"

namespace qpn::engine {

/// Whether a table has so rare a branch that four of them together are lost in the rounding of a sum.
bool has_weak_branch(const Table& table);
/// The same, unless it is a gate.
bool is_weak_noise(const Table& table);

/// About the least share of a signal that passes through a table's random choice.
double share_kept(const Table& table);

/// What is known of an answer in which doubles cannot tell some numbers from zero.
struct DoubtfulZeros {
  /// Whether it has probabilities above 2^-24, and none between that and zero.
  bool is_about_common_events = false;
  bool has_coherences = false;
  /// Whether one of those is too small for its matrix, and yet did not move when the network was disturbed.
  bool has_steady_coherence = false;
};

/// How long 256 bits may take to look into them; 0 if the model has no way to leave a number so small.
double seconds_to_look_into(const Model& model, const DoubtfulZeros& zeros);

}  // namespace qpn::engine
