#pragma once

#include "qpn/context.hpp"

namespace qpn {

/// Whether the context of this thread's work asks it to stop.
bool is_interrupted();

/// Long work calls this every few milliseconds.
inline void check_interrupt() {
  if (is_interrupted()) throw Interrupted();
}

}  // namespace qpn
