#pragma once

namespace qpn {

/// Sets the stack and the signals as the command needs them.
void prepare_process();

}  // namespace qpn
