#pragma once

#include "read/records/csv.hpp"
#include "read/records/records.hpp"

namespace qpn {

/// Reads a file of records block by block. Commas, semicolons or tabs separate its cells. Titles above the
/// header, blank lines and empty rows at the end are skipped. Throws `import` errors.
class RecordReader {
 public:
  /// Reads as far as the header.
  RecordReader(const std::string& path, ByteSource source, Sources* sources);

  /// The next rows, of which there are none at the end.
  RecordTable next(std::size_t most_rows = SIZE_MAX);

 private:
  struct Layout;
  RecordReader(const std::string& path, Layout layout, Sources* sources);
  static Layout layout_of(const std::string& path, ByteSource source);

  bool advance();
  [[nodiscard]] Error error_in_row(const std::string& message) const;

  CsvScanner scanner_;
  /// The header, and no rows.
  RecordTable blank_;
  /// The lines of empty rows, which are records only if another row follows.
  std::deque<std::size_t> empty_rows_;
  bool has_row_ = false;
};

/// Whether the path's extension is that of a file of records, in any letter case, gzipped or not.
bool holds_records(std::string_view path);

}  // namespace qpn
