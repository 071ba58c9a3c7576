#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <type_traits>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"
#include "qpn/context.hpp"
#include "qpn/problem.hpp"

namespace qpn {

/// The boundary of the public library. Inside a call, mistakes are `Error`s and `diagnostics`; they leave it
/// as `Problem`s, told to the listener and thrown as one `ModelError`.
class Reporter {
 public:
  using Listener = std::function<void(const Problem&)>;

  explicit Reporter(Listener listener = {}) : listener_(std::move(listener)) {}

  /// Runs a step under a context, one call at a time, and gives what it gives.
  template <class Step>
  auto call(const Context& context, const Step& step) {
    if constexpr (std::is_void_v<decltype(step())>) {
      perform(context, std::cref(step));
    } else {
      std::optional<decltype(step())> outcome;
      const auto keeping = [&] { outcome.emplace(step()); };
      perform(context, std::cref(keeping));
      return std::move(outcome).value();
    }
  }

  /// Tells the listener what has been reported in this call since it was last told.
  void tell();

  Sources sources;
  Diagnostics diagnostics;

 private:
  void perform(const Context& context, const std::function<void()>& step);

  Listener listener_;
  std::vector<Problem> errors_told_;
  std::size_t remarks_told_ = 0;
  std::mutex mutex_;
  /// Of the call in hand, by which its callbacks are known.
  std::atomic<const Context*> context_ = nullptr;
  std::atomic<std::thread::id> thread_;
};

/// Runs a step of the public library that belongs to no model.
template <class Step>
auto checked(const Step& step, const Context& context = {}) {
  return Reporter().call(context, step);
}

}  // namespace qpn
