#include "query/prepared/slot_tables.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/rounding.hpp"
#include "language/trace/table_rows.hpp"
#include "qbn/validate.hpp"

namespace qpn {
namespace {

TablePtr disturbed_table(const TablePtr& original, unsigned seed) {
  auto numbers = tracing::numbers_in(*original);
  if (numbers.empty() || !original->sources.empty() || original->is_exact) return original;
  constexpr double change = 0x1p-43;
  const auto moved = [&](double x) { return may_be_rounded(x) ? x + x * change * scatter(x, seed) : x; };
  for (Complex& number : numbers) number = {moved(number.real()), moved(number.imag())};
  Table table = *original;
  tracing::set_numbers(table, numbers);
  // Light cones rest on rows that are exact.
  const std::size_t outcomes = table.shape.outcomes();
  for (std::size_t start = 0; start < table.shape.rows() * outcomes; start += outcomes) {
    if (auto* operations = std::get_if<Operations>(&table.entries))
      check_row(std::span(operations->maps).subspan(start, outcomes), table.shape);
    else
      check_row(std::span(std::get<Probabilities>(table.entries).values).subspan(start, outcomes));
  }
  return std::make_shared<const Table>(std::move(table));
}

}  // namespace

Qbn disturbed(Qbn net, unsigned seed) {
  std::unordered_map<TablePtr, TablePtr> copies;
  for (auto& node : net.nodes) {
    TablePtr& copy = copies[node.table];
    if (!copy) copy = disturbed_table(node.table, seed);
    node.table = copy;
  }
  return net;
}

Qbn with_tables(Qbn net, std::span<const TablePtr> tables, std::span<const TablePtr> replacements) {
  std::unordered_map<const Table*, TablePtr> replaced;
  for (std::size_t i = 0; i < tables.size(); ++i) replaced.emplace(tables[i].get(), replacements[i]);
  for (auto& node : net.nodes)
    if (const auto found = replaced.find(node.table.get()); found != replaced.end())
      node.table = found->second;
  return net;
}

Table table_at(const Table& table, std::span<const Complex> values) {
  auto numbers = tracing::numbers_in(table);
  tracing::refill(numbers, table.sources, values);
  Table result{.title = table.title, .shape = table.shape, .entries = table.entries};
  tracing::set_numbers(result, numbers);
  if (auto* probabilities = std::get_if<Probabilities>(&result.entries))
    for (double& probability : probabilities->values) probability = std::max(probability, 0.0);
  return result;
}

bool has_roots(const Table& table, std::span<const tracing::Jet> jets) {
  return std::ranges::any_of(table.sources, [&](tracing::Register source) {
    return jets[source].half != 0.0 || !tracing::is_known(jets[source].slope);
  });
}

MovingTable moving_table(const Table& table, const tracing::Motion& motion) {
  MovingTable moving{table_at(table, motion.values), {}};
  for (const auto source : table.sources) moving.jets.push_back(motion.jets[source]);
  return moving;
}

MovingTable in_choi_form(const MovingTable& moving) {
  MovingTable result{moving.table, {}};
  auto* const operations = std::get_if<Operations>(&result.table.entries);
  if (operations == nullptr) return moving;
  const auto& shape = moving.table.shape;
  const std::size_t in = shape.dimension_in(), out = shape.dimension_out(), size = in * out;
  auto jets = std::span(moving.jets);
  for (auto& operation : operations->maps) {
    const auto own = jets.first(entry_count({&operation, 1}));
    jets = jets.subspan(own.size());
    const auto* const kraus = std::get_if<Kraus>(&operation);
    if (kraus == nullptr) {
      result.jets.insert(result.jets.end(), own.begin(), own.end());
      continue;
    }
    auto choi = choi_matrix(operation, shape);
    const auto place = [&](std::size_t index) { return index % out * in + index / out; };
    for (std::size_t at = 0; at < size * size; ++at) {
      auto& jet = result.jets.emplace_back();
      const std::size_t row = place(at / size), column = place(at % size);
      for (std::size_t k = 0; k < kraus->size(); ++k) {
        const auto& entries = (*kraus)[k].entries;
        jet = jet + product_jet(entries[row], own[k * size + row], std::conj(entries[column]),
                                conjugate(own[k * size + column]));
      }
    }
    operation = Choi{std::move(choi)};
  }
  return result;
}

}  // namespace qpn
