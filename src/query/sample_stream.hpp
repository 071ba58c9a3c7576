#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>

namespace qpn {

/// Some samples, one after another, in just one of two forms.
struct SampleBlock {
  std::size_t count = 0;
  /// The position of each name's label.
  std::span<const std::uint32_t> positions;
  /// For names with two labels: whole bytes for each sample, with the first name in the lowest bit.
  std::span<const std::uint8_t> bits;
};

/// Draws samples that may be too many to hold, and hands them over block by block. It can be called once.
using SampleStream = std::function<void(const std::function<void(const SampleBlock&)>& take)>;

}  // namespace qpn
