#pragma once

#include <cstdint>

namespace qpn::engine::stabilizer {

/// The n-th number of SplitMix64 (Steele, Lea and Flood, 2014).
constexpr std::uint64_t scrambled(std::uint64_t n) {
  n *= 0x9E3779B97F4A7C15ULL;
  n = (n ^ (n >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  n = (n ^ (n >> 27U)) * 0x94D049BB133111EBULL;
  return n ^ (n >> 31U);
}

/// That generator, which gives the same numbers on every platform, in about a nanosecond each.
class Random {
 public:
  explicit Random(std::uint64_t seed) : count_(scrambled(seed)) {}

  std::uint64_t bits() { return scrambled(++count_); }
  /// In (0, 1].
  double uniform() { return static_cast<double>(static_cast<std::int64_t>(bits() >> 11U) + 1) * 0x1p-53; }

 private:
  std::uint64_t count_;
};

}  // namespace qpn::engine::stabilizer
