#include "language/value/work.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <string>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"

namespace qpn {

void Work::check() {
  constexpr std::size_t steps_between_checks = 1U << 14U;
  check_interrupt();
  const std::size_t allowed = current_context().steps;
  if (work_meter.spent > allowed)
    throw Error(Code::limit,
                fmt::format("this takes more than {} steps to evaluate",
                            allowed < 1'000'000 ? std::to_string(allowed)
                                                : fmt::format("{} million", allowed / 1'000'000)));
  work_meter.next_check = std::min(work_meter.spent + steps_between_checks, std::max(allowed, allowed + 1));
}

void Work::foresee(double steps) {
  if (steps > static_cast<double>(current_context().steps)) spend(current_context().steps);
}

void Work::too_deep() {
  throw Error(Code::limit, fmt::format("expressions, functions and nets are nested more than {} deep here",
                                       limits::depth));
}

}  // namespace qpn
