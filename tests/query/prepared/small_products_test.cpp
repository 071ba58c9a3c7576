// Products of many factors, in a net that is too wide for a look in 256 bits. They are far below the bound on
// their error, as are the remains of a zero, and only measuring tells the two apart.

#include <fmt/format.h>

#include <cmath>

#include "opened.hpp"

namespace qpn::traced_tests {
namespace {

#ifdef NDEBUG
constexpr bool is_too_slow = false;
#else
constexpr bool is_too_slow = true;
#endif

constexpr const char* wide_net = R"(
import std.gates;
var a, b, q, r : qubit;
net wide(t) : |- q[0..16] * r[0..60] * a * b {
  for i in 0..16 { q[i] = zero(); }
  for l in 0..14 {
    for i in 0..16 { q[i] = ry(0.3 + 0.1 * i + l, rz(0.2 * l + i, q[i])); }
    for i in 0..16 { q[i], q[(i + 1 + l) % 16] = cz(q[i], q[(i + 1 + l) % 16]); }
  }
  for i in 0..60 { r[i] = ry(t + 0.01 * i, zero()); }
  a = ry(pi / 2, zero());
  b = ry(-0.4, rx(pi / 2, ry(0.4, rz(t, zero()))));
})";

TEST_CASE("a tiny mean and its slope keep their digits in a wide net" * doctest::skip(is_too_slow)) {
  Opened program(wide_net);
  const auto ask = [&](const std::string& query) { return program.numbers("wide(0.9)", query)[0].real(); };
  const std::string tangled = "prod([PauliZ[q[i]] for i in 0..16])",
                    apart = "prod([PauliZ[r[i]] for i in 0..60])";
  double mean = ask(fmt::format("E({})", tangled)), log_slope = 0;
  REQUIRE(std::abs(mean) > 1e-6);
  for (int i = 0; i < 60; ++i) {
    mean *= std::cos(0.9 + 0.01 * i);
    log_slope -= std::tan(0.9 + 0.01 * i);
  }
  CHECK(ask(fmt::format("E({} * {})", tangled, apart)) / mean == doctest::Approx(1).epsilon(1e-7));
  CHECK(ask(fmt::format("derivative(E({} * {}), t)", tangled, apart)) / mean ==
        doctest::Approx(log_slope).epsilon(1e-7));
  CHECK(ask(fmt::format("E({} * PauliZ[a])", tangled)) == 0);
  CHECK(ask(fmt::format("derivative(E({} * PauliZ[a] * PauliZ[r[0]]), t)", tangled)) == 0);
  CHECK(ask(fmt::format("derivative(E({} * PauliX[b]), t)", tangled)) == 0);
}

}  // namespace
}  // namespace qpn::traced_tests
