#include "apps/mpi/sweeps.hpp"

#include <algorithm>

#include "apps/mpi/parcel.hpp"
#include "base/scoped_value.hpp"

namespace qpn::mpi {
namespace {

/// Ranks wait for each other, and results appear, after so many points each at most.
constexpr std::size_t longest_turn = 64;

Outcome run_alone(Session& session, const Runner::Point& point, std::size_t position) {
  Diagnostics own;
  const ScopedValue gathering(session.program.diagnostics, &own);
  const ScopedValue alone(session.engine.settings().team, tensor::Team{});
  std::mt19937_64& random = session.runner.random();
  const ScopedValue restored(random, random);
  const std::mt19937_64 before = random;
  Outcome outcome;
  point(position, [&](Result result) { outcome.results.push_back(std::move(result)); });
  outcome.diagnostics = own.all();
  outcome.diagnostics.insert(outcome.diagnostics.end(), own.remarks().begin(), own.remarks().end());
  // Samples follow the seed only if they are drawn in the order of the points.
  outcome.must_repeat = random != before || !std::ranges::all_of(outcome.results, can_travel);
  if (outcome.must_repeat) outcome.results.clear();
  return outcome;
}

/// Deals the points from `first` up to `end`. False if some had to be repeated.
bool deal(Session& session, const World& world, std::size_t first, std::size_t end,
          const Runner::Point& point, const Runner::Sink& sink) {
  std::vector<Outcome> own;
  for (std::size_t position = first + world.rank(); position < end; position += world.size())
    own.push_back(run_alone(session, point, position));
  const std::string packed = pack(std::move(own));
  std::vector<std::vector<Outcome>> outcomes;
  for (std::size_t rank = 0; rank < world.size(); ++rank) {
    std::string bytes = packed;
    world.broadcast(bytes, rank);
    outcomes.push_back(unpack(std::move(bytes)));
  }
  bool useful = true;
  for (std::size_t i = 0; first + i < end; ++i) {
    Outcome& outcome = outcomes[i % world.size()][i / world.size()];
    for (Diagnostic& diagnostic : outcome.diagnostics) session.diagnostics.report(std::move(diagnostic));
    for (Result& result : outcome.results) sink(std::move(result));
    if (outcome.must_repeat) point(first + i, sink);
    useful = useful && !outcome.must_repeat;
  }
  return useful;
}

}  // namespace

void share_sweeps(Session& session, const World& world) {
  session.runner.share_points = [&](std::size_t count, const Runner::Point& point, const Runner::Sink& sink) {
    std::size_t done = 0;
    // A sweep inside a point that one rank runs alone stays there.
    bool useful = session.engine.settings().team.size > 1 && count >= world.size();
    for (std::size_t turn = 1; useful && done < count; turn = std::min(2 * turn, longest_turn)) {
      const std::size_t end = std::min(count, done + turn * world.size());
      useful = deal(session, world, done, end, point, sink);
      done = end;
    }
    return done;
  };
}

}  // namespace qpn::mpi
