#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "engine/engine.hpp"

namespace qpn {

/// One thing that a question assumes, as the user wrote it.
struct Assumption {
  /// Unknown for standing evidence.
  Span span;
  /// Set for the value of one of the net's names; an event or a likelihood is shown by its place.
  bool is_plain = false;
  bool is_intervention = false;
  /// Its place among the question's observations, or else its likelihoods.
  bool is_observation = true;
  std::size_t place = 0;
};

/// A smallest set of the assumptions of an impossible question that is impossible too. The search is bounded,
/// and where it is cut short some that are not needed may remain.
std::vector<Assumption> smallest_clash(Engine& engine, const Qbn& net, const Question& question,
                                       const std::vector<Assumption>& assumptions);

}  // namespace qpn
