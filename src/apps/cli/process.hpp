#pragma once

#include "qpn/context.hpp"

namespace qpn {

/// Sets the environment and the signals as the command needs them.
void prepare_process();

/// Makes Ctrl-C cancel a context, which must last as long as the process, and end any wait for input. With
/// `once`, a second one ends the process.
void cancel_on_interrupt(Context& context, bool once);

}  // namespace qpn
