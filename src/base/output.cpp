#include "base/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <optional>

#include "base/diagnostic.hpp"
#include "base/identity.hpp"

namespace qpn {
namespace {

bool write_all(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const auto written = ::write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return false;
    bytes.remove_prefix(std::max<ssize_t>(written, 0));
  }
  return true;
}

Error unwritable(std::string_view where, int reason) {
  return {Code::output, fmt::format("cannot write {}: {}", where, std::strerror(reason))};
}

/// The descriptor that a path stands for, if it is one of this process's streams.
std::optional<int> stream_at(const std::string& path) {
  struct stat named {};
  if (::stat(path.c_str(), &named) != 0) return std::nullopt;
  int numbered = STDOUT_FILENO;
  for (const std::string_view folder : {"/dev/fd/", "/proc/self/fd/"})
    if (path.starts_with(folder))
      std::from_chars(path.data() + folder.size(), path.data() + path.size(), numbered);
  for (const int descriptor : {numbered, STDERR_FILENO}) {
    struct stat opened {};
    if (::fstat(descriptor, &opened) == 0 && opened.st_dev == named.st_dev && opened.st_ino == named.st_ino)
      return descriptor;
  }
  return std::nullopt;
}

}  // namespace

bool is_stream(const std::string& path) { return stream_at(path).has_value(); }

bool is_replaced_by_writing(const std::string& path) {
  std::error_code absent;
  return std::filesystem::is_regular_file(path, absent) && !is_stream(path);
}

bool is_same_file(const std::string& a, const std::string& b) {
  std::error_code absent;
  return std::filesystem::equivalent(a, b, absent);
}

void write_file(const std::string& path, std::string_view bytes) {
  write_file_in_pieces(path, [&](const ByteSink& put) { put(bytes); });
}

void write_file_in_pieces(const std::string& path, const std::function<void(const ByteSink&)>& produce) {
  const auto where = fmt::format("`{}`", path);
  const auto write_to = [&](int descriptor) {
    produce([&](std::string_view bytes) {
      if (!write_all(descriptor, bytes)) throw unwritable(where, errno);
    });
  };
  if (const auto stream = stream_at(path)) return write_to(*stream);
  struct stat old {};
  const bool exists = ::stat(path.c_str(), &old) == 0;
  if (exists && ::access(path.c_str(), W_OK) != 0) throw unwritable(where, errno);
  // A device or a pipe cannot be replaced, and a link should keep pointing at the file.
  const bool is_direct = exists && !S_ISREG(old.st_mode);
  const auto target = exists && !is_direct ? identity_of(path) : path;
  const auto temporary = is_direct ? target : fmt::format("{}.{}.part", target, ::getpid());
  const int descriptor =
      ::open(temporary.c_str(), O_WRONLY | O_CLOEXEC | (is_direct ? 0 : O_CREAT | O_EXCL), 0666);
  if (descriptor < 0) throw unwritable(where, errno);
  if (exists && !is_direct) ::fchmod(descriptor, old.st_mode);
  try {
    write_to(descriptor);
  } catch (...) {
    ::close(descriptor);
    if (!is_direct) ::unlink(temporary.c_str());
    throw;
  }
  int reason = ::close(descriptor) == 0 ? 0 : errno;
  if (reason == 0 && !is_direct && std::rename(temporary.c_str(), target.c_str()) != 0) reason = errno;
  if (reason == 0) return;
  if (!is_direct) ::unlink(temporary.c_str());
  throw unwritable(where, reason);
}

void write_standard_output(std::string_view bytes) {
  if (!write_all(STDOUT_FILENO, bytes)) throw unwritable("to standard output", errno);
}

}  // namespace qpn
