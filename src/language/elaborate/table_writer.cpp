#include "language/elaborate/table_writer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/ids.hpp"
#include "base/text.hpp"
#include "language/trace/table_rows.hpp"
#include "language/value/evaluator.hpp"
#include "language/value/matrix_builtins.hpp"
#include "language/value/operators.hpp"
#include "language/value/work.hpp"
#include "qbn/validate.hpp"
#include "syntax/tokens.hpp"

namespace qpn {
namespace {

using syntax::BoxKind;

struct KindRule {
  enum Count : std::uint8_t { none, some, any };
  Count quantum_in, classical_out, quantum_out;
  std::string_view needs;
};
/// In the order of `BoxKind`.
constexpr std::array<KindRule, 8> kind_rules{{
    {KindRule::none, KindRule::some, KindRule::none, "no quantum inputs, and classical outputs"},
    {KindRule::none, KindRule::some, KindRule::none, "no quantum inputs, and classical outputs"},
    {KindRule::none, KindRule::none, KindRule::some, "no quantum inputs, and quantum outputs"},
    {KindRule::some, KindRule::none, KindRule::some, "quantum inputs and quantum outputs"},
    {KindRule::some, KindRule::none, KindRule::some, "quantum inputs and quantum outputs"},
    {KindRule::some, KindRule::some, KindRule::none, "quantum inputs and classical outputs"},
    {KindRule::some, KindRule::some, KindRule::some,
     "quantum inputs, and classical outputs followed by quantum ones"},
    {KindRule::any, KindRule::any, KindRule::any, ""},
}};

/// What it costs, in time and memory, to keep one list of operators.
constexpr std::size_t steps_per_operation = 32;

bool is_classical(const Shape& shape) { return shape.quantum_in.empty() && shape.quantum_out.empty(); }

/// Quantum names pass through if they can, and are otherwise replaced; the outcome is the first.
void append_idle_row(Table& table) {
  const auto& shape = table.shape;
  if (auto* function = std::get_if<Deterministic>(&table.entries)) return function->outcomes.push_back(0);
  if (auto* probabilities = std::get_if<Probabilities>(&table.entries)) {
    probabilities->values.push_back(1);
    return probabilities->values.resize(probabilities->values.size() + shape.outcomes() - 1);
  }
  Kraus idle;
  if (shape.quantum_in == shape.quantum_out) {
    idle = {Matrix::identity(shape.dimension_in())};
  } else {
    check_size(static_cast<double>(shape.dimension_in()) * shape.dimension_in() * shape.dimension_out());
    for (std::size_t i = 0; i < shape.dimension_in(); ++i)
      idle.emplace_back(shape.dimension_out(), shape.dimension_in())(0, i) = 1;
  }
  auto& maps = std::get<Operations>(table.entries).maps;
  maps.emplace_back(std::move(idle));
  maps.resize(maps.size() + shape.outcomes() - 1);
}

Error wrong_shape(std::string_view wanted, const Value& found) {
  return {Code::qcpt, fmt::format("this box needs {}, but gets {}", wanted, found.describe())};
}

Error not_normalized(BoxKind kind, bool is_ket, double deviation) {
  const auto off = [&](std::string_view what) {
    return Error(Code::qcpt, fmt::format("{} (off by {:.3g})", what, deviation));
  };
  switch (kind) {
    case BoxKind::state:
      return is_ket ? off("the squared length of this ket is not 1").hint("use `normalize(...)` to scale it")
                    : off("the trace of this density matrix is not 1");
    case BoxKind::unitary:
      return off("this matrix U is neither unitary nor an isometry: U†U is not the identity");
    case BoxKind::povm: return off("these effects do not sum to the identity");
    case BoxKind::qcpt:
      return off("summed over its outputs, this table is not the identity")
          .hint("its matrix is over the quantum inputs first, then the outputs");
    default: return off("the sum of K†K over these Kraus operators is not the identity");
  }
}

/// `each` is the number of probabilities or operations that a variant has in `merged`.
void merge_sources(Table& merged, std::span<const TablePtr> variants, std::size_t each) {
  const auto is_variable = [](const TablePtr& table) { return table && !table->sources.empty(); };
  if (std::ranges::none_of(variants, is_variable)) return;
  const auto* operations = std::get_if<Operations>(&merged.entries);
  for (std::size_t i = 0; i < variants.size(); ++i) {
    const auto count =
        operations != nullptr ? entry_count(std::span(operations->maps).subspan(i * each, each)) : each;
    const auto end = merged.sources.size() + count;
    if (is_variable(variants[i]))
      merged.sources.insert(merged.sources.end(), variants[i]->sources.begin(), variants[i]->sources.end());
    merged.sources.resize(end);
  }
}

}  // namespace

TableWriter::TableWriter(BoxKind kind, Span kind_span, Span expr_span, std::span<const Variable> inputs,
                         std::vector<Variable> outputs)
    : kind_(kind), span_(expr_span), outputs_(std::move(outputs)) {
  table_.is_cpt = kind == BoxKind::cpt;
  auto& shape = table_.shape;
  for (const auto& input : inputs)
    if (input.sort.is_quantum()) shape.add_input(input.sort);
  for (const auto& output : outputs_) shape.add_output(output.sort);
  const auto& rule = kind_rules.at(index(kind));
  const auto fits = [](KindRule::Count count, const auto& names) {
    return count == KindRule::any || (count == KindRule::none) == names.empty();
  };
  const bool is_ordered =
      kind != BoxKind::instrument ||
      std::ranges::is_partitioned(outputs_, [](const Variable& output) { return !output.sort.is_quantum(); });
  if (!fits(rule.quantum_in, shape.quantum_in) || !fits(rule.classical_out, shape.classical_out) ||
      !fits(rule.quantum_out, shape.quantum_out) || !is_ordered)
    throw Error(
        Code::sort, kind_span,
        fmt::format("`{}` is for a box with {}; this one has {}, {} and {}", syntax::box_kinds()[index(kind)],
                    rule.needs, counted(shape.quantum_in.size(), "quantum input"),
                    counted(shape.classical_out.size(), "classical output"),
                    counted(shape.quantum_out.size(), "quantum output")));
  clear();
}

void TableWriter::clear() {
  numbers_ = 0;
  traced_maps_ = 0;
  table_.sources.clear();
  if (kind_ == BoxKind::value)
    table_.entries = Deterministic();
  else if (is_classical(table_.shape))
    table_.entries = Probabilities();
  else
    table_.entries = Operations();
}

double TableWriter::most_rows() const {
  const auto& shape = table_.shape;
  const auto outcomes = static_cast<double>(shape.outcomes());
  if (kind_ == BoxKind::value) return outcomes <= limits::table ? limits::table : 0;
  return limits::table / outcomes / static_cast<double>(shape.dimension_in()) /
         static_cast<double>(shape.dimension_out());
}

void TableWriter::add(const Value& value) {
  Evaluator::located(span_, [&] {
    check_size(numbers_ += kind_ == BoxKind::value ? 1 : static_cast<double>(value.weight()));
    value.holds_traced() && kind_ != BoxKind::value ? add_traced(value) : add_row(value);
  });
}

void TableWriter::add_row(const Value& value) {
  if (kind_ == BoxKind::value)
    add_labels(value);
  else if (is_classical(table_.shape))
    add_probabilities(value);
  else
    add_operations(value);
}

void TableWriter::add_traced(const Value& value) {
  pad_sources();
  add_row(tracing::untraced(value));
  traced_maps_ += table_.shape.outcomes();
  // A table has the numbers in their written order, but for effects.
  const auto stored = [](const Value& effect) {
    return effect.is_ket() ? apply(Operator::dagger, effect) : transposed(effect);
  };
  tracing::record_row(table_, kind_ == BoxKind::povm ? map_items(value, stored) : value);
}

void TableWriter::pad_sources() {
  if (const auto* probabilities = std::get_if<Probabilities>(&table_.entries))
    return table_.sources.resize(probabilities->values.size());
  const auto& maps = std::get<Operations>(table_.entries).maps;
  table_.sources.resize(table_.sources.size() + entry_count(std::span(maps).subspan(traced_maps_)));
  traced_maps_ = maps.size();
}

void TableWriter::add_idle() { append_idle_row(table_); }

Table TableWriter::finish(std::span<const Named> reads, std::string title) && {
  for (const auto name : reads) table_.shape.add_input(name.sort);
  if (!table_.sources.empty()) pad_sources();
  table_.title = std::move(title);
  return std::move(table_);
}

void TableWriter::add_labels(const Value& value) {
  if (value.is_list() ? value.size() != outputs_.size() : outputs_.size() != 1)
    throw wrong_shape(
        outputs_.size() == 1 ? "one label" : fmt::format("a list of {} labels", outputs_.size()), value);
  std::uint32_t outcome = 0;
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    const auto item = value.is_list() ? value.at(i) : value;
    const auto sort = outputs_[i].sort;
    const auto label = item.label();
    const auto position = label ? sort.find(*label) : std::nullopt;
    if (!position) throw not_a_label(label.value_or(Label(item.text())), outputs_[i], span_);
    outcome = outcome * sort.size() + *position;
  }
  std::get<Deterministic>(table_.entries).outcomes.push_back(outcome);
}

