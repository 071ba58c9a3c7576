#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "base/lazy_library.hpp"
#include "query/bound/bound.hpp"
#include "query/bound/sets/collins_gisin.hpp"
#include "query/bound/sets/sets.hpp"
#include "query/bound/sets/strategies.hpp"
#include "query/bound/sets/visibility.hpp"

namespace qpn::bound {
namespace {

/// Goes through the strategies of every stage.
double best_by_brute_force(const Scenario& scenario, std::span<const double> gains) {
  Strategy strategy;
  std::size_t histories = 1;
  for (const auto& stage : scenario.stages)
    strategy.emplace_back(histories = (scenario.has_parties ? 1 : histories) * stage.settings);
  const auto advance = [&] {
    for (std::size_t k = 0; k < strategy.size(); ++k)
      for (auto& outcome : strategy[k])
        if ((outcome = (outcome + 1) % scenario.stages[k].outcomes) != 0) return true;
    return false;
  };
  double best = -HUGE_VAL;
  do {
    double score = 0;
    for (const auto cell : cells_of(scenario, strategy)) score += gains[cell];
    best = std::max(best, score);
  } while (advance());
  return best;
}

TEST_CASE("the best strategy is that of brute force") {
  std::mt19937_64 random(1);
  std::normal_distribution<double> normal;
  for (const auto& scenario : std::vector<Scenario>{{{{3, 2}, {2, 3}}, true},
                                                    {{{2, 3}, {1, 4}, {3, 2}}, true},
                                                    {{{4, 1}, {2, 2}, {2, 2}, {1, 2}}, true},
                                                    {{{3, 1}, {2, 1}}, true},
                                                    {{{2, 3}, {2, 2}, {1, 2}}, false}}) {
    std::vector<double> gains(scenario.cells());
    for (auto& gain : gains) gain = normal(random);
    const auto found = best_strategies(scenario, gains, 3);
    CHECK(found[0].score == doctest::Approx(best_by_brute_force(scenario, gains)).epsilon(1e-12));
    for (const auto& [score, strategy] : found) {
      double total = 0;
      for (const auto cell : cells_of(scenario, strategy)) total += gains[cell];
      CHECK(total == doctest::Approx(score).epsilon(1e-12));
    }
  }
}

TEST_CASE("a planted strategy is found among more than are scored side by side") {
  std::mt19937_64 random(2);
  for (const auto& scenario : std::vector<Scenario>{{{{11, 2}, {12, 2}}, true}, {{{1, 300}, {6, 3}}, true}}) {
    Strategy planted;
    for (const auto& party : scenario.stages)
      for (auto& outcome : planted.emplace_back(party.settings)) outcome = random() % party.outcomes;
    std::vector<double> gains(scenario.cells());
    for (auto& gain : gains) gain = static_cast<double>(random() % 100);
    for (const auto cell : cells_of(scenario, planted)) gains[cell] = 100;
    CHECK(best_strategies(scenario, gains, 1)[0].strategy == planted);
  }
}

TEST_CASE("a visibility comes with an inequality, and a local model") {
  std::mt19937_64 random(3);
  const Scenario scenario{{{3, 3}, {2, 3}}, true};
  for (int round = 0; round < 5; ++round) {
    // Outcomes that differ by a random amount for each pair of settings.
    std::vector<double> table(scenario.cells());
    for (std::size_t x = 0; x < 3; ++x)
      for (std::size_t y = 0; y < 2; ++y)
        for (std::size_t a = 0, shift = random(); a < 3; ++a)
          table[((x * 3 + a) * 2 + y) * 3 + (a + shift % 3) % 3] = 1.0 / 3;
    const auto [visibility, inequality] = local_visibility(scenario, table);
    Problem is_local{scenario};
    for (std::size_t cell = 0; cell < table.size(); ++cell)
      is_local.constraints.push_back({{-visibility * table[cell] - (1 - visibility) / 9, {{cell, 1}}}, true});
    CHECK_NOTHROW(maximize(is_local, {NetSet::Kind::classical}));
    if (visibility == 1) continue;
    CHECK(best_by_brute_force(scenario, inequality) == doctest::Approx(1).epsilon(1e-9));
    CHECK(std::abs(std::accumulate(inequality.begin(), inequality.end(), 0.0)) < 1e-9);
    CHECK(std::inner_product(table.begin(), table.end(), inequality.begin(), 0.0) ==
          doctest::Approx(1 / visibility).epsilon(1e-9));
  }
}

TEST_CASE("a sum is exact until it is rounded, and then errs upwards") {
  Sum sum;
  sum.add(3, 0.25);
  sum.add(-2);
  CHECK(sum.upper() == -1.25);
  sum.add(1e-30);
  CHECK(sum.upper() > -1.25);
  Sum product;
  product.add(1 + 0x1p-30, 1 + 0x1p-30);
  product.add(-1 - 0x1p-29);
  CHECK(product.upper() >= 0x1p-60);
}

TEST_CASE("the defect of a matrix covers its least eigenvalue") {
  for (const double excess : {0.5, 1e-8, 0x1p-50}) {
    const double defect = positivity_defect(std::vector{1.0, 1 + excess, 1.0}, 2);
    CHECK(defect >= excess * 0.999);
    CHECK(defect <= excess * 5);
  }
  CHECK(positivity_defect(std::vector{2.0, 1.0, 2.0}, 2) < 1e-14);
}

TEST_CASE("text rounds a bound up") {
  CHECK(upper_text(2) == "2");
  CHECK(upper_text(2 + 1e-15) == "2.00000001");
  CHECK(upper_text(2.8284271247) == "2.82842713");
  CHECK(upper_text(-2.8284271257) == "-2.82842712");
  CHECK(upper_text(-1 + 1e-12) == "-0.999999999");
  CHECK(upper_text(1.0000000001e-20) == "1.00000001e-20");
}

TEST_CASE("a solver that is missing, fails or would be swamped is reported") {
  CHECK_THROWS_WITH_AS(LazyLibrary("libmissing.so"), doctest::Contains("cannot load a library"), Error);
  const Scenario bell{{{2, 2}, {2, 2}}, true};
  CHECK_THROWS_WITH_AS(maximize({bell, {0, {{0, std::nan("")}}}}, {NetSet::Kind::classical}),
                       doctest::Contains("the solver failed"), Error);
  CHECK_THROWS_WITH_AS(maximize({{{{10'002, 2}}}, {0, {{0, 1}}}}, {NetSet::Kind::comb}),
                       doctest::Contains("and the limit is 10000"), Error);
}

}  // namespace
}  // namespace qpn::bound
