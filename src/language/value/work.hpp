#pragma once

#include <cstddef>

#include "base/context.hpp"
#include "base/limits.hpp"

namespace qpn {

/// Meters evaluation, so that no program runs without end or overflows the stack.
class Work {
 public:
  /// Gives the next declaration or query a full allowance.
  static void reset() { work_meter = {}; }

  static void spend(std::size_t steps) {
    work_meter.spent += steps;
    if (work_meter.spent >= work_meter.next_check) check();
  }

  [[nodiscard]] static std::size_t spent() { return work_meter.spent; }
  /// Fails now, rather than later, if so many more steps are sure to pass the limit.
  static void foresee(double steps);

  /// Counts as some levels of depth while it lives.
  class Descent {
   public:
    explicit Descent(std::size_t levels = 1) : levels_(levels) {
      if (depth_ + levels > limits::depth) too_deep();
      depth_ += levels;
    }
    Descent(const Descent&) = delete;
    Descent& operator=(const Descent&) = delete;
    ~Descent() { depth_ -= levels_; }

   private:
    std::size_t levels_;
  };

 private:
  static void check();
  [[noreturn]] static void too_deep();

  static inline thread_local std::size_t depth_ = 0;
};

}  // namespace qpn
