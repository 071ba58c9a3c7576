#include <dlfcn.h>
#include <doctest/doctest.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

namespace {

/// All that a library might change for the program round it.
std::vector<std::string> state_of_process() {
  std::vector<std::string> state;
  for (char** entry = environ; *entry != nullptr; ++entry) state.emplace_back(*entry);
  std::error_code absent;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", absent))
    state.push_back(thread.path());
  for (int number = 1; number <= SIGSYS; ++number) {
    struct sigaction action {};
    sigaction(number, nullptr, &action);
    state.push_back(std::to_string(reinterpret_cast<std::uintptr_t>(action.sa_handler)));
  }
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  const volatile double least = std::numeric_limits<double>::min();
  state.insert(state.end(),
               {std::to_string(stack.rlim_cur), std::to_string(std::fegetround()),
                std::setlocale(LC_ALL, nullptr), least / 2 > 0 ? "gradual underflow" : "flush to zero"});
  return state;
}

TEST_CASE("loading the library changes nothing in the process") {
  const auto before = state_of_process();
  REQUIRE(dlopen(QPN_LIBRARY, RTLD_NOW) != nullptr);
  CHECK(state_of_process() == before);
}

}  // namespace
