#include "read/records/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "read/records/cells.hpp"

namespace qpn {
namespace {

using Row = std::vector<std::string>;

/// The first rows of a file, as one delimiter splits them.
struct Sample {
  char delimiter;
  std::vector<Row> rows;
  /// The commonest number of cells, and how many rows have it.
  std::size_t width = 1, agreeing = 0;
};

/// Joins the pieces of a name such as `S[0, 1]`, which is often typed without quotes.
Row with_whole_names(std::span<const std::string_view> cells) {
  Row row;
  for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
    auto& name = row.emplace_back(*cell);
    if (name.find('[') == std::string::npos || name.find(']') != std::string::npos) continue;
    const auto last =
        std::find_if(cell + 1, cells.end(), [](std::string_view piece) { return !number_in(piece); });
    if (last == cells.end() || !last->ends_with(']') || !number_in(last->substr(0, last->size() - 1)))
      continue;
    while (cell != last) name.append(", ").append(*++cell);
  }
  return row;
}

Sample sample_of(std::string_view start, char delimiter) {
  constexpr std::size_t most_rows = 100;
  Sample sample{delimiter};
  CsvScanner scanner(bytes_of(start), delimiter);
  std::map<std::size_t, std::size_t> widths;
  try {
    while (sample.rows.size() < most_rows && scanner.next())
      ++widths[sample.rows.emplace_back(with_whole_names(scanner.cells())).size()];
  } catch (const CsvScanner::Malformed&) {  // NOLINT(bugprone-empty-catch): the reading proper reports it.
  }
  for (const auto& [width, count] : widths)
    if (count >= sample.agreeing) std::tie(sample.width, sample.agreeing) = std::pair(width, count);
  return sample;
}

/// Whether a row has different words, none of which comes again in its column.
bool looks_like_header(std::span<const Row> rows) {
  const auto& first = rows.front();
  for (std::size_t column = 0; column < first.size(); ++column) {
    const auto repeats = [&](const Row& row) { return column < row.size() && row[column] == first[column]; };
    if (!first[column].empty() && (number_in(first[column]) || std::ranges::any_of(rows.subspan(1), repeats)))
      return false;
  }
  return std::set(first.begin(), first.end()).size() > first.size() / 2;
}

/// A title is narrower than the table, or is padded to its width with empty cells.
std::size_t title_rows(const Sample& sample) {
  const auto filled = [](const Row& row) { return row.size() - std::ranges::count(row, ""); };
  const auto may_be_header = [&](const Row& row) {
    return row.size() == sample.width && (filled(row) > 1 || (!row.back().empty() && sample.width <= 2));
  };
  const auto header = std::ranges::find_if(sample.rows, may_be_header);
  if (header == sample.rows.end()) return 0;
  // Several cells above it may rather be a header whose rows are ragged.
  const auto wide =
      std::find_if(sample.rows.begin(), header, [&](const Row& row) { return filled(row) > 1; });
  return (looks_like_header({header, sample.rows.end()}) ? header : wide) - sample.rows.begin();
}

/// Whether the first of these rows has only units, such as `-` or `(kg)`, above columns of numbers.
bool starts_with_units(std::span<const Row> rows, char delimiter) {
  bool is_marked = false;
  for (std::size_t column = 0; !rows.empty() && column < rows[0].size(); ++column) {
    const auto& cell = rows[0][column];
    if (cell.empty()) continue;
    const auto has_number = [&](const Row& row) {
      return column < row.size() && number_in(row[column], decimal_point_of(delimiter));
    };
    const auto has_text = [&](const Row& row) {
      return column < row.size() && !marks_unobserved(row[column]) && !has_number(row);
    };
    if (!has_text(rows[0]) || std::ranges::any_of(rows.subspan(1), has_text) ||
        std::ranges::none_of(rows, has_number))
      return false;
    is_marked = is_marked || cell == "-" ||
                ((cell[0] == '(' || cell[0] == '[') &&
                 std::ranges::none_of(cell, [](char c) { return '0' <= c && c <= '9'; }));
  }
  return is_marked;
}

}  // namespace

struct RecordReader::Layout {
  ByteSource source;
  char delimiter;
  std::size_t title_rows;
  bool has_units;
};

