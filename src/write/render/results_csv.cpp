#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <utility>

#include "base/interrupt.hpp"
#include "write/render/record_rows.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

std::string cell(const Value& value) {
  const bool is_real = value.number() != nullptr && value.number()->imag() == 0;
  return is_real ? fmt::format("{}", value.number()->real() + 0.0) : csv_text(value.text());
}

std::string cell(Label label) { return label.is_integer() ? label.text() : csv_text(label.text()); }

/// The columns are in the order of their kinds, and within a kind in order of first use.
enum class Kind : std::uint8_t { query, setting, name, place, value };
using Column = std::pair<Kind, std::string>;

/// Goes through results as rows twice: first to find the columns, and then to write them.
class CsvTable {
 public:
  CsvTable(std::span<const Result> results, const ByteSink& put) : results_(results), put_(put) {}

  void write() && {
    add_results();
    std::vector<std::size_t> order(columns_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t column) { return columns_[column].first; });
    places_.resize(order.size());
    line_.resize(order.size());
    row_.clear();
    for (const auto column : order) {
      places_[column] = row_.size();
      row_.push_back({column, csv_text(columns_[column].second)});
    }
    is_writing_ = true;
    if (!row_.empty()) end_row();
    add_results();
    put_(text_);
  }

 private:
  struct Cell {
    std::size_t column;
    std::string text;
  };

  std::size_t column(Kind kind, const std::string& heading) {
    const auto [entry, is_new] = numbers_.try_emplace({kind, heading}, columns_.size());
    if (is_new) columns_.push_back(entry->first);
    return entry->second;
  }

  /// A heading that the result has used already, as in `P(X | do(X))`, gets a prime.
  std::size_t own_column(Kind kind, std::string heading) {
    while (!taken_.insert(column(kind, heading)).second) heading += '\'';
    return column(kind, heading);
  }

  void end_row() {
    if (!is_writing_) return;
    for (const auto& each : row_) line_[places_[each.column]] = each.text;
    for (auto& each : line_) text_.append(std::exchange(each, {})) += &each == &line_.back() ? '\n' : ',';
    constexpr std::size_t piece_bytes = 1 << 16;
    if (text_.size() < piece_bytes) return;
    check_interrupt();
    put_(text_);
    text_.clear();
  }

  void add_results() {
    const bool has_several = !is_one_query(results_);
    for (const auto& result : results_) {
      if (const auto* hint = result.extra("hint"))
        throw Error(Code::limit, "there is no table to write").hint(std::get<std::string>(hint->content));
      row_.clear();
      taken_.clear();
      if (has_several)
        row_.push_back({column(Kind::query, "query"), csv_text(result.net_title + " : " + result.query)});
      for (const auto& setting : result.sweep) add_settings(setting.name, setting.value);
      for (const auto& extra : result.extras)
        if (extra.heading != Extra::Heading::no_columns) add_settings(extra.name, extra);
      if (result.layout == Result::Layout::none)
        end_row();
      else
        result.layout == Result::Layout::marginals ? add_marginals(result) : add_rows(result);
    }
  }

  void add_settings(const std::string& heading, const Value& value) {
    if (!value.is_list()) return row_.push_back({own_column(Kind::setting, heading), cell(value)});
    for (std::size_t i = 0; i < value.size(); ++i)
      add_settings(fmt::format("{}[{}]", heading, i), value.at(i));
  }

  void add_settings(const std::string& heading, const Extra& extra) {
    if (const auto* value = std::get_if<Value>(&extra.content)) return add_settings(heading, *value);
    if (const auto* parts = std::get_if<Extra::Parts>(&extra.content)) {
      const auto start = extra.heading == Extra::Heading::names_of_parts ? "" : heading + ".";
      for (std::size_t i = 0; i < parts->all.size(); ++i)
        add_settings(parts->is_list ? fmt::format("{}[{}]", heading, i) : start + parts->all[i].name,
                     parts->all[i]);
      return;
    }
    std::string text;
    if (const auto* truth = std::get_if<bool>(&extra.content)) text = *truth ? "true" : "false";
    if (const auto* words = std::get_if<std::string>(&extra.content)) text = csv_text(*words);
    row_.push_back({own_column(Kind::setting, heading), std::move(text)});
  }

  void add_rows(const Result& result) {
    const auto first = row_.size();
    for (const auto& variable : result.names) row_.push_back({own_column(Kind::name, variable.name.text())});
    const auto& values = result.values;
    const bool are_alike = values.is_array() && values.shape().empty() && !values.is_complex();
    const auto rows = is_writing_ || !are_alike ? result.rows() : std::min<std::size_t>(result.rows(), 1);
    for (std::size_t row = 0; row < rows; ++row) {
      const auto positions = result.positions(row);
      for (std::size_t i = 0; i < positions.size(); ++i)
        row_[first + i].text = cell(result.names[i].sort.label(positions[i]));
      result.layout == Result::Layout::samples ? end_row() : add_item(values, row);
    }
  }

  void add_marginals(const Result& result) {
    const auto first = row_.size();
    for (const auto* heading : {"name", "label"}) row_.push_back({column(Kind::place, heading)});
    std::size_t item = 0;
    for (const auto& variable : result.names) {
      row_[first].text = csv_text(variable.name.text());
      for (std::uint32_t position = 0; position < variable.sort.size(); ++position) {
        row_[first + 1].text = cell(variable.sort.label(position));
        add_item(result.values, item++);
      }
    }
  }

  void add_item(const Items& items, std::size_t item) {
    const auto tiny = items.tiny(item);
    if (!tiny && !items.is_missing(item)) return add_value(items.at(item));
    row_.push_back({column(Kind::value, "value"), tiny ? scaled_text(*tiny, 15) : ""});
    end_row();
    row_.pop_back();
  }

  /// Ends the row with a value; a list or a matrix takes a row for each entry.
  void add_value(const Value& value, std::size_t depth = 0) {
    const auto length = row_.size();
    if (value.is_list()) {
      const auto heading = value.matrix() != nullptr ? "row"
                           : depth == 0              ? "index"
                           : columns_[row_.back().column].second == "row"
                               ? "column"
                               : fmt::format("index {}", depth + 1);
      row_.push_back({column(Kind::place, heading)});
      for (std::size_t i = 0; i < value.size(); ++i) {
        row_.back().text = std::to_string(i);
        add_value(value.at(i), depth + 1);
      }
    } else {
      const auto* number = value.number();
      row_.push_back({column(Kind::value, "value"), cell(number != nullptr ? Value(number->real()) : value)});
      if (number != nullptr && number->imag() != 0)
        row_.push_back({column(Kind::value, "imaginary"), cell(number->imag())});
      end_row();
    }
    row_.resize(length);
  }

  std::span<const Result> results_;
  const ByteSink& put_;
  /// In order of first use, which gives each its number.
  std::vector<Column> columns_;
  std::map<Column, std::size_t> numbers_;
  /// The columns of the settings and names of the result in hand.
  std::set<std::size_t> taken_;
  std::vector<Cell> row_;
  bool is_writing_ = false;
  /// Where each column is in a line.
  std::vector<std::size_t> places_;
  std::vector<std::string_view> line_;
  std::string text_;
};

}  // namespace

std::string csv_text(std::string text) {
  const auto first = text.find_first_not_of(' ');
  if (first != std::string::npos && std::string_view("=+-@\t\r").find(text[first]) != std::string_view::npos)
    text.insert(0, "'");
  if (text.find_first_of(",;\"\r\n\t") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

bool is_one_query(std::span<const Result> results) {
  return results.size() == 1 || std::ranges::all_of(results, [&](const Result& result) {
           return !result.sweep.empty() && result.span == results[0].span && result.query == results[0].query;
         });
}

void write_csv(std::span<const Result> results, const ByteSink& put) {
  if (std::ranges::any_of(results, [](const Result& result) { return result.records.has_value(); }))
    return write_records_csv(results, put);
  CsvTable(results, put).write();
}

}  // namespace qpn
