#pragma once

#include <cfenv>
#include <chrono>
#include <cstddef>
#include <type_traits>

#include "base/stack.hpp"
#include "qpn/context.hpp"

namespace qpn {

/// The steps of evaluation that the declaration or query in hand has taken.
struct Meter {
  std::size_t spent = 0;
  std::size_t next_check = 0;
};
inline thread_local Meter work_meter;

/// The context that the caller of this thread's work passed in; outside any `ContextScope`, a default one.
const Context& current_context();

/// Makes a context the current one of this thread, with a meter of its own, until the end of the block. Entry
/// points of the library open one, and so does each thread that helps with their work.
class ContextScope {
 public:
  enum class Role : bool { caller, helper };

  explicit ContextScope(const Context& context, Role role = Role::caller);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  friend const Context& current_context();
  friend bool is_interrupted();
  bool caller_says_stop();

  const Context& context_;
  ContextScope* outer_;
  Meter outer_meter_;
  bool asks_caller_;
  bool was_told_to_stop_ = false;
  std::chrono::steady_clock::time_point next_question_;
};

/// Calls one of the context's callbacks. The engine reads the processor's range flags to learn whether a
/// number has underflowed, so what the callback does to them, or to the rounding mode, is undone.
template <class Callback, class... Arguments>
auto call_back(const Callback& callback, const Arguments&... arguments) {
  struct Saved {
    std::fenv_t environment{};
    Saved() { std::fegetenv(&environment); }
    Saved(const Saved&) = delete;
    Saved& operator=(const Saved&) = delete;
    ~Saved() { std::fesetenv(&environment); }
  } const saved;
  if constexpr (std::is_void_v<decltype(callback(arguments...))>) {
    on_callers_stack([&] { callback(arguments...); });
  } else {
    decltype(callback(arguments...)) answer{};
    on_callers_stack([&] { answer = callback(arguments...); });
    return answer;
  }
}

}  // namespace qpn
