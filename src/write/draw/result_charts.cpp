#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <set>

#include "base/diagnostic.hpp"
#include "base/limits.hpp"
#include "write/draw/chart.hpp"
#include "write/draw/charts.hpp"

namespace qpn {
namespace {

using namespace drawing;
constexpr double undefined = std::numeric_limits<double>::quiet_NaN();

std::string joined(std::string a, std::string_view separator, const std::string& b) {
  return a.empty() || b.empty() ? a + b : a.append(separator) + b;
}

std::string assignment(const Variable& variable, std::uint32_t position) {
  return fmt::format("{} = {}", variable.name.text(), variable.sort.label(position).text());
}

std::string assignments(std::span<const Variable> names, std::span<const std::uint32_t> positions) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i)
    text = joined(std::move(text), ", ", assignment(names[i], positions[i]));
  return text;
}

/// Such as `A = 0 | X = 1`.
std::string item_label(const Result& result, std::size_t row) {
  if (result.extra("found") != nullptr) return result.heading;
  const std::vector<std::uint32_t> positions = result.positions(row);
  const std::span names(result.names);
  const std::size_t targets = result.layout == Result::Layout::table ? result.target_count : names.size();
  return joined(assignments(names.first(targets), positions), " | ",
                assignments(names.subspan(targets), std::span(positions).subspan(targets)));
}

std::string settings_text(std::span<const Setting> settings, std::size_t except = SIZE_MAX) {
  std::string text;
  for (std::size_t i = 0; i < settings.size(); ++i) {
    if (i != except)
      text =
          joined(std::move(text), ", ", fmt::format("{} = {}", settings[i].name, settings[i].value.text()));
  }
  return text;
}

/// The real numbers in a result, each with a label that tells it from the others.
class Numbers {
 public:
  static std::vector<Bar> of(const Result& result) {
    Numbers numbers;
    if (result.layout == Result::Layout::marginals)
      numbers.add_marginals(result);
    else if (result.layout == Result::Layout::samples)
      numbers.add_shares(result);
    else
      numbers.add_rows(result);
    return std::move(numbers.bars_);
  }

 private:
  void add(const Value& value, const std::string& label) {
    if (const Complex* number = value.number()) {
      bars_.push_back({label, number->real()});
      if (std::abs(number->imag()) > tolerance)
        bars_.push_back({joined(label, ", ", "imaginary part"), number->imag()});
    } else if (value.is_list()) {
      for (std::size_t i = 0; i < value.size(); ++i) add(value.at(i), fmt::format("{}[{}]", label, i));
    }
  }

  void add_rows(const Result& result) {
    for (std::size_t place = 0; place < result.rows(); ++place) {
      const std::size_t row = result.row_by_conditions(place);
      add(result.values.is_missing(row) ? Value(undefined) : result.values.at(row), item_label(result, row));
      keep_tiny(result.values, row);
    }
  }

  void add_marginals(const Result& result) {
    for (const Variable& variable : result.names)
      for (std::uint32_t position = 0; position < variable.sort.size(); ++position) {
        bars_.push_back({assignment(variable, position), result.values.numbers()[bars_.size()]});
        keep_tiny(result.values, bars_.size() - 1);
      }
  }

  void keep_tiny(const Items& items, std::size_t item) {
    if (const auto tiny = items.tiny(item)) bars_.back().digits = scaled_text(*tiny, 6);
  }

  /// The share of the samples that each outcome has.
  void add_shares(const Result& samples) {
    std::map<std::vector<std::uint32_t>, double> counts;
    for (std::size_t row = 0; row < samples.rows(); ++row) ++counts[samples.positions(row)];
    for (const auto& [outcome, count] : counts)
      bars_.push_back({assignments(samples.names, outcome), count / static_cast<double>(samples.rows())});
  }

  std::vector<Bar> bars_;
};

/// The numeric loop variable that takes the most values, if any takes several.
std::optional<std::size_t> swept_variable(std::span<const Result* const> sweep) {
  std::optional<std::size_t> best;
  std::size_t most = 2;
  for (std::size_t i = 0; i < sweep[0]->sweep.size(); ++i) {
    std::set<double> values;
    const bool is_real = std::ranges::all_of(sweep, [&](const Result* result) {
      const Complex* number = result->sweep[i].value.number();
      if (number != nullptr) values.insert(number->real());
      return number != nullptr && number->imag() == 0;
    });
    if (!is_real || values.size() < most) continue;
    best = i;
    most = values.size();
  }
  return best;
}

/// The arguments in a title such as `f(3, [1, 2])`.
std::vector<std::string> arguments_in(std::string_view title) {
  std::vector<std::string> arguments;
  int depth = 0;
  for (const char letter : title) {
    if (letter == ')' || letter == ']') --depth;
    if (depth == 1 && letter == ',')
      arguments.emplace_back();
    else if (depth > 0)
      arguments.back() += letter;
    if ((letter == '(' || letter == '[') && depth++ == 0) arguments.emplace_back();
  }
  return arguments;
}

