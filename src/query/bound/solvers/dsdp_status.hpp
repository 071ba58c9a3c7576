#pragma once

#include "base/lazy_library.hpp"

namespace qpn::bound {

/// conda-forge builds DSDP with 64-bit integers for LAPACK, which writes only 32 bits of a status. DSDP's two
/// routines that invert a matrix leave the rest as the stack had it, take that for a failure, and perturb the
/// matrix. That costs X three digits. This makes them start on a cleared stack, and changes nothing in other
/// builds. Call it after each `DSDPSetup`, which restores the routines.
void guard_inversions(const LazyLibrary& library);

}  // namespace qpn::bound
