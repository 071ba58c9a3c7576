#include "query/digits/refine.hpp"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>

#include "engine/precision/settle.hpp"
#include "engine/precision/zeros.hpp"

namespace qpn {
namespace {

bool has_digits(const Approximation& number) { return is_precise(number.value, number.error); }

/// Whether it stands if big numbers cannot be had.
bool is_settled(const Approximation& number) { return number.is_suspicion || has_digits(number); }

/// Whether it is zero for all that the rounding of its terms lets one tell.
bool looks_zero(const Approximation& number) {
  constexpr double rounding = 1e-9;
  return !(number.error < modulus(number.value)) && number.error < rounding * number.terms;
}

/// Sets to zero what has its digits already, and what the rounding of big numbers leaves of a zero, which may
/// be alike in each variant by chance.
void drop_rounding(std::span<BigFloat> found, std::span<const Approximation> numbers) {
  constexpr double big_rounding = 0x1p-215;
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    const Approximation& number = numbers[at];
    const bool is_rounding =
        std::isfinite(number.terms.mantissa) && modulus(to_weight(found[at])) < big_rounding * number.terms;
    if (has_digits(number) || is_rounding) found[at] = 0;
  }
}

bool has_table(const Qbn& net, bool (*is_such)(const Table&)) {
  std::unordered_set<const Table*> seen;
  return std::ranges::any_of(net.nodes, [&](const Qbn::Node& node) {
    return seen.insert(node.table.get()).second && is_such(*node.table);
  });
}

/// Whether a table or an argument shows a number so small that doubles drop its square beside it.
bool may_have_swallowed(const Instance& net) {
  constexpr double small = 1e-7, small_amplitude = 3e-4;
  const auto is_small = [](const Value& argument) {
    return argument.is_number() && (argument.tail() != 0 || (argument.plain() != Value(0.0) &&
                                                             std::abs(*argument.plain().number()) < small));
  };
  return std::ranges::any_of(net.arguments, is_small) ||
         has_table(net.qbn(), [](const Table& table) { return has_entry_under(table, small_amplitude); });
}

}  // namespace

std::vector<Weight> refine(Subject& subject, const std::function<std::vector<Approximation>(bool)>& rough,
                           const BigNumbers& big) {
  std::vector<Approximation> numbers = rough(false);
  if (!std::ranges::all_of(numbers, has_digits)) numbers = rough(true);
  std::vector<Weight> values;
  values.reserve(numbers.size());
  for (const Approximation& number : numbers) values.push_back(is_settled(number) ? number.value : Weight{});
  if (std::ranges::all_of(numbers, has_digits)) return values;

  const auto is_unknown = [](const Approximation& number) {
    return !is_settled(number) && !looks_zero(number);
  };
  const auto may_hide_digits = [&](const Approximation& number) {
    // An error of second order is as small as that of the zeros among squared amplitudes.
    constexpr double second_order = 1e-24;
    return !is_settled(number) && number.may_be_rare &&
           (!subject.has_qubits() || second_order * number.terms < number.error);
  };
  const bool is_needed = std::ranges::any_of(numbers, is_unknown) ||
                         (std::ranges::any_of(numbers, may_hide_digits) &&
                          (!subject.has_qubits() || has_uneven_tables(subject.qbn()))) ||
                         (subject.has_faint_tables() && !std::ranges::all_of(numbers, is_settled));
  auto first = big(0, is_needed ? needed_seconds : seconds_for_zeros(subject.qbn()));
  for (std::size_t at = 0; !first && is_needed && at < numbers.size(); ++at) {
    if (is_settled(numbers[at])) continue;
    const Approximation& number = numbers[at];
    if (!Leniency::excuses(number.value, number.error, is_unknown(number) ? number.value : number.terms))
      throw too_large_to_refine();
    if (is_unknown(number)) values[at] = number.value;
  }
  if (!first) return values;
  drop_rounding(*first, numbers);
  const bool is_all_zero = std::ranges::all_of(*first, &BigFloat::is_zero);
  const auto compute = [&](unsigned variant) {
    if (variant == 0) return *first;
    auto found = big(variant, is_all_zero ? brief_seconds(subject.qbn().nodes.size()) : needed_seconds);
    if (!found && is_all_zero) return *first;
    if (!found) throw too_large_to_refine();
    drop_rounding(*found, numbers);
    return std::move(*found);
  };
  const Settled settled = settle(compute, {.covers_zeros = may_have_swallowed(*subject.net)});
  for (std::size_t k = 0; k < settled.imprecise.size(); ++k) {
    const std::size_t at = settled.imprecise[k];
    if (!Leniency::excuses(settled.values[at], settled.errors[k], numbers[at].value))
      throw tables_are_too_coarse();
  }
  for (std::size_t at = 0; at < numbers.size(); ++at) {
    if (has_digits(numbers[at])) continue;
    values[at] = settled.values[at];
    // Beside terms of 1e16, rounding accounts for a number that no reader would take for 0.
    const Weight lost = is_zero(values[at]) ? modulus(to_weight((*first)[at])) : Weight{};
    if (Weight{six_digits} < lost && !Leniency::excuses(lost, lost, lost)) throw tables_are_too_coarse();
  }
  return values;
}

bool has_faint_tables(const Qbn& net) {
  std::unordered_map<const Table*, double> shares;
  double kept = 1;
  for (const Qbn::Node& node : net.nodes) {
    const Table& table = *node.table;
    const auto [share, is_new] = shares.try_emplace(&table, 1);
    if (is_new && has_entry_under(table, faint_amplitude)) return true;
    if (is_new && std::holds_alternative<Operations>(table.entries) && !table.shape.quantum_out.empty() &&
        table.shape.classical_out.empty())
      share->second = engine::share_kept(table);
    kept *= share->second;
  }
  return kept < faint_amplitude * faint_amplitude;
}

bool has_weak_branches(const Qbn& net) { return has_table(net, engine::has_weak_branch); }

bool has_weak_noise(const Qbn& net) { return has_table(net, engine::is_weak_noise); }

bool has_uneven_tables(const Qbn& net) {
  constexpr double under_a_half = 0.49;
  return has_table(net, [](const Table& table) { return has_entry_under(table, under_a_half); });
}

bool is_quantum(const Qbn& net) {
  return std::ranges::any_of(net.nodes, [](const Qbn::Node& node) {
    return std::holds_alternative<Operations>(node.table->entries);
  });
}

double seconds_for_zeros(const Qbn& net) {
  return has_faint_tables(net) ? needed_seconds : seconds_for_zeros(net.nodes.size(), is_quantum(net));
}

Error too_small_for_doubles() {
  return Error(Code::value, "this number is below 1e-308, which is too small to compute with")
      .hint("use `logP(...)` for a small probability");
}

double as_double(Weight number) {
  const double nearest = to_double(number);
  if (!std::isfinite(nearest)) throw Error(Code::value, "the result is not a finite number");
  if (!is_zero(number) && !std::isnormal(nearest)) throw too_small_for_doubles();
  return nearest;
}

}  // namespace qpn
