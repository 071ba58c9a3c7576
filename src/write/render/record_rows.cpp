#include "write/render/record_rows.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/interrupt.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

/// What each column of a result is, such as `X = 0`; empty for a plain number.
std::vector<std::string> column_titles(const Result& result) {
  std::vector<std::string> titles, items;
  const auto joined = [](const std::string& a, const std::string& b) { return a.empty() ? b : a + ", " + b; };
  const auto with_labels = [&](const std::string& start, const Variable& variable,
                               std::vector<std::string>& to) {
    for (std::uint32_t i = 0; i < variable.sort.size(); ++i)
      to.push_back(joined(start, variable.name.text() + " = " + variable.sort.label(i).text()));
  };
  if (result.layout == Result::Layout::best) {
    for (const auto& variable : result.names) titles.push_back(variable.name.text());
    items = {"P"};
  } else if (result.layout == Result::Layout::marginals) {
    for (const auto& variable : result.names) with_labels("", variable, items);
  } else {
    items = {""};
    for (const auto& variable : std::span(result.names).subspan(1))
      for (const auto& start : std::exchange(items, {})) with_labels(start, variable, items);
  }
  for (const auto length : result.values.shape())
    for (const auto& start : std::exchange(items, {}))
      for (std::size_t i = 0; i < length; ++i) items.push_back(joined(start, std::to_string(i)));
  for (const auto& item : items) {
    const bool is_complex = result.values.is_array() && result.values.is_complex();
    titles.push_back(is_complex ? joined(item, "re") : item);
    if (is_complex) titles.push_back(joined(item, "im"));
  }
  return titles;
}

/// Goes through a record's cells. `number` is given doubles, and `text` all else, with whether it is numeric.
template <class Number, class Text>
void each_cell(const Result& result, std::size_t record, int digits, const Number& number, const Text& text) {
  const auto& values = result.values;
  const bool is_impossible = result.records->impossible[record];
  for (std::size_t i = 0; result.layout == Result::Layout::best && i < result.names.size(); ++i) {
    const auto label = result.names[i].sort.label(result.assignments[record * result.names.size() + i]);
    text(is_impossible ? "" : label.text(), label.is_integer());
  }
  const auto items = values.size() / result.records->size();
  const auto stride = values.is_array() && items > 0 ? values.numbers().size() / values.size() : 1;
  for (auto item = record * items; item < (record + 1) * items; ++item) {
    for (std::size_t part = 0; part < stride; ++part) {
      if (values.is_missing(item))
        text("", true);
      else if (const auto tiny = values.tiny(item); tiny && part == 0)
        text(scaled_text(*tiny, digits), true);
      else if (values.is_array())
        number(values.numbers()[item * stride + part] + 0.0);
      else
        text(full_text(values.at(item), digits), values.at(item).is_number());
    }
  }
}

bool is_plain_number(std::string_view cell) {
  return cell.find_first_not_of("0123456789.", cell.starts_with('-') ? 1 : 0) == std::string_view::npos;
}

}  // namespace

std::string records_csv(std::span<const Result> results) {
  std::vector<const Result*> scored;
  for (const auto& result : results)
    if (result.records) scored.push_back(&result);
  const auto& records = *scored.front()->records;
  std::string csv;
  const auto text = [&](std::string cell, bool is_numeric) {
    (csv += is_numeric ? cell : csv_text(std::move(cell))) += ',';
  };
  const auto number = [&](double value) {
    std::array<char, 32> digits{};
    csv.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{},"), value));
  };
  for (const auto& heading : records.passed->header) text(heading, false);
  for (const auto* result : scored) {
    if (result->records->size() != records.size())
      throw Error(Code::output, "these answers are for different records");
    for (const auto& title : column_titles(*result))
      text(title.empty() ? result->query : result->query + "[" + title + "]", false);
  }
  if (csv.empty()) return csv;
  csv.back() = '\n';
  for (std::size_t record = 0; record < records.size(); ++record) {
    check_interrupt();
    const auto start = csv.size();
    for (std::size_t column = 0; column < records.passed->header.size(); ++column) {
      const auto cell = records.passed->at(record, column);
      text(std::string(cell), is_plain_number(cell));
    }
    for (const auto* result : scored) each_cell(*result, record, 15, number, text);
    // Readers skip a blank line, and the later rows would then be out of step.
    if (csv.size() == start + 1) csv.insert(start, "\"\"");
    csv.back() = '\n';
  }
  return csv;
}

std::string records_text(const Result& result) {
  const auto& passed = *result.records->passed;
  auto titles = column_titles(result);
  std::ranges::replace(titles, "", result.heading);
  const auto each_row = [&](const auto& cell, const auto& end) {
    cell("record");
    for (const auto& heading : passed.header) cell(printable(heading));
    for (const auto& title : titles) cell(printable(title));
    end();
    for (std::size_t record = 0; record < result.records->size(); ++record) {
      check_interrupt();
      cell(std::to_string(record));
      for (std::size_t column = 0; column < passed.header.size(); ++column)
        cell(printable(passed.at(record, column)));
      each_cell(
          result, record, 6, [&](double value) { cell(number_text(value)); },
          [&](const std::string& text, bool) { cell(printable(text)); });
      end();
    }
  };
  std::vector<std::size_t> widths(1 + passed.header.size() + titles.size());
  std::size_t column = 0;
  each_row(
      [&](const std::string& cell) {
        widths[column] = std::max(widths[column], width_of(cell));
        ++column;
      },
      [&] { column = 0; });
  auto text = printable(result.net_title + " : " + result.query) + "\n  ";
  each_row(
      [&](const std::string& cell) { text.append(cell).append(widths[column++] + 2 - width_of(cell), ' '); },
      [&] {
        text.erase(text.find_last_not_of(' ') + 1).append("\n  ");
        column = 0;
      });
  text.resize(text.size() - 2);
  return text;
}

}  // namespace qpn
