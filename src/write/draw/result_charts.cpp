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
std::string item_label(const Grid& grid, std::size_t item) {
  const std::vector<std::uint32_t> positions = grid.positions(item);
  const std::size_t targets = grid.target_count;
  return joined(assignments(std::span(grid.names).first(targets), positions), " | ",
                assignments(std::span(grid.names).subspan(targets), std::span(positions).subspan(targets)));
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
    std::visit([&](const auto& answer) { numbers.add(answer); }, result.answer);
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

  /// Items with the same conditions stay together.
  void add(const Grid& grid) {
    std::size_t conditions = 1;
    for (std::size_t i = grid.target_count; i < grid.names.size(); ++i)
      conditions *= grid.names[i].sort.size();
    for (std::size_t condition = 0; condition < conditions; ++condition) {
      for (std::size_t item = condition; item < grid.values.size(); item += conditions) {
        add(grid.is_missing(item) ? Value(undefined) : grid.values.at(item), item_label(grid, item));
      }
    }
  }

  void add(const Posteriors& posteriors) {
    for (std::size_t i = 0; i < posteriors.names.size(); ++i) {
      for (std::uint32_t position = 0; position < posteriors.probabilities[i].size(); ++position) {
        bars_.push_back({assignment(posteriors.names[i], position), posteriors.probabilities[i][position]});
      }
    }
  }

  /// The share of the samples that each outcome has.
  void add(const Draws& draws) {
    std::map<std::vector<std::uint32_t>, double> counts;
    for (std::size_t i = 0; i < draws.count; ++i) {
      const auto sample = std::span(draws.positions).subspan(i * draws.names.size(), draws.names.size());
      ++counts[{sample.begin(), sample.end()}];
    }
    for (const auto& [outcome, count] : counts)
      bars_.push_back({assignments(draws.names, outcome), count / static_cast<double>(draws.count)});
  }

  void add(const BestAssignment& best) {
    bars_.push_back({assignments(best.names, best.positions), best.probability});
  }
  void add(const Optimum& optimum) { bars_.push_back({optimum.kind, optimum.value}); }
  void add(const TooLarge&) {}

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

/// Kets for the basis of some qubits, and otherwise positions.
std::vector<std::string> basis_labels(std::size_t count, bool is_quantum, std::size_t systems) {
  const bool as_bits =
      is_quantum && std::has_single_bit(count) && count > 1 && (systems == 0 || count >> systems == 1);
  std::vector<std::string> labels;
  for (std::size_t i = 0; i < count; ++i)
    labels.push_back(as_bits ? fmt::format("{:0{}b}", i, std::bit_width(count) - 1) : std::to_string(i));
  return labels;
}

/// Charts one under the other, each with a heading.
class Page {
 public:
  /// The results of one query: one, or one for each point of a sweep.
  void add(std::span<const Result* const> results) {
    const Result& first = *results[0];
    const Grid* grid = std::get_if<Grid>(&first.answer);
    if (grid != nullptr) count_marks(grid->values.weight() * results.size());
    if (results.size() > 1) return add_sweep(results);
    const std::string heading =
        joined(first.query == first.net_title ? "" : first.net_title, " : ", first.query);
    if (const auto* posteriors = std::get_if<Posteriors>(&first.answer))
      return add_network(heading, first.net->qbn(), *posteriors);
    if (grid == nullptr || !add_matrices(heading, *grid)) add_bars(heading, Numbers::of(first));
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
  bool add_matrices(const std::string& heading, const Grid& grid) {
    for (std::size_t item = 0; item < grid.values.size(); ++item) {
      if (!grid.is_missing(item) && grid.values.at(item).matrix() == nullptr) return false;
    }
    const bool is_quantum = grid.heading == "state" || !grid.qubits.empty();
    for (std::size_t item = 0; item < grid.values.size(); ++item) {
      if (grid.is_missing(item)) continue;
      const Value value = grid.values.at(item);
      const Matrix& matrix = *value.matrix();
      const std::string over = grid.qubits.empty() || grid.heading == "state"
                                   ? heading
                                   : fmt::format("{}, over {}", heading, fmt::join(grid.qubits, ", "));
      add_chart(joined(over, ", at ", item_label(grid, item)),
                heat_map(matrix, basis_labels(matrix.rows, is_quantum, grid.qubits.size()),
                         basis_labels(matrix.columns, is_quantum, grid.qubits.size())));
    }
    return true;
  }

  /// The posteriors are those of the classical outputs, in order.
  void add_network(const std::string& heading, const Qbn& qbn, const Posteriors& posteriors) {
    std::vector<std::vector<double>> by_name(qbn.names.size());
    auto next = posteriors.probabilities.begin();
    for (const NameId output : qbn.outputs) {
      if (!qbn.names[index(output)].sort.is_quantum()) by_name[index(output)] = *next++;
    }
    add_chart(heading, posterior_network(qbn, by_name));
  }

  void add_sweep(std::span<const Result* const> sweep) {
    const Result& first = *sweep[0];
    const std::string heading =
        joined(first.net_title.substr(0, first.net_title.find('(')), " : ", first.query);
    const std::optional<std::size_t> swept = swept_variable(sweep);
    std::vector<Bar> bars;
    std::vector<Curve> curves;
    std::map<std::string, std::size_t> positions;
    for (const Result* result : sweep) {
      const std::vector<Bar> numbers = Numbers::of(*result);
      if (!std::holds_alternative<Grid>(result->answer)) count_marks(numbers.size());
      for (const Bar& number : numbers) {
        const std::string label =
            joined(settings_text(result->sweep, swept.value_or(SIZE_MAX)), ": ", number.label);
        if (!swept) {
          bars.push_back({label, number.value});
          continue;
        }
        const std::size_t position = positions.try_emplace(label, curves.size()).first->second;
        if (position == curves.size()) curves.push_back({label});
        curves[position].points.push_back({result->sweep[*swept].value.number()->real(), number.value});
      }
    }
    if (!swept || curves.empty()) return add_bars(heading, bars);
    for (Curve& curve : curves) std::ranges::stable_sort(curve.points, {}, &Point::x);
    add_chart(heading,
              sweep_chart(curves, first.sweep[*swept].name, shortened(first.query, longest_heading / 2)));
  }

  Scene scene_;
  std::size_t marks_ = 0;
};

}  // namespace

std::string chart(std::span<const Result> results, PictureFormat format) {
  std::vector<std::vector<const Result*>> queries;
  std::map<Span, std::size_t> sweeps;
  for (const Result& result : results) {
    const std::size_t query =
        result.sweep.empty() ? queries.size() : sweeps.try_emplace(result.span, queries.size()).first->second;
    if (query == queries.size()) queries.emplace_back();
    queries[query].push_back(&result);
  }
  Page page;
  for (const auto& query : queries) page.add(query);
  const Scene scene = std::move(page).finish();
  return format == PictureFormat::svg ? svg_text(scene) : tikz_text(scene);
}

}  // namespace qpn
