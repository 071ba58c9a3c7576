#pragma once

#include "proofnet/component.hpp"
#include "proofnet/reduction.hpp"

namespace qpn {

enum class Stage : std::uint8_t { net, normal, core, qbn };

/// The component's proof-net at a stage, with no two names alike. That of the QBN is the core.
ProofNet net_at(const Component& component, Stage stage);

/// The component's QBN, with no two names alike.
Qbn named_qbn(const Component& component);

}  // namespace qpn
