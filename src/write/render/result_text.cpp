#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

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
    cells_ += printable(cell);
    auto& width = widths_[ends_.size() % widths_.size()];
    width = std::max(width, width_of(std::string_view(cells_).substr(start)));
    ends_.push_back(cells_.size());
  }

  /// With `terminal`, the first row is a heading.
  [[nodiscard]] std::string text(std::string_view indent, const Terminal* terminal,
                                 bool to_the_right = false) const {
    std::string result;
    for (std::size_t first = 0; first < ends_.size(); first += widths_.size()) {
      std::string line;
      for (std::size_t column = 0; column < widths_.size(); ++column) {
        const auto start = first + column > 0 ? ends_[first + column - 1] : 0;
        const auto cell = std::string_view(cells_).substr(start, ends_[first + column] - start);
        const auto padding = widths_[column] - width_of(cell);
        line.append(to_the_right ? padding : 0, ' ').append(cell).append(to_the_right ? 2 : padding + 2, ' ');
      }
      line.erase(line.find_last_not_of(' ') + 1);
      result.append(indent).append(first == 0 && terminal != nullptr ? terminal->paint(Ink::faint, line)
                                                                     : line) += '\n';
    }
    return result;
  }

 private:
  std::string cells_;
  std::vector<std::size_t> ends_;
  std::vector<std::size_t> widths_;
};

std::string bar(double probability) {
  constexpr int full_width = 24;
  static constexpr std::array parts = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<int>(std::lround(std::clamp(probability, 0.0, 1.0) * full_width * 8));
  std::string text;
  for (int i = 0; i < eighths / 8; ++i) text += "█";
  return text + parts.at(eighths % 8);
}

/// Unlike `Value::text`, however long.
std::string line_text(const Value& value) {
  if (!value.is_list()) return value.text();
  std::string text = "[";
  for (std::size_t i = 0; i < value.size(); ++i)
    text.append(i > 0 ? ", " : "").append(line_text(value.at(i)));
  return text + "]";
}

std::string matrix_text(const Matrix& matrix, std::string_view indent) {
  Columns columns(matrix.columns);
  for (const auto entry : matrix.entries) columns.add(number_text(entry));
  return columns.text(indent, nullptr, true);
}

std::string label_text(const Variable& variable, std::uint32_t position) {
  return variable.sort.label(position).text();
}

/// Goes through a grid with its conditions varying slowest, so that each distribution is in one piece.
template <class Visit>
void by_conditions(const Grid& grid, const Visit& visit) {
  std::size_t condition_rows = 1;
  for (auto i = grid.target_count; i < grid.names.size(); ++i) condition_rows *= grid.names[i].sort.size();
  for (std::size_t given = 0; given < condition_rows; ++given)
    for (auto item = given; item < grid.values.size(); item += condition_rows) visit(item);
}

std::string matrices_text(const Grid& grid, Terminal terminal) {
  std::string text;
  if (!grid.qubits.empty())
    text = "  " +
           terminal.paint(Ink::faint, printable(fmt::format("over {}", fmt::join(grid.qubits, ", ")))) + "\n";
  by_conditions(grid, [&](std::size_t item) {
    if (!grid.names.empty())
      text += "  " + printable(grid.labels_text(item)) + (grid.is_missing(item) ? ": impossible\n" : ":\n");
    const auto value = grid.values.at(item);
    if (!grid.is_missing(item))
      text += value.matrix() != nullptr ? matrix_text(*value.matrix(), "    ")
                                        : "    " + printable(line_text(value)) + "\n";
  });
  return text;
}

