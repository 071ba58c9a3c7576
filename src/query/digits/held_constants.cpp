#include "query/digits/held_constants.hpp"

#include "language/trace/big_replay.hpp"
#include "language/value/work.hpp"

namespace qpn {

HeldConstants::HeldConstants(Program& program, const tracing::Recording& recording)
    : hold([this](const Value& constant) { return held(constant); }),
      recording_(recording),
      afresh_(program),
      everywhere_(Evaluator::on_any_constant, &hold) {}

Value HeldConstants::held(const Value& constant) {
  // With their replays, they take some tenths of a second.
  constexpr std::size_t most_steps = 1'000'000;
  if (Work::spent() > most_steps) throw TooMuchWork();
  if (constant.traced() != nullptr || !constant.is_number()) return tracing::held(recording_, constant);
  const auto [known, is_new] = numbers_.try_emplace(constant);
  if (is_new) known->second = tracing::held(recording_, constant);
  return known->second;
}

}  // namespace qpn