RecordReader::Layout RecordReader::layout_of(const std::string& path, ByteSource source) {
  constexpr std::size_t sample_bytes = 1U << 18U;
  const auto start = std::make_shared<std::string>(sample_bytes, '\0');
  start->resize(source(*start));
  if (start->starts_with("\xFF\xFE") || start->starts_with("\xFE\xFF") ||
      start->find('\0') != std::string::npos)
    throw Error(Code::import, fmt::format("`{}` is UTF-16, or is not text", path))
        .hint("save it as CSV in UTF-8");
  if (start->starts_with("\xEF\xBB\xBF")) start->erase(0, 3);

  Sample best = sample_of(*start, ',');
  const auto merit = [](const Sample& sample) {
    return std::tuple(sample.width > 1, sample.agreeing, sample.width);
  };
  for (const char delimiter : {';', '\t'})
    if (auto other = sample_of(*start, delimiter); merit(other) > merit(best)) best = std::move(other);
  ByteSource whole = [start, first = bytes_of(*start), rest = std::move(source)](std::span<char> into) {
    const auto count = first(into);
    return count + rest(into.subspan(count));
  };
  const auto titles = title_rows(best);
  const auto body = std::span(best.rows).subspan(std::min(titles + 1, best.rows.size()));
  return {std::move(whole), best.delimiter, titles, starts_with_units(body, best.delimiter)};
}

RecordReader::RecordReader(const std::string& path, ByteSource source, Sources* sources)
    : RecordReader(path, layout_of(path, std::move(source)), sources) {}

RecordReader::RecordReader(const std::string& path, Layout layout, Sources* sources)
    : scanner_(std::move(layout.source), layout.delimiter), blank_(path, {}, sources) {
  try {
    for (std::size_t row = 0; row <= layout.title_rows; ++row)
      if (!scanner_.next())
        throw Error(Code::import, fmt::format("`{}` is empty, and needs a header of names", path));
  } catch (const CsvScanner::Malformed& malformed) {
    throw error_in_row(malformed);
  }
  blank_ = RecordTable(path, with_whole_names(scanner_.cells()), sources);
  blank_.delimiter = layout.delimiter;
  blank_.header_line = scanner_.line();
  if (layout.has_units) scanner_.next();
}

Error RecordReader::error_in_row(const CsvScanner::Malformed& malformed) const {
  constexpr std::size_t most_shown = 4096;
  const auto text = scanner_.text().substr(0, std::min(scanner_.text().find_first_of("\r\n"), most_shown));
  auto error = blank_.error_on_line(scanner_.line(), std::string(text), 0, text.size(), malformed.why);
  error.diagnostic.code = malformed.code;
  return error;
}

void RecordReader::read_ahead(std::size_t most_rows) noexcept {
  try {
    ahead_ = read(most_rows);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

RecordTable RecordReader::next(std::size_t most_rows) {
  try {
    if (failure_) std::rethrow_exception(failure_);
    return ahead_ ? *std::exchange(ahead_, std::nullopt) : read(most_rows);
  } catch (const CsvScanner::Malformed& malformed) {
    throw error_in_row(malformed);
  }
}

RecordTable RecordReader::read(std::size_t most_rows) {
  auto table = blank_;
  const auto width = table.header().size();
  if (most_rows != SIZE_MAX) table.reserve(most_rows);
  while (table.size() < most_rows && (has_row_ || scanner_.next())) {
    const auto& cells = scanner_.cells();
    has_row_ = !std::ranges::all_of(cells, &std::string_view::empty);
    if (!has_row_) {
      if (cells.size() == width) empty_rows_.push_back(scanner_.line());
    } else if (!empty_rows_.empty()) {
      table.add_row(std::vector<std::string_view>(width), empty_rows_.front());
      empty_rows_.pop_front();
    } else if (cells.size() != width) {
      throw CsvScanner::Malformed{
          fmt::format("this row has {}, but the header has {}", counted(cells.size(), "cell"), width)};
    } else {
      table.add_row(cells, scanner_.line(), scanner_.padding() >= TextSet::padded_size);
      has_row_ = false;
    }
  }
  return table;
}

bool holds_records(std::string_view path) {
  auto name = folded(path);
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".csv") || name.ends_with(".tsv") || name.ends_with(".txt");
}

}  // namespace qpn
