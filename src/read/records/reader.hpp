#pragma once

#include <deque>
#include <exception>

#include "read/records/csv.hpp"
#include "read/records/records.hpp"

namespace qpn {

/// Reads a file of records block by block. Commas, semicolons or tabs separate its cells. Titles above the
/// header, units below it, blank lines and empty rows at the end are skipped. Throws `import` errors.
class RecordReader {
 public:
  /// Reads as far as the header.
  RecordReader(const std::string& path, ByteSource source, Sources* sources);

  /// The next rows, of which there are none at the end.
  RecordTable next(std::size_t most_rows = SIZE_MAX);
  /// Reads what the next call of `next` will give or throw. It leaves the sources alone, so another thread
  /// may do this while the caller uses those.
  void read_ahead(std::size_t most_rows) noexcept;

 private:
  struct Layout;
  RecordReader(const std::string& path, Layout layout, Sources* sources);
  static Layout layout_of(const std::string& path, ByteSource source);

  /// Throws `CsvScanner::Malformed` for a bad row, and stays at it.
  RecordTable read(std::size_t most_rows);
  [[nodiscard]] Error error_in_row(const CsvScanner::Malformed& malformed) const;

  CsvScanner scanner_;
  /// The header, and no rows.
  RecordTable blank_;
  /// The lines of empty rows, which are records only if another row follows.
  std::deque<std::size_t> empty_rows_;
  bool has_row_ = false;
  std::optional<RecordTable> ahead_;
  std::exception_ptr failure_;
};

/// Whether the path's extension is that of a file of records, in any letter case, gzipped or not.
bool holds_records(std::string_view path);

}  // namespace qpn
