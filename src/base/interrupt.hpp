#pragma once

#include <atomic>
#include <exception>

namespace qpn {

/// Thrown out of long work once `interrupt_requested` is set.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

/// Set by a signal handler or another thread; cleared by whoever catches `Interrupted`.
inline std::atomic<bool> interrupt_requested{false};

inline void check_interrupt() {
  if (interrupt_requested.load(std::memory_order_relaxed)) throw Interrupted();
}

}  // namespace qpn
