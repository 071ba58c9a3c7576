#include <doctest/doctest.h>

#include <array>
#include <cmath>

#include "qpn/model.hpp"

namespace qpn {
namespace {

constexpr auto turns = R"(import std.gates; var M : bit;
net turns(n, angles) : |- M[0..n] { for i in 0..n { M[i] = measure(ry(angles[i], zero())); } })";

TEST_CASE("a prepared function gives exact values and gradients at new points") {
  const auto function =
      Model::parse(turns).function("P(M[0] = 1, M[1] = 1)", "", {std::vector{0.0, 0.0}}, {{"n", 2}});
  REQUIRE(function.size() == 2);
  for (const auto point : {std::array{0.0, 1.0}, std::array{0.3, 2.0}}) {
    std::array<double, 2> gradient{};
    const double first = (1 - std::cos(point[0])) / 2, second = (1 - std::cos(point[1])) / 2;
    CHECK(function.value_and_gradient(point, gradient) == doctest::Approx(first * second));
    CHECK(gradient[0] == doctest::Approx(std::sin(point[0]) / 2 * second));
    CHECK(function.answer(point).number() == doctest::Approx(first * second));
  }
  CHECK_THROWS_WITH_AS((void)function.answer(std::array{1.0}), doctest::Contains("2 numbers"), ModelError);
}

TEST_CASE("a table's gradient is pulled back by weights") {
  const auto model = Model::parse(turns);
  const auto function = model.function("P(X)", "flip", {0.5});
  std::array<double, 1> gradient{};
  function.pull_back(std::array{0.25}, std::array{1.0, 3.0}, gradient);
  CHECK(gradient[0] == doctest::Approx(2));
  CHECK_THROWS_AS(function.value_and_gradient(std::array{0.25}, gradient), ModelError);
  CHECK_THROWS_AS((void)function.answer(std::array{2.0}), ModelError);
  CHECK(function.answer(std::array{0.25}).numbers()[0] == 0.75);
  CHECK_THROWS_WITH_AS((void)model.function("1", "turns", {1}, {{"m", 2}}),
                       doctest::Contains("no parameter `m`"), ModelError);
}

}  // namespace
}  // namespace qpn
