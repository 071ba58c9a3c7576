#pragma once

#include <vector>

#include "proofnet/proof_net.hpp"

// A derivation can apply a par or a contraction, mixing its premises if need be, once it has applied each
// that lies above it or on a switching path between its premises: Bellin and van de Wiele's order of
// kingdoms.
namespace qpn {

inline bool is_par_like(LinkKind kind) { return kind == LinkKind::par || kind == LinkKind::contract; }

/// The pars and contractions of a correct net in such an order. Takes linear time for each level to which
/// their kingdoms nest.
std::vector<LinkId> kingdom_order(const ProofNet& net);

/// A guess at the same in linear time, which is right wherever data flows one way.
std::vector<LinkId> likely_kingdom_order(const ProofNet& net);

}  // namespace qpn
