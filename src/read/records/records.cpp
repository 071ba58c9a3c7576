#include "read/records/records.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace qpn {
namespace {

/// Where decimal commas may be meant, `1.200` may be 1200. Gives the first such text of a column, unless
/// its points are plainly decimal: every number has one, or some number has one that groups no thousands.
std::optional<std::size_t> doubtful_point(std::span<const std::string> texts) {
  const auto has_point = [](const std::string& text) { return text.find('.') != std::string::npos; };
  const auto may_group = [](std::string_view text) {
    if (text.starts_with('-')) text.remove_prefix(1);
    const auto point = text.find('.');
    return point >= 1 && point <= 3 && text.size() == point + 4 && text[0] != '0';
  };
  const auto is_decimal = [&](const std::string& text) { return has_point(text) && !may_group(text); };
  const auto found = std::ranges::find_if(texts, may_group);
  if (found == texts.end() || std::ranges::all_of(texts, has_point) || std::ranges::any_of(texts, is_decimal))
    return std::nullopt;
  return found - texts.begin();
}

}  // namespace

RecordTable::RecordTable(std::string origin, std::vector<std::string> header, Sources* sources)
    : origin_(std::move(origin)), header_(std::move(header)), sources_(sources), columns_(header_.size()) {}

void RecordTable::reserve(std::size_t rows) { codes_.reserve(rows * columns_.size()); }

void RecordTable::add_row(std::span<const std::string_view> cells, std::size_t line, bool are_padded) {
  invariant(cells.size() == columns_.size(), "a row has a cell for each column");
  codes_.resize(codes_.size() + cells.size());
  const auto row = std::span(codes_).last(cells.size());
  for (std::size_t column = 0; column < cells.size(); ++column)
    row[column] = are_padded ? columns_[column].number_of_padded(cells[column])
                             : columns_[column].number_of(cells[column]);
  lines_.push_back(line);
}

void RecordTable::add_blank_rows(std::size_t count) {
  lines_.resize(size() + count);
  codes_.resize(size() * columns_.size());
}

void RecordTable::fill_column(std::size_t column, std::span<const std::string> cells) {
  for (std::size_t row = 0; row < size(); ++row)
    codes_[row * columns_.size() + column] = columns_[column].number_of(trimmed(cells[row]));
}

void RecordTable::fill_column(std::size_t column, std::span<const std::string> texts,
                              std::span<const std::int32_t> cells) {
  // Own codes are kept for the first texts only, so that a column of distinct texts costs each block no more.
  constexpr std::uint32_t unknown = UINT32_MAX;
  std::vector<std::uint32_t> own(std::min(texts.size(), size()) + 1, unknown);
  const std::size_t width = columns_.size();
  for (std::size_t row = 0; row < cells.size(); ++row) {
    const auto place = static_cast<std::size_t>(std::max(cells[row], -1)) + 1;
    std::uint32_t code = place < own.size() ? own[place] : unknown;
    if (code == unknown) [[unlikely]] {
      code = columns_[column].number_of(place == 0 ? "" : trimmed(texts[place - 1]));
      if (place < own.size()) own[place] = code;
    }
    codes_[row * width + column] = code;
  }
}

RecordTable RecordTable::select(std::span<const std::size_t> rows) const {
  RecordTable part(origin_, header_, sources_);
  part.delimiter = delimiter;
  part.header_line = header_line;
  std::vector<std::string_view> cells(header_.size());
  for (const auto row : rows) {
    for (std::size_t column = 0; column < cells.size(); ++column) cells[column] = text(row, column);
    part.add_row(cells, lines_[row]);
  }
  return part;
}

std::optional<std::size_t> RecordTable::find(std::string_view heading) const {
  auto found = std::ranges::find(header_, heading);
  if (found == header_.end()) {
    const auto is_alike = [wanted = folded(heading)](const std::string& each) {
      return folded(each) == wanted;
    };
    if (std::ranges::count_if(header_, is_alike) != 1) return std::nullopt;
    found = std::ranges::find_if(header_, is_alike);
  }
  return found - header_.begin();
}

std::size_t RecordTable::first_row(std::size_t column, std::uint32_t text_code) const {
  std::size_t row = 0;
  while (code(row, column) != text_code) ++row;
  return row;
}

std::vector<double> RecordTable::numbers(std::size_t column) const {
  std::vector<double> distinct, all;
  for (const auto& cell : texts(column)) {
    const auto number = number_in(cell, decimal_point());
    if (!number)
      throw error_at(first_row(column, distinct.size()), column,
                     fmt::format("the column `{}` needs a number, but has {}", header_[column],
                                 cell.empty() ? "an empty cell" : "`" + cell + "`"));
    distinct.push_back(*number);
  }
  if (const auto code = decimal_point() == ',' ? doubtful_point(texts(column)) : std::nullopt)
    throw error_at(
        first_row(column, *code), column,
        fmt::format("the point in `{}` may be decimal, or may group thousands", texts(column)[*code]))
        .hint("write a decimal comma, or save the numbers without separators");
  all.reserve(size());
  for (std::size_t row = 0; row < size(); ++row) all.push_back(distinct[code(row, column)]);
  return all;
}

Error RecordTable::error_at(std::size_t row, std::size_t column, const std::string& message) const {
  if (lines_[row] == 0)
    return {Code::import, fmt::format("{}, in record {} of `{}`", message, first_number + row, origin_)};
  std::vector<std::string> cells;
  for (std::size_t each = 0; each < header_.size(); ++each) cells.push_back(text(row, each));
  return error_in(cells, lines_[row], column, message);
}

Error RecordTable::error_in_header(std::optional<std::size_t> column, const std::string& message) const {
  return header_line == 0 ? Error(Code::import, message) : error_in(header_, header_line, column, message);
}

Error RecordTable::error_in(std::span<const std::string> cells, std::size_t line,
                            std::optional<std::size_t> column, const std::string& message) const {
  std::string row;
  std::size_t begin = 0;
  for (std::size_t each = 0; each < cells.size(); ++each) {
    if (each > 0) row += delimiter;
    if (each == column) begin = row.size();
    row += cells[each];
  }
  const auto end = column ? begin + cells[*column].size() : row.size();
  return error_on_line(line, std::move(row), begin, end, message);
}

Error RecordTable::error_on_line(std::size_t line, std::string text, std::size_t begin, std::size_t end,
                                 const std::string& message) const {
  // The file may have been streamed, so a stand-in with just this line gives the error its place.
  constexpr std::size_t most_lines = 1U << 22U;
  if (sources_ == nullptr || line > most_lines)
    return {Code::import, fmt::format("{}, on line {} of `{}`", message, line, origin_)};
  std::ranges::replace_if(
      text, [](char each) { return each == '\n' || each == '\r'; }, ' ');
  const auto& file = sources_->add(origin_, std::string(line - 1, '\n') + text);
  // Places count from the end, since a source drops a byte order mark at its start.
  const auto place = [&](std::size_t at) {
    return file.text().size() - std::min(text.size() - at, file.text().size());
  };
  return {Code::import, file.span(place(begin), place(end)), fmt::format("{}, on line {}", message, line)};
}

}  // namespace qpn
