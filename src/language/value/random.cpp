#include "language/value/random.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

#include "language/value/series.hpp"
#include "language/value/work.hpp"

namespace qpn {
namespace {

/// Tables up to this size are left whole.
constexpr double small_table = 64;
constexpr double large_wire = 1U << 16U;

bool same(const WirePtr& a, const WirePtr& b) { return a == b || (a->name && a->name == b->name); }

struct JointScope {
  std::vector<WirePtr> wires;
  double rows = 1;
};

/// Stops once there are too many rows to matter, so that a long list costs only its length.
JointScope joint_scope(std::span<const Random* const> tables) {
  JointScope scope;
  for (const auto* table : tables) {
    if (table == nullptr) continue;
    for (const auto& wire : table->scope) {
      if (scope.rows > limits::event_rows) return scope;
      if (std::ranges::any_of(scope.wires, [&](const WirePtr& known) { return same(known, wire); })) continue;
      scope.wires.push_back(wire);
      scope.rows *= wire->size;
    }
  }
  return scope;
}

const std::shared_ptr<const Random>& compress(const Random& table) {
  if (table.compressed) return table.compressed;
  auto result = std::make_shared<Random>();
  auto wire = std::make_shared<Wire>(0, std::nullopt);
  wire->inputs = table.scope;
  // Open addressing: a table may have millions of cells, and a node for each would take most of the time.
  constexpr std::uint32_t vacant = UINT32_MAX;
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
  const int bits = std::bit_width(2 * table.cells.size());
  std::vector<std::uint32_t> positions(std::size_t{1} << bits, vacant);
  wire->outcomes.reserve(table.cells.size());
  for (const auto& cell : table.cells) {
    std::size_t slot = cell.hash() * golden_ratio >> (64 - bits);
    while (positions[slot] != vacant && result->cells[positions[slot]] != cell)
      slot = (slot + 1) & (positions.size() - 1);
    if (positions[slot] == vacant) {
      positions[slot] = result->cells.size();
      result->cells.push_back(cell);
    }
    wire->outcomes.push_back(positions[slot]);
  }
  Work::spend(2 * table.cells.size());
  wire->size = result->cells.size();
  const bool is_distinct = table.scope.size() == 1 && wire->size == table.cells.size();
  result->scope = {is_distinct ? table.scope[0] : wire};
  return table.compressed = result;
}

/// The operands' tables, null for a constant, compressed if that makes their joint table smaller.
JointScope choose_tables(std::span<const Value> operands, std::vector<const Random*>& tables) {
  for (const auto& operand : operands) tables.push_back(operand.object<Random>());
  auto scope = joint_scope(tables);
  if (scope.rows <= small_table) return scope;
  // A function of one wire that is already very large is unlikely to merge its values at each further step.
  if (scope.wires.size() == 1 && scope.rows > large_wire) return scope;
  auto smaller = tables;
  for (auto& table : smaller)
    if (table != nullptr) table = compress(*table).get();
  auto smaller_scope = joint_scope(smaller);
  if (smaller_scope.rows >= scope.rows) return scope;
  tables = smaller;
  return smaller_scope;
}

/// Runs `compute`, and turns its failure into a cell. Failures of one call share their first cause.
template <class Compute>
Value attempt(std::optional<Value>& failure, const Compute& compute) {
  try {
    return compute();
  } catch (const Error& error) {
    if (error.diagnostic.code != Code::value) throw;
    constexpr std::size_t cost_of_a_throw = 200;
    Work::spend(cost_of_a_throw);
    if (!failure) failure = Value(std::make_shared<const Undefined>(error.diagnostic));
    return *failure;
  }
}

bool is_undefined(const Value& cell) { return cell.object<Undefined>() != nullptr; }

Value tabulate(std::vector<Value> operands, const Lifted& function, bool passes_undefined);

/// A constant or a `Random` with the same meaning.
Value settle(const Value& value) {
  if (const auto* series = value.object<Series>()) return tabulated(*series);
  if (!value.is_list() || !value.is_symbolic()) return value;
  std::vector<Value> items;
  for (std::size_t i = 0; i < value.size(); ++i) items.push_back(value.at(i));
  return lift(std::move(items), Value::list);
}

Value tabulate(std::vector<Value> operands, const Lifted& function, bool passes_undefined) {
  for (auto& operand : operands) operand = settle(operand);
  std::vector<const Random*> tables;
  const auto scope = choose_tables(operands, tables);
  if (scope.rows > limits::event_rows)
    throw Error(Code::limit,
                fmt::format("this depends on its names in more than {} different ways", limits::event_rows))
        .hint(
            "sums, products, parities, conjunctions and list equalities of any length are split into small "
            "steps");

  const auto width = scope.wires.size();
  std::vector<std::size_t> strides(operands.size() * width), digits(width);
  for (std::size_t k = 0; k < operands.size(); ++k) {
    if (tables[k] == nullptr) continue;
    auto stride = tables[k]->cells.size();
    for (const auto& wire : tables[k]->scope) {
      const auto place =
          std::ranges::find_if(scope.wires, [&](const WirePtr& known) { return same(known, wire); });
      strides[k * width + (place - scope.wires.begin())] = stride /= wire->size;
    }
  }

  auto result = std::make_shared<Random>();
  result->scope = scope.wires;
  result->cells.reserve(static_cast<std::size_t>(scope.rows));
  auto row = operands;
  std::optional<Value> failure;
  while (static_cast<double>(result->cells.size()) < scope.rows) {
    Work::spend(operands.size());
    for (std::size_t k = 0; k < operands.size(); ++k) {
      if (tables[k] == nullptr) continue;
      std::size_t place = 0;
      for (std::size_t w = 0; w < width; ++w) place += digits[w] * strides[k * width + w];
      row[k] = tables[k]->cells[place];
    }
    const auto undefined = passes_undefined ? row.end() : std::ranges::find_if(row, is_undefined);
    result->cells.push_back(undefined != row.end() ? *undefined
                                                   : attempt(failure, [&] { return function(row); }));
    for (auto w = width; w-- > 0 && ++digits[w] == scope.wires[w]->size;) digits[w] = 0;
  }
  return width == 0 ? result->cells[0] : Value(std::move(result));
}

}  // namespace

Wire::~Wire() {
  // A long chain is let go in a loop, since destructors that call each other would overflow the stack.
  while (!inputs.empty()) {
    const auto input = std::move(inputs.back());
    inputs.pop_back();
    if (input.use_count() == 1)
      for (auto& earlier : std::exchange(input->inputs, {})) inputs.push_back(std::move(earlier));
  }
}

Value random_name(Named name) {
  auto table = std::make_shared<Random>();
  table->scope = {std::make_shared<const Wire>(name.sort.size(), name)};
  Work::spend(name.sort.size());
  for (std::uint32_t i = 0; i < name.sort.size(); ++i) table->cells.emplace_back(name.sort.label(i));
  return Value(std::move(table));
}

Value lift(std::vector<Value> operands, const Lifted& function) {
  return tabulate(std::move(operands), function, false);
}

Value by_cases(const Value& subject, const std::function<Value(const Value&)>& result) {
  const auto settled = settle(subject);
  const auto* table = settled.object<Random>();
  if (table == nullptr) return result(defined(settled));

  std::unordered_map<Value, Value, Hash> results;
  std::vector<Value> open_cases;
  std::optional<Value> failure;
  for (const auto& cell : compress(*table)->cells) {
    const auto outcome = is_undefined(cell) ? cell : attempt(failure, [&] { return settle(result(cell)); });
    if (outcome.object<Random>() != nullptr) open_cases.push_back(cell);
    results.emplace(cell, outcome);
  }
  // Each random result takes its rows in turn, so that many of them make a chain and not one wide table.
  auto chosen = tabulate(
      {settled},
      [&](auto values) {
        const auto& outcome = results.at(values[0]);
        return outcome.template object<Random>() != nullptr ? Value() : outcome;
      },
      true);
  for (const auto& cell : open_cases)
    chosen = tabulate(
        {settled, chosen, results.at(cell)}, [&](auto values) { return values[values[0] == cell ? 2 : 1]; },
        true);
  return chosen;
}

double rows_together(const Value& left, const Value& right) {
  std::vector<const Random*> tables;
  return choose_tables({{left, right}}, tables).rows;
}

bool widens_past_small(const Value& left, const Value& right) {
  const auto *a = left.object<Random>(), *b = right.object<Random>();
  if (a == nullptr || b == nullptr) return false;
  const auto scope = joint_scope({{a, b}});
  return scope.rows > small_table && scope.wires.size() > std::max(a->scope.size(), b->scope.size());
}

std::shared_ptr<const Random> distinct_values(const Value& value) {
  const auto settled = settle(value);
  if (const auto* table = settled.object<Random>()) return compress(*table);
  Random constant;
  constant.cells = {settled};
  return compress(constant);
}

const Value& defined(const Value& cell) {
  if (const auto* undefined = cell.object<Undefined>()) throw Error(undefined->why);
  return cell;
}

}  // namespace qpn
