// Unless their table is small, the values are found by Lawler's partition: once the best of a set is taken,
// the rest of it falls into one set for each name, in which that name is the first to differ from the best.

#include "engine/ranking.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/ids.hpp"

namespace qpn {
namespace {

std::vector<Explanation> ranked_table(std::span<const Weight> weights, std::span<const std::uint32_t> sizes,
                                      std::size_t count) {
  Weight evidence;
  std::vector<std::size_t> rows;
  for (std::size_t row = 0; row < weights.size(); ++row) {
    evidence = evidence + weights[row];
    if (!is_zero(weights[row])) rows.push_back(row);
  }
  count = std::min(count, rows.size());
  std::partial_sort(rows.begin(), rows.begin() + static_cast<std::ptrdiff_t>(count), rows.end(),
                    [&](std::size_t a, std::size_t b) {
                      return weights[b] < weights[a] || (a < b && !(weights[a] < weights[b]));
                    });
  std::vector<Explanation> best;
  for (std::size_t row : std::span(rows).first(count)) {
    Explanation& next =
        best.emplace_back(Explanation{evidence, std::vector<std::uint32_t>(sizes.size()), weights[row]});
    for (std::size_t at = sizes.size(); at-- > 0; row /= sizes[at]) next.values[at] = row % sizes[at];
  }
  return best;
}

/// The values that agree with `best` before the name at `free`, and at that name are allowed.
struct Subset {
  std::size_t free;
  std::vector<double> allowed;
  Explanation best;
};

}  // namespace

std::vector<Explanation> most_probable_few(Engine& engine, const Qbn& net, const Question& question,
                                           std::span<const NameId> names, std::size_t count,
                                           double most_listed) {
  std::vector<std::uint32_t> sizes;
  double rows = 1;
  for (const NameId name : names) rows *= sizes.emplace_back(net.names[index(name)].sort.size());
  // A search for one best value takes about as long as this many rows of a table.
  constexpr double rows_per_search = 4096;
  if (names.empty() ||
      rows <= std::min(most_listed, rows_per_search * static_cast<double>(count * names.size())))
    return ranked_table(engine.joint(net, question, names), sizes, count);

  const Explanation first = engine.most_probable(net, question, names);
  const auto is_better = [](Weight a, Weight b) { return b < a; };
  std::multimap<Weight, Subset, decltype(is_better)> subsets(is_better);
  if (!is_zero(first.evidence))
    subsets.emplace(first.joint, Subset{0, std::vector<double>(sizes[0], 1), first});
  std::vector<Explanation> ranking;
  while (!subsets.empty() && ranking.size() < count) {
    const Subset taken = std::move(subsets.extract(subsets.begin()).mapped());
    const std::vector<std::uint32_t>& values = taken.best.values;
    ranking.push_back({first.evidence, values, taken.best.joint});
    Question narrower = question;
    narrower.likelihoods.emplace_back();
    for (std::size_t at = 0; ranking.size() < count && at < names.size(); ++at) {
      if (at > 0) narrower.observed.push_back({names[at - 1], values[at - 1]});
      if (at < taken.free) continue;
      std::vector<double> allowed = at == taken.free ? taken.allowed : std::vector<double>(sizes[at], 1);
      allowed[values[at]] = 0;
      if (std::ranges::max(allowed) == 0) continue;
      narrower.likelihoods.back() = {names[at], allowed};
      Explanation best = engine.most_probable(net, narrower, names);
      const Weight joint = best.joint;
      if (!is_zero(best.evidence)) subsets.emplace(joint, Subset{at, std::move(allowed), std::move(best)});
      if (subsets.size() > count - ranking.size()) subsets.erase(std::prev(subsets.end()));
    }
  }
  return ranking;
}

}  // namespace qpn
