#include "apps/lsp/checker.hpp"

#include <algorithm>

#include "base/context.hpp"
#include "base/stack.hpp"

namespace qpn::lsp {

Checker::Checker(std::function<void(const Findings&, const Workspace&)> publish)
    : publish_(std::move(publish)), thread_([this] { on_deep_stack([this] { work(); }); }) {}

Checker::~Checker() {
  std::unique_lock lock(mutex_);
  interrupt(lock);
  is_over_ = true;
  lock.unlock();
  progress_.notify_all();
  thread_.join();
}

void Checker::interrupt(std::unique_lock<std::mutex>& lock) {
  is_held_ = true;
  context_.cancelled = true;
  progress_.wait(lock, [this] { return !is_busy_; });
  context_.cancelled = false;
  is_held_ = false;
}

void Checker::changed(const std::string& path, const Workspace& workspace) {
  const auto identity = identity_of(path);
  std::unique_lock lock(mutex_);
  interrupt(lock);
  workspace_ = workspace;
  std::erase(pending_, identity);
  if (workspace.documents().contains(identity)) {
    pending_.push_front(identity);
  } else {
    findings_.erase(identity);
  }
  for (const auto& [other, found] : findings_)
    if (found->inputs.contains(identity) && std::ranges::count(pending_, other) == 0)
      pending_.push_back(other);
  progress_.notify_all();
}

void Checker::wait(std::chrono::milliseconds patience) {
  std::unique_lock lock(mutex_);
  progress_.wait_for(lock, patience, [this] { return pending_.empty(); });
}

std::shared_ptr<const Findings> Checker::latest(const std::string& path) {
  const auto identity = identity_of(path);
  const std::lock_guard lock(mutex_);
  const auto found = findings_.find(identity);
  return found != findings_.end() ? found->second : nullptr;
}

void Checker::work() {
  const ContextScope scope(context_);
  std::unique_lock lock(mutex_);
  for (;;) {
    progress_.wait(lock, [this] { return is_over_ || (!is_held_ && !pending_.empty()); });
    if (is_over_) return;
    // While this is set, nothing else touches the workspace or the queue.
    is_busy_ = true;
    lock.unlock();
    std::shared_ptr<const Findings> found;
    try {
      found = check(workspace_.documents().at(pending_.front()), workspace_);
      publish_(*found, workspace_);
    } catch (const Interrupted&) {
      found = nullptr;
    }
    lock.lock();
    is_busy_ = false;
    if (found) {
      findings_[pending_.front()] = found;
      pending_.pop_front();
    }
    progress_.notify_all();
  }
}

}  // namespace qpn::lsp
