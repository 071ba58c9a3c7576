#include "base/pages.hpp"

#include <sys/mman.h>

#include <memory>

namespace qpn {

void prefer_huge_pages([[maybe_unused]] std::span<std::byte> bytes) {
#ifdef MADV_HUGEPAGE
  void* start = bytes.data();
  std::size_t size = bytes.size();
  if (std::align(huge_page, huge_page, start, size) != nullptr)
    madvise(start, size / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

}  // namespace qpn