void TableWriter::add_probabilities(const Value& value) {
  const auto outcomes = table_.shape.outcomes();
  const auto wanted = [&] {
    return fmt::format("a list with a probability for each of its {}", counted(outcomes, "outcome"));
  };
  if (!value.is_list() || value.size() != outcomes) throw wrong_shape(wanted(), value);
  auto& values = std::get<Probabilities>(table_.entries).values;
  double total = 0;
  for (std::size_t i = 0; i < outcomes; ++i) {
    auto item = value.at(i);
    if (kind_ == BoxKind::qcpt && item.matrix() != nullptr && item.weight() == 1)
      item = item.matrix()->entries[0];
    if (item.number() == nullptr) throw wrong_shape(wanted(), value);
    if (std::abs(item.number()->imag()) > tolerance)
      throw Error(Code::qcpt, fmt::format("the probability of {} is {}, which is not real", outcome_text(i),
                                          item.text()));
    total += values.emplace_back(item.number()->real());
  }
  Work::spend(outcomes / 4);
  const auto row = std::span(values).last(outcomes);
  const auto flaw = check_row(row);
  if (!flaw) return;
  if (flaw->kind == Flaw::Kind::not_normalized)
    throw Error(Code::qcpt, fmt::format("these probabilities sum to {:.12g} and not to 1 (off by {:.3g})",
                                        total, std::abs(total - 1)));
  throw Error(Code::qcpt, fmt::format("the probability of {} is {:.6g}, which is negative",
                                      outcome_text(flaw->outcome), row[flaw->outcome]));
}

