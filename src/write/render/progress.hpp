#pragma once

#include <chrono>
#include <string>

namespace qpn {

/// Shows, on a terminal, how far work that has lasted over a second has come.
class Progress {
 public:
  void update(double share);
  void update(const std::string& status);
  /// Removes the line, and starts the clock again.
  void clear();

 private:
  using Clock = std::chrono::steady_clock;
  [[nodiscard]] bool is_due() const;
  void show(const std::string& line);

  Clock::time_point started_ = Clock::now();
  Clock::time_point shown_ = started_;
  double share_ = 0;
  bool is_showing_ = false;
};

/// "took 1.5 ms".
std::string time_since(std::chrono::steady_clock::time_point start);

}  // namespace qpn
