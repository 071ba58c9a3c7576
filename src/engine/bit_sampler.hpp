#pragma once

#include <cstddef>
#include <cstdint>

namespace qpn {

/// A stream of samples of some bits. It needs nothing else to live on.
class BitSampler {
 public:
  BitSampler() = default;
  BitSampler(const BitSampler&) = delete;
  BitSampler& operator=(const BitSampler&) = delete;
  virtual ~BitSampler() = default;

  /// Writes the next samples, each as a whole number of bytes with its first bit lowest. How they are divided
  /// among calls makes no difference to them.
  virtual void draw(std::size_t count, std::uint8_t* rows) = 0;
};

}  // namespace qpn
