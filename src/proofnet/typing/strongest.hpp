#pragma once

#include <optional>

#include "proofnet/component.hpp"

namespace qpn {

/// A sequent of one formula (or none) that a net has, and that no other over the same atoms strengthens.
struct StrongestSequent {
  Sequent sequent;
  /// Whether it is more than the component's own sequent written in another way.
  bool is_new = false;
  /// Whether its inputs, and its outputs, come in the order of the component's, which calls go by.
  bool keeps_order = true;
};

/// The most edges that the searches for a strongest sequent may visit: about ten seconds' worth.
inline constexpr double most_typing_steps = 1e9;
/// The same where nobody has asked for it, as in a hint: a few hundredths of a second.
inline constexpr double few_typing_steps = 3e6;

/// Callees count by their sequents, as they do when the net is checked. The result implies the component's
/// own sequent, if that holds. There is none if the body has a cycle under every sequent. Throws a `limit`
/// error past `most_steps`.
std::optional<StrongestSequent> strongest_sequent(const Component& component,
                                                  double most_steps = most_typing_steps);

/// The whole sequent as a program would write it.
std::string source_text(const Sequent& sequent);

}  // namespace qpn
