#include "engine/precision/big_tables.hpp"

#include <algorithm>
#include <unordered_set>

#include "base/interrupt.hpp"
#include "base/linear/big_matrix.hpp"
#include "engine/coordinates.hpp"
#include "engine/precision/exact_tables.hpp"

namespace qpn::engine {
namespace {

/// The entries of an operator, by rows.
using BigOperator = std::vector<BigComplex>;

BigOperator varied_entries(const Matrix& matrix, unsigned variant) {
  BigOperator entries;
  entries.reserve(matrix.entries.size());
  for (const Complex z : matrix.entries)
    entries.emplace_back(varied(z.real(), variant), varied(z.imag(), variant));
  return entries;
}

BigComplex rounded(const BigComplex& z) { return {z.real().rounded(), z.imag().rounded()}; }

/// Takes the operation's entries from the front of `given`, if that has any.
std::vector<BigOperator> big_kraus_operators(const Operation& operation, const Shape& shape, unsigned variant,
                                             std::span<const BigComplex>& given) {
  const bool is_given = !given.empty();
  const auto entries_of = [&](const Matrix& matrix) {
    if (!is_given) return varied_entries(matrix, variant);
    const auto own = given.first(matrix.entries.size());
    given = given.subspan(own.size());
    return BigOperator(own.begin(), own.end());
  };
  std::vector<BigOperator> operators;
  if (const auto* kraus = std::get_if<Kraus>(&operation)) {
    for (const Matrix& matrix : *kraus) operators.push_back(entries_of(matrix));
    std::erase_if(operators,
                  [](const BigOperator& each) { return std::ranges::all_of(each, &BigComplex::is_zero); });
    return operators;
  }
  // The rank of doubles is that of the matrix as written, in every variant: a projector stays one.
  const Matrix& choi = std::get<Choi>(operation).matrix;
  constexpr double entry_rounding = 0x1p-49, big_rounding = 0x1p-208;
  Cholesky parts = is_given ? pivoted_cholesky(entries_of(choi), choi.rows, big_rounding)
                            : pivoted_cholesky(varied_entries(choi, 0), choi.rows, entry_rounding);
  if (variant != 0 && !is_given) parts = cholesky_at(entries_of(choi), choi.rows, parts.pivots);
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out();
  for (const BigOperator& column : parts.columns) {
    BigOperator& matrix = operators.emplace_back(column.size());
    for (std::size_t at = 0; at < column.size(); ++at) matrix[at % out * in + at / out] = column[at];
  }
  return operators;
}

/// Makes orthonormal the columns of a matrix in which they nearly are, by the Newton-Schulz iteration
/// K ← K + K (1 - K†K) / 2, which squares the error.
void orthonormalize(std::span<BigComplex> matrix, std::size_t columns) {
  constexpr int most_steps = 4, finished_bits = 120;
  std::vector<BigComplex> defect, change(columns);
  for (int step = 0; step < most_steps; ++step) {
    defect.assign(columns * columns, {});
    for (std::size_t i = 0; i < columns; ++i) defect[i * columns + i] = 1;
    for (std::size_t row = 0; row < matrix.size(); row += columns) {
      check_interrupt();
      for (std::size_t i = 0; i < columns; ++i)
        for (std::size_t j = 0; j < columns && !matrix[row + i].is_zero(); ++j)
          defect[i * columns + j] = defect[i * columns + j] - conj(matrix[row + i]) * matrix[row + j];
    }
    bool finished = true;
    for (BigComplex& entry : defect) {
      entry = 0.5 * flush(entry, BigFloat(1, -16));
      finished = finished && (entry.is_zero() || magnitude(entry).exponent() < -finished_bits);
    }
    for (std::size_t row = 0; row < matrix.size(); row += columns) {
      std::ranges::fill(change, BigComplex());
      for (std::size_t i = 0; i < columns; ++i)
        for (std::size_t j = 0; j < columns && !matrix[row + i].is_zero(); ++j)
          change[j] += matrix[row + i] * defect[i * columns + j];
      for (std::size_t j = 0; j < columns; ++j) matrix[row + j] += change[j];
    }
    if (finished) return;
  }
}

}  // namespace

void BigTables::match_complements(const Model& model) {
  // A smaller number comes back whole, by the tail of its complement.
  constexpr double least = 0x1p-5;
  std::unordered_set<const Table*> seen;
  for (const Model::Step& step : model.steps) {
    const auto* probabilities = std::get_if<Probabilities>(&(*step.table)->entries);
    if (probabilities == nullptr || !seen.insert(step.table->get()).second) continue;
    for (const double p : probabilities->values)
      if (const double back = 1 - (1 - p); back != p && p >= least) originals_.emplace(back, p);
  }
}

const Table* BigTables::key_of(const TablePtr& table) const {
  return widening_.has_entries_of(table.get()) ? table.get() : ExactTables::key_of(table, widening_.variant);
}

std::span<const BigComplex> BigTables::given(const TablePtr& table) const {
  const Table* const key = key_of(table);
  return widening_.has_entries_of(key) ? widening_.entries->at(key)
                                       : ExactTables::entries_of(key, widening_.variant);
}

const StackedKraus<BigComplex>& BigTables::amplitudes(const TablePtr& table) {
  StackedKraus<BigComplex>& kept = amplitudes_[key_of(table)];
  if (!kept.entries.empty()) return kept;
  const Shape& shape = table->shape;
  if (const auto* probabilities = std::get_if<Probabilities>(&table->entries)) {
    for (const BigFloat& probability : std::span(real(table), probabilities->values.size()))
      kept.entries.emplace_back(probability.is_zero() ? probability
                                                      : probability * probability.inverse_root());
    return kept;
  }
  std::vector<std::vector<BigOperator>> lists;
  auto entries = given(table);
  for (const Operation& operation : std::get<Operations>(table->entries).maps) {
    lists.push_back(big_kraus_operators(operation, shape, table->is_exact ? 0 : widening_.variant, entries));
    kept.kraus_count = std::max<std::uint32_t>(kept.kraus_count, lists.back().size());
  }
  const std::size_t size = shape.dimension_in() * shape.dimension_out();
  kept.entries.resize(lists.size() * kept.kraus_count * size);
  for (std::size_t map = 0; map < lists.size(); ++map)
    for (std::size_t k = 0; k < lists[map].size(); ++k)
      std::ranges::copy(lists[map][k], &kept.entries[(map * kept.kraus_count + k) * size]);
  // The operators of a row, one above another, are an isometry.
  const std::size_t row = shape.outcomes() * kept.kraus_count * size;
  for (std::size_t start = 0; start < kept.entries.size(); start += row)
    orthonormalize(std::span(kept.entries).subspan(start, row), shape.dimension_in());
  return kept;
}

const BigFloat* BigTables::real(const TablePtr& table) {
  std::vector<BigFloat>& kept = real_[key_of(table)];
  if (!kept.empty()) return kept.data();
  const Shape& shape = table->shape;
  if (const auto* probabilities = std::get_if<Probabilities>(&table->entries)) {
    for (const BigComplex& probability : given(table)) kept.push_back(probability.real());
    for (const double probability : std::span(probabilities->values).subspan(kept.size())) {
      const auto original = originals_.find(probability);
      kept.push_back(table->is_exact ? probability
                                     : varied(original != originals_.end() ? original->second : probability,
                                              widening_.variant));
    }
    const bool is_likelihood = shape.classical_out.empty();
    for (std::size_t start = 0; start < kept.size() && !is_likelihood; start += shape.outcomes()) {
      const auto row = std::span(kept).subspan(start, shape.outcomes());
      BigFloat sum;
      for (const BigFloat& probability : row) sum += probability;
      const BigFloat factor = sum.inverse();
      for (BigFloat& probability : row) probability = (probability * factor).rounded();
    }
    return kept.data();
  }

  const StackedKraus<BigComplex>& stacked = amplitudes(table);
  const Coordinates coordinates(shape);
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out(), side = in * out;
  const std::size_t maps = stacked.entries.size() / side / stacked.kraus_count;
  kept.resize(maps * coordinates.size());
  std::vector<BigComplex> choi;
  std::vector<BigFloat> terms;
  const BigComplex* matrix = stacked.entries.data();
  for (std::size_t map = 0; map < maps; ++map) {
    check_interrupt();
    choi.assign(coordinates.size(), {});
    terms.assign(coordinates.size(), {});
    for (std::size_t k = 0; k < stacked.kraus_count; ++k, matrix += side) {
      for (std::size_t a = 0; a < side; ++a) {
        for (std::size_t b = 0; b < side && !matrix[a].is_zero(); ++b) {
          if (matrix[b].is_zero()) continue;
          const std::size_t at = (a % in * out + a / in) * side + b % in * out + b / in;
          const BigComplex term = matrix[a] * conj(matrix[b]);
          choi[at] += term;
          terms[at] += magnitude(term);
        }
      }
    }
    for (std::size_t at = 0; at < choi.size(); ++at) choi[at] = rounded(flush(choi[at], terms[at]));
    coordinates.to_real(choi.data(), &kept[map * coordinates.size()]);
  }
  return kept.data();
}

double BigTables::work(const Table& table) {
  // The nanoseconds for a complex multiply-add, times the six of them that normalizing takes for each pair.
  constexpr double per_entry = 100, per_pair = 400;
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries))
    return per_entry * static_cast<double>(probabilities->values.size());
  const auto* operations = std::get_if<Operations>(&table.entries);
  if (!operations) return 0;
  const auto in = static_cast<double>(table.shape.dimension_in());
  double total = per_entry * in * in * static_cast<double>(table.shape.rows());
  const auto add = [&](const Matrix& matrix, double pairs) {
    const auto size = static_cast<double>(matrix.entries.size());
    total += per_entry * size +
             per_pair * pairs * (size - static_cast<double>(std::ranges::count(matrix.entries, Complex())));
  };
  for (const Operation& operation : operations->maps) {
    if (const auto* choi = std::get_if<Choi>(&operation)) {
      add(choi->matrix, static_cast<double>(choi->matrix.rows));
    } else {
      for (const Matrix& matrix : std::get<Kraus>(operation)) add(matrix, in);
    }
  }
  return total;
}

}  // namespace qpn::engine
