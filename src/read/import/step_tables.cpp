#include "read/import/step_tables.hpp"

#include "read/import/unitaries.hpp"

namespace qpn {
namespace {

using formats::Signal;

/// |to><from| on a qubit.
Matrix transition(std::size_t to, std::size_t from) {
  Matrix matrix(2, 2);
  matrix(to, from) = 1;
  return matrix;
}

Matrix bra(std::size_t value) {
  Matrix matrix(1, 2);
  matrix(0, value) = 1;
  return matrix;
}

/// Makes the table read these signals, and calls `add_row` with their values in each of its rows.
template <class AddRow>
void read_signals(Table& table, Signal a, Signal b, const AddRow& add_row) {
  for (const auto signal : {a, b})
    if (!signal.is_constant()) table.shape.classical_in.push_back(2);
  for (const bool x : {false, true})
    for (const bool y : {false, true})
      if (!(x && a.is_constant()) && !(y && b.is_constant())) add_row(x != a.negated, y != b.negated);
}

template <class Function>
Table logic_table(std::string title, Signal a, Signal b, Function function) {
  Table table{std::move(title), {.classical_out = {2}}, {}};
  Deterministic entries;
  read_signals(table, a, b, [&](bool x, bool y) { entries.outcomes.push_back(function(x, y) ? 1 : 0); });
  table.entries = std::move(entries);
  return table;
}

}  // namespace

template <class Make>
TablePtr StepTables::cached(Kind kind, Signal a, Signal b, const Table* base, const Make& make) {
  const auto pattern = [](Signal signal) { return Signal{signal.is_constant() ? 0U : 1U, signal.negated}; };
  auto& table = tables_[{kind, pattern(a), pattern(b), base}];
  if (!table) table = std::make_shared<Table>(make());
  return table;
}

TablePtr StepTables::zero() {
  return cached(Kind::zero, {}, {}, nullptr, [] {
    return Table{"zero", {.quantum_out = {2}}, Operations{{Kraus{transpose(bra(0))}}}};
  });
}

TablePtr StepTables::reset() {
  return cached(Kind::reset, {}, {}, nullptr, [] {
    return Table{"reset",
                 {.quantum_in = {2}, .quantum_out = {2}},
                 Operations{{Kraus{transition(0, 0), transition(0, 1)}}}};
  });
}

TablePtr StepTables::measure(Signal condition, Signal old, bool last) {
  return cached(last ? Kind::last_measure : Kind::measure, condition, old, nullptr, [&] {
    Table table{condition.is_constant() ? "measure" : "conditional measure",
                {.quantum_in = {2}, .classical_out = {2}},
                {}};
    if (!last) table.shape.quantum_out = {2};
    const auto untouched = last ? Kraus{bra(0), bra(1)} : Kraus{Matrix::identity(2)};
    Operations entries;
    read_signals(table, condition, old, [&](bool happens, bool old_value) {
      for (const std::size_t outcome : {0, 1}) {
        if (happens)
          entries.maps.emplace_back(Kraus{last ? bra(outcome) : transition(outcome, outcome)});
        else
          entries.maps.emplace_back((outcome == 1) == old_value ? untouched : Kraus());
      }
    });
    table.entries = std::move(entries);
    return table;
  });
}

TablePtr StepTables::conditional(Signal condition, const TablePtr& channel) {
  if (condition.is_constant()) return channel;
  return cached(Kind::conditional, condition, {}, channel.get(), [&] {
    Table table{"conditional " + channel->title, channel->shape, {}};
    Operations entries;
    read_signals(table, condition, {}, [&](bool happens, bool) {
      entries.maps.push_back(happens ? operation_at(*channel, 0, 0)
                                     : Kraus{Matrix::identity(channel->shape.dimension_in())});
    });
    table.entries = std::move(entries);
    return table;
  });
}

TablePtr StepTables::conjunction(Signal a, Signal b) {
  return cached(Kind::conjunction, a, b, nullptr,
                [&] { return logic_table(b.is_constant() ? "" : "and", a, b, std::logical_and()); });
}

TablePtr StepTables::parity(Signal a, Signal b) {
  return cached(Kind::parity, a, b, nullptr, [&] { return logic_table("xor", a, b, std::not_equal_to()); });
}

TablePtr StepTables::toffoli(bool first, bool second) {
  return cached(Kind::toffoli, Signal::constant(first), Signal::constant(second), nullptr, [&] {
    return *unitary_table("join controls", controlled(Matrix(2, 2, {0, 1, 1, 0}), {first, second}));
  });
}

}  // namespace qpn
