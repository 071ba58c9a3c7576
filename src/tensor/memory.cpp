#include "tensor/memory.hpp"

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <optional>
#include <string>

#include "base/diagnostic.hpp"
#include "base/pages.hpp"
#include "tensor/units.hpp"

namespace qpn::tensor {
namespace {

/// The number after the word `key` in a file, or its first word if there is no key.
std::optional<double> number_in(const std::filesystem::path& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string word; !key.empty() && file >> word && word != key;) {
  }
  double number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

/// Where one version of control groups keeps its figures.
struct GroupFiles {
  const char* folder;
  const char* limit;
  const char* usage;
  const char* reclaimable;
};

/// The least room in the group and in those above it.
double room_in_group(const std::filesystem::path& root, std::filesystem::path group, const GroupFiles& files,
                     double room) {
  for (;; group = group.parent_path()) {
    const std::filesystem::path folder = root / files.folder / group;
    if (const auto limit = number_in(folder / files.limit)) {
      const double used = number_in(folder / files.usage).value_or(0) -
                          number_in(folder / "memory.stat", files.reclaimable).value_or(0);
      room = std::min(room, *limit - used);
    }
    if (group.empty()) return room;
  }
}

}  // namespace

std::size_t default_memory(const std::filesystem::path& root) {
  const double physical =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  double room = 1024 * number_in(root / "proc/meminfo", "MemAvailable:").value_or(physical / 1024);

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const auto group = std::filesystem::path(line.substr(line.find('/') + 1)).relative_path();
    if (line.starts_with("0::")) {
      room = room_in_group(root, group, {"sys/fs/cgroup", "memory.max", "memory.current", "inactive_file"},
                           room);
    } else if (line.find(":memory:") != std::string::npos) {
      room = room_in_group(
          root, group,
          {"sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"},
          room);
    }
  }

  for (const auto& [resource, key] : {std::pair{RLIMIT_AS, "VmSize:"}, std::pair{RLIMIT_DATA, "VmData:"}}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    // Each thread's stack, heap and GEMM buffer take addresses that they hardly use.
    const double taken = 1024 * number_in(root / "proc/self/status", key).value_or(0);
    room = std::min(room, 0.7 * (static_cast<double>(limit.rlim_cur) - taken));
  }
  return static_cast<std::size_t>(std::max(0.8 * room, 1.0));
}

void* Buffer::reserve_bytes(std::size_t bytes) {
  if (bytes <= bytes_) return start_;
  release();
  const std::size_t alignment = bytes >= huge_page / 2 ? huge_page : 64;
  const std::size_t rounded = (bytes + alignment - 1) / alignment * alignment;
  start_ = std::aligned_alloc(alignment, rounded);
  if (start_ == nullptr) {
    throw Error(Code::limit,
                fmt::format("the system refused {} of memory", show_bytes(static_cast<double>(bytes))))
        .hint("a lower `--memory` trades time for memory");
  }
  bytes_ = rounded;
  prefer_huge_pages({static_cast<std::byte*>(start_), bytes_});
  return start_;
}

void Buffer::release() {
  std::free(start_);
  start_ = nullptr;
  bytes_ = 0;
}

}  // namespace qpn::tensor
