#pragma once

#include "base/sources.hpp"

namespace qpn::lsp {

/// A place as the protocol counts it: from 0, and in UTF-16 code units.
struct Point {
  std::size_t line = 0;
  std::size_t character = 0;
  friend auto operator<=>(const Point&, const Point&) = default;
};

struct Range {
  Point start;
  Point end;
};

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Converts between byte offsets and points. Ascending offsets take linear time in all, even on one line.
class Positions {
 public:
  /// `has_mark` if the editor's text starts with a byte order mark, which it counts and the file has dropped.
  explicit Positions(const SourceFile& file, bool has_mark = false) : file_(file), has_mark_(has_mark) {}

  Point point(std::size_t offset);
  Range range(Span span) { return {point(span.begin), point(span.end)}; }
  /// A point past the end of its line means that end.
  [[nodiscard]] std::size_t offset(Point point) const;

 private:
  const SourceFile& file_;
  bool has_mark_;
  std::size_t offset_ = 0;
  Point point_;
};

}  // namespace qpn::lsp
