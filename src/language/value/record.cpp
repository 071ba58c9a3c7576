#include "language/value/record.hpp"

#include <fmt/format.h>

#include "language/value/convert.hpp"
#include "language/value/evaluator.hpp"
#include "language/value/work.hpp"

namespace qpn {

Value list_of_records(const std::shared_ptr<const RecordTable>& table) {
  ListBuilder list;
  for (std::size_t row = 0; row < table->size(); ++row)
    list.add(Value(std::make_shared<const Record>(table, row)));
  return std::move(list).finish();
}

std::shared_ptr<const RecordTable> records_of(const Value& list) {
  std::shared_ptr<const RecordTable> table;
  std::vector<std::size_t> rows;
  bool is_in_order = true;
  for (std::size_t i = 0; list.is_list() && i < list.size(); ++i) {
    const auto item = list.at(i);
    const auto* record = item.object<Record>();
    if (record == nullptr) throw expected("a list of records", list);
    if (i == 0) table = record->table;
    if (record->table != table) throw Error(Code::value, "these records come from more than one file");
    is_in_order = is_in_order && record->row == i;
    rows.push_back(record->row);
    record->has_given_column = true;
  }
  if (!table) throw expected("a list with at least one record", list);
  Work::spend(rows.size());
  return is_in_order && rows.size() == table->size()
             ? table
             : std::make_shared<const RecordTable>(table->select(rows));
}

bool holds_record(const Value& value) {
  if (!value.is_list()) return value.object<Record>() != nullptr;
  for (std::size_t i = 0; !value.is_vector() && !value.is_matrix() && i < value.size(); ++i)
    if (holds_record(value.at(i))) return true;
  return false;
}

Value column_of(std::span<const Value> arguments) {
  const bool is_one = arguments[0].object<Record>() != nullptr;
  const auto table = records_of(is_one ? Value::list(arguments.first(1)) : arguments[0]);
  const auto heading = arguments[1].label();
  if (!heading) throw expected("the heading of a column, in quotes", arguments[1]);
  const auto column = table->find(heading->text());
  if (!column)
    throw with_suggestion(
        {Code::value, fmt::format("`{}` has no column `{}`", table->origin(), heading->text())},
        heading->text(), table->header(), {});
  const auto numbers = table->numbers(*column);
  return is_one ? Value(numbers[0]) : Value::numbers({numbers.begin(), numbers.end()});
}

}  // namespace qpn
