#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <string>

namespace qpn {

/// What a caller allows one call, and how it watches and stops it. Calls on several threads may share one.
struct Context {
  /// 0 leaves the choice to the model's options, and then takes all that the machine has.
  unsigned threads = 0;
  /// Bytes that one contraction may hold. 0 leaves it to the model's options, and then takes most of what is
  /// free.
  std::size_t memory = 0;
  /// Steps of evaluation in one declaration or query.
  std::size_t steps = std::size_t{1} << 28U;
  /// Is called now and then during long work, on one thread at a time, with the share that is done.
  std::function<void(double share)> progress;
  /// Is called now and then, on the calling thread, during work whose end is not known. A search tells its
  /// best so far.
  std::function<void(const std::string& line)> status;
  /// Is given lines for people on what was pruned and planned, and on what each stage took.
  std::function<void(const std::string& line)> explain;
  /// Is asked about 20 times a second, on the calling thread. True stops the call, as `cancelled` does.
  std::function<bool()> should_stop;
  /// Lets `sample` leave its samples undrawn, however many they are. Its answer can then only be written,
  /// once, by `write_formatted` as `npy` or `b8`.
  bool streams_samples = false;
  /// Any thread or signal handler may set this. Calls throw `Interrupted` until it is cleared.
  std::atomic<bool> cancelled = false;
};

/// Leaves a call whose context was cancelled. The model can still be used.
struct Interrupted : std::exception {
  [[nodiscard]] const char* what() const noexcept override { return "interrupted"; }
};

}  // namespace qpn
