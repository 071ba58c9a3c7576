#pragma once

#include <atomic>

#include "language/value/constant.hpp"
#include "read/records/records.hpp"

namespace qpn {

/// One row of a table of records. As a target or a condition of a query form, it stands for its cells.
struct Record : Constant {
  Record(std::shared_ptr<const RecordTable> of, std::size_t number) : table(std::move(of)), row(number) {}
  [[nodiscard]] std::string text() const override { return "record " + std::to_string(row); }

  std::shared_ptr<const RecordTable> table;
  std::size_t row;
  /// Set once `table` has read from it, so that an answer may depend on more than its cells for names.
  mutable std::atomic<bool> has_given_column = false;
};

/// The list of a table's records.
Value list_of_records(const std::shared_ptr<const RecordTable>& table);

/// The table of just the records in a list. Throws a `value` error unless there are some, all from one file.
std::shared_ptr<const RecordTable> records_of(const Value& list);

/// Whether it is a record, or a list with one in it.
bool holds_record(const Value& value);

/// `table(records, "heading")`: the numbers in a column or, for one record, in its cell.
Value column_of(std::span<const Value> arguments);

}  // namespace qpn
