#pragma once

#include "base/diagnostic.hpp"
#include "proofnet/assemble/wiring.hpp"

namespace qpn {

/// Walks through a net's cycle, statement by statement, in the user's names.
Diagnostic cycle_error(const Component& component, const Wiring& wiring);

/// Walks through a proof's cycle, link by link. `places` has the statement of each link.
Diagnostic cycle_error(const Component& component, std::span<const Span> places);

}  // namespace qpn
