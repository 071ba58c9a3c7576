#include "query/bound/solvers/library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/context.hpp"
#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"

namespace qpn::bound {

SolverLibrary::SolverLibrary(const char* path) : handle_(dlopen(path, RTLD_LAZY | RTLD_LOCAL)) {
  if (handle_ == nullptr) throw Error(Code::import, fmt::format("cannot load a solver: {}", dlerror()));
}

void* SolverLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  invariant(address != nullptr, "a solver's library has the functions of its header");
  return address;
}

void report_progress(double share) {
  if (const auto& progress = current_context().progress) call_back(progress, std::clamp(share, 0.0, 1.0));
  check_interrupt();
}

}  // namespace qpn::bound
