#include "query/search/box_chart.hpp"

#include <doctest/doctest.h>

#include <numeric>

#include "base/diagnostic.hpp"

namespace qpn {
namespace {

const std::vector<Shape> shapes{{.classical_in = {3}, .classical_out = {2, 2}},
                                {.classical_in = {2}, .quantum_out = {3}},
                                {.classical_in = {2}, .quantum_in = {3}, .classical_out = {4}},
                                {.quantum_in = {2}, .quantum_out = {3}},
                                {.quantum_in = {2, 2}, .classical_out = {2}, .quantum_out = {2}}};

/// How far the operators of a row are from summing to the identity, at worst.
double drift_of(const Table& table) {
  double drift = 0;
  const std::size_t in = table.shape.dimension_in();
  for (std::size_t row = 0; row < table.shape.rows(); ++row) {
    Matrix sum(in, in);
    for (std::size_t outcome = 0; outcome < table.shape.outcomes(); ++outcome)
      for (const auto& each : kraus_operators(operation_at(table, row, outcome), table.shape))
        sum += adjoint(each) * each;
    drift = std::max(drift, distance(sum, Matrix::identity(in)));
  }
  return drift;
}

TEST_CASE("every point of a chart is a Q-cpt, and its gradient is that of its entries") {
  optimize::Random random(1);
  for (const auto& shape : shapes) {
    for (const bool is_pure : {false, true}) {
      for (const auto rank : {BoxChart::Rank::least, BoxChart::Rank::any, BoxChart::Rank::full}) {
        BoxChart chart(shape, is_pure);
        optimize::Point point(chart.size()), entries = point, weights = point, gradient = point,
                                             direction = point;
        chart.draw(point, rank, random);
        for (auto& each : point) each *= 1 + 0.3 * optimize::uniform(random);
        for (auto& each : weights) each = optimize::normal(random);
        for (auto& each : direction) each = optimize::normal(random);
        REQUIRE(chart.write_entries(point, entries));
        CHECK(drift_of(chart.table(entries, true)) < 1e-13);
        chart.pull_back(point, entries, weights, gradient);

        const auto value_at = [&](double step) {
          auto moved = point;
          for (std::size_t i = 0; i < moved.size(); ++i) moved[i] += step * direction[i];
          REQUIRE(chart.write_entries(moved, entries));
          return std::inner_product(entries.begin(), entries.end(), weights.begin(), 0.0);
        };
        CHECK(std::inner_product(gradient.begin(), gradient.end(), direction.begin(), 0.0) ==
              doctest::Approx((value_at(1e-6) - value_at(-1e-6)) / 2e-6).epsilon(1e-6));
      }
    }
  }
}

TEST_CASE("a table is read into coordinates that give it back") {
  optimize::Random random(2);
  for (const auto& shape : shapes) {
    BoxChart chart(shape, false);
    optimize::Point point(chart.size()), entries = point;
    chart.draw(point, BoxChart::Rank::full, random);
    REQUIRE(chart.write_entries(point, entries));
    const Table table = chart.table(entries, true);
    chart.read(table, point);
    chart.recentre(point);
    REQUIRE(chart.write_entries(point, entries));
    const Table again = chart.table(entries, true);
    for (std::size_t map = 0; map < shape.rows() * shape.outcomes(); ++map) {
      const auto choi = [&](const Table& of) {
        return choi_matrix(operation_at(of, map / shape.outcomes(), map % shape.outcomes()), shape);
      };
      CHECK(distance(choi(table), choi(again)) < 1e-13);
    }
    if (!shape.quantum_in.empty()) CHECK_THROWS_AS(BoxChart(shape, true).read(table, point), Error);
  }
}

TEST_CASE("a chart is refused where there is no such box, or it is too large") {
  CHECK_THROWS_WITH_AS(BoxChart({.quantum_in = {3}, .classical_out = {2}}, true),
                       doctest::Contains("no pure box"), Error);
  CHECK_THROWS_WITH_AS(BoxChart({.quantum_in = {64}, .quantum_out = {64}}, false),
                       doctest::Contains("unknown numbers"), Error);
}

}  // namespace
}  // namespace qpn
