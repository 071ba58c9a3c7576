#include "apps/cli/process.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "base/stack.hpp"

namespace qpn {
namespace {

void widen_stack() {
  constexpr rlim_t wanted = stack_bytes;
  rlimit limit{};
  if (getrlimit(RLIMIT_STACK, &limit) != 0 || limit.rlim_cur >= wanted) return;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  setrlimit(RLIMIT_STACK, &limit);
}

}  // namespace

void prepare_process() {
  widen_stack();
  // A bundled ncurses knows only the folder that it was built in.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  // A closed pipe or a full quota is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace qpn
