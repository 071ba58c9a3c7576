#include "qpn/answer.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "api/access.hpp"
#include "base/linear/eigen_view.hpp"
#include "language/value/convert.hpp"
#include "qbn/qfactors.hpp"
#include "write/render/render.hpp"

namespace qpn {
namespace {

RandomVariable name_at(const Result& result, std::size_t position) {
  return std::move(scope_of({&result.names[position], 1}).variables[0]);
}

/// Marginals, with where each name's numbers start, and last how many one record has.
struct Marginals : Result {
  explicit Marginals(Result&& result) : Result(std::move(result)) {
    for (const auto& variable : names) starts.push_back(starts.back() + variable.sort.size());
  }
  std::vector<std::size_t> starts{0};
};

std::shared_ptr<const Result> shared_result(Result&& result) {
  if (result.layout == Result::Layout::marginals) return std::make_shared<const Marginals>(std::move(result));
  return std::make_shared<const Result>(std::move(result));
}

Eigen::MatrixXcd marginal_at(const Result& result, std::size_t row) {
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-static-cast-downcast): `shared_result` made it.
  const auto& starts = static_cast<const Marginals&>(result).starts;
  const auto name = row % result.names.size(),
             first = row / result.names.size() * starts.back() + starts[name];
  if (result.values.is_missing(first)) return {};
  return Eigen::Map<const Eigen::VectorXd>(&result.values.numbers()[first], result.names[name].sort.size())
      .cast<Complex>();
}

Eigen::MatrixXcd matrix_of_row(const Result& result, std::size_t row) {
  return checked([&]() -> Eigen::MatrixXcd {
    const auto value = result.values.at(row);
    if (result.values.is_missing(row) || (value.is_list() && value.size() == 0)) return {};
    const auto matrix = value.number() != nullptr ? Matrix(1, 1, {*value.number()}) : as_columns(value);
    return view(matrix);
  });
}

std::vector<std::uint32_t> assignment_at(const Result& result, std::size_t row) {
  return result.positions(row);
}

Data data_of(const Value& value) {
  if (const auto* number = value.number()) return number->imag() == 0 ? Data{number->real()} : Data{*number};
  if (!value.is_list()) return {value.text()};
  Data::List items;
  for (std::size_t i = 0; i < value.size(); ++i) items.push_back(data_of(value.at(i)));
  return {std::move(items)};
}

Data::Members members_of(std::span<const Extra> extras);

Data data_of(const Extra& extra) {
  if (const auto* truth = std::get_if<bool>(&extra.content)) return {*truth};
  if (const auto* value = std::get_if<Value>(&extra.content)) return data_of(*value);
  if (const auto* text = std::get_if<std::string>(&extra.content)) return {*text};
  const auto* parts = std::get_if<Extra::Parts>(&extra.content);
  if (parts == nullptr) return {};
  if (!parts->is_list) return {members_of(parts->all)};
  Data::List items;
  for (const auto& part : parts->all) items.push_back(data_of(part));
  return {std::move(items)};
}

Data::Members members_of(std::span<const Extra> extras) {
  Data::Members members;
  for (const auto& extra : extras) members.push_back({extra.name, data_of(extra)});
  return members;
}

Result table_over(const FactorScope& scope) {
  Result table{.target_count = scope.variables.size()};
  for (const auto& variable : scope.variables) {
    std::vector<Label> labels;
    for (const auto& label : variable.labels) labels.emplace_back(label);
    table.names.push_back({Name(Symbol(variable.name)), Sort::of(labels)});
  }
  for (const auto& system : scope.systems) table.qubits.push_back(system.name);
  return table;
}

}  // namespace

Answer::Answer() : Answer(Result{.layout = Result::Layout::none}) {}

Answer::Answer(Result&& result)
    : log_evidence(result.log_evidence), result_(shared_result(std::move(result))) {
  names = {result_, result_->names.size(), name_at};
  if (kind() == Kind::marginals)
    values = {result_, names.size() * (result_->records ? result_->records->size() : 1), marginal_at};
  else
    values = {result_, result_->values.size(), matrix_of_row};
  assignments = {result_, result_->assignment_count, assignment_at};
}

Data Answer::item(std::size_t row) const {
  if (row >= result_->values.size()) throw ModelError("value", fmt::format("this answer has no row {}", row));
  return result_->values.is_missing(row) ? Data() : checked([&] { return data_of(result_->values.at(row)); });
}

double Answer::number(std::size_t row) const {
  const auto& items = result_->values;
  if (row < items.size() && !items.is_missing(row) && kind() != Kind::marginals && items.shape().empty())
    if (const auto value = items.at(row);
        value.number() != nullptr && std::abs(value.number()->imag()) < tolerance)
      return value.number()->real();
  throw ModelError("value", "this row of the answer is not a real number");
}

double Answer::log_number(std::size_t row) const {
  const auto tiny = result_->values.tiny(row);
  return tiny ? std::log(tiny->mantissa) + static_cast<double>(tiny->exponent) * std::numbers::ln2
              : std::log(number(row));
}

Answer::Kind Answer::kind() const { return result_->layout; }
const std::string& Answer::query() const { return result_->query; }
const std::string& Answer::net() const { return result_->net_title; }
std::size_t Answer::target_count() const { return result_->target_count; }
const std::vector<std::string>& Answer::qubits() const { return result_->qubits; }
Data::Members Answer::extras() const { return members_of(result_->extras); }
bool Answer::is_array() const { return result_->values.is_array(); }
bool Answer::is_complex() const { return result_->values.is_complex(); }
std::span<const double> Answer::numbers() const { return result_->values.numbers(); }
std::span<const std::uint32_t> Answer::positions() const { return result_->assignments; }

Data::Members Answer::sweep() const {
  Data::Members members;
  for (const auto& setting : result_->sweep) members.push_back({setting.name, data_of(setting.value)});
  return members;
}

std::vector<std::size_t> Answer::shape() const {
  std::vector<std::size_t> axes;
  if (kind() == Kind::table)
    for (const auto& variable : result_->names) axes.push_back(variable.sort.size());
  else
    axes.push_back(result_->values.size());
  axes.insert(axes.end(), result_->values.shape().begin(), result_->values.shape().end());
  return axes;
}

std::string Answer::text(TextStyle style) const {
  return checked([&] {
    const bool is_bare = net().empty() && kind() == Kind::table && names.empty();
    return is_bare ? value_text(result_->values.at(0))
                   : result_text(*result_, {style.has_colour, style.has_bars});
  });
}

Answer answer_of(const QFactor& factor, const std::string& title) {
  return checked([&] {
    const auto& scope = factor.scope();
    auto result = table_over(scope);
    result.values.expect(scope.values());
    for (std::size_t i = 0; i < scope.values(); ++i)
      result.values.add(scope.systems.empty() ? Value(factor.entries()[i]) : Value(matrix_at(factor, i)));
    result.query = fmt::format("({})", fmt::join(scope.names(), ", "));
    result.net_title = title;
    return Answer(std::move(result));
  });
}

std::string text_of(const Instrument& instrument) {
  const auto rows = table_over(joined(instrument.inputs, instrument.outputs));
  std::string text;
  for (std::size_t row = 0; row < instrument.operations.size(); ++row) {
    const auto& operators = instrument.operations[row];
    if (!rows.names.empty())
      text +=
          fmt::format("{}:{}\n", printable(rows.labels_text(row)), operators.empty() ? " impossible" : "");
    for (std::size_t i = 0; i < operators.size(); ++i)
      text += fmt::format(" K{} =\n{}", i, value_text(from_eigen(operators[i])));
  }
  return text;
}

}  // namespace qpn
