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

/// Converts between byte offsets and points. Ascending offsets take linear time in all, even on one line.
class Positions {
 public:
  explicit Positions(const SourceFile& file) : file_(file) {}

  Point point(std::size_t offset);
  Range range(Span span) { return {point(span.begin), point(span.end)}; }
  /// A point past the end of its line means that end.
  [[nodiscard]] std::size_t offset(Point point) const;

 private:
  const SourceFile& file_;
  std::size_t offset_ = 0;
  Point point_;
};

}  // namespace qpn::lsp
