#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/sources.hpp"
#include "read/records/cells.hpp"
#include "read/records/text_set.hpp"

namespace qpn {

/// Rows of cells under a header: a file, or one block of it. Each column keeps each of its texts once.
class RecordTable {
 public:
  /// `origin` is the file's path, for messages. Errors get their place in `sources`, unless that is null.
  RecordTable(std::string origin, std::vector<std::string> header, Sources* sources = nullptr);

  void reserve(std::size_t rows);
  /// `line` is 0 for a row that comes from no file. Cells are quicker if they are padded, as `TextSet` says.
  void add_row(std::span<const std::string_view> cells, std::size_t line = 0, bool are_padded = false);
  /// Rows that come from no file, whose every column is then filled once.
  void add_blank_rows(std::size_t count);
  void fill_column(std::size_t column, std::span<const std::string> cells);
  /// Each cell is a position in `texts`, or negative if it is empty.
  void fill_column(std::size_t column, std::span<const std::string> texts,
                   std::span<const std::int32_t> cells);
  /// The same table with just these rows.
  [[nodiscard]] RecordTable select(std::span<const std::size_t> rows) const;

  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] const std::string& origin() const { return origin_; }
  [[nodiscard]] const std::vector<std::string>& header() const { return header_; }
  /// The column with this heading, in any letter case unless that tells two apart.
  [[nodiscard]] std::optional<std::size_t> find(std::string_view heading) const;

  /// The different texts of a column, in order of first occurrence.
  [[nodiscard]] const std::vector<std::string>& texts(std::size_t column) const {
    return columns_[column].texts();
  }
  /// Which of them a cell has.
  [[nodiscard]] std::uint32_t code(std::size_t row, std::size_t column) const {
    return codes_[row * header_.size() + column];
  }
  [[nodiscard]] const std::string& text(std::size_t row, std::size_t column) const {
    return texts(column)[code(row, column)];
  }
  /// The first row in which a column has one of its texts.
  [[nodiscard]] std::size_t first_row(std::size_t column, std::uint32_t text_code) const;
  /// Throws an `import` error for a cell that is no number, or may be either of two.
  [[nodiscard]] std::vector<double> numbers(std::size_t column) const;

  /// An `import` error that marks a cell, or a heading.
  [[nodiscard]] Error error_at(std::size_t row, std::size_t column, const std::string& message) const;
  [[nodiscard]] Error error_in_header(std::optional<std::size_t> column, const std::string& message) const;
  /// The same for a part of any line of the file.
  [[nodiscard]] Error error_on_line(std::size_t line, std::string text, std::size_t begin, std::size_t end,
                                    const std::string& message) const;

  char delimiter = ',';
  std::size_t header_line = 0;
  /// How many records come before these, if they are a block of columns in memory.
  std::size_t first_number = 0;
  [[nodiscard]] char decimal_point() const { return decimal_point_of(delimiter); }

 private:
  [[nodiscard]] Error error_in(std::span<const std::string> cells, std::size_t line,
                               std::optional<std::size_t> column, const std::string& message) const;

  std::string origin_;
  std::vector<std::string> header_;
  Sources* sources_;
  std::vector<TextSet> columns_;
  std::vector<std::uint32_t> codes_;
  std::vector<std::size_t> lines_;
};

}  // namespace qpn
