#include "base/loader.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"

namespace qpn {

std::string read_file(const std::string& path) {
  const auto unreadable = [&](std::string_view reason) {
    return Error(Code::import, fmt::format("cannot read `{}`: {}", path, reason));
  };
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      path == "-" ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path.c_str(), "rb"), gzclose);
  if (!file) throw unreadable(std::strerror(errno));

  constexpr unsigned block = 1U << 16U;
  gzbuffer(file.get(), block / 2);
  std::string text;
  for (int count = block; count == block;) {
    const auto start = text.size();
    if (start > limits::file_bytes)
      throw Error(Code::limit, fmt::format("`{}` is larger than {} MiB", path, limits::file_bytes >> 20U));
    text.resize(start + block);
    count = gzread(file.get(), text.data() + start, block);
    text.resize(start + std::max(count, 0));
  }
  int status = Z_OK;
  gzerror(file.get(), &status);
  if (status == Z_ERRNO) throw unreadable(std::strerror(errno));
  if (status != Z_OK) throw unreadable("its compressed data is damaged or cut short");
  return text;
}

}  // namespace qpn
