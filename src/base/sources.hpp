#pragma once

#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "base/span.hpp"

namespace qpn {

/// A place as people count it: from 1, and in characters.
struct Position {
  std::size_t line = 1;
  std::size_t column = 1;
};

class SourceFile {
 public:
  /// Drops a byte order mark.
  SourceFile(FileId id, std::string path, std::string text);

  [[nodiscard]] FileId id() const { return id_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  [[nodiscard]] Span span(std::size_t begin, std::size_t end) const;

  [[nodiscard]] Position position(std::size_t offset) const;
  /// Where a line, counted from 1, starts; past the last line, the end of the text.
  [[nodiscard]] std::size_t line_start(std::size_t line) const;
  /// A line without its ending.
  [[nodiscard]] std::string_view line(std::size_t line) const;

 private:
  const std::vector<std::size_t>& line_starts() const;

  FileId id_;
  std::string path_;
  std::string text_;
  mutable std::vector<std::size_t> line_starts_;
};

/// Every text that a span may point into. Files never move.
class Sources {
 public:
  const SourceFile& add(std::string path, std::string text);
  /// Gives a file's place to another text. Nothing may still point into the old one.
  void replace(FileId id, std::string path, std::string text);
  /// Whether a span is in one of these texts. That of a net from another model need not be.
  [[nodiscard]] bool has(Span span) const;
  [[nodiscard]] const SourceFile& file(FileId id) const;
  [[nodiscard]] std::string_view text(Span span) const;

 private:
  std::deque<SourceFile> files_;
};

}  // namespace qpn