Matrix TableWriter::matrix(const Value& value, std::size_t rows, std::size_t columns,
                           std::string_view what) const {
  if (value.matrix() != nullptr && value.matrix()->rows == rows && value.matrix()->columns == columns)
    return *value.matrix();
  auto error = wrong_shape(fmt::format("{} of {} by {}", what, rows, columns), value);
  if (value.is_list() && value.size() > 0 && value.at(0).is_ket())
    throw std::move(error).hint(
        "a list of kets is not a matrix; write a sum of outer products, such as `|+> * <0| + |-> * <1|`");
  if (kind_ == BoxKind::povm && value.is_vector())
    throw std::move(error).hint("`ket([...])` stands for the projector on that ket");
  throw Error(std::move(error));
}

Kraus TableWriter::kraus_list(const Value& list) const {
  if (!list.is_list() || list.matrix() != nullptr)
    throw wrong_shape("a list of Kraus operators", list).hint("a lone operator is written `[K]`");
  Kraus operators;
  for (std::size_t i = 0; i < list.size(); ++i)
    operators.push_back(
        matrix(list.at(i), table_.shape.dimension_out(), table_.shape.dimension_in(), "Kraus operators"));
  return operators;
}

Operation TableWriter::operation(const Value& item) const {
  const auto in = table_.shape.dimension_in(), out = table_.shape.dimension_out();
  const auto column = [&](std::size_t dimension) {
    if (item.size() != dimension) throw wrong_shape(fmt::format("a ket of dimension {}", dimension), item);
    return Matrix(dimension, 1, item.entries());
  };
  switch (kind_) {
    case BoxKind::state:
      return item.is_vector() ? Operation(Kraus{column(out)})
                              : Choi{matrix(item, out, out, "a ket or a density matrix")};
    case BoxKind::unitary: return Kraus{matrix(item, out, in, "a matrix")};
    case BoxKind::povm:
      return item.is_ket() ? Operation(Kraus{adjoint(column(in))})
                           : Choi{transpose(matrix(item, in, in, "kets, or effects"))};
    case BoxKind::qcpt: return Choi{matrix(item, in * out, in * out, "a matrix")};
    default: return kraus_list(item);
  }
}

void TableWriter::add_operations(const Value& value) {
  const auto& shape = table_.shape;
  auto& maps = std::get<Operations>(table_.entries).maps;
  if (shape.classical_out.empty()) {
    maps.push_back(operation(value));
  } else if (value.is_list() && value.matrix() == nullptr && value.size() == shape.outcomes()) {
    for (std::size_t i = 0; i < value.size(); ++i) maps.push_back(operation(value.at(i)));
  } else {
    auto error = wrong_shape(
        fmt::format("a list with an item for each of its {}", counted(shape.outcomes(), "outcome")), value);
    if (kind_ != BoxKind::povm || value.matrix() == nullptr) throw Error(std::move(error));
    throw std::move(error).hint(
        "to measure an observable, use `observe(O, q)`; to measure in a basis, list it as `ket([...])`s");
  }
  Work::spend(steps_per_operation + value.weight() * (1 + shape.dimension_in() / 64));
  const auto flaw = check_row(std::span(maps).last(shape.outcomes()), shape);
  if (!flaw) return;
  if (flaw->kind == Flaw::Kind::not_normalized)
    throw not_normalized(kind_, value.is_vector(), flaw->deviation);
  const auto subject = shape.classical_out.empty() ? std::string("this matrix")
                                                   : "the matrix for " + outcome_text(flaw->outcome);
  if (flaw->kind == Flaw::Kind::not_positive)
    throw Error(Code::qcpt, fmt::format("{} is not positive: it has the eigenvalue {:.3g}", subject,
                                        -std::abs(flaw->deviation)));
  throw Error(Code::qcpt, fmt::format("{} is not Hermitian, and so not positive (off by {:.3g})", subject,
                                      flaw->deviation));
}

