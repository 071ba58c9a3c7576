#include "api/reporter.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "base/context.hpp"
#include "base/interrupt.hpp"
#include "language/elaborate/program.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

std::string report_of(const std::vector<Problem>& errors) {
  constexpr std::size_t most_shown = 100;
  std::string report;
  for (std::size_t i = 0; i < std::min(errors.size(), most_shown); ++i) report += errors[i].text();
  return report;
}

}  // namespace

std::string Problem::text(TextStyle style) const {
  return problem_text(*this, {style.has_colour, style.has_bars});
}

ModelError::ModelError(std::vector<Problem> errors)
    : std::runtime_error(report_of(errors)), problems_(std::move(errors)) {}

ModelError::ModelError(std::string code, std::string message)
    : ModelError(std::vector<Problem>{{.code = std::move(code), .message = std::move(message)}}) {}

void Reporter::tell() {
  while (remarks_told_ < diagnostics.remarks().size()) {
    const auto& remark = diagnostics.remarks()[remarks_told_++];
    if (listener_) call_back(listener_, problem_of(remark, sources));
  }
  while (errors_told_.size() < diagnostics.all().size()) {
    errors_told_.push_back(problem_of(diagnostics.all()[errors_told_.size()], sources));
    if (listener_) call_back(listener_, errors_told_.back());
  }
}

void Reporter::perform(const Context& context, const std::function<void()>& step) {
  if (thread_ == std::this_thread::get_id() || context_ == &current_context())
    throw ModelError("query", "a model cannot be used from its own callbacks");
  const std::lock_guard lock(mutex_);
  const ContextScope scope(context);
  struct Turn {
    Reporter& of;
    ~Turn() {
      of.diagnostics = {};
      of.errors_told_.clear();
      of.remarks_told_ = 0;
      of.context_ = nullptr;
      of.thread_ = std::thread::id();
    }
  } const turn{*this};
  context_ = &context;
  thread_ = std::this_thread::get_id();
  check_interrupt();
  try {
    on_deep_stack([&] { attempt(diagnostics, {}, step); });
  } catch (const std::bad_alloc&) {
    diagnostics.report(
        Error(Code::limit, "the machine ran out of memory").hint("`--memory` makes contractions use less"));
  } catch (const Interrupted&) {
    tell();
    throw;
  }
  if (diagnostics.reports() > 0 && diagnostics.empty())
    diagnostics.report(Error(Code::value, "this has an error, which was reported when it was first used"));
  tell();
  if (!errors_told_.empty()) throw ModelError(std::exchange(errors_told_, {}));
}

}  // namespace qpn
