#pragma once

#include <functional>

/// The limits allow nesting that needs far more stack than a thread is sure to have, so the work is done on a
/// stack of its own. It stays on the same thread, and exceptions pass through.
namespace qpn {

/// Runs `work` on a stack with room for the deepest program, unless this is one already.
void on_deep_stack(const std::function<void()>& work);

/// Runs `work` back on the thread's own stack, which the code of our callers may take for granted: an
/// interpreter tells its depth from the stack's address.
void on_callers_stack(const std::function<void()>& work);

}  // namespace qpn
