#pragma once

#include <functional>
#include <string>

namespace qpn {

/// Gives the bytes of a file, or throws an `Error`. Editors and tests pass their own.
using Loader = std::function<std::string(const std::string& path)>;

/// Reads a file from disk, decompressing it if it is gzipped. `-` is standard input.
std::string read_file(const std::string& path);

}  // namespace qpn