std::string TableWriter::outcome_text(std::size_t outcome) const {
  std::string text;
  for (auto output = outputs_.rbegin(); output != outputs_.rend(); ++output) {
    if (output->sort.is_quantum()) continue;
    text =
        fmt::format("{} = {}{}{}", output->name.text(),
                    output->sort.label(outcome % output->sort.size()).text(), text.empty() ? "" : ", ", text);
    outcome /= output->sort.size();
  }
  return "`" + text + "`";
}

bool is_joined(const syntax::Expr& expr, const Scope& scope) {
  const auto* call = expr.as<syntax::Call>();
  return call != nullptr && call->callee.text.text() == "joined" &&
         scope.globals->values.find(call->callee.text, scope.horizon) == nullptr;
}

Table as_join(Table table, Span span) {
  const auto &inputs = table.shape.classical_in, &outputs = table.shape.classical_out;
  if (!std::holds_alternative<Deterministic>(table.entries) || outputs.size() != 1 || inputs.size() < 2 ||
      std::ranges::count(std::span(inputs).last(2), outputs[0]) != 2)
    throw Error(Code::sort, span,
                "`joined` is for a `value` box with one output, whose last two inputs have the sort of that");
  table.is_join = true;
  return table;
}

Table gate_table(std::span<const Named> inputs, std::vector<std::uint32_t> outcomes, std::uint32_t size) {
  Table table{.shape = {.classical_out = {size}}, .entries = Deterministic{std::move(outcomes)}};
  for (const auto input : inputs) table.shape.add_input(input.sort);
  return table;
}

Table merge_tables(std::span<const Named> reads, std::span<const TablePtr> variants, const Shape& shape) {
  Table merged{.shape = shape};
  for (auto name = reads.rbegin(); name != reads.rend(); ++name)
    merged.shape.classical_in.insert(merged.shape.classical_in.begin(), name->sort.size());
  const auto numbers = static_cast<double>(merged.shape.rows()) * shape.outcomes() * shape.dimension_in() *
                       shape.dimension_out();
  check_size(numbers);
  Work::spend(static_cast<std::size_t>(numbers) +
              (is_classical(shape) ? 0 : steps_per_operation * merged.shape.rows()));
  const bool is_function = std::ranges::all_of(variants, [](const TablePtr& table) {
    return !table || std::holds_alternative<Deterministic>(table->entries) ||
           std::holds_alternative<Identity>(table->entries);
  });
  if (!is_classical(shape))
    merged.entries = Operations();
  else if (is_function)
    merged.entries = Deterministic();
  else
    merged.entries = Probabilities();

  for (const auto& table : variants) {
    if (table) merged.is_join = table->is_join;
    if (table) merged.is_cpt = table->is_cpt && std::holds_alternative<Probabilities>(merged.entries);
    if (table) merged.title = table->title.substr(0, table->title.find('('));
    for (std::size_t row = 0; row < shape.rows(); ++row) {
      if (!table) {
        append_idle_row(merged);
      } else if (auto* function = std::get_if<Deterministic>(&merged.entries)) {
        const auto* own = std::get_if<Deterministic>(&table->entries);
        function->outcomes.push_back(own != nullptr ? own->outcomes[row] : row);
      } else {
        for (std::size_t outcome = 0; outcome < shape.outcomes(); ++outcome) {
          if (auto* operations = std::get_if<Operations>(&merged.entries))
            operations->maps.push_back(operation_at(*table, row, outcome));
          else if (const auto* own = std::get_if<Probabilities>(&table->entries))
            std::get<Probabilities>(merged.entries)
                .values.push_back(own->values[row * shape.outcomes() + outcome]);
          else
            std::get<Probabilities>(merged.entries)
                .values.push_back(choi_matrix(operation_at(*table, row, outcome), shape)(0, 0).real());
        }
      }
    }
  }
  merge_sources(merged, variants, shape.rows() * shape.outcomes());
  return merged;
}

}  // namespace qpn
