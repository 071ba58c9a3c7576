// Results as LaTeX that needs no package.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "query/result.hpp"
#include "write/render/terminal.hpp"
#include "write/tex/tex.hpp"

namespace qpn {
namespace {

using Line = std::vector<std::string>;

/// A number's text for math mode, with each `e-07` as a power of ten.
std::string with_powers(std::string text) {
  for (auto at = text.find('e'); at != std::string::npos; at = text.find('e', at)) {
    const auto end = std::min(text.find_first_not_of("0123456789", at + 2), text.size());
    const auto power = fmt::format(R"( \times 10^{{{}}})", std::stoll(text.substr(at + 1, end - at - 1)));
    text.replace(at, end - at, power);
    at += power.size();
  }
  return text;
}

std::string tex_array(std::string_view environment, std::string_view columns, std::span<const Line> lines,
                      bool has_heading) {
  std::string text = fmt::format("\\begin{{{}}}{{{}}}\n", environment, columns);
  for (const Line& line : lines) {
    check_interrupt();
    const bool is_ruled = has_heading && (&line == lines.data() || &line == &lines.back());
    if (has_heading && &line == lines.data()) text += "  \\hline\n";
    // A star after `\\` would be read as a part of it.
    const bool needs_guard = line[0].starts_with('*');
    text += fmt::format("  {}{} \\\\{}\n", needs_guard ? "{}" : "", fmt::join(line, " & "),
                        is_ruled ? " \\hline" : "");
  }
  return text + fmt::format("\\end{{{}}}", environment);
}

/// For math mode.
std::string tex_value(const Value& value) {
  if (const auto* number = value.number()) return with_powers(number_text(*number));
  if (!value.is_list()) return fmt::format(R"(\mbox{{{}}})", tex_text(value.text()));
  const auto items_of = [](const Value& list) {
    Line items;
    for (std::size_t i = 0; i < list.size(); ++i) items.push_back(tex_value(list.at(i)));
    return items;
  };
  if (value.matrix() == nullptr && !value.is_ket())
    return fmt::format(R"(\left({}\right))", fmt::join(items_of(value), ",\\ "));
  std::vector<Line> lines;
  for (std::size_t i = 0; i < value.size(); ++i)
    lines.push_back(value.is_ket() ? Line{tex_value(value.at(i))} : items_of(value.at(i)));
  return fmt::format(R"(\left({}\right))",
                     tex_array("array", std::string(lines[0].size(), 'r'), lines, false));
}

std::string in_math(const std::string& formula) { return "$" + formula + "$"; }

std::string value_cell(const Value& value) {
  return value.word() != nullptr ? tex_text(value.text()) : in_math(tex_value(value));
}

std::string item_cell(const Items& items, std::size_t item) {
  if (items.is_missing(item)) return "--";
  const auto tiny = items.tiny(item);
  return tiny ? in_math(with_powers(scaled_text(*tiny, 6))) : value_cell(items.at(item));
}

std::string ruled_table(std::span<const Line> lines) {
  return tex_array("tabular", std::string(lines[0].size(), 'l'), lines, true) + "\n";
}

std::string heading_cell(const Result& result) {
  if (result.heading != "P" && result.heading != "logP") return tex_text(result.heading);
  return in_math(result.heading == "P" ? "P" : R"(\log P)");
}

void add_marginal_lines(const Result& result, std::vector<Line>& lines) {
  lines.push_back({"name", "label", "$P$"});
  for (const auto& [name, sort] : result.names)
    for (std::uint32_t position = 0; position < sort.size(); ++position)
      lines.push_back({position == 0 ? in_math(tex_name(name)) : "", value_cell(sort.label(position)),
                       item_cell(result.values, lines.size() - 1)});
}

/// Adds a line for each combination or assignment, with the loops' variables and any conditions first.
void add_lines(const Result& result, std::vector<Line>& lines) {
  const std::size_t count = result.names.size();
  const std::size_t targets = result.layout == Result::Layout::table ? result.target_count : count;
  const bool has_values = result.layout != Result::Layout::samples;
  if (lines.empty()) {
    Line& heading = lines.emplace_back();
    for (const auto& setting : result.sweep) heading.push_back(in_math(tex_name(Name(Symbol(setting.name)))));
    for (std::size_t i = 0; i < count; ++i)
      heading.push_back(in_math(tex_name(result.names[(targets + i) % count].name)));
    if (has_values) heading.push_back(heading_cell(result));
  }
  for (std::size_t place = 0; place < result.rows(); ++place) {
    const std::size_t row = result.row_by_conditions(place);
    const auto positions = result.positions(row);
    Line& line = lines.emplace_back();
    for (const auto& setting : result.sweep) line.push_back(value_cell(setting.value));
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t name = (targets + i) % count;
      line.push_back(value_cell(result.names[name].sort.label(positions[name])));
    }
    if (has_values) line.push_back(item_cell(result.values, row));
  }
}

/// Adds a line for each number, list or matrix among the extras, such as the place of an optimum.
void add_extra_lines(const Extra& extra, const std::string& path, std::vector<Line>& lines) {
  if (const auto* parts = std::get_if<Extra::Parts>(&extra.content)) {
    for (std::size_t i = 0; i < parts->all.size(); ++i)
      add_extra_lines(parts->all[i],
                      parts->is_list ? fmt::format("{}[{}]", path, i) : path + " " + parts->all[i].name,
                      lines);
  } else if (const auto* value = std::get_if<Value>(&extra.content);
             value != nullptr && !value->is_symbolic()) {
    lines.push_back({tex_text(path), value_cell(*value)});
  }
}

/// The results of one query: just one, or the points of a sweep that share a table.
std::string one_query_latex(std::span<const Result> points) {
  const Result& first = points[0];
  if (const auto* hint = first.extra("hint"))
    throw Error(Code::limit, "there is no table to write").hint(std::get<std::string>(hint->content));
  std::string text = fmt::format("% {} : {}", printable(first.net_title), printable(first.query));
  for (const auto& setting : points.size() == 1 ? std::span(first.sweep) : std::span<const Setting>())
    text += printable(fmt::format(", {} = {}", setting.name, setting.value.text()));
  text += '\n';
  std::vector<Line> lines;
  if (first.layout == Result::Layout::marginals) {
    add_marginal_lines(first, lines);
  } else if (first.layout == Result::Layout::table && first.names.empty() && points.size() == 1) {
    text += item_cell(first.values, 0) + "\n";
  } else if (first.layout != Result::Layout::none) {
    for (const Result& point : points) add_lines(point, lines);
  }
  if (!lines.empty() && !lines[0].empty()) text += ruled_table(lines);
  lines.clear();
  for (const Extra& extra : first.extras) add_extra_lines(extra, extra.name, lines);
  return lines.empty() ? text : text + "\n" + tex_array("tabular", "ll", lines, false) + "\n";
}

bool shares_table(const Result& a, const Result& b) {
  const auto same_name = [](const Variable& x, const Variable& y) { return x.name == y.name; };
  return a.span == b.span && !a.sweep.empty() && a.layout == Result::Layout::table && b.layout == a.layout &&
         a.extras.empty() && b.extras.empty() && std::ranges::equal(a.names, b.names, same_name);
}

}  // namespace

std::string results_latex(std::span<const Result> results) {
  std::string text;
  while (!results.empty()) {
    std::size_t count = 1;
    while (count < results.size() && shares_table(results[0], results[count])) ++count;
    text += (text.empty() ? "" : "\n\\bigskip\n") + one_query_latex(results.first(count));
    results = results.subspan(count);
  }
  return std::string(tex_macros_for(text)) + text;
}

}  // namespace qpn
