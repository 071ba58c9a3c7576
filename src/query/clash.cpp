// QuickXplain (Junker, 2004) finds a set from which nothing can be dropped; smaller sets are then tried in
// turn.

#include "query/clash.hpp"

#include <algorithm>

namespace qpn {
namespace {

using Assumptions = std::vector<Assumption>;

class ClashFinder {
 public:
  ClashFinder(Engine& engine, const Qbn& net, const Question& question)
      : engine_(engine), net_(net), question_(question), part_(question) {}

  /// The fewest of `candidates` that clash together with `kept`, given that all of them do and that `kept`
  /// does not.
  Assumptions minimal(const Assumptions& kept, std::span<const Assumption> candidates) {
    if (candidates.size() == 1) return {candidates[0]};
    const auto first = candidates.first(candidates.size() / 2), second = candidates.subspan(first.size());
    if (clashes(joined(kept, first))) return minimal(kept, first);
    Assumptions later = minimal(joined(kept, first), second);
    if (clashes(joined(kept, later))) return later;
    return joined(minimal(joined(kept, later), first), later);
  }

  /// Extends `chosen` by `count` of `candidates` to a set that clashes, if there is one.
  bool extend(Assumptions& chosen, std::span<const Assumption> candidates, std::size_t count) {
    if (count == 0) return clashes(chosen);
    for (std::size_t at = 0; at + count <= candidates.size() && seconds_ > 0; ++at) {
      chosen.push_back(candidates[at]);
      if (extend(chosen, candidates.subspan(at + 1), count - 1)) return true;
      chosen.pop_back();
    }
    return false;
  }

 private:
  static Assumptions joined(Assumptions first, std::span<const Assumption> second) {
    first.insert(first.end(), second.begin(), second.end());
    return first;
  }

  bool clashes(const Assumptions& assumptions) {
    if (seconds_ <= 0) return false;
    part_.observed.clear();
    part_.likelihoods.clear();
    for (const Assumption& assumption : assumptions) {
      if (assumption.is_observation) {
        part_.observed.push_back(question_.observed[assumption.place]);
      } else {
        part_.likelihoods.push_back(question_.likelihoods[assumption.place]);
      }
    }
    return engine_.is_impossible(net_, part_, seconds_);
  }

  Engine& engine_;
  const Qbn& net_;
  const Question& question_;
  Question part_;
  /// What is left of the time for the search, by the engine's estimates.
  double seconds_ = 1;
};

}  // namespace

Assumptions smallest_clash(Engine& engine, const Qbn& net, const Question& question,
                           const Assumptions& assumptions) {
  if (assumptions.empty()) return {};
  ClashFinder finder(engine, net, question);
  Assumptions found = finder.minimal({}, assumptions);
  for (std::size_t count = 1; count < found.size(); ++count)
    if (Assumptions chosen; finder.extend(chosen, assumptions, count)) return chosen;
  return found;
}

}  // namespace qpn
