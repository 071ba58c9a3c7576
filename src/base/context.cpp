#include "base/context.hpp"

#include <utility>

#include "base/interrupt.hpp"

namespace qpn {
namespace {

thread_local ContextScope* innermost_scope = nullptr;

}  // namespace

ContextScope::ContextScope(const Context& context, Role role)
    : context_(context),
      outer_(std::exchange(innermost_scope, this)),
      outer_meter_(std::exchange(work_meter, {})),
      asks_caller_(role == Role::caller && context.should_stop) {}

ContextScope::~ContextScope() {
  innermost_scope = outer_;
  work_meter = outer_meter_;
}

bool ContextScope::caller_says_stop() {
  // Quick enough for a person at Ctrl-C, and rare enough for a callback that must take a lock.
  constexpr std::chrono::milliseconds between_questions(50);
  const auto now = std::chrono::steady_clock::now();
  if (was_told_to_stop_ || now < next_question_) return was_told_to_stop_;
  const bool is_first = next_question_ == std::chrono::steady_clock::time_point();
  next_question_ = now + between_questions;
  was_told_to_stop_ = !is_first && call_back(context_.should_stop);
  return was_told_to_stop_;
}

const Context& current_context() {
  static const Context unwatched;
  return innermost_scope != nullptr ? innermost_scope->context_ : unwatched;
}

bool is_interrupted() {
  auto* const scope = innermost_scope;
  return scope != nullptr && (scope->context_.cancelled.load(std::memory_order_relaxed) ||
                              (scope->asks_caller_ && scope->caller_says_stop()));
}

}  // namespace qpn
