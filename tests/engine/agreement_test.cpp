// Every call of the engine, by every method, against the naive simulator on random nets.

#include <doctest/doctest.h>

#include <algorithm>
#include <numeric>

#include "base/ids.hpp"
#include "oracle/random_net.hpp"
#include "oracle/simulator.hpp"
#include "paths.hpp"

using namespace qpn;
using oracle::Random;

namespace {

constexpr double margin = 1e-12;
/// The random nets have no true probability as small as this.
constexpr double negligible = 1e-15;

/// A random net and a question with evidence, likelihoods, interventions and events.
struct Case {
  Random random;
  Qbn net;
  Question question;
  std::vector<NameId> asked;

  /// Unless `open_inputs`, inputs and intervened names are all observed.
  Case(std::uint64_t seed, bool open_inputs, std::size_t quantum_inputs = 0) : random(seed) {
    net = oracle::random_net(random, {.boxes = 1 + random.below(12),
                                      .dimension = quantum_inputs > 0 ? 4U
                                                   : random.one_in(5) ? 1U
                                                                      : 8U,
                                      .classical_inputs = random.one_in(4) ? 1U : 0U,
                                      .quantum_inputs = quantum_inputs,
                                      .pure = random.one_in(2)});
    std::vector<NameId> names = oracle::of_kind(net, net.outputs, false),
                        free = oracle::of_kind(net, net.inputs, false);
    if (!names.empty() && random.one_in(4))
      question.intervened.push_back(free.emplace_back(random.take(names)));
    if (names.size() > 1 && random.one_in(3)) add_event(names);
    for (const NameId name : free) {
      if (open_inputs && random.one_in(2)) {
        asked.push_back(name);
      } else {
        observe(name);
      }
    }
    while (!names.empty()) {
      const NameId name = random.take(names);
      if (random.one_in(2) && asked.size() < 5) asked.push_back(name);
      if (random.one_in(6)) observe(name);
      if (random.one_in(8)) weigh(name);
    }
  }

  [[nodiscard]] std::uint32_t size(NameId name) const {
    return index(name) < net.names.size() ? net.names[index(name)].sort.size() : 2;
  }

  void observe(NameId name) {
    question.observed.push_back({name, static_cast<std::uint32_t>(random.below(size(name)))});
  }

  void weigh(NameId name) {
    std::vector<double> weights(size(name));
    for (double& weight : weights) weight = random.one_in(5) ? 0 : 3 * random.real();
    question.likelihoods.push_back({name, weights});
  }

  void add_event(std::vector<NameId>& names) {
    const std::array inputs{names.front(), names.back()};
    const std::array output{static_cast<NameId>(net.names.size())};
    Table table{
        "event", {.classical_in = {size(inputs[0]), size(inputs[1])}, .classical_out = {2}}, Deterministic{}};
    for (std::size_t row = 0; row < table.shape.rows(); ++row)
      std::get<Deterministic>(table.entries).outcomes.push_back(random.below(2));
    oracle::add_name(question.derived, Sort());
    question.derived.add_node(std::make_shared<const Table>(std::move(table)), inputs, output);
    names.push_back(output[0]);
  }

  /// The place in a joint table of some values of `asked`.
  [[nodiscard]] std::size_t place(std::span<const std::uint32_t> values) const {
    std::size_t result = 0;
    for (std::size_t at = 0; at < asked.size(); ++at) result = result * size(asked[at]) + values[at];
    return result;
  }
};

void check_probability(double found, double expected) {
  CHECK(std::abs(found - expected) < margin);
  CHECK((found > 0) == (expected > negligible));
  CHECK(found >= 0);
}

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// One engine for each method, kept from case to case as a session would keep it.
template <class Check>
void for_each_case(std::uint64_t first_seed, std::uint64_t count, Check check) {
  std::vector<std::unique_ptr<Engine>> engines;
  for (const Method method : all_methods)
    engines.emplace_back(std::make_unique<Engine>(tensor::Settings{.threads = 1}))->insist_on(method);
  for (std::uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
    CAPTURE(seed);
    check(seed, engines);
  }
}

}  // namespace

TEST_CASE("joint probabilities agree with the simulator, exact zeros included") {
  for_each_case(0, 300, [](std::uint64_t seed, const auto& engines) {
    const Case c(seed, true);
    const std::vector<double> expected = oracle::joint(c.net, c.question, c.asked);
    for (std::size_t method = 0; method < engines.size(); ++method) {
      CAPTURE(method);
      const std::vector<Weight> found = engines[method]->joint(c.net, c.question, c.asked);
      REQUIRE(found.size() == expected.size());
      for (std::size_t at = 0; at < found.size(); ++at) check_probability(value_of(found[at]), expected[at]);
    }
  });
}

