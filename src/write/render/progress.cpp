#include "write/render/progress.hpp"

#include <fmt/format.h>

#include <cstdio>

namespace qpn {

void Progress::update(double share) {
  const auto now = Clock::now();
  if (share < share_) started_ = now;
  share_ = share;
  if (share >= 1) return clear();
  if (share <= 0 || !is_due()) return;
  const double seconds_left = std::chrono::duration<double>(now - started_).count() * (1 - share) / share;
  const auto left = seconds_left < 100 ? fmt::format("{:.0f} s", seconds_left + 0.5)
                                       : fmt::format("{:.0f} min", seconds_left / 60);
  show(fmt::format("{:3.0f}% done, about {} left", 100 * share, left));
}

void Progress::update(const std::string& status) {
  if (is_due()) show(status);
}

bool Progress::is_due() const {
  using namespace std::chrono_literals;
  const auto now = Clock::now();
  return now - started_ >= 1s && now - shown_ >= 100ms;
}

void Progress::show(const std::string& line) {
  std::fputs(fmt::format("\r{}\x1b[K", line).c_str(), stderr);
  shown_ = Clock::now();
  is_showing_ = true;
}

void Progress::clear() {
  if (is_showing_) std::fputs("\r\x1b[K", stderr);
  *this = {};
}

std::string time_since(std::chrono::steady_clock::time_point start) {
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return seconds < 0.999 ? fmt::format("took {:.3g} ms", 1000 * seconds)
                         : fmt::format("took {:.2f} s", seconds);
}

}  // namespace qpn
