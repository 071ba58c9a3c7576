#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>

namespace qpn::tensor {

/// Processes that all make the same calls with the same settings, and share out the slices.
struct Team {
  std::size_t rank = 0;
  std::size_t size = 1;
  /// Copies the bytes of rank `from` over those of every other.
  std::function<void(std::span<std::byte> bytes, std::size_t from)> broadcast;
};

struct Settings {
  /// 0 for all that the machine has.
  unsigned threads = 0;
  /// Bytes that one contraction may hold; 0 for most of what is available.
  std::size_t memory = 0;
  /// If set, is given lines for people on what was pruned and planned, and on what each stage took.
  std::function<void(const std::string& line)> explain;
  /// Plans and explains without contracting. Answers then have the right shape and made-up, positive
  /// numbers, and must not be shown.
  bool plan_only = false;
  Team team;
};

}  // namespace qpn::tensor
