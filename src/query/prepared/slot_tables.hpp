#pragma once

#include <span>
#include <vector>

#include "language/trace/tape.hpp"
#include "qbn/qbn.hpp"
#include "qbn/table.hpp"

/// The variable tables of a net, away from the point at which they were traced.
namespace qpn {

/// A copy of the net that has `replacements[i]` wherever it has `tables[i]`.
Qbn with_tables(Qbn net, std::span<const TablePtr> tables, std::span<const TablePtr> replacements);

/// A copy of the net in which each entry of a constant table that may have been rounded is moved by some
/// hundred times that.
Qbn disturbed(Qbn net, unsigned seed);

/// The table with the numbers that its registers now have.
Table table_at(const Table& table, std::span<const Complex> values);

/// Whether some entry moves as a root does, so that only the products of entries may have slopes.
bool has_roots(const Table& table, std::span<const tracing::Jet> jets);

/// A table and the jet of each of its numbers.
struct MovingTable {
  Table table;
  std::vector<tracing::Jet> jets;
};
MovingTable moving_table(const Table& table, const tracing::Motion& motion);
/// The same with a Choi matrix for each list of Kraus operators.
MovingTable in_choi_form(const MovingTable& moving);

}  // namespace qpn
