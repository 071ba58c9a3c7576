#include "query/semantics.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "base/ids.hpp"
#include "base/linear/spectral.hpp"
#include "language/value/operators.hpp"
#include "query/digits/table_replay.hpp"
#include "query/forms.hpp"

namespace qpn {
namespace {

/// Some names of a net's sequent, by the place that they take in a Q-factor.
struct Axes {
  std::vector<NameId> classical, quantum_in, quantum_out;
  Question question;

  [[nodiscard]] double numbers(const Qbn& net) const {
    double count = 1;
    for (const auto name : classical) count *= net.names[index(name)].sort.size();
    for (const auto& names : {quantum_in, quantum_out})
      for (const auto name : names) count *= std::pow(net.names[index(name)].sort.size(), 2);
    return count;
  }
};

/// The names of the sequent that some box reads or produces.
Axes semantic_axes(const Instance& instance) {
  const auto& net = instance.qbn();
  const auto count = instance.sequent().names.size();
  std::vector<bool> is_touched(count);
  for (const auto name : net.ports)
    if (index(name) < count) is_touched[index(name)] = true;
  const auto is_quantum = [&](NameId name) { return net.names[index(name)].sort.is_quantum(); };
  Axes axes;
  for (std::size_t name = 0; name < count; ++name)
    if (is_touched[name] && !is_quantum(NameId(name))) axes.classical.push_back(NameId(name));
  for (const auto name : net.inputs) {
    if (is_touched[index(name)] && is_quantum(name)) axes.quantum_in.push_back(name);
    if (!is_touched[index(name)] && !is_quantum(name)) axes.question.observed.push_back({name, 0});
  }
  for (const auto name : net.outputs)
    if (is_touched[index(name)] && is_quantum(name)) axes.quantum_out.push_back(name);
  return axes;
}

/// A number or a matrix for each row of the classical axes, in which a name may repeat.
Items factor_of(const Qbn& net, const Axes& axes, Engine& engine, Digits digits) {
  check_size(axes.numbers(net));
  const auto open = distinct_names(axes.classical);
  const auto size_of = [&](NameId name) { return net.names[index(name)].sort.size(); };
  std::size_t rows = 1;
  for (const auto name : axes.classical) rows *= size_of(name);
  if (axes.quantum_in.empty() && axes.quantum_out.empty()) {
    auto weights = digits == Digits::any ? engine.estimate_joint(net, axes.question, open).weights
                                         : engine.joint(net, axes.question, open);
    if (weights.size() != rows) {
      std::vector<Weight> whole(rows);
      spread_rows(axes.classical, open, size_of,
                  [&](std::size_t to, std::size_t from) { whole[to] = weights[from]; });
      weights = std::move(whole);
    }
    Items items;
    items.expect(rows);
    for (const Weight weight : weights) items.add(to_double(weight) < 1 ? weight : Weight{1});
    return items;
  }
  auto operators = engine.operators(net, axes.question, open, axes.quantum_in, axes.quantum_out, digits);
  std::vector<Value> matrices(rows, Matrix(operators[0].matrix.rows, operators[0].matrix.columns));
  spread_rows(axes.classical, open, size_of, [&](std::size_t to, std::size_t from) {
    matrices[to] = scaled(1, operators[from].exponent) * std::move(operators[from].matrix);
  });
  Items items;
  items.expect(rows);
  for (const auto& matrix : matrices) items.add(matrix);
  return items;
}

/// The sum of the sizes of the eigenvalues of a Hermitian matrix; or a bound on it, if that is under
/// `negligible`.
double trace_norm(const Matrix& matrix, double negligible) {
  double squares = 0;
  for (const Complex entry : matrix.entries) squares += std::norm(entry);
  const double bound = std::sqrt(squares * static_cast<double>(matrix.rows));
  if (bound <= negligible) return bound;
  spend_cubic(matrix.rows);
  double sum = 0;
  for (const double value : eigenvalues(matrix)) sum += std::abs(value);
  return sum;
}

std::string sorts_text(std::span<const Variable> variables) {
  std::vector<std::string> sorts;
  for (const auto& variable : variables) sorts.push_back(variable.sort.text());
  return fmt::format("({})", fmt::join(sorts, ", "));
}

}  // namespace

Result semantic_table(const Instance& net, Engine& engine) {
  const auto axes = semantic_axes(net);
  Result table{.target_count = axes.classical.size(),
               .values = factor_of(net.qbn(), axes, engine, Digits::six)};
  for (const auto name : axes.classical) table.names.push_back(net.sequent().names[index(name)]);
  for (const auto& names : {axes.quantum_in, axes.quantum_out})
    for (const auto name : names) table.qubits.push_back(net.sequent().names[index(name)].name.text());
  if (table.qubits.empty()) table.heading = "P";
  return table;
}

Result semantics(Subject& subject) {
  const ExactTables exact{TableReplay(subject)};
  auto result = semantic_table(*subject.net, subject.engine);
  result.sequent = describe(subject.net->sequent());
  return result;
}

Result overview(Subject& subject) {
  constexpr double most_shown = 4096;
  if (subject.standing_evidence.empty() && semantic_axes(*subject.net).numbers(subject.qbn()) <= most_shown)
    return semantics(subject);
  Result result;
  if (subject.net->component->inputs.empty() && !subject.classical_outputs().empty()) {
    const ExactTables exact{TableReplay(subject)};
    Inquiry inquiry(subject, {}, {});
    result = marginals(inquiry);
  } else {
    result.layout = Result::Layout::none;
    result.extras.push_back({"hint", std::string("its semantics has more than 4,096 numbers; ask for a part "
                                                 "with `-q`, or for all of it with `query NET;`")});
  }
  result.sequent = describe(subject.net->sequent());
  return result;
}

Items whole_map(const Instance& instance, Engine& engine) {
  const auto& net = instance.qbn();
  Axes axes;
  for (const auto name : net.inputs)
    (net.names[index(name)].sort.is_quantum() ? axes.quantum_in : axes.classical).push_back(name);
  for (const auto name : net.outputs)
    (net.names[index(name)].sort.is_quantum() ? axes.quantum_out : axes.classical).push_back(name);
  return factor_of(net, axes, engine, Digits::any);
}

std::optional<std::string> difference(const Signature& a, const Signature& b) {
  for (const auto side : {&Signature::inputs, &Signature::outputs})
    if (!std::ranges::equal(a.*side, b.*side, {}, &Variable::sort, &Variable::sort))
      return fmt::format("their {} have the sorts {} and {}",
                         side == &Signature::inputs ? "inputs" : "outputs", sorts_text(a.*side),
                         sorts_text(b.*side));
  return std::nullopt;
}

std::optional<std::string> difference(const Instance& a, const Instance& b, Engine& engine) {
  if (auto how = difference(a.signature, b.signature)) return how;
  const auto first = whole_map(a, engine), second = whole_map(b, engine);
  std::size_t inputs = 1;
  double dimension = 1;
  for (const Variable& input : a.signature.inputs) {
    if (input.sort.is_quantum()) dimension *= input.sort.size();
    if (!input.sort.is_quantum()) inputs *= input.sort.size();
  }
  // Many small differences add up, to the trace distance of the Choi states for a classical input.
  const std::size_t outcomes = first.size() / inputs;
  double entry_gap = 0, gap = 0;
  for (std::size_t start = 0; start < first.size(); start += outcomes) {
    double sum = 0;
    for (std::size_t row = start; row < start + outcomes; ++row) {
      if (first.shape().empty()) {
        const double change = std::abs(first.numbers()[row] - second.numbers()[row]);
        entry_gap = std::max(entry_gap, change);
        sum += change;
        continue;
      }
      Matrix change = -1.0 * *second.at(row).matrix();
      change += *first.at(row).matrix();
      entry_gap = std::max(entry_gap, distance(change, Matrix(change.rows, change.rows)));
      if (entry_gap <= tolerance) sum += trace_norm(change, tolerance / static_cast<double>(outcomes));
    }
    gap = std::max(gap, sum / 2 / dimension);
  }
  if (entry_gap > tolerance) return fmt::format("an entry of their tables differs by {:.3g}", entry_gap);
  if (gap > tolerance) return fmt::format("their outputs are at a trace distance of {:.3g}", gap);
  return std::nullopt;
}

}  // namespace qpn
