#include "engine/precision/zeros.hpp"

#include <algorithm>
#include <functional>
#include <unordered_map>

#include "engine/precision/errors.hpp"
#include "engine/quantum_profile.hpp"

namespace qpn::engine {
namespace {

bool has_one_operator_each(const Table& table) {
  const auto* operations = std::get_if<Operations>(&table.entries);
  return operations != nullptr && std::ranges::all_of(operations->maps, [](const Operation& operation) {
           return std::holds_alternative<Kraus>(operation) && matrices_of(operation).size() == 1;
         });
}

/// By how much the largest of some weights leads the next, as a share of all; 1 for a tie, which leaves
/// nothing at all of a signal.
double lead_of_largest(std::vector<double> weights) {
  if (weights.size() < 2) return 1;
  std::ranges::sort(weights, std::greater());
  double total = 0;
  for (const double weight : weights) total += weight;
  return weights[0] == weights[1] ? 1 : (weights[0] - weights[1]) / total;
}

}  // namespace

bool has_weak_branch(const Table& table) {
  constexpr double weak_amplitude = 1e-2;
  return has_entry_under(table, weak_amplitude);
}

bool is_weak_noise(const Table& table) { return !has_one_operator_each(table) && has_weak_branch(table); }

double share_kept(const Table& table) {
  double least = 1;
  if (const auto* probabilities = std::get_if<Probabilities>(&table.entries)) {
    const auto outcomes = static_cast<std::ptrdiff_t>(table.shape.outcomes());
    for (auto row = probabilities->values.begin(); row != probabilities->values.end(); row += outcomes)
      least = std::min(least, lead_of_largest({row, row + outcomes}));
  } else if (const auto* operations = std::get_if<Operations>(&table.entries)) {
    for (const Operation& operation : operations->maps) {
      std::vector<double> weights;
      for (const Matrix& matrix : matrices_of(operation)) {
        double& weight = weights.emplace_back();
        for (const Complex entry : matrix.entries) weight += std::norm(entry);
      }
      least = std::min(least, lead_of_largest(std::move(weights)));
    }
  }
  return least;
}

double seconds_to_look_into(const Model& model, const DoubtfulZeros& zeros) {
  // Even the fourth power of a larger amplitude is above rounding. Ordinary circuits have smaller angles,
  // which matter only among rare events.
  constexpr double tiny = 0x1p-12, tiny_seconds = 2;
  const double tiny_in_gates = zeros.is_about_common_events ? faint_amplitude : tiny;
  bool has_tiny_entries = false;
  double kept = 1;
  std::unordered_map<const Table*, double> shares;
  for (const Model::Step& step : model.steps) {
    const Table& table = **step.table;
    const auto [share, is_new] = shares.try_emplace(&table, 1);
    if (is_new)
      has_tiny_entries |= has_entry_under(table, has_one_operator_each(table) ? tiny_in_gates : tiny);
    if (is_new && zeros.has_coherences) share->second = share_kept(table);
    kept *= share->second;
  }
  // The estimate of the decay is rough, so this is far above rounding.
  constexpr double decayed = 1e-9;
  const bool has_faint_means = model.is_signed || zeros.has_steady_coherence || kept < decayed;
  return std::max(has_tiny_entries ? tiny_seconds : 0,
                  has_faint_means ? seconds_for_zeros(model.steps.size(), QuantumProfile(model).quantum) : 0);
}

}  // namespace qpn::engine
