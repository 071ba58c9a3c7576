#pragma once

#include "base/diagnostic.hpp"
#include "proofnet/assemble/wiring.hpp"

namespace qpn {

/// Reports each quantum wire that is not used exactly once, and returns whether there is none. `end` is
/// where a missing `discard` would be inserted.
bool check_linearity(const Wiring& wiring, Span end, Diagnostics& diagnostics);

/// The end of a message about a wire that was used before it was bound.
std::string no_earlier_value(const Wiring::Wire& wire);

}  // namespace qpn
