#include <fmt/format.h>

#include <algorithm>

#include "base/diagnostic.hpp"
#include "base/linear/eigen_view.hpp"
#include "qbn/qfactors.hpp"
#include "qbn/validate.hpp"

namespace qpn {
namespace {

void check_count(std::size_t given, std::size_t wanted, std::string_view what) {
  if (given != wanted)
    throw Error(Code::arity, fmt::format("{} {} are needed, and {} were given", wanted, what, given));
}

Matrix checked_matrix(const Eigen::MatrixXcd& given, std::size_t rows, std::size_t columns) {
  Matrix matrix = from_eigen(given);
  if (matrix.rows != rows || matrix.columns != columns)
    throw Error(Code::qcpt, fmt::format("a {} by {} matrix is needed, and this one is {} by {}", rows,
                                        columns, matrix.rows, matrix.columns));
  return matrix;
}

}  // namespace

QFactor QFactorAccess::make(FactorScope scope, std::vector<Complex> entries) {
  QFactor factor;
  factor.scope_ = std::move(scope);
  factor.entries_ = std::move(entries);
  return factor;
}

QFactor::QFactor(FactorScope scope, const std::vector<Eigen::MatrixXcd>& matrices)
    : scope_(std::move(scope)), entries_() {
  check_scope(scope_);
  check_count(matrices.size(), scope_.values(), "matrices");
  const std::size_t dimension = scope_.dimension();
  for (std::size_t value = 0; value < matrices.size(); ++value) {
    const Matrix matrix = checked_matrix(matrices[value], dimension, dimension);
    double largest = std::numeric_limits<double>::min();
    for (const Complex entry : matrix.entries) largest = std::max(largest, std::abs(entry));
    if (const auto flaw = check_positive(1 / largest * matrix))
      throw Error(Code::qcpt, fmt::format("matrix {} of a Q-factor is not {}", value,
                                          flaw->kind == Flaw::Kind::not_positive ? "positive" : "Hermitian"));
    entries_.insert(entries_.end(), matrix.entries.begin(), matrix.entries.end());
  }
}

QFactor QFactor::classical(std::vector<RandomVariable> variables, const std::vector<double>& numbers) {
  FactorScope scope{std::move(variables), {}};
  check_scope(scope);
  check_count(numbers.size(), scope.values(), "numbers");
  for (const double number : numbers)
    if (!std::isfinite(number) || number < 0)
      throw Error(Code::qcpt,
                  fmt::format("a factor's numbers are finite and not negative, unlike {}", number));
  return QFactorAccess::make(std::move(scope), {numbers.begin(), numbers.end()});
}

Matrix matrix_at(const QFactor& factor, std::size_t value) {
  const std::size_t dimension = factor.scope().dimension(), size = dimension * dimension;
  if (value >= factor.entries().size() / size)
    throw Error(Code::value, fmt::format("the Q-factor has no value number {}", value));
  const Complex* const first = &factor.entries()[value * size];
  return {dimension, dimension, {first, first + size}};
}

Eigen::MatrixXcd QFactor::matrix(std::size_t value) const { return view(matrix_at(*this, value)); }

Eigen::MatrixXcd QFactor::at(const std::vector<std::string>& labels) const {
  check_count(labels.size(), scope_.variables.size(), "labels");
  std::size_t value = 0;
  for (std::size_t at = 0; at < labels.size(); ++at) {
    const RandomVariable& variable = scope_.variables[at];
    const auto found = std::ranges::find(variable.labels, labels[at]);
    if (found == variable.labels.end())
      throw Error(Code::sort, fmt::format("`{}` is not a label of `{}`", labels[at], variable.name));
    value = value * variable.labels.size() + (found - variable.labels.begin());
  }
  return matrix(value);
}

QFactor qfactor_of(FactorScope scope, const std::vector<Matrix>& matrices) {
  check_scope(scope);
  std::vector<Complex> entries;
  for (const Matrix& matrix : matrices)
    entries.insert(entries.end(), matrix.entries.begin(), matrix.entries.end());
  return QFactorAccess::make(std::move(scope), std::move(entries));
}

QFactor qfactor_of(const Table& table, const FactorScope& inputs, const FactorScope& outputs) {
  FactorScope scope = joined(inputs, outputs);
  check_scope(scope);
  std::vector<Matrix> matrices;
  for (std::size_t row = 0; row < table.shape.rows(); ++row)
    for (std::size_t outcome = 0; outcome < table.shape.outcomes(); ++outcome)
      matrices.push_back(choi_matrix(operation_at(table, row, outcome), table.shape));
  return qfactor_of(std::move(scope), matrices);
}

bool is_qcpt(const QFactor& factor, const std::vector<std::string>& outputs) {
  const QFactor sum = sum_out(factor, outputs);
  const Matrix identity = Matrix::identity(sum.scope().dimension());
  for (std::size_t value = 0, values = sum.scope().values(); value < values; ++value)
    if (!(distance(matrix_at(sum, value), identity) <= tolerance)) return false;
  return true;
}

QFactor to_qcpt(const Instrument& instrument) {
  check_scope(joined(instrument.inputs, instrument.outputs));
  const Shape shape = shape_of(instrument.inputs, instrument.outputs);
  check_count(instrument.operations.size(), shape.rows() * shape.outcomes(), "operations");
  Operations operations;
  for (const auto& given : instrument.operations) {
    Kraus kraus;
    for (const auto& matrix : given)
      kraus.push_back(checked_matrix(matrix, shape.dimension_out(), shape.dimension_in()));
    operations.maps.emplace_back(std::move(kraus));
  }
  for (std::size_t row = 0; row < shape.rows(); ++row)
    if (const auto flaw =
            check_row(std::span(operations.maps).subspan(row * shape.outcomes(), shape.outcomes()), shape))
      throw Error(Code::qcpt,
                  fmt::format("at input value {}, the instrument misses preserving the trace by {:.3g}", row,
                              flaw->deviation));
  return qfactor_of(Table{{}, shape, std::move(operations)}, instrument.inputs, instrument.outputs);
}

Instrument to_instrument(const QFactor& qcpt, const std::vector<std::string>& outputs) {
  if (!is_qcpt(qcpt, outputs))
    throw Error(Code::qcpt, "the Q-factor is not a Q-cpt for these outputs: their sum is not the identity");
  Instrument instrument{without(qcpt.scope(), outputs), select(qcpt.scope(), outputs), {}};
  const Shape shape = shape_of(instrument.inputs, instrument.outputs);
  const QFactor ordered = reordered(qcpt, joined(instrument.inputs, instrument.outputs).names());
  for (std::size_t value = 0; value < shape.rows() * shape.outcomes(); ++value) {
    auto& operation = instrument.operations.emplace_back();
    for (const Matrix& kraus : kraus_operators(Choi{matrix_at(ordered, value)}, shape))
      operation.emplace_back(view(kraus));
  }
  return instrument;
}

}  // namespace qpn
