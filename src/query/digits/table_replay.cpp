#include "query/digits/table_replay.hpp"

#include <algorithm>
#include <set>

#include "base/big_functions.hpp"
#include "language/elaborate/program.hpp"
#include "language/trace/big_replay.hpp"
#include "language/trace/table_rows.hpp"
#include "query/digits/held_constants.hpp"

namespace qpn {
namespace {

/// The part of an entry in big numbers, unless it is too far from its double to be the same number.
std::optional<BigFloat> in_place_of(double rounded, const BigFloat& exact, bool is_probability) {
  // A row may have been made exact, and the rounding of an angle is not in proportion to its sine.
  constexpr double of_rows = 4 * tolerance, of_angles = 1e-13, of_big_numbers = 0x1p-200, at_most = 1e-3;
  const double size = std::abs(rounded), difference = std::abs(big::nearest(exact) - rounded);
  // The engine has relied on the zeros among probabilities.
  if (rounded == 0 && (is_probability || difference < of_big_numbers)) return BigFloat();
  const double allowed =
      std::max(of_rows * size, is_probability ? std::min(of_angles, at_most * size) : of_angles);
  return difference <= allowed ? std::optional(exact) : std::nullopt;
}

/// For a table, from the front of `rest`. Empty unless each is fit to stand for its double.
std::vector<BigComplex> take_entries(const Table& table, std::span<const BigComplex>& rest) {
  const std::vector<Complex> rounded = tracing::numbers_in(table);
  const std::span<const BigComplex> exact = std::exchange(rest, rest.subspan(rounded.size()));
  const bool is_classical = std::holds_alternative<Probabilities>(table.entries);
  std::vector<BigComplex> entries;
  for (std::size_t i = 0; i < rounded.size(); ++i) {
    const auto real = in_place_of(rounded[i].real(), exact[i].real(), is_classical);
    const auto imag = in_place_of(rounded[i].imag(), exact[i].imag(), is_classical);
    if (!real || !imag) return {};
    entries.emplace_back(*real, *imag);
  }
  return entries;
}

bool is_same_number(const BigComplex& a, const BigComplex& b) {
  constexpr int rounding_bits = -200;
  return !(magnitude(a - b) > shifted(magnitude(a), rounding_bits));
}

}  // namespace

InstancePtr TableReplay::held_twin() const {
  constexpr std::size_t most_links = 20'000;
  Program* const program = subject_.origin.program;
  const syntax::NetRef* const written = subject_.origin.written;
  const Instance& net = *subject_.net;
  if (program == nullptr || program->cpts() != nullptr || net.declaration == nullptr ||
      net.declaration->model || net.component->unrolled_links > most_links)
    return nullptr;
  const tracing::Recording recording(tape_);
  const Program::Isolation isolation(*program);
  const HeldConstants constants(*program, recording);
  return HeldConstants::attempt<InstancePtr>([&] {
    if (written != nullptr) return program->instantiate(*written, subject_.origin.scope);
    std::vector<Value> arguments(net.arguments.size());
    std::ranges::transform(net.arguments, arguments.begin(), constants.hold);
    return program->instantiate(Callee{net.declaration}, arguments, {});
  });
}

void TableReplay::record() {
  tape_ = std::make_shared<tracing::Tape>(std::span<const double>());
  twin_ = held_twin();
  if (!twin_) return;
  const auto &nodes = subject_.qbn().nodes, &twins = twin_->qbn().nodes;
  if (nodes.size() != twins.size()) return;
  std::set<std::pair<const Table*, const Table*>> seen;
  std::vector<tracing::Term> outputs;
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const Table &table = *nodes[i].table, &traced = *twins[i].table;
    if (table.is_exact || traced.sources.empty() || !seen.emplace(&table, &traced).second) continue;
    const std::vector<Complex> numbers = tracing::numbers_in(table);
    if (table.shape != traced.shape || numbers.size() != traced.sources.size()) continue;
    tables_.emplace_back(&table, &traced);
    for (std::size_t at = 0; at < numbers.size(); ++at)
      outputs.push_back(traced.sources[at] == tracing::fixed ? tracing::Term(numbers[at])
                                                             : tape_->term(traced.sources[at]));
  }
  tape_->finish(std::move(outputs));
}

ExactTables::Found TableReplay::operator()(unsigned variant) {
  if (!tape_) record();
  constexpr double seconds = 1;
  const auto outputs = tables_.empty() ? std::nullopt : tracing::replay_big(*tape_, {}, {variant, seconds});
  if (!outputs) return {};
  ExactTables::Found found;
  std::set<const Table*> divided;
  std::span<const BigComplex> rest = *outputs;
  for (const auto& [table, twin] : tables_) {
    const std::vector<BigComplex> exact = take_entries(*table, rest);
    const auto [known, is_new] = found.entries.try_emplace(table, exact);
    if (!is_new && !std::ranges::equal(known->second, exact, is_same_number)) divided.insert(table);
    found.entries.emplace(twin, exact);
  }
  const auto &nodes = subject_.qbn().nodes, &twins = twin_->qbn().nodes;
  for (std::size_t i = 0; i < nodes.size(); ++i)
    if (divided.contains(nodes[i].table.get())) found.keys.emplace(&nodes[i].table, twins[i].table.get());
  std::erase_if(found.entries,
                [&](const auto& each) { return each.second.empty() || divided.contains(each.first); });
  return found;
}

}  // namespace qpn
