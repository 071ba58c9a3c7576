#include <doctest/doctest.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <rapidcheck.h>

#include <cmath>

#include "api/session.hpp"

namespace qpn {
namespace {

TEST_CASE("events that are split into small steps agree with going through every row") {
  constexpr unsigned coins = 12;
  const std::string text = fmt::format(
      "var M : bit; net coins : |- M[0..{0}] {{ for i in 0..{0} {{ M[i] = flip(1 / (i + 2)); }} }}", coins);
  Session session({.program = {.loader = [&](const std::string&) { return std::string(text); }}});
  session.open("coins.qpn");
  const auto net = session.net("");

  CHECK(rc::check([&] {
    const auto weights = *rc::gen::container<std::vector<int>>(coins, rc::gen::inRange(-3, 9));
    const int threshold = *rc::gen::inRange(-5, 15), modulus = *rc::gen::inRange(2, 6);
    double expected = 0;
    for (unsigned row = 0; row < 1U << coins; ++row) {
      double probability = 1;
      int total = 0;
      for (unsigned i = 0; i < coins; ++i) {
        const bool is_set = (row >> i & 1U) != 0;
        probability *= is_set ? 1.0 / (i + 2) : 1 - 1.0 / (i + 2);
        total += is_set ? weights[i] : 0;
      }
      if ((total > threshold) != (total % modulus == 0 || (row & 1U) != 0)) expected += probability;
    }
    const auto sum = fmt::format("sum([[{}][i] * M[i] for i in 0..{}])", fmt::join(weights, ", "), coins);
    const auto result =
        session.ask(net, fmt::format("P({0} > {1} xor ({0} % {2} == 0 or M[0]))", sum, threshold, modulus));
    RC_ASSERT(std::abs(result.values.at(0).number()->real() - expected) < 1e-12);
  }));
}

}  // namespace
}  // namespace qpn
