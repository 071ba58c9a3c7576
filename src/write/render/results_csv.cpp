#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "write/render/render.hpp"

namespace qpn {
namespace {

/// Quoted as RFC 4180 asks, and with an apostrophe before what a spreadsheet would run as a formula.
std::string text_cell(std::string text) {
  const auto first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

std::string cell(const Value& value) {
  const bool is_real = value.number() != nullptr && value.number()->imag() == 0;
  return is_real ? fmt::format("{}", value.number()->real() + 0.0) : text_cell(value.text());
}

/// Columns are in the order of their kinds, and within a kind in order of first use.
enum class Kind : std::uint8_t { query, setting, name, place, value };
struct Cell {
  Kind kind;
  std::string heading;
  std::string text;
};

/// Goes through results as rows of headed cells.
class Rows {
 public:
  explicit Rows(std::function<void(std::span<const Cell>)> visit) : visit_(std::move(visit)) {}

  void add(const Result& result, bool names_query) {
    row_.clear();
    if (names_query)
      row_.push_back({Kind::query, "query", text_cell(result.net_title + " : " + result.query)});
    add_settings(result.sweep);
    std::visit([&](const auto& answer) { add(answer); }, result.answer);
  }

 private:
  void add_settings(std::span<const Setting> settings) {
    for (const auto& setting : settings) {
      if (!setting.value.is_list()) row_.push_back({Kind::setting, setting.name, cell(setting.value)});
      for (std::size_t i = 0; setting.value.is_list() && i < setting.value.size(); ++i)
        row_.push_back({Kind::setting, fmt::format("{}[{}]", setting.name, i), cell(setting.value.at(i))});
    }
  }

  void add_labels(std::span<const Variable> names, std::span<const std::uint32_t> positions) {
    for (std::size_t i = 0; i < names.size(); ++i)
      row_.push_back({Kind::name, names[i].name.text(), cell(names[i].sort.label(positions[i]))});
  }

  /// Ends the row with a value; a list or a matrix takes a row for each entry.
  void add_value(const Value& value, std::size_t depth = 0) {
    const auto length = row_.size();
    if (value.is_list()) {
      const auto heading = value.matrix() != nullptr      ? "row"
                           : depth == 0                   ? "index"
                           : row_.back().heading == "row" ? "column"
                                                          : fmt::format("index {}", depth + 1);
      for (std::size_t i = 0; i < value.size(); ++i, row_.resize(length)) {
        row_.push_back({Kind::place, heading, std::to_string(i)});
        add_value(value.at(i), depth + 1);
      }
      return;
    }
    const auto* number = value.number();
    row_.push_back({Kind::value, "value", cell(number != nullptr ? Value(number->real()) : value)});
    if (number != nullptr && number->imag() != 0)
      row_.push_back({Kind::value, "imaginary", cell(number->imag())});
    visit_(row_);
    row_.resize(length);
  }

  void add(const Grid& grid) {
    for (std::size_t item = 0, length = row_.size(); item < grid.values.size(); ++item, row_.resize(length)) {
      add_labels(grid.names, grid.positions(item));
      add_value(grid.is_missing(item) ? Label("") : grid.values.at(item));
    }
  }

  void add(const Posteriors& posteriors) {
    for (std::size_t i = 0, length = row_.size(); i < posteriors.names.size(); ++i) {
      for (std::uint32_t position = 0; position < posteriors.probabilities[i].size();
           ++position, row_.resize(length)) {
        row_.push_back({Kind::place, "name", text_cell(posteriors.names[i].name.text())});
        row_.push_back({Kind::place, "label", cell(posteriors.names[i].sort.label(position))});
        add_value(posteriors.probabilities[i][position]);
      }
    }
  }

  void add(const BestAssignment& best) {
    add_labels(best.names, best.positions);
    add_value(best.probability);
  }

  void add(const Draws& draws) {
    for (std::size_t i = 0, length = row_.size(); i < draws.count; ++i, row_.resize(length)) {
      add_labels(draws.names, std::span(draws.positions).subspan(i * draws.names.size()));
      visit_(row_);
    }
  }

  void add(const Optimum& optimum) {
    add_settings(optimum.unknowns);
    add_value(optimum.value);
  }

  static void add(const TooLarge& too_large) {
    throw Error(Code::limit, "there is no table to write").hint(too_large.hint);
  }

  std::function<void(std::span<const Cell>)> visit_;
  std::vector<Cell> row_;
};

}  // namespace

std::string results_csv(std::span<const Result> results) {
  const bool has_several =
      std::ranges::any_of(results, [&](const Result& result) { return result.span != results[0].span; });
  const auto each_row = [&](const std::function<void(std::span<const Cell>)>& visit) {
    Rows rows(visit);
    for (const auto& result : results) rows.add(result, has_several);
  };
  using Column = std::pair<Kind, std::string>;
  std::map<Column, std::size_t> places;
  std::vector<Column> columns;
  each_row([&](std::span<const Cell> row) {
    for (const auto& each : row)
      if (places.try_emplace({each.kind, each.heading}).second) columns.emplace_back(each.kind, each.heading);
  });
  std::ranges::stable_sort(columns, {}, &Column::first);

  std::string text;
  std::vector<std::string> line;
  const auto end_line = [&] {
    for (auto& each : line) text.append(std::exchange(each, "")) += &each == &line.back() ? '\n' : ',';
  };
  for (const auto& column : columns) {
    places[column] = line.size();
    line.push_back(text_cell(column.second));
  }
  end_line();
  each_row([&](std::span<const Cell> row) {
    for (const auto& each : row) line[places[{each.kind, each.heading}]] = each.text;
    end_line();
  });
  return text;
}

}  // namespace qpn