/// The net of a sweep, with the arguments that stay the same, which tell it from the others: `code(5, …)`.
std::string swept_title(std::span<const Result* const> sweep) {
  const std::string& title = sweep[0]->net_title;
  auto arguments = arguments_in(title);
  std::set<std::size_t> varied;
  for (const Result* result : sweep) {
    const auto own = arguments_in(result->net_title);
    for (std::size_t i = 0; i < arguments.size(); ++i)
      if (i >= own.size() || own[i] != arguments[i]) varied.insert(i);
  }
  for (const auto i : varied) arguments[i] = i == 0 ? "…" : " …";
  const auto name = title.substr(0, title.find('('));
  return varied.size() == arguments.size() ? name : fmt::format("{}({})", name, fmt::join(arguments, ","));
}

/// Kets for the basis of some qubits, and otherwise positions.
std::vector<std::string> basis_labels(std::size_t count, bool is_quantum, std::size_t systems) {
  const bool as_bits =
      is_quantum && std::has_single_bit(count) && count > 1 && (systems == 0 || count >> systems == 1);
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < count; ++i)
    labels.push_back(as_bits ? fmt::format("{:0{}b}", i, std::bit_width(count) - 1) : std::to_string(i));
  return labels;
}

/// The results of one query: one, or one for each point of a sweep.
using Points = std::vector<const Result*>;

/// Whether two queries took turns at the same points of a sweep. `a` was asked first.
bool share_loop(const Points& a, const Points& b) {
  const auto same_setting = [](const Setting& x, const Setting& y) {
    return x.name == y.name && x.value == y.value;
  };
  return b.front() < a.back() && std::ranges::equal(a, b, [&](const Result* x, const Result* y) {
           return std::ranges::equal(x->sweep, y->sweep, same_setting);
         });
}

/// Charts one under the other, each with a heading.
class Page {
 public:
  /// One query, or those of one loop.
  void add(std::span<const Points> queries) {
    for (const Points& query : queries)
      if (query[0]->layout == Result::Layout::table)
        count_marks(query[0]->values.size() * query[0]->values.at(0).weight() * query.size());
    if (queries[0].size() > 1) return add_sweeps(queries);
    const Result& first = *queries[0][0];
    const bool is_table = first.layout == Result::Layout::table;
    const std::string heading =
        joined(first.query == first.net_title ? "" : first.net_title, " : ", first.query);
    if (first.layout == Result::Layout::marginals)
      return add_network(heading, first.net->qbn(), first.values.numbers());
    if (!is_table || !add_matrices(heading, first)) add_bars(heading, Numbers::of(first));
  }

  Scene finish() && {
    if (scene_.items.empty()) {
      throw Error(Code::output, "there is no number to draw")
          .hint("ask for one, as in `-q 'P(X)'`, or draw the net itself with `--emit qbn`");
    }
    scene_.width += margin;
    scene_.height += margin;
    return std::move(scene_);
  }

 private:
  static constexpr double margin = 16;
  static constexpr std::size_t longest_heading = 110;

  static void refuse_past(std::size_t limit, std::size_t count, std::string_view things) {
    if (count <= limit) return;
    throw Error(Code::limit, fmt::format("a picture of these results would have {} {}, and the limit is {}",
                                         count, things, limit))
        .hint("ask about fewer names or points, or plot the output of `--format csv` elsewhere");
  }

  void count_marks(std::size_t more) { refuse_past(limits::chart_marks, marks_ += more, "numbers"); }

  void add_chart(const std::string& heading, Scene chart) {
    constexpr double size = 14;
    Scene title{0, 2 * size};
    Text text{
        {0, size / 2}, shortened(heading, longest_heading), Text::Anchor::start, Text::Font::sans, size};
    title.width = text_width(text.text, size);
    title.items.emplace_back(std::move(text));
    scene_.place(std::move(title), {margin, scene_.height + (scene_.items.empty() ? margin : 2 * margin)});
    scene_.place(std::move(chart), {margin, scene_.height});
  }

  void add_bars(const std::string& heading, const std::vector<Bar>& bars) {
    refuse_past(limits::chart_bars, bars.size(), "bars");
    if (!bars.empty()) add_chart(heading, bar_chart(bars));
  }

