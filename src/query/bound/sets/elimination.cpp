#include "query/bound/sets/elimination.hpp"

#include <cmath>

#include "base/interrupt.hpp"
#include "base/linear/matrix.hpp"

namespace qpn::bound {
namespace {

void eliminate(SparseRow& row, std::size_t unknown, const SparseRow& equation) {
  const auto found = row.find(unknown);
  if (found == row.end()) return;
  const double factor = found->second;
  for (const auto& [index, value] : equation) {
    auto& entry = row[index];
    entry = flush(entry - factor * value, std::abs(entry));
    if (entry == 0) row.erase(index);
  }
}

}  // namespace

SparseRow Elimination::add(SparseRow row) {
  // Less than this is what rounding leaves of an equation that follows from the others.
  constexpr double least_pivot = 1e-11;
  check_interrupt();
  for (const auto& entry : SparseRow(row))
    if (const auto known = solved_.find(entry.first); known != solved_.end())
      eliminate(row, known->first, known->second);
  auto pivot = row.end();
  for (auto entry = row.lower_bound(first_); entry != row.end() && entry->first < end_; ++entry)
    if (std::abs(entry->second) >= (pivot == row.end() ? least_pivot : std::abs(pivot->second)))
      pivot = entry;
  if (pivot == row.end()) return row;
  const auto unknown = pivot->first;
  const double coefficient = pivot->second;
  for (auto& entry : row) entry.second /= coefficient;
  for (auto& other : solved_) eliminate(other.second, unknown, row);
  solved_.emplace(unknown, std::move(row));
  return {};
}

}  // namespace qpn::bound