TEST_CASE("operators agree with the simulator") {
  for_each_case(100'000, 120, [](std::uint64_t seed, const auto& engines) {
    Case c(seed, true, seed % 3);
    c.asked.resize(std::min(c.asked.size(), c.net.inputs.size() + c.question.intervened.size() + 1));
    const std::vector<NameId> in = oracle::of_kind(c.net, c.net.inputs, true);
    std::vector<NameId> out, alive = oracle::of_kind(c.net, c.net.outputs, true);
    while (!alive.empty() && !c.random.one_in(4)) out.push_back(c.random.take(alive));
    const std::vector<Matrix> expected = oracle::operators(c.net, c.question, c.asked, in, out);
    for (std::size_t method = 0; method < engines.size(); ++method) {
      CAPTURE(method);
      const std::vector<ScaledMatrix> found = engines[method]->operators(c.net, c.question, c.asked, in, out);
      REQUIRE(found.size() == expected.size());
      for (std::size_t at = 0; at < found.size(); ++at) {
        CHECK(distance(value_of(found[at]), expected[at]) < margin);
        check_probability(trace(value_of(found[at])).real(), trace(expected[at]).real());
      }
    }
  });
}

TEST_CASE("marginals, explanations and samples agree with the simulator") {
  for_each_case(200'000, 120, [](std::uint64_t seed, const auto& engines) {
    const Case c(seed, false);
    const std::vector<double> joint = oracle::joint(c.net, c.question, c.asked);
    const double evidence = sum_of(joint);
    std::vector<std::vector<double>> singles;
    for (const NameId name : c.asked) singles.push_back(oracle::joint(c.net, c.question, std::array{name}));
    for (std::size_t method = 0; method < engines.size(); ++method) {
      CAPTURE(method);
      constexpr std::size_t count = 400;
      const Marginals marginals = engines[method]->marginals(c.net, c.question, c.asked);
      const Explanation best = engines[method]->most_probable(c.net, c.question, c.asked);
      const Samples samples = engines[method]->sample(c.net, c.question, c.asked, count, seed);
      for (const Weight weight : {marginals.evidence, best.evidence, samples.evidence})
        check_probability(value_of(weight), evidence);
      if (evidence <= negligible) continue;

      for (std::size_t at = 0; at < singles.size(); ++at)
        for (std::size_t value = 0; value < singles[at].size(); ++value)
          check_probability(value_of(marginals.posteriors[at][value]) * evidence, singles[at][value]);
      check_probability(value_of(best.joint), std::ranges::max(joint));
      check_probability(joint[c.place(best.values)], std::ranges::max(joint));

      REQUIRE(samples.values.size() == count * c.asked.size());
      std::vector<double> seen(joint.size());
      for (std::size_t at = 0; at < count; ++at)
        ++seen[c.place(std::span(samples.values).subspan(at * c.asked.size()))];
      for (std::size_t at = 0; at < joint.size(); ++at) {
        const double mean = joint[at] / evidence * count;
        CHECK(std::abs(seen[at] - mean) <= (joint[at] > negligible ? 5 * std::sqrt(mean) + 3 : margin));
      }
    }
  });
}

TEST_CASE("d-separated names of a classical net are independent") {
  std::size_t separations = 0, dependences = 0;
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const Qbn net = oracle::random_net(random, {.boxes = 6, .values = 200, .dimension = 1});
    std::vector<NameId> names = net.outputs;
    const std::array abc{random.take(names), random.take(names), random.take(names)};
    const std::size_t a_size = net.names[index(abc[0])].sort.size(),
                      b_size = net.names[index(abc[1])].sort.size();
    const auto joint = [&](std::initializer_list<NameId> open) {
      return oracle::joint(net, {}, std::vector(open));
    };
    const auto all = joint({abc[2], abc[0], abc[1]}), with_a = joint({abc[2], abc[0]}),
               with_b = joint({abc[2], abc[1]}), given = joint({abc[2]});
    double dependence = 0;
    for (std::size_t at = 0; at < all.size(); ++at) {
      const std::size_t c = at / b_size / a_size;
      dependence += std::abs(all[at] * given[c] - with_a[at / b_size] * with_b[c * b_size + at % b_size]);
    }
    const bool is_separated = separated(net, {&abc[0], 1}, {&abc[1], 1}, {&abc[2], 1});
    CHECK(is_separated == separated(net, {&abc[1], 1}, {&abc[0], 1}, {&abc[2], 1}));
    CHECK((!is_separated || dependence < margin));
    separations += is_separated;
    dependences += dependence > margin;
  }
  CHECK(separations > 20);
  CHECK(dependences > 5);
}
