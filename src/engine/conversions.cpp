#include "engine/conversions.hpp"

#include <algorithm>
#include <cmath>

#include "base/diagnostic.hpp"
#include "base/interrupt.hpp"
#include "base/limits.hpp"
#include "engine/coordinates.hpp"

namespace qpn::engine {
namespace {

/// A weak pointer holds on to its table's own few bytes too.
constexpr std::size_t bytes_of_empty_forms = 400;

/// The rounding of an eigenvalue is that of the largest one that its basis states take part in.
double eigenvalue_loss(const Kraus& operators, const Matrix& choi) {
  double loss = 1;
  for (const Matrix& matrix : operators) {
    double eigenvalue = 0, diagonal = 0;
    for (std::size_t at = 0; at < choi.rows; ++at) {
      const double share = std::norm(matrix(at % matrix.rows, at / matrix.rows));
      eigenvalue += share;
      if (share > 0) diagonal = std::max(diagonal, choi(at, at).real());
    }
    if (eigenvalue > 0) loss = std::max(loss, diagonal / eigenvalue);
  }
  return loss;
}

Conversions::Amplitudes stacked_kraus_operators(const Operations& operations, const Shape& shape) {
  Conversions::Amplitudes result;
  std::vector<Kraus> lists;
  for (const Operation& operation : operations.maps) {
    check_interrupt();
    Kraus& list = lists.emplace_back(kraus_operators(operation, shape));
    std::erase_if(list, [](const Matrix& matrix) {
      return std::ranges::all_of(matrix.entries, [](Complex z) { return z == 0.0; });
    });
    if (const auto* choi = std::get_if<Choi>(&operation))
      result.loss = std::max(result.loss, eigenvalue_loss(list, choi->matrix));
    result.kraus_count = std::max<std::uint32_t>(result.kraus_count, list.size());
  }
  const std::size_t size = shape.dimension_in() * shape.dimension_out();
  if (static_cast<double>(lists.size() * size) * result.kraus_count > 2 * limits::table)
    throw Error(Code::limit, "a box has too many Kraus operators for its size");
  result.entries.resize(lists.size() * result.kraus_count * size);
  for (std::size_t map = 0; map < lists.size(); ++map)
    for (std::size_t k = 0; k < lists[map].size(); ++k)
      std::ranges::copy(lists[map][k].entries, &result.entries[(map * result.kraus_count + k) * size]);
  return result;
}

}  // namespace

std::size_t Conversions::Forms::bytes() const {
  return bytes_of_empty_forms + std::span(real).size_bytes() + std::span(amplitudes.entries).size_bytes() +
         std::span(functions).size_bytes();
}

Conversions::Forms& Conversions::forms_of(const TablePtr& table) {
  Forms& forms = forms_[table.get()];
  if (forms.table.expired()) {
    forms = {table};
    bytes_ += bytes_of_empty_forms;
  }
  return forms;
}

const double* Conversions::real(const TablePtr& table) {
  if (const auto* probabilities = std::get_if<Probabilities>(&table->entries))
    return probabilities->values.data();
  std::vector<double>& kept = forms_of(table).real;
  if (!kept.empty()) return kept.data();
  const auto& maps = std::get<Operations>(table->entries).maps;
  const Coordinates coordinates(table->shape);
  std::vector<double> entries(maps.size() * coordinates.size());
  for (std::size_t map = 0; map < maps.size(); ++map) {
    check_interrupt();
    coordinates.to_real(choi_matrix(maps[map], table->shape).entries.data(),
                        &entries[map * coordinates.size()]);
  }
  kept = std::move(entries);
  bytes_ += std::span(kept).size_bytes();
  return kept.data();
}

const Conversions::Amplitudes& Conversions::amplitudes(const TablePtr& table) {
  Amplitudes& kept = forms_of(table).amplitudes;
  if (!kept.entries.empty()) return kept;
  if (const auto* probabilities = std::get_if<Probabilities>(&table->entries)) {
    for (const double probability : probabilities->values) kept.entries.emplace_back(std::sqrt(probability));
  } else {
    kept = stacked_kraus_operators(std::get<Operations>(table->entries), table->shape);
  }
  bytes_ += std::span(kept.entries).size_bytes();
  return kept;
}

const std::uint32_t* Conversions::function(const TablePtr& table, std::size_t output) {
  const auto& outcomes = std::get<Deterministic>(table->entries).outcomes;
  const auto& sizes = table->shape.classical_out;
  if (sizes.size() == 1) return outcomes.data();
  std::vector<std::uint32_t>& kept = forms_of(table).functions;
  if (kept.empty()) {
    kept.resize(sizes.size() * outcomes.size());
    for (std::size_t row = 0; row < outcomes.size(); ++row) {
      std::uint32_t rest = outcomes[row];
      for (std::size_t at = sizes.size(); at-- > 0; rest /= sizes[at])
        kept[at * outcomes.size() + row] = rest % sizes[at];
    }
    bytes_ += std::span(kept).size_bytes();
  }
  return &kept[output * outcomes.size()];
}

void Conversions::trim() {
  constexpr std::size_t slack = std::size_t{1} << 20U, most = std::size_t{1} << 28U;
  if (bytes_ < 2 * live_bytes_ + slack) return;
  std::erase_if(forms_, [](const auto& entry) { return entry.second.table.expired(); });
  bytes_ = 0;
  for (const auto& entry : forms_) bytes_ += entry.second.bytes();
  if (bytes_ > most) {
    forms_.clear();
    bytes_ = 0;
  }
  live_bytes_ = bytes_;
}

}  // namespace qpn::engine
