#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "write/render/record_rows.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

using Ink = Terminal::Ink;

/// Cells in rows of equal length, set in aligned columns.
class Columns {
 public:
  explicit Columns(std::size_t count) : widths_(count) {}

  void add(std::string_view cell) {
    const auto start = cells_.size();
    const bool is_plain =
        std::ranges::all_of(cell, [](char letter) { return letter >= ' ' && letter <= '~'; });
    is_plain ? cells_.append(cell) : cells_.append(printable(cell));
    const auto bytes = cells_.size() - start;
    const auto width = is_plain ? bytes : width_of(std::string_view(cells_).substr(start));
    sizes_.push_back({static_cast<std::uint32_t>(bytes), static_cast<std::uint32_t>(width)});
    widths_[column_] = std::max(widths_[column_], width);
    if (++column_ == widths_.size()) column_ = 0;
  }

  /// With `terminal`, the first row is a heading.
  [[nodiscard]] std::string text(std::string_view indent, const Terminal* terminal,
                                 bool to_the_right = false) const {
    constexpr std::size_t gap = 2;
    std::string result, line;
    const char* cell = cells_.data();
    for (std::size_t first = 0; first < sizes_.size(); first += widths_.size()) {
      const auto row = std::span(sizes_).subspan(first, widths_.size());
      std::size_t length = 0, at = 0;
      for (std::size_t i = 0; i < row.size(); ++i) length += row[i].bytes + widths_[i] - row[i].width + gap;
      line.assign(length, ' ');
      for (std::size_t i = 0; i < row.size(); cell += row[i++].bytes) {
        const auto padding = widths_[i] - row[i].width;
        std::copy_n(cell, row[i].bytes, &line[at + (to_the_right ? padding : 0)]);
        at += row[i].bytes + padding + gap;
      }
      line.erase(line.find_last_not_of(' ') + 1);
      if (first == 0 && terminal != nullptr) line = terminal->paint(Ink::faint, line);
      result.append(indent).append(line) += '\n';
    }
    return result;
  }

 private:
  struct Size {
    std::uint32_t bytes;
    std::uint32_t width;
  };
  std::string cells_;
  std::vector<Size> sizes_;
  std::vector<std::size_t> widths_;
  /// That of the next cell.
  std::size_t column_ = 0;
};

std::string bar(double probability) {
  constexpr int full_width = 24;
  static constexpr std::array parts = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<int>(std::lround(std::clamp(probability, 0.0, 1.0) * full_width * 8));
  std::string text;
  for (int i = 0; i < eighths / 8; ++i) text += "█";
  return text + parts.at(eighths % 8);
}

std::string matrix_text(const Matrix& matrix, std::string_view indent) {
  Columns columns(matrix.columns);
  for (const auto entry : matrix.entries) columns.add(number_text(entry));
  return columns.text(indent, nullptr, true);
}

std::string label_text(const Variable& variable, std::uint32_t position) {
  return variable.sort.label(position).text();
}

std::string item_text(const Items& items, std::size_t item) {
  if (items.is_missing(item)) return "impossible";
  const auto tiny = items.tiny(item);
  return tiny ? scaled_text(*tiny, 6) : full_text(items.at(item));
}

