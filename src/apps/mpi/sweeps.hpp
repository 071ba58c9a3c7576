#pragma once

#include "api/session.hpp"
#include "apps/mpi/world.hpp"

namespace qpn::mpi {

/// Makes the session deal out the points of each sweep that has one for every rank. Results and errors
/// reach every rank in the order of the points. Both arguments must outlive the session's queries.
void share_sweeps(Session& session, const World& world);

}  // namespace qpn::mpi