std::string table_text(const Grid& grid, Terminal terminal) {
  const bool has_both = 0 < grid.target_count && grid.target_count < grid.names.size();
  const bool has_bars = terminal.has_bars && grid.heading == "P";
  Columns columns(grid.names.size() + (has_both ? 1 : 0) + (has_bars ? 2 : 1));
  const auto add_row = [&](const auto& cell_of, const std::string& value, const std::string& picture) {
    for (auto i = grid.target_count; i < grid.names.size(); ++i) columns.add(cell_of(i));
    if (has_both) columns.add("|");
    for (std::size_t i = 0; i < grid.target_count; ++i) columns.add(cell_of(i));
    columns.add(value);
    if (has_bars) columns.add(picture);
  };
  add_row([&](std::size_t i) { return grid.names[i].name.text(); }, grid.heading, "");
  by_conditions(grid, [&](std::size_t item) {
    const auto positions = grid.positions(item);
    const auto value = grid.values.at(item);
    add_row([&](std::size_t i) { return label_text(grid.names[i], positions[i]); },
            grid.is_missing(item) ? "impossible" : line_text(value),
            has_bars ? bar(value.number()->real()) : "");
  });
  return columns.text("  ", &terminal);
}

std::string body_text(const Grid& grid, Terminal terminal) {
  for (std::size_t item = 0; !grid.values.is_vector() && item < grid.values.size(); ++item)
    if (grid.values.at(item).matrix() != nullptr) return "\n" + matrices_text(grid, terminal);
  return grid.names.empty() ? " = " + printable(line_text(grid.values.at(0))) + "\n"
                            : "\n" + table_text(grid, terminal);
}

std::string body_text(const Posteriors& posteriors, Terminal terminal) {
  Columns columns(4);
  for (const auto* heading : {"name", "label", "P", ""}) columns.add(heading);
  for (std::size_t i = 0; i < posteriors.names.size(); ++i) {
    for (std::uint32_t position = 0; position < posteriors.probabilities[i].size(); ++position) {
      const double probability = posteriors.probabilities[i][position];
      columns.add(position == 0 ? posteriors.names[i].name.text() : "");
      columns.add(label_text(posteriors.names[i], position));
      columns.add(number_text(probability));
      columns.add(terminal.has_bars ? bar(probability) : "");
    }
  }
  return "\n" + columns.text("  ", &terminal);
}

std::string body_text(const BestAssignment& best, Terminal /*terminal*/) {
  Columns columns(2);
  for (std::size_t i = 0; i < best.names.size(); ++i) {
    columns.add(best.names[i].name.text());
    columns.add("= " + label_text(best.names[i], best.positions[i]));
  }
  return fmt::format("\n{}  with probability {}\n", columns.text("  ", nullptr),
                     number_text(best.probability));
}

std::string body_text(const Draws& draws, Terminal terminal) {
  Columns columns(draws.names.size());
  for (const auto& variable : draws.names) columns.add(variable.name.text());
  for (std::size_t i = 0; i < draws.positions.size(); ++i)
    columns.add(label_text(draws.names[i % draws.names.size()], draws.positions[i]));
  return "\n" + columns.text("  ", &terminal);
}

std::string body_text(const Optimum& optimum, Terminal /*terminal*/) {
  auto text = optimum.kind == "solution"
                  ? "\n  a solution is at\n"
                  : fmt::format("\n  the best {} found is {:.12g}, at\n", optimum.kind, optimum.value);
  for (const auto& unknown : optimum.unknowns) {
    // A solution is good to about twelve digits, and the place of an optimum to half as many.
    const auto* number = optimum.kind == "solution" ? unknown.value.number() : nullptr;
    text += printable(fmt::format(
                "    {} = {}", unknown.name,
                number != nullptr ? fmt::format("{:.12g}", number->real()) : line_text(unknown.value))) +
            "\n";
  }
  return text;
}

std::string body_text(const TooLarge& too_large, Terminal terminal) {
  return fmt::format("\n{}: {}\n", terminal.paint(Ink::accent, "hint"), too_large.hint);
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
  return value.matrix() != nullptr ? matrix_text(*value.matrix(), "  ") : printable(line_text(value)) + "\n";
}

std::string result_text(const Result& result, Terminal terminal) {
  std::string heading;
  for (const auto& setting : result.sweep)
    heading += fmt::format("{} = {}, ", setting.name, setting.value.text());
  if (!heading.empty()) heading = terminal.paint(Ink::faint, printable(heading));
  heading += terminal.paint(
      Ink::bold,
      heading_text(result.net_title + " : " + (result.sequent.empty() ? result.query : result.sequent)));
  return heading + std::visit([&](const auto& answer) { return body_text(answer, terminal); }, result.answer);
}

}  // namespace qpn
