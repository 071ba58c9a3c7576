// One-way sensitivity analysis under proportional co-variation. The net is traced with every entry of every
// table as an input, so one pass back gives all the derivatives.

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <unordered_map>

#include "base/ids.hpp"
#include "language/elaborate/cpts.hpp"
#include "language/trace/arithmetic.hpp"
#include "query/prepared/derivative.hpp"
#include "query/prepared/traced_function.hpp"
#include "query/prepared/traced_subject.hpp"

namespace qpn {
namespace {

/// The `cpt` tables of a net, as `tables` finds them, with their entries in one row.
class ProbabilityTables {
 public:
  ProbabilityTables(const InstancePtr& net, Program& program) : remake_(remaker_of(net, program)) {
    cpts_.keeps_numbers = true;
    cpts_.outer = program.cpts();
    const Program::Substitution collecting(program, &cpts_);
    net_ = remake_(cpts_);
    cpts_.is_complete = true;
    std::unordered_map<const Table*, const Qbn::Node*> nodes;
    for (const Qbn::Node& node : net_->qbn().nodes) nodes.try_emplace(node.table.get(), &node);
    for (const auto& [written, table] : cpts_.entries) {
      // Feed-forward copies a table into a larger one.
      const auto node = nodes.find(table.get());
      uses_.push_back(node != nodes.end() ? Use{&net_->qbn(), node->second}
                                          : Use{&written->qbn(), written->qbn().nodes.data()});
      tables.push_back(table);
      const auto& values = std::get<Probabilities>(table->entries).values;
      entries.insert(entries.end(), values.begin(), values.end());
      starts.push_back(entries.size());
    }
  }

  /// The tables, with the first inputs of a tape for these entries.
  [[nodiscard]] Cpts traced(const tracing::Recording& recording) const {
    Cpts cpts = cpts_;
    for (std::size_t at = 0; at < tables.size(); ++at) {
      Table table = *tables[at];
      auto& values = std::get<Probabilities>(table.entries).values;
      // Each row is divided by its sum on the tape, which then sees where the slopes of a row cancel.
      std::vector<tracing::Term> row(table.shape.outcomes());
      for (std::size_t start = 0; start < values.size(); start += row.size()) {
        for (std::size_t k = 0; k < row.size(); ++k) row[k] = recording->input(starts[at] + start + k);
        const tracing::Term sum = tracing::sum(*recording, row);
        for (std::size_t k = 0; k < row.size(); ++k) {
          const tracing::Term share = recording->record(tracing::Op::divide, row[k], sum);
          values[start + k] = share.value.real();
          table.sources.push_back(share.source);
        }
      }
      cpts.entries[at].replacement = std::make_shared<const Table>(std::move(table));
    }
    return cpts;
  }

  /// The net with the tables that the program has.
  [[nodiscard]] InstancePtr net_with(Cpts& cpts) const { return remake_(cpts); }

  /// The outputs of the first node that has a table.
  [[nodiscard]] std::string name_of(std::size_t table) const {
    const auto [net, node] = uses_[table];
    std::string text;
    for (const NameId name : net->outputs_of(*node))
      text += (text.empty() ? "" : ", ") + net->names[index(name)].name.text();
    return text;
  }

  /// Such as `P(lung = yes | smoke = no)`.
  [[nodiscard]] std::string entry_text(std::size_t entry) const {
    const auto table = static_cast<std::size_t>(std::ranges::upper_bound(starts, entry) - starts.begin() - 1);
    const Use use = uses_[table];
    std::size_t rest = entry - starts[table];
    const auto take_labels = [&](std::span<const NameId> names) {
      std::string text;
      for (auto name = names.rbegin(); name != names.rend(); ++name) {
        const auto& [word, sort] = use.net->names[index(*name)];
        text = fmt::format("{} = {}{}{}", word.text(), sort.label(rest % sort.size()).text(),
                           text.empty() ? "" : ", ", text);
        rest /= sort.size();
      }
      return text;
    };
    const std::string outcome = take_labels(use.net->outputs_of(*use.node)),
                      row = take_labels(use.net->inputs_of(*use.node));
    return fmt::format("P({}{}{})", outcome, row.empty() ? "" : " | ", row);
  }

  std::vector<TablePtr> tables;
  std::vector<double> entries;
  std::vector<std::size_t> starts{0};

 private:
  struct Use {
    const Qbn* net;
    const Qbn::Node* node;
  };

