#pragma once

#include <compare>
#include <cstdint>

namespace qpn {

enum class FileId : std::uint32_t { none };

/// A range of bytes in a source file. A default span is nowhere.
struct Span {
  FileId file = FileId::none;
  std::uint32_t begin = 0;
  std::uint32_t end = 0;

  [[nodiscard]] bool known() const { return file != FileId::none; }
  [[nodiscard]] Span through(Span last) const { return {file, begin, last.end}; }
  friend auto operator<=>(const Span&, const Span&) = default;
};

}  // namespace qpn
