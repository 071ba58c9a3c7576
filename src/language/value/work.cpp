#include "language/value/work.hpp"

#include <fmt/format.h>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"

namespace qpn {

void Work::check() {
  constexpr std::size_t steps_between_checks = 1U << 14U;
  check_interrupt();
  if (spent_ > limits::work)
    throw Error(Code::limit,
                fmt::format("this takes more than {} million steps to evaluate", limits::work / 1'000'000));
  next_check_ = spent_ + steps_between_checks;
}

void Work::too_deep() {
  throw Error(Code::limit, fmt::format("expressions, functions and nets are nested more than {} deep here",
                                       limits::depth));
}

}  // namespace qpn
