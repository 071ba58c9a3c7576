#pragma once

#include <vector>

#include "proofnet/proof_net.hpp"

namespace qpn {

/// An edge as a path walks it.
struct Crossing {
  EdgeId edge;
  /// From its source to its target.
  bool downwards;
};

/// A cycle that uses no two premises of one par or contraction link, in the order walked, or nothing if
/// the net is correct (Def. 5.2). Takes near-linear time.
std::vector<Crossing> find_switching_cycle(const ProofNet& net);

/// For each edge of a correct net, whether a switching path that starts upwards on `start` can walk down it.
std::vector<bool> reached_downwards(const ProofNet& net, EdgeId start);

/// The link at which a crossing ends.
inline LinkId arrival(const ProofNet& net, Crossing crossing) {
  return crossing.downwards ? net.target(crossing.edge) : net.source(crossing.edge);
}

}  // namespace qpn
