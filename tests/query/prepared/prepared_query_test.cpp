#include "query/prepared/prepared_query.hpp"

#include <cmath>
#include <thread>

#include "opened.hpp"

namespace qpn::traced_tests {
namespace {

constexpr auto source = R"(
  var M, X : bit;
  var q : qubit;
  box fading : q |- q' = qcpt diag([1, 0, 0, 1]) + 0.8 * (|00><11| + |11><00|);
  net turned(θ, p) : |- M { M = measure(depolarize(p, ry(θ, zero()))); }
  net either(θ) : |- M { M = flip(if θ > 1 then 1 / θ else θ^2); }
  net tested(net S, net Noise, φ) : |- M { M = measure_x(rz(φ, Noise(S()))); }
  net several(n) : |- X[0..n] { X[0..n] = flip(0.5); }
)";

/// One expression of a net whose arguments are the inputs. `traces` counts how often it is elaborated.
PreparedQuery prepare(Opened& program, const char* net, std::vector<Value> inputs, const std::string& text,
                      int& traces) {
  const auto scope = program.file().scope();
  const auto callee = *Program::find_net(Symbol(net), scope);
  return {program.program, program.engine, std::move(inputs),
          [=, &traces, &expr = program.expression(text)](Tracer& tracer) {
            ++traces;
            return std::vector{tracer.subject(callee, tracer.inputs()).value(expr, scope)};
          }};
}

double value_at(PreparedQuery& query, std::vector<double> point) { return query.evaluate(point)[0].real(); }

std::vector<double> gradient_at(PreparedQuery& query, std::vector<double> point) {
  query.evaluate(point);
  query.gradient(std::vector{1.0}, point);
  return point;
}

TEST_CASE("a prepared query is elaborated once, and has the right gradient under a root at 0") {
  Opened program(source);
  int traces = 0;
  auto query = prepare(program, "turned", {0.0, 0.0}, "P(M = 1)", traces);
  for (const double angle : {0.0, 0.4, 2.0}) {
    for (const double noise : {0.0, 0.3}) {
      CHECK(value_at(query, {angle, noise}) == doctest::Approx((1 - (1 - noise) * std::cos(angle)) / 2));
      const auto gradient = gradient_at(query, {angle, noise});
      CHECK(std::abs(gradient[0] - (1 - noise) * std::sin(angle) / 2) < 1e-7);
      CHECK(std::abs(gradient[1] - std::cos(angle) / 2) < 1e-7);
    }
  }
  CHECK(traces == 1);
  CHECK(query.has_gradient());
}

TEST_CASE("a point that takes another branch is traced again, and one outside the net's range is an error") {
  Opened program(source);
  int traces = 0;
  auto query = prepare(program, "either", {0.5}, "P(M = 1)", traces);
  CHECK(gradient_at(query, {0.5})[0] == doctest::Approx(1));
  CHECK(gradient_at(query, {2})[0] == doctest::Approx(-0.25));
  CHECK(gradient_at(query, {4})[0] == doctest::Approx(-0.0625));
  CHECK(traces == 2);
  CHECK_THROWS_WITH(value_at(query, {-2}), doctest::Contains("negative"));
  CHECK(program.diagnostics.empty());
  CHECK(value_at(query, {5}) == doctest::Approx(0.2));
}

TEST_CASE("an input that sets a size gives right values, and no gradient") {
  Opened program(source);
  int traces = 0;
  auto query = prepare(program, "several", {2.0}, "H(X[0], X[1])", traces);
  CHECK(value_at(query, {2}) == doctest::Approx(2));
  CHECK_FALSE(query.has_gradient());
  CHECK_THROWS(value_at(query, {1}));
}

TEST_CASE("a box is an input, also of an objective that has a derivative") {
  Opened program(source);
  int traces = 0;
  const std::vector<Value> inputs{Value(program.net("plus")), Value(program.net("fading")), 0.5};
  // With the ket (cos α, sin α), the mean is sin 2α cos φ times the Choi matrix's coherence.
  for (const bool is_derivative : {false, true}) {
    auto query =
        prepare(program, "tested", inputs, is_derivative ? "derivative(E((-1)^M), φ)" : "E((-1)^M)", traces);
    std::vector<double> point(query.start().begin(), query.start().end());
    REQUIRE(point.size() == 4 + 32 + 1);
    const double alpha = 0.3, wave = is_derivative ? -std::sin(0.5) : std::cos(0.5);
    query.evaluate(point);
    point[0] = std::cos(alpha);
    point[2] = std::sin(alpha);
    CHECK(value_at(query, point) == doctest::Approx(0.8 * std::sin(2 * alpha) * wave));
    const auto gradient = gradient_at(query, point);
    CHECK(std::abs(gradient[2] * point[0] - gradient[0] * point[2] - 1.6 * std::cos(2 * alpha) * wave) <
          1e-8);
    CHECK(std::abs(gradient[4 + 2 * 3] + gradient[4 + 2 * 12] - std::sin(2 * alpha) * wave) < 1e-8);
    const double bend = is_derivative ? -std::cos(0.5) : -std::sin(0.5);
    CHECK(std::abs(gradient.back() - 0.8 * std::sin(2 * alpha) * bend) < 1e-8);
  }
  CHECK(traces == 2);
}

TEST_CASE("copies run on threads of their own") {
  Opened program(source);
  int traces = 0;
  const auto query = prepare(program, "either", {0.5}, "P(M = 1)", traces);
  std::vector<double> totals(3);
  std::vector<std::thread> threads;
  threads.reserve(totals.size());
  for (double& total : totals) {
    threads.emplace_back([&] {
      Engine engine({.threads = 1});
      auto own = query.copy(engine);
      for (const double angle : {0.5, 2.0, 0.25, 4.0}) total += gradient_at(own, {angle})[0];
    });
  }
  for (auto& thread : threads) thread.join();
  for (const double total : totals) CHECK(total == doctest::Approx(1 - 0.25 + 0.5 - 0.0625));
}

}  // namespace
}  // namespace qpn::traced_tests
