#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "query/subject.hpp"

namespace qpn {

/// A number that doubles gave.
struct Approximation {
  Weight value, error;
  /// The size of the terms that it is made of.
  Weight terms;
  /// Whether the error is only a suspicion, which is looked into like a zero, and else dropped.
  bool is_suspicion = false;
  /// Whether it may be the trace of a rare event, as one less a probability is. In a net that can have such
  /// an event, only big numbers then make it zero.
  bool may_be_rare = false;
};

/// The same numbers in 256 bits, for a variant of the tables as in `settle`; nothing if a contraction would
/// take over `seconds`.
using BigNumbers = std::function<std::optional<std::vector<BigFloat>>(unsigned variant, double seconds)>;

/// Some numbers that are computed from the engine's, each with six digits right or exactly zero; or else an
/// `imprecise` error. `rough` is called with errors bounded and then, if need be, with errors measured.
std::vector<Weight> refine(Subject& subject,
                           const std::function<std::vector<Approximation>(bool measures)>& rough,
                           const BigNumbers& big);

/// Whether some table has an entry so small, or the channels together let so little through, that a result
/// within rounding of zero may well not be zero.
bool has_faint_tables(const Qbn& net);

/// Whether some table is as in `engine::has_weak_branch`, or as in `engine::is_weak_noise`.
bool has_weak_branches(const Qbn& net);
bool has_weak_noise(const Qbn& net);
/// Whether it has more than fair coins and gates like Clifford's, so that a few factors can make an event
/// rare.
bool has_uneven_tables(const Qbn& net);

bool is_quantum(const Qbn& net);

/// How long 256 bits may take to tell whether what doubles cannot tell from zero is zero.
double seconds_for_zeros(const Qbn& net);

Error too_small_for_doubles();

/// Throws a `value` error if a double cannot hold it.
double as_double(Weight number);

}  // namespace qpn
