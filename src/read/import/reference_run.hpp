#pragma once

#include "read/import/devices.hpp"

namespace qpn {

/// Negates each relative bit of a Clifford circuit that is 1 in a run without noise, where every measurement
/// that is not certain gives 0, as in Stim. Throws an `import` error at a signal that must be certain and is
/// not.
void subtract_reference_run(formats::Circuit& circuit, GateLibrary& library);

}  // namespace qpn
