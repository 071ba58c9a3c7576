#pragma once

#include <algorithm>

#include "base/context.hpp"
#include "base/interrupt.hpp"

namespace qpn::bound {

/// Tells the caller's context what share of a bound is done. Throws if it asks to stop.
inline void report_progress(double share) {
  if (const auto& progress = current_context().progress) call_back(progress, std::clamp(share, 0.0, 1.0));
  check_interrupt();
}

}  // namespace qpn::bound
