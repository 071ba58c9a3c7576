#pragma once

#include <cstdint>
#include <forward_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/loader.hpp"

namespace qpn {

/// Splits delimited text into rows of cells, as RFC 4180 says, and trims the spaces round them. It holds only
/// a little of the text at a time.
class CsvScanner {
 public:
  /// Thrown for a row that cannot be split.
  struct Malformed {
    std::string why;
    Code code = Code::import;
  };

  CsvScanner(ByteSource source, char delimiter);

  /// Moves to the next row that is not a blank line, if there is one.
  bool next();
  /// These are valid until the next row.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::string_view text() const {
    return std::string_view(buffer_).substr(start_, end_ - start_);
  }
  /// How many bytes may be read past the end of each cell.
  [[nodiscard]] std::size_t padding() const { return unescaped_.empty() ? buffer_.size() - end_ : 0; }
  /// Where the row starts, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  /// False if the row goes on past the buffer.
  bool split();
  bool split_plain();
  bool quoted_cell(std::size_t& at);
  void refill();

  ByteSource source_;
  char delimiter_;
  std::string buffer_;
  bool has_all_ = false;
  /// The row in hand, with its line break.
  std::size_t start_ = 0, end_ = 0;
  std::size_t line_ = 1, line_breaks_ = 0;
  std::vector<std::string_view> cells_;
  /// A bit for each byte of a plain row.
  std::vector<std::uint64_t> delimiters_;
  std::forward_list<std::string> unescaped_;
};

}  // namespace qpn
