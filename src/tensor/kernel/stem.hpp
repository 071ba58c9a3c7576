#pragma once

#include <optional>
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

/// What takes cotangents back through a pass.
struct ReversePass {
  static constexpr std::size_t constant = -1;

  struct Gate {
    GateKernel transpose;
    /// The conjugate of that, if the pass is in place.
    std::optional<GateKernel> adjoint;
    /// Where its cotangent starts among those of all the gates, or `constant` if it needs none.
    std::size_t start;
  };
  std::vector<Gate> gates;
  /// Of those cotangents.
  std::size_t entries = 0;
};

template <class T>
struct ReverseOperands {
  /// The stem as it was before the pass. If `undone` is given, as it is after it; it is then taken back to
  /// there, which needs all the gates to be unitary and in place.
  const T* stem;
  T* undone;
  /// The cotangents of the stem, and those of the gates. `before` may be `after`, or null if it is not
  /// wanted.
  const T* after;
  T* before;
  T* gates;
};

template <class T>
void run_reverse_pass(const StemPass& pass, const ReversePass& reverse, const ReverseOperands<T>& operands,
                      const KernelResources& resources);

}  // namespace qpn::tensor
