#include "language/elaborate/tabulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "language/elaborate/table_writer.hpp"
#include "language/value/circuit.hpp"

namespace qpn {
namespace {

using Evaluate = std::function<void(std::vector<Value>&)>;

std::vector<Named> enumerate(Bindings& bindings, const Guard& guard, const Tabulation& tabulation,
                             const Evaluate& evaluate, double most_rows) {
  const auto* test = guard.test ? &guard.filled() : nullptr;
  tabulation.clear();
  std::vector<Value> values;
  return bindings.in_mode(Bindings::Mode::rows, [&] {
    return bindings.each_row(test != nullptr ? test->reads : std::span<const Named>(), most_rows, [&] {
      if (test != nullptr && test->verdicts[bindings.row_of(test->reads)] != guard.wanted)
        return tabulation.add_idle();
      values.clear();
      evaluate(values);
      tabulation.add(values);
    });
  });
}

/// Whether the expressions all but surely have more different values than there may be rows, which spares
/// listing millions of them. By the birthday bound, 32 √n draws from at most n values have 512 equal pairs or
/// more on average, and fewer than 350 is seven standard deviations below that. Few values settle it in a few
/// draws.
bool has_too_many_values(Bindings& bindings, const Tabulation& tabulation) {
  constexpr std::size_t fewest_pairs = 350;
  const double draws = 32 * std::sqrt(tabulation.most_rows);
  std::unordered_map<Value, std::size_t, Hash> counts;
  std::size_t drawn = 0, pairs = 0;
  std::vector<Value> values;
  try {
    bindings.in_mode(Bindings::Mode::rows, [&] {
      bindings.draw_rows([&] {
        values.clear();
        tabulation.evaluate(values);
        pairs += counts[Value::list(values)]++;
        return pairs < fewest_pairs && static_cast<double>(++drawn) < draws;
      });
    });
  } catch (const Error&) {
    // The table itself decides, and words the error.
    return false;
  }
  return pairs < fewest_pairs;
}

Named add_gate(Bindings& bindings, std::string_view name, std::span<const Named> inputs,
               std::vector<std::uint32_t> outcomes, std::uint32_t size, Span span) {
  const auto sort = Sort::range(0, size);
  const auto output = bindings.hidden({Name(Symbol(name)), sort}, span);
  bindings.add_box(bindings.shared(nullptr, gate_table(inputs, std::move(outcomes), size)), inputs, {},
                   {&output, 1}, span);
  return {static_cast<std::uint32_t>(output), sort};
}

/// Computes the expressions by a circuit, whose one output then says which values they have.
std::vector<Named> split(Bindings& bindings, const Guard& guard, const Tabulation& tabulation, Span span) {
  std::vector<Value> values;
  bindings.in_mode(Bindings::Mode::symbolic, [&] { tabulation.evaluate(values); });
  const auto distinct = distinct_values(Value::list(values));
  const auto which = add_circuit(*distinct->scope[0], [&](auto inputs, auto outcomes, std::uint32_t size) {
    return add_gate(bindings, "Partial", inputs, std::move(outcomes), size, span);
  });
  const auto look_up = [&](std::vector<Value>& row) {
    const auto& cell = defined(distinct->cells[bindings.position_of(which)]);
    for (std::size_t i = 0; i < cell.size(); ++i) row.push_back(cell.at(i));
  };
  return enumerate(bindings, guard, tabulation, look_up, tabulation.most_rows);
}

}  // namespace

void Test::summarize(Bindings& bindings, Span span) {
  constexpr std::size_t most_rows = 64;
  if (verdicts.size() <= most_rows) return;
  reads = {add_gate(bindings, "Branch", reads, {verdicts.begin(), verdicts.end()}, fails + 1, span)};
  verdicts = {not_reached, holds, fails};
}

const Test& Guard::filled() const {
  if (test->fill) test->fill(*test);
  test->fill = nullptr;
  return *test;
}

std::vector<Named> tabulate(Bindings& bindings, const Guard& guard, const Tabulation& tabulation, Span span) {
  try {
    return enumerate(bindings, guard, tabulation, tabulation.evaluate,
                     std::min(tabulation.most_rows, tabulation.split_rows));
  } catch (const TooManyRows&) {
    if (tabulation.most_rows < 1) throw;
  }
  // Larger allowances pass the limit on one step of a circuit first.
  constexpr double least_tested = 1U << 16U, most_tested = 1U << 20U;
  if (least_tested <= tabulation.most_rows && tabulation.most_rows <= most_tested && !guard.test &&
      has_too_many_values(bindings, tabulation))
    throw Error(Code::limit, fmt::format("the names that this reads give it more than {} different values",
                                         static_cast<std::size_t>(tabulation.most_rows)))
        .hint("round the value, or split the statement into steps that each read a few names");
  try {
    return split(bindings, guard, tabulation, span);
  } catch (const Error& error) {
    // A circuit can fail on values that never occur together, so the whole table has the last word.
    try {
      return enumerate(bindings, guard, tabulation, tabulation.evaluate, tabulation.most_rows);
    } catch (const TooManyRows&) {
      throw Error(error.diagnostic);
    }
  }
}

}  // namespace qpn
