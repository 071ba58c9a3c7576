#pragma once

#include "language/trace/recording.hpp"
#include "qbn/table.hpp"

namespace qpn::tracing {

/// Says that the last row of a table has the numbers of a traced value: extends `Table::sources`, and makes
/// the tape check at each point that this is a row of a Q-cpt.
void record_row(Table& table, const Value& numbers);

/// The probabilities of a table, or the entries of its matrices, as `Table::sources` counts them.
std::vector<Complex> numbers_in(const Table& table);
/// Overwrites those.
void set_numbers(Table& table, std::span<const Complex> numbers);

}  // namespace qpn::tracing
