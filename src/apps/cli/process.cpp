#include "apps/cli/process.hpp"

#include <csignal>
#include <cstdlib>

namespace qpn {

void cancel_on_interrupt(Context& context, bool once) {
  static std::atomic<bool>* cancelled = nullptr;
  cancelled = &context.cancelled;
  struct sigaction action {};
  // A job that the shell started in the background is meant to ignore it.
  if (sigaction(SIGINT, nullptr, &action) == 0 && action.sa_handler == SIG_IGN && once) return;
  action.sa_handler = [](int) { *cancelled = true; };
  action.sa_flags = once ? static_cast<int>(SA_RESETHAND) : 0;
  sigaction(SIGINT, &action, nullptr);
}

void prepare_process() {
  // A bundled ncurses knows only the folder that it was built in.
  setenv("TERMINFO_DIRS", "/etc/terminfo:/lib/terminfo:/usr/share/terminfo", 0);
  // A reader that has had enough, such as `head`, ends the run quietly. Python would leave this ignored.
  std::signal(SIGPIPE, SIG_DFL);
  // A full quota is then an error like any other.
  std::signal(SIGXFSZ, SIG_IGN);
}

}  // namespace qpn
