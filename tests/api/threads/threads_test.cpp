#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numbers>
#include <string>

#include "qpn/model.hpp"

namespace qpn {
namespace {

// TBB is not built for ThreadSanitizer, which would take its hand-overs for races.
const ModelOptions serial{.seed = 1, .threads = 1};

/// The largest error in some answers that pass through every layer.
double worst_error(const Model& model, double offset) {
  double worst = 0;
  for (int round = 1; round <= 5; ++round) {
    const double angle = offset + round;
    const auto net = model.net("turned", {angle});
    const double wanted = std::pow(std::sin(angle / 2), 2);
    worst = std::max(worst, std::abs(net.query("P(M = 1) + 0 * " + std::to_string(angle)).number() - wanted));
    worst = std::max(worst, std::abs(net.query("marginals()").values[0](1, 0).real() - wanted));
    try {
      (void)net.query("P(M = = 1)");
      worst = 1;
    } catch (const ModelError& error) {
      if (error.code() != "syntax" || net.emit("normal").empty()) worst = 1;
    }
  }
  return worst;
}

Model turned() {
  return Model::parse("import std.gates; var M : bit; net turned(t) : |- M { M = measure(ry(t, zero())); }",
                      serial);
}

TEST_CASE("two models run on two threads") {
  const auto work = [](double offset) {
    const double won =
        Model::load("examples/bell.qpn", serial).net().query("P((A xor B) == (X and Y))").number();
    return std::abs(won - std::pow(std::cos(std::numbers::pi / 8), 2)) + worst_error(turned(), offset);
  };
  auto first = std::async(std::launch::async, work, 0.25), second = std::async(std::launch::async, work, 0.5);
  CHECK(first.get() < 1e-12);
  CHECK(second.get() < 1e-12);
}

TEST_CASE("calls on one model wait for each other") {
  const auto model = turned();
  auto other = std::async(std::launch::async, worst_error, model, 0.25);
  CHECK(worst_error(model, 0.5) < 1e-12);
  CHECK(other.get() < 1e-12);
}

TEST_CASE("another thread cancels one call, and no other") {
  const auto endless = turned();
  std::promise<void> started;
  const auto start = started.get_future();
  bool has_started = false;
  Context context{.steps = SIZE_MAX, .should_stop = [&] {
                    if (!has_started) started.set_value();
                    has_started = true;
                    return false;
                  }};
  auto running = std::async(std::launch::async, [&] {
    return endless.evaluate("sum([sum([i * j for j in 0..1e6]) for i in 0..1e6])", context);
  });
  start.wait();
  context.cancelled = true;
  CHECK(worst_error(turned(), 0) < 1e-12);
  CHECK_THROWS_AS(running.get(), Interrupted);
  CHECK(worst_error(endless, 0) < 1e-12);
}

}  // namespace
}  // namespace qpn