  std::function<InstancePtr(Cpts&)> remake_;
  Cpts cpts_;
  InstancePtr net_;
  std::vector<Use> uses_;
};

/// Appends the derivative by each entry of a row as the rest of it makes room: in proportion, or equally if
/// it is zero. The gradient is that with the row divided by its sum.
void add_covaried(std::span<const double> row, std::span<const Complex> gradient,
                  std::vector<double>& slopes) {
  struct Sums {
    double weight = 0, weighted = 0, plain = 0, terms = 0;
  };
  // The rest is summed from both ends, since taking an entry near 1 from the total would leave only rounding.
  const auto plus = [&](Sums sums, std::size_t at) {
    return Sums{sums.weight + row[at], sums.weighted + row[at] * gradient[at].real(),
                sums.plain + gradient[at].real(), sums.terms + row[at] * std::abs(gradient[at].real())};
  };
  std::vector<Sums> after(row.size());
  for (std::size_t at = row.size(); at-- > 1;) after[at - 1] = plus(after[at], at);
  Sums before;
  for (std::size_t at = 0; at < row.size(); before = plus(before, at++)) {
    const double own = gradient[at].real(), rest = before.weight + after[at].weight;
    if (row[at] <= rest || (rest > 0 && std::isnormal(own))) {
      slopes.push_back(own / rest);
    } else if (rest > 0) {
      slopes.push_back(-flush(before.weighted + after[at].weighted, before.terms + after[at].terms) /
                       (rest * row[at]));
    } else {
      const double mean =
          row.size() > 1 ? (before.plain + after[at].plain) / static_cast<double>(row.size() - 1) : own;
      slopes.push_back(flush(own - mean, std::abs(own) + std::abs(mean)));
    }
  }
}

std::string largest_slopes_text(const ProbabilityTables& found, std::span<const double> slopes) {
  constexpr std::size_t most_lines = 20;
  std::vector<std::size_t> order;
  for (std::size_t entry = 0; entry < slopes.size(); ++entry)
    if (std::abs(slopes[entry]) > 0) order.push_back(entry);
  // In single precision, the two entries of a row of two are a tie, and keep their order.
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::size_t entry) { return static_cast<float>(std::abs(slopes[entry])); });
  std::string text = order.empty() ? "no entry of any table changes it\n" : "";
  for (const std::size_t entry : std::span(order).first(std::min(order.size(), most_lines)))
    text +=
        fmt::format("{:>12.6g}  {} = {:.6g}\n", slopes[entry], found.entry_text(entry), found.entries[entry]);
  if (order.size() > most_lines)
    text += fmt::format("and {} more that are not zero; `--format json` has them all\n",
                        order.size() - most_lines);
  if (const auto lost = std::ranges::count_if(slopes, [](double slope) { return std::isnan(slope); });
      lost > 0)
    text += fmt::format("and {} too small for six digits to be found in time\n", lost);
  return text;
}

}  // namespace

Result sensitivity(const Form& form) {
  if (form.targets.size() != 1 || !form.conditions.empty())
    throw Error(Code::arity, "`sensitivity` takes one expression, as in `sensitivity(P(X = 1 | Y = 0))`");
  const Subject& subject = form.subject;
  invariant(subject.origin.program != nullptr, "a queried net knows its program");
  Program& program = *subject.origin.program;
  const ProbabilityTables found(subject.net, program);
  if (found.tables.empty())
    throw Error(Code::query, "`sensitivity` is to the entries of `cpt` tables, and this net has none")
        .hint("for a parameter of the net, write `derivative(expr, p)`");
  TracedFunction function(program, [&](const tracing::Recording& recording) {
    Cpts cpts = found.traced(recording);
    const Program::Substitution substitution(program, &cpts);
    TracedSubject traced(found.net_with(cpts), subject.origin, subject.engine, recording, Digits::six, 1);
    traced.standing_evidence = subject.standing_evidence;
    return std::vector{traced.value(form.targets[0], without_answers(form.scope, form.name))};
  });
  // By a cautious estimate. A large network has thousands of entries that hardly matter.
  function.seconds_for_digits = 20;
  const auto numbers = function.evaluate(found.entries);
  if (!function.outputs()[0].is_number() || numbers[0].imag() != 0)
    throw Error(Code::query, form.targets[0].span, "`sensitivity` is of one real number")
        .hint("give each name a value, as in `sensitivity(P(X = 1))`");
  const std::vector<Complex> gradient = function.jacobian(
      found.entries.size(), [&](std::size_t entry) { return "`" + found.entry_text(entry) + "`"; }, true);

  std::vector<double> slopes;
  Extra::Parts tables;
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t table = 0; table < found.tables.size(); ++table) {
    const std::size_t outcomes = found.tables[table]->shape.outcomes();
    ListBuilder rows;
    for (std::size_t start = found.starts[table]; start < found.starts[table + 1]; start += outcomes) {
      add_covaried(std::span(found.entries).subspan(start, outcomes),
                   std::span(gradient).subspan(start, outcomes), slopes);
      ListBuilder row;
      for (const double slope : std::span(slopes).subspan(start)) row.add(slope);
      rows.add(std::move(row).finish());
    }
    std::string name = found.name_of(table);
    if (const std::size_t count = ++uses[name]; count > 1) name += fmt::format(" ({})", count);
    tables.all.push_back({std::move(name), std::move(rows).finish()});
  }
  return {.layout = Result::Layout::none,
          .extras = {{"sensitivity", std::move(tables), Extra::Heading::names_of_parts}},
          .account = largest_slopes_text(found, slopes)};
}

}  // namespace qpn
