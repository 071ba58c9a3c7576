#include "apps/mpi/messages.hpp"

#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

namespace qpn::mpi {
namespace {

/// Standard output is a terminal, which `mpirun` removes when it has read to the end. It never does if a
/// wrapper script has it open too, but two seconds are ample for the little that a terminal buffers.
void close_output_and_wait() {
  using namespace std::chrono_literals;
  const int terminal = open("/proc/self/fd/1", O_PATH | O_CLOEXEC);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  const auto deadline = std::chrono::steady_clock::now() + 2s;
  struct stat node {};
  while (fstat(terminal, &node) == 0 && node.st_nlink > 0 && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(1ms);
}

}  // namespace

void hold_messages() {
  static std::array<char, std::size_t{1} << 26U> held;
  if (std::getenv("PRTE_LAUNCHED") != nullptr && isatty(STDOUT_FILENO) != 0)
    std::setvbuf(stderr, held.data(), _IOFBF, held.size());
}

void flush_streams() {
  std::fflush(stdout);
  if (__fpending(stderr) > 0) close_output_and_wait();
  std::fflush(stderr);
}

}  // namespace qpn::mpi
