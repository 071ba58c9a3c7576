#pragma once

#include "api/session.hpp"
#include "qpn/model.hpp"

namespace qpn {

struct Net::State {
  std::shared_ptr<Session> session;
  InstancePtr instance;
};

/// The library's own way in and out of the public `Net`.
struct NetAccess {
  static Net make(std::shared_ptr<Session> session, InstancePtr instance);
  static const Instance& instance(const Net& net) { return *net.state_->instance; }
};

SessionOptions session_options_of(const ModelOptions& options);

/// Runs a step, and throws a `ModelError` with all that it throws or reports.
void run_checked(Diagnostics& diagnostics, const Sources& sources, const std::function<void()>& step);

}  // namespace qpn
