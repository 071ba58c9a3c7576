#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace qpn {

/// Gives the bytes of a file, or throws an `Error`. Editors and tests pass their own.
using Loader = std::function<std::string(const std::string& path)>;

/// Fills a buffer with the next bytes of a text, and says how many: fewer only at its end.
using ByteSource = std::function<std::size_t(std::span<char>)>;

/// Opens a file on disk, decompressing it if it is gzipped. `-` is standard input.
ByteSource open_file(const std::string& path);
/// The text must outlive the source.
ByteSource bytes_of(std::string_view text);

/// All of what `open_file` gives.
std::string read_file(const std::string& path);

}  // namespace qpn
