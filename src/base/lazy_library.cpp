#include "base/lazy_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <sched.h>

#include <algorithm>

#include "base/diagnostic.hpp"

namespace qpn {
namespace {

/// As it is loaded, OpenBLAS starts a spinning thread for each core that this thread may use. So that is one
/// core.
void* load_on_one_core(const char* path) {
#ifdef __linux__
  cpu_set_t allowed, one;
  CPU_ZERO(&one);
  CPU_SET(std::max(sched_getcpu(), 0), &one);
  const bool is_narrowed =
      sched_getaffinity(0, sizeof allowed, &allowed) == 0 && sched_setaffinity(0, sizeof one, &one) == 0;
  void* handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
  if (is_narrowed) sched_setaffinity(0, sizeof allowed, &allowed);
  return handle;
#else
  return dlopen(path, RTLD_LAZY | RTLD_LOCAL);
#endif
}

}  // namespace

LazyLibrary::LazyLibrary(const char* path) : handle_(load_on_one_core(path)) {
  if (handle_ == nullptr) throw Error(Code::import, fmt::format("cannot load a library: {}", dlerror()));
}

void* LazyLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  invariant(address != nullptr, "a library has the functions of its header");
  return address;
}

}  // namespace qpn