std::string indented(std::string_view lines, std::string_view indent) {
  std::string text;
  while (!lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n'));
    text.append(indent).append(printable(line)) += '\n';
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return text;
}

std::string matrices_text(const Result& table, Terminal terminal) {
  std::string text;
  if (!table.qubits.empty())
    text = "  " +
           terminal.paint(Ink::faint, printable(fmt::format("over {}", fmt::join(table.qubits, ", ")))) +
           "\n";
  for (std::size_t place = 0; place < table.rows(); ++place) {
    const auto row = table.row_by_conditions(place);
    const bool is_missing = table.values.is_missing(row);
    if (!table.names.empty())
      text += "  " + printable(table.labels_text(row)) + (is_missing ? ": impossible\n" : ":\n");
    if (is_missing) continue;
    const auto value = table.values.at(row);
    text +=
        value.matrix() != nullptr ? matrix_text(*value.matrix(), "    ") : indented(full_text(value), "    ");
  }
  return text;
}

/// A line for each combination or assignment, with any conditions first.
std::string rows_text(const Result& result, Terminal terminal) {
  const auto& names = result.names;
  const auto targets = result.layout == Result::Layout::table ? result.target_count : names.size();
  const bool has_both = 0 < targets && targets < names.size();
  const bool has_values = result.layout != Result::Layout::samples;
  const bool has_bars = terminal.has_bars && result.heading == "P" && result.values.shape().empty();
  Columns columns(names.size() + (has_both ? 1 : 0) + (has_values ? 1 : 0) + (has_bars ? 1 : 0));
  const auto add_names = [&](const auto& cell_of) {
    for (auto i = targets; i < names.size(); ++i) columns.add(cell_of(i));
    if (has_both) columns.add("|");
    for (std::size_t i = 0; i < targets; ++i) columns.add(cell_of(i));
  };
  add_names([&](std::size_t i) { return names[i].name.text(); });
  if (has_values) columns.add(result.heading);
  if (has_bars) columns.add("");
  for (std::size_t place = 0; place < result.rows(); ++place) {
    const auto row = result.row_by_conditions(place);
    const auto positions = result.positions(row);
    add_names([&](std::size_t i) { return label_text(names[i], positions[i]); });
    if (has_values) columns.add(item_text(result.values, row));
    if (has_bars) columns.add(bar(result.values.at(row).number()->real()));
  }
  return columns.text("  ", &terminal);
}

std::string marginals_text(const Result& result, Terminal terminal) {
  Columns columns(4);
  for (const auto* heading : {"name", "label", "P", ""}) columns.add(heading);
  std::size_t item = 0;
  for (const auto& variable : result.names) {
    for (std::uint32_t position = 0; position < variable.sort.size(); ++position, ++item) {
      columns.add(position == 0 ? variable.name.text() : "");
      columns.add(label_text(variable, position));
      columns.add(item_text(result.values, item));
      columns.add(terminal.has_bars ? bar(result.values.numbers()[item]) : "");
    }
  }
  return columns.text("  ", &terminal);
}

std::string best_text(const Result& best) {
  Columns columns(2);
  for (std::size_t i = 0; i < best.names.size(); ++i) {
    columns.add(best.names[i].name.text());
    columns.add("= " + label_text(best.names[i], best.assignments[i]));
  }
  return fmt::format("{}  with probability {}\n", columns.text("  ", nullptr), item_text(best.values, 0));
}

bool has_matrices(const Items& items) {
  if (items.is_array() && items.shape().size() != 2) return false;
  for (std::size_t item = 0; item < items.size(); ++item)
    if (items.at(item).matrix() != nullptr) return true;
  return false;
}

std::string values_text(const Result& result, Terminal terminal) {
  using Layout = Result::Layout;
  if (result.layout == Layout::none) return "\n";
  if (result.layout == Layout::marginals) return "\n" + marginals_text(result, terminal);
  if (result.layout == Layout::best) return "\n" + best_text(result);
  if (has_matrices(result.values)) return "\n" + matrices_text(result, terminal);
  if (result.layout == Layout::table && result.names.empty())
    return " = " + printable(item_text(result.values, 0)) + "\n";
  return "\n" + rows_text(result, terminal);
}

std::string extra_text(const Extra& extra, const std::string& indent) {
  const auto start = indent + (extra.name.empty() ? "-" : printable(extra.name) + ":");
  if (const auto* parts = std::get_if<Extra::Parts>(&extra.content)) {
    auto text = start + "\n";
    for (const auto& part : parts->all) text += extra_text(part, indent + "  ");
    return text;
  }
  std::string content = "none";
  if (const auto* truth = std::get_if<bool>(&extra.content)) content = *truth ? "yes" : "no";
  if (const auto* value = std::get_if<Value>(&extra.content)) content = full_text(*value);
  if (const auto* words = std::get_if<std::string>(&extra.content)) content = *words;
  return content.find('\n') == std::string::npos ? start + " " + printable(content) + "\n"
                                                 : start + "\n" + indented(content, indent + "  ");
}

/// On one line, and cut short if it is very long.
std::string heading_text(std::string_view source) {
  constexpr std::size_t longest = 160;
  std::string text = printable(source);
  text.erase(std::unique(text.begin(), text.end(), [](char a, char b) { return a == ' ' && b == ' '; }),
             text.end());
  if (const auto cut = text.find(' ', longest); cut != std::string::npos) text = text.substr(0, cut) + " ...";
  return text;
}

}  // namespace

std::string value_text(const Value& value) {
  return value.matrix() != nullptr ? matrix_text(*value.matrix(), "  ") : printable(full_text(value)) + "\n";
}

std::string result_text(const Result& result, Terminal terminal) {
  if (result.records) return records_text(result);
  std::string heading;
  for (const auto& setting : result.sweep)
    heading += fmt::format("{} = {}, ", setting.name, setting.value.text());
  if (!heading.empty()) heading = terminal.paint(Ink::faint, printable(heading));
  heading += terminal.paint(
      Ink::bold,
      heading_text(result.net_title + " : " + (result.sequent.empty() ? result.query : result.sequent)));
  if (!result.account.empty()) return heading + "\n" + indented(result.account, "  ");
  auto text = heading + values_text(result, terminal);
  for (const auto& extra : result.extras) text += extra_text(extra, "  ");
  return text;
}

}  // namespace qpn
