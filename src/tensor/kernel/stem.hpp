#pragma once

#include <vector>

#include "tensor/kernel/gate.hpp"
#include "tensor/kernel/product.hpp"

namespace qpn::tensor {

/// A pass over a stem, with its indices turned into strides.
struct StemPass {
  /// A block's axes, with `a` in the stem and `c` in packets: as it is loaded, and as it is stored.
  Axes loaded;
  Axes stored;
  /// The axes that number the blocks, with `a` in the stem before and `c` in the stem after: those that no
  /// gate has, and those in which some are diagonal.
  Axes blocks;
  Axes selectors;
  std::vector<GateKernel> gates;
  /// The most that a block has at any time.
  std::size_t packets = 0;
};

/// `after` may be `before` if each block is stored where it was loaded.
template <class T>
void run_pass(const StemPass& pass, const T* before, T* after, const KernelResources& resources);

}  // namespace qpn::tensor
