// Unless their table is small, the values are found by Lawler's partition: once the best of a set is taken,
// the rest of it falls into sets by the first name that differs from the best. Where the names follow one
// another, as in a chain, one search serves a whole run of such sets.

#include "engine/ranking.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <utility>

#include "base/ids.hpp"
#include "base/scoped_value.hpp"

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

using Values = std::vector<std::uint32_t>;

/// The values whose first difference from `base` is at a name from `first` up to `last`.
struct Subset {
  Values base;
  std::size_t first, last;
  /// Where that is one name, its values that are left out beside that of the base.
  Values excluded{};
  Explanation best{};
};

class Ranker {
 public:
  Ranker(Engine& engine, const Qbn& net, const Question& question, std::span<const NameId> names,
         std::span<const std::uint32_t> sizes, std::size_t count)
      : engine_(engine), net_(net), question_(question), names_(names), sizes_(sizes), wanted_(count) {}

  std::vector<Explanation> ranking() {
    const Explanation first = engine_.most_probable(net_, question_, names_);
    if (is_zero(first.evidence)) return {};
    std::vector found{first};
    if (--wanted_ > 0) add_run({first.values, 0, names_.size()});
    while (!subsets_.empty()) {
      Subset taken = std::move(subsets_.extract(subsets_.begin()).mapped());
      const Values& values = taken.best.values;
      found.push_back({first.evidence, values, taken.best.joint});
      if (--wanted_ == 0) break;
      const auto at =
          static_cast<std::size_t>(std::ranges::mismatch(values, taken.base).in1 - values.begin());
      taken.excluded.push_back(values[at]);
      add_run({taken.base, taken.first, at});
      add({taken.base, at, at + 1, taken.excluded});
      add_run({taken.base, at + 1, taken.last});
      add_run({values, at + 1, names_.size()});
    }
    return found;
  }

 private:
  void add_run(const Subset& run) {
    // Fewer searches than this take less time than a plan for a run may.
    constexpr std::size_t long_run = 128;
    if (has_cheap_runs_ && run.last - run.first >= long_run) {
      constexpr double nanoseconds_per_box = 2e3;
      const double one_by_one =
          nanoseconds_per_box * static_cast<double>(net_.nodes.size() * (run.last - run.first));
      const ScopedValue allowance(engine_.settings().allowance,
                                  std::min(engine_.settings().allowance, one_by_one));
      try {
        return add(run);
      } catch (const tensor::Postponed&) {
        has_cheap_runs_ = false;
      } catch (const Error& error) {
        if (error.diagnostic.code != Code::limit) throw;
        has_cheap_runs_ = false;
      }
    }
    for (std::size_t at = run.first; at < run.last; ++at) add({run.base, at, at + 1});
  }

  void add(Subset subset) {
    if (subset.last == subset.first + 1 && subset.excluded.size() + 1 == sizes_[subset.first]) return;
    Question narrower = question_;
    std::vector<NameId> chosen(names_.begin(), names_.end());
    for (std::size_t at = 0; at < subset.first; ++at)
      narrower.observed.push_back({names_[at], subset.base[at]});
    if (subset.last == subset.first + 1) {
      std::vector<double> allowed(sizes_[subset.first], 1);
      allowed[subset.base[subset.first]] = 0;
      for (const std::uint32_t value : subset.excluded) allowed[value] = 0;
      narrower.likelihoods.push_back({names_[subset.first], std::move(allowed)});
    } else {
      require_difference(subset, narrower, chosen);
    }
    subset.best = engine_.most_probable(net_, narrower, chosen);
    if (is_zero(subset.best.evidence)) return;
    subset.best.values.resize(names_.size());
    const Weight joint = subset.best.joint;
    subsets_.emplace(joint, std::move(subset));
    if (subsets_.size() > wanted_) subsets_.erase(std::prev(subsets_.end()));
  }

  /// A bit for each name says whether it or one before it differs. The bits are chosen with the names, since
  /// a sum over them would have to come first, and would join all the names.
  void require_difference(const Subset& subset, Question& question, std::vector<NameId>& chosen) const {
    for (std::size_t at = subset.first; at < subset.last; ++at) {
      std::vector inputs{names_[at]};
      Table table{.shape = {.classical_in = {sizes_[at]}, .classical_out = {2}}};
      if (at > subset.first) {
        inputs.insert(inputs.begin(), chosen.back());
        table.shape.classical_in.insert(table.shape.classical_in.begin(), 2);
      }
      Values differs(table.shape.rows(), 1);
      differs[subset.base[at]] = 0;
      table.entries = Deterministic{std::move(differs)};
      chosen.push_back(NameId(net_.names.size() + question.derived.names.size()));
      question.derived.names.emplace_back();
      question.derived.add_node(std::make_shared<const Table>(std::move(table)), inputs, {&chosen.back(), 1});
    }
    question.observed.push_back({chosen.back(), 1});
  }

  struct IsBetter {
    bool operator()(Weight a, Weight b) const { return b < a; }
  };

  Engine& engine_;
  const Qbn& net_;
  const Question& question_;
  std::span<const NameId> names_;
  std::span<const std::uint32_t> sizes_;
  std::size_t wanted_;
  bool has_cheap_runs_ = true;
  std::multimap<Weight, Subset, IsBetter> subsets_;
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
  return Ranker(engine, net, question, names, sizes, count).ranking();
}

}  // namespace qpn
