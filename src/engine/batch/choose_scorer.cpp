#include "engine/batch/choose_scorer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <utility>

#include "base/diagnostic.hpp"
#include "tensor/units.hpp"

namespace qpn::engine {
namespace {

/// Nanoseconds to prepare a question for each node, and to fill in and read each entry of a table of records.
constexpr double setup_per_node = 5000, per_table_entry = 10;
constexpr double most_table_entries = 1 << 22;
/// Lanes are as many as keep the largest tensor in the second-level cache, but at least two vectors.
constexpr double cached_entries = 1 << 15;
constexpr std::size_t most_lanes = 64, fewest_lanes = 8;

}  // namespace

Scorer choose_scorer(const BatchQuestion& question, std::span<const Cell> sample, double records) {
  using Way = Scorer::Way;
  const BatchRequest& request = question.request;
  const std::size_t columns = request.columns.size();
  const double passes = std::max(request.evaluations, 1.0);
  const double setup = setup_per_node * static_cast<double>(question.net.nodes.size());
  // The work is that of all the passes, and is at first the least that records alone could take.
  Scorer best(question, Way::alone, 1, 1);
  double work = passes * records * setup;
  bool is_priced = false;
  const auto consider = [&](Way way, std::size_t capacity,
                            double evaluations) -> std::optional<tensor::Cost> {
    try {
      Scorer next(question, way, capacity, evaluations);
      const tensor::Cost cost = next.cost();
      if (best.way() == Way::alone && !is_priced && evaluations * cost.work > work) {
        constexpr std::size_t tries = 4;
        const std::size_t count = sample.size() / columns;
        for (std::size_t at = 0; count > 0 && at < tries; ++at) {
          best.prepare(sample.subspan(at * count / tries * columns, columns));
          work += passes * records * best.cost().work / tries;
        }
        is_priced = true;
      }
      if (evaluations * cost.work <= work) {
        work = evaluations * cost.work;
        best = std::move(next);
      }
      return cost;
    } catch (const Error& error) {
      if (error.diagnostic.code != Code::limit) throw;
      return std::nullopt;
    }
  };

  auto entries = static_cast<double>(question.row_size);
  for (std::size_t at = 0; at < columns; ++at)
    entries *= question.size_of(request.columns[at]) + (question.complete[at] ? 0 : 1);
  // A lane takes at least as long as this for each of its cells.
  const double least_for_lanes = passes * records * static_cast<double>(columns) * per_table_entry + setup;
  const auto consider_table = [&] { consider(Way::table, std::numeric_limits<std::size_t>::max(), passes); };
  const bool small_table =
      entries <= most_table_entries && passes * entries * per_table_entry <= least_for_lanes;
  if (small_table) consider_table();
  if (best.way() != Way::table || work > least_for_lanes) {
    std::size_t lanes = std::min(most_lanes, std::bit_ceil(static_cast<std::size_t>(std::max(records, 1.0))));
    const auto consider_lanes = [&] {
      return consider(Way::lanes, lanes, passes * std::ceil(records / static_cast<double>(lanes)));
    };
    // A first look, with no search for a plan, says how large the tensors will be.
    std::optional<tensor::Cost> glance;
    try {
      glance = Scorer(question, Way::lanes, 1, 1).cost();
    } catch (const Error& error) {
      if (error.diagnostic.code != Code::limit) throw;
    }
    if (glance) {
      while (lanes > fewest_lanes && std::exp2(glance->width) * static_cast<double>(lanes) > cached_entries)
        lanes /= 2;
      if (!consider_lanes() && std::exchange(lanes, 1) > 1) consider_lanes();
    }
    if (!small_table && entries <= most_table_entries && passes * entries * per_table_entry < work)
      consider_table();
  }
  if (question.settings.explain) {
    const std::string way = best.way() == Way::alone ? "a plan for each"
                            : best.way() == Way::table
                                ? "one table of all that there could be"
                                : fmt::format("one plan, for {} at a time", best.capacity());
    question.settings.explain(fmt::format("records: {}; about {} for {:.0f} distinct ones", way,
                                          tensor::show_duration(work / passes * 1e-9), records));
  }
  return best;
}

}  // namespace qpn::engine
