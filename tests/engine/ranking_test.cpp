#include "engine/ranking.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <functional>
#include <set>

#include "base/ids.hpp"
#include "oracle/random_net.hpp"
#include "oracle/simulator.hpp"

TEST_CASE("the most probable few are the top of the simulator's table, with or without that table") {
  using namespace qpn;
  Engine engine({});
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    CAPTURE(seed);
    oracle::Random random(seed);
    const Qbn net =
        oracle::random_net(random, {.boxes = 3 + random.below(6), .dimension = seed % 3 == 0 ? 4U : 1U});
    Question question;
    std::vector<NameId> names;
    for (const NameId name : oracle::of_kind(net, net.outputs, false)) {
      if (!random.one_in(4)) names.push_back(name);
      if (random.one_in(10)) question.observed.push_back({name, 0});
    }
    const std::vector<double> table = oracle::joint(net, question, names);
    std::vector<double> sorted = table;
    std::ranges::sort(sorted, std::greater());
    std::erase_if(sorted, [](double weight) { return weight < 1e-15; });
    const std::size_t count = 1 + random.below(8);
    for (const double most_listed : {0.0, 1e6}) {
      const std::vector<Explanation> best =
          most_probable_few(engine, net, question, names, count, most_listed);
      REQUIRE(best.size() == std::min(count, sorted.size()));
      std::set<std::size_t> rows;
      for (std::size_t rank = 0; rank < best.size(); ++rank) {
        std::size_t row = 0;
        for (std::size_t at = 0; at < names.size(); ++at)
          row = row * net.names[index(names[at])].sort.size() + best[rank].values[at];
        CHECK(rows.insert(row).second);
        CHECK(table[row] == doctest::Approx(sorted[rank]));
        CHECK(to_double(best[rank].joint) == doctest::Approx(sorted[rank]));
      }
    }
  }
}