  /// Returns false, adding nothing, unless the items are matrices.
  bool add_matrices(const std::string& heading, const Result& table) {
    for (std::size_t item = 0; item < table.values.size(); ++item) {
      if (!table.values.is_missing(item) && table.values.at(item).matrix() == nullptr) return false;
    }
    const bool is_quantum = table.heading == "state" || !table.qubits.empty();
    for (std::size_t item = 0; item < table.values.size(); ++item) {
      if (table.values.is_missing(item)) continue;
      const Value value = table.values.at(item);
      const Matrix& matrix = *value.matrix();
      const std::string over = table.qubits.empty() || table.heading == "state"
                                   ? heading
                                   : fmt::format("{}, over {}", heading, fmt::join(table.qubits, ", "));
      add_chart(joined(over, ", at ", item_label(table, item)),
                heat_map(matrix, basis_labels(matrix.rows, is_quantum, table.qubits.size()),
                         basis_labels(matrix.columns, is_quantum, table.qubits.size())));
    }
    return true;
  }

  /// The posteriors are those of the classical outputs, in order.
  void add_network(const std::string& heading, const Qbn& qbn, std::span<const double> posteriors) {
    std::vector<std::vector<double>> by_name(qbn.names.size());
    for (const NameId output : qbn.outputs) {
      const Sort sort = qbn.names[index(output)].sort;
      if (sort.is_quantum()) continue;
      by_name[index(output)].assign(posteriors.begin(), posteriors.begin() + sort.size());
      posteriors = posteriors.subspan(sort.size());
    }
    add_chart(heading, posterior_network(qbn, by_name));
  }

  /// The curves of a sweep or, if it has no numeric variable, its bars.
  struct Plot {
    std::string heading;
    std::optional<std::size_t> swept;
    std::vector<Curve> curves;
    std::vector<Bar> bars;
  };

  Plot plot_of(std::span<const Result* const> sweep) {
    Plot plot{joined(swept_title(sweep), " : ", sweep[0]->query), swept_variable(sweep)};
    std::map<std::string, std::size_t> positions;
    for (const Result* result : sweep) {
      const std::vector<Bar> numbers = Numbers::of(*result);
      if (result->layout != Result::Layout::table) count_marks(numbers.size());
      for (const Bar& number : numbers) {
        const std::string label =
            joined(settings_text(result->sweep, plot.swept.value_or(SIZE_MAX)), ": ", number.label);
        if (!plot.swept) {
          plot.bars.push_back({label, number.value});
          continue;
        }
        const std::size_t position = positions.try_emplace(label, plot.curves.size()).first->second;
        if (position == plot.curves.size()) plot.curves.push_back({label});
        plot.curves[position].points.push_back(
            {result->sweep[*plot.swept].value.number()->real(), number.value});
      }
    }
    for (Curve& curve : plot.curves) std::ranges::stable_sort(curve.points, {}, &Point::x);
    return plot;
  }

  /// The queries of one loop share a plot, if that has few enough curves for each to have its own colour.
  void add_sweeps(std::span<const Points> queries) {
    constexpr std::size_t most_overlaid = 8;
    std::vector<Plot> plots;
    std::vector<Curve> overlaid;
    for (const Points& query : queries) {
      const Plot& plot = plots.emplace_back(plot_of(query));
      for (const Curve& curve : std::span(plot.curves).first(std::min(plot.curves.size(), most_overlaid + 1)))
        overlaid.push_back(
            {joined(shortened(plot.heading, longest_heading / 2), ", ", curve.label), curve.points});
    }
    const auto variable = [&](const Plot& plot) { return queries[0][0]->sweep[plot.swept.value_or(0)].name; };
    const auto has_no_curve = [](const Plot& plot) { return plot.curves.empty(); };
    if (plots.size() > 1 && overlaid.size() <= most_overlaid && std::ranges::none_of(plots, has_no_curve))
      return add_chart("for " + variable(plots[0]), sweep_chart(overlaid, variable(plots[0]), ""));
    for (std::size_t i = 0; i < plots.size(); ++i) {
      const Plot& plot = plots[i];
      if (plot.curves.empty())
        add_bars(plot.heading, plot.bars);
      else
        add_chart(plot.heading, sweep_chart(plot.curves, variable(plot),
                                            shortened(queries[i][0]->query, longest_heading / 2)));
    }
  }

  Scene scene_;
  std::size_t marks_ = 0;
};

}  // namespace

std::string chart(std::span<const Result> results, PictureFormat format) {
  std::vector<Points> queries;
  std::map<Span, std::size_t> sweeps;
  for (const Result& result : results) {
    const std::size_t query =
        result.sweep.empty() ? queries.size() : sweeps.try_emplace(result.span, queries.size()).first->second;
    if (query == queries.size()) queries.emplace_back();
    queries[query].push_back(&result);
  }
  Page page;
  for (std::span<const Points> rest = queries; !rest.empty();) {
    std::size_t count = 1;
    while (count < rest.size() && share_loop(rest[0], rest[count])) ++count;
    page.add(rest.first(count));
    rest = rest.subspan(count);
  }
  const Scene scene = std::move(page).finish();
  return format == PictureFormat::svg ? svg_text(scene) : tikz_text(scene);
}

}  // namespace qpn
