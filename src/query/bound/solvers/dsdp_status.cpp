#include "query/bound/solvers/dsdp_status.hpp"

#include <array>
#include <cstddef>
#include <cstdint>

#include "base/diagnostic.hpp"

namespace qpn::bound {
namespace {

using Invert = int (*)(void* matrix);

/// The start of `DSDPDualMat_Ops`, whose header conda-forge does not install.
struct DualOperations {
  int id;
  std::array<void (*)(), 5> others;
  Invert invert;
};

/// One kind of dense matrix. All matrices of a kind share their operations, which a small pair leads us to.
struct DenseKind {
  DenseKind(const LazyLibrary& library, const char* maker) {
    using Make = int (*)(int, DualOperations**, void**, DualOperations**, void**);
    const int status =
        reinterpret_cast<Make>(library.symbol(maker))(2, &operations[0], &pair[0], &operations[1], &pair[1]);
    invariant(status == 0, "DSDP makes a matrix of two rows");
    original = operations[0]->invert;
  }

  std::array<DualOperations*, 2> operations{};
  std::array<void*, 2> pair{};
  Invert original;
};

[[gnu::noinline]] void clear_stack() {
  std::array<volatile std::uint64_t, 256> words;
  for (auto& word : words) word = 0;
}

/// The gap puts the routine's frame well inside what `clear_stack` has cleared.
[[gnu::noinline]] int invert_deeper(Invert invert, void* matrix) {
  std::array<volatile int, 64> gap;
  gap[0] = invert(matrix);
  return gap[0];
}

template <std::size_t which>
void guard_kind(const LazyLibrary& library, const char* maker) {
  static const DenseKind kind(library, maker);
  for (auto* operations : kind.operations) {
    operations->invert = [](void* matrix) {
      clear_stack();
      return invert_deeper(kind.original, matrix);
    };
  }
}

}  // namespace

void guard_inversions(const LazyLibrary& library) {
  guard_kind<0>(library, "DSDPLAPACKSUDualMatCreate2P");
  guard_kind<1>(library, "DSDPLAPACKPUDualMatCreate2");
}

}  // namespace qpn::bound
