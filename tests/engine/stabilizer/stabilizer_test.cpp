#include <doctest/doctest.h>
#include <fmt/format.h>

#include <numeric>

#include "api/session.hpp"
#include "engine/batch/batch.hpp"
#include "engine/methods/stabilizer/parity_net.hpp"
#include "engine/methods/stabilizer/sweep/plain.hpp"
#include "engine/methods/stabilizer/sweep/sweep.hpp"
#include "random_program.hpp"

namespace qpn {
namespace {

/// A file's net, with one engine that takes the stabilizer method wherever it can, and one that never does.
struct Rivals {
  Rivals(const std::string& path, const std::string& text)
      : session({.program = {.loader = [&](const std::string&) { return text; }}}) {
    session.open(path);
    REQUIRE_MESSAGE(session.diagnostics.empty(), session.diagnostics.all().front().message);
    net = session.net("");
    own.insist_on(Method::stabilizer);
    other.insist_on(Method::real);
  }

  Session session;
  InstancePtr net;
  std::size_t uses = 0;
  Engine own{{.explain = [this](const std::string& line) {
    uses += line.starts_with("method: stabilizers") ? 1 : 0;
  }}};
  Engine other{{}};
};

void check_equal(std::span<const Weight> found, std::span<const Weight> expected) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    CHECK(is_zero(found[i]) == is_zero(expected[i]));
    if (!is_zero(expected[i])) CHECK(to_double(found[i] / expected[i]) == doctest::Approx(1).epsilon(1e-6));
  }
}

std::vector<NameId> names(std::size_t first, std::size_t end) {
  std::vector<NameId> all;
  for (auto i = first; i < end; ++i) all.emplace_back(NameId(i));
  return all;
}

TEST_CASE("the stabilizer method agrees with contraction, at any size of error") {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const bool has_rotations = seed % 4 == 3;
    const auto text = random_program(
        seed, has_rotations ? "0.01" : std::array{"0.2", "1e-8", "1e-25"}[seed % 4], has_rotations);
    CAPTURE(text);
    Rivals rivals("main.qpn", text);
    const auto& net = rivals.net->qbn();
    const auto agree = [&](const Question& question, const std::vector<NameId>& open) {
      check_equal(rivals.own.joint(net, question, open), rivals.other.joint(net, question, open));
    };
    agree({}, names(0, 6));
    CHECK(rivals.uses == 1);
    const Question question{.observed = {{NameId(1), seed % 2}, {NameId(4), 1}}};
    agree(question, {NameId(5), NameId(1), NameId(3)});
    agree({.observed = {{NameId(0), 1}}, .likelihoods = {{NameId(3), {0.1, 0.7}}}, .intervened = {NameId(0)}},
          names(4, 6));
    agree({.likelihoods = {{NameId(4), {2, -2}}}}, {});
    const auto found = rivals.own.marginals(net, question, names(0, 6));
    const auto expected = rivals.other.marginals(net, question, names(0, 6));
    check_equal({&found.evidence, 1}, {&expected.evidence, 1});
    for (std::size_t i = 0; i < expected.posteriors.size(); ++i)
      check_equal(found.posteriors.at(i), expected.posteriors[i]);
  }
}

TEST_CASE("a box that is only nearly of the right kind is not taken for one") {
  for (const auto* const box : {"amplitude_damp(1e-20, q)", "reset_error(1e-20, q)", "u(1e-9, 1, 2, q)",
                                "rx(1e-12, q)", "ry(1e-20, q)", "h(rz(1e-20, h(q)))"}) {
    CAPTURE(std::string(box));
    Rivals rivals("main.qpn", fmt::format("import std.gates; import std.noise; var M : bit;"
                                          "net n : |- M {{ q = x(zero()); M = measure({}); }}",
                                          box));
    const auto& net = rivals.net->qbn();
    const auto found = rivals.own.joint(net, {}, names(0, 1));
    CHECK(!is_zero(found[0]));
    check_equal(found, rivals.other.joint(net, {}, names(0, 1)));
  }
}

TEST_CASE("samples follow the joint distribution, with and without evidence") {
  constexpr std::size_t count = 4000;
  for (unsigned seed = 0; seed < 8; ++seed) {
    Rivals rivals("main.qpn", random_program(seed, "0.2", seed >= 4));
    const auto& net = rivals.net->qbn();
    for (const auto& question : {Question(), Question{.observed = {{NameId(4), 1}, {NameId(0), 0}}}}) {
      const auto joint = rivals.other.joint(net, question, names(1, 6));
      const auto samples = rivals.own.sample(net, question, names(1, 6), count, seed);
      std::vector<double> counts(joint.size());
      for (auto bit = samples.values.begin(); bit != samples.values.end(); bit += 5)
        ++counts[std::accumulate(bit, bit + 5, 0U,
                                 [](unsigned row, unsigned value) { return 2 * row + value; })];
      for (std::size_t i = 0; i < joint.size(); ++i) {
        const double expected = count * to_double(joint[i] / samples.evidence);
        CHECK(std::abs(counts[i] - expected) <= 5 * std::sqrt(expected));
      }
    }
  }
}

TEST_CASE("samples of many bits have their coins, and their exclusive errors") {
  // Of each four results, the first two are one fair coin, and the others are a Bell pair's two syndromes.
  constexpr std::size_t rounds = 550, count = 40;
  Rivals code("c.stim", fmt::format("REPEAT {} {{\nRX 0\nM 0 0\nR 1\nRX 0\nCX 0 1\n"
                                    "PAULI_CHANNEL_1(0.1, 0, 0.02) 0\nMZZ 0 1\nMXX 0 1\n}}",
                                    rounds));
  const auto bits = code.own.sample(code.net->qbn(), {}, names(0, 4 * rounds), count, 1).values;
  CHECK(code.uses == 1);
  std::array<double, 4> ones{};
  std::size_t impossible = 0, repeats = 0;
  for (std::size_t at = 0; at < bits.size(); at += 4) {
    for (std::size_t k = 0; k < 4; ++k) ones[k] += bits[at + k];
    impossible += bits[at] != bits[at + 1] || bits[at + 2] + bits[at + 3] == 2 ? 1 : 0;
    repeats += bits[at] == bits[(at + 4) % bits.size()] ? 1 : 0;
  }
  CHECK(impossible == 0);
  ones[1] = static_cast<double>(repeats);
  for (std::size_t k = 0; const double p : {0.5, 0.5, 0.1, 0.02})
    CHECK(std::abs(ones[k++] - rounds * count * p) < 5 * std::sqrt(rounds * count * p * (1 - p)));
}

TEST_CASE("errors that go to a sink are not lost, and are not counted twice") {
  using namespace engine::stabilizer;
  constexpr std::uint32_t bits = 500;
  std::vector<double> expected(bits, 1), found(bits, 1);
  std::size_t calls = 0;
  const auto take = [&](std::span<const ParityNetwork::Effect> errors) {
    ++calls;
    for (const auto& error : errors)
      error.flips.for_each([&](std::uint32_t bit) { found[bit] *= 1 - 2 * error.probability; });
  };
  NetworkWriter writer(bits, take);
  std::mt19937 random(1);
  for (int count = 0; count < 45'000; ++count) {
    ParityNetwork::Effect error{.probability = 1e-3};
    for (int k = 0; k < 2; ++k) error.flips.toggle(random() % bits);
    error.flips.for_each([&](std::uint32_t bit) { expected[bit] *= 1 - 2e-3; });
    writer.add_error(error);
  }
  CHECK(calls == 2);
  take(writer.network.errors);
  for (std::uint32_t bit = 0; bit < bits; ++bit)
    CHECK(found[bit] == doctest::Approx(expected[bit]).epsilon(1e-9));
}

TEST_CASE("a sweep that takes several passes agrees with a plain convolution") {
  using namespace engine::stabilizer;
  constexpr std::uint32_t bits = 17;
  for (const auto& [asked, scale] : {std::pair{17U, 1.0}, {2U, 1.0}, {1U, 1e-25}}) {
    Dice dice(asked);
    NetworkWriter writer(bits);
    std::vector<double> table(std::size_t{1} << bits);
    table[0] = 1;
    for (std::uint32_t error = 0; error < 26; ++error) {
      std::array<Flips, 2> sets;
      std::array<std::size_t, 2> masks{};
      for (std::size_t i = 0; i < 8; ++i) {
        const std::uint32_t bit = i == 0 ? error % bits : dice.below(bits);
        sets[i / 6].toggle(bit);
        masks[i / 6] ^= std::size_t{1} << (bits - 1 - bit);
      }
      const double p = scale * 0.01 * (error + 1);
      const double other = error % 8 == 0 ? scale * 0.05 : 0;
      std::vector<NetworkWriter::Outcome> outcomes{{0, 1 - p - other}, {1, p}};
      if (other > 0) outcomes.push_back({2, other});
      writer.add_choice(std::array<const Flips*, 2>{sets.data(), &sets[1]}, outcomes);
      const auto old = table;
      const auto* const from = old.data();
      auto* const to = table.data();
      for (std::size_t i = 0; i >> bits == 0; ++i)
        to[i] = (1 - p - other) * from[i] + p * from[i ^ masks[0]] + other * from[i ^ masks[1]];
    }
    // All bits that are not asked for must be 0, but for the last.
    if (asked < bits) writer.network.offset.toggle(bits - 1);
    const auto found = Sweep(plan_sweep(writer.network, {.asked = asked}).value()).run();
    REQUIRE(found.mantissas.size() == std::size_t{1} << asked);
    double worst = 0;
    for (std::size_t i = 0; i < found.mantissas.size(); ++i) {
      const std::size_t place = i << (bits - asked) | (asked < bits ? 1 : 0);
      const double weight = to_double(found[i]);
      if (weight != table[place]) worst = std::max(worst, std::abs(weight / table[place] - 1));
    }
    CHECK(worst < 1e-12);
  }
}

TEST_CASE("the gradient of a sweep is that of a plain one, narrow or wide") {
  using namespace engine::stabilizer;
  for (const std::uint32_t bits : {4, 12}) {
    Dice dice(bits);
    NetworkWriter writer(bits);
    for (std::uint32_t site = 0; site < 16; ++site) {
      std::array<Flips, 2> sets;
      sets[0].toggle(site % bits);
      for (std::size_t i = 0; i < 5; ++i) sets[i / 2 % 2].toggle(dice.below(bits));
      const bool is_coin = site % 4 != 0;
      const auto table = std::make_shared<const Table>(
          Table{{}, {}, Probabilities{is_coin ? std::vector{0.9, 0.1} : std::vector{0.7, 0.1, 0.05, 0.15}}});
      const std::array<const Flips*, 2> generators{sets.data(), &sets[1]};
      writer.add_site(table, std::span(generators).first(is_coin ? 1 : 2));
    }
    writer.network.offset.toggle(0);
    writer.network.offset.toggle(bits - 1);
    const auto plan = plan_sweep(writer.network, {.asked = bits - 2}).value();
    std::vector<double> seeds(std::size_t{1} << plan.asked), gradient(plan.variables);
    for (double& seed : seeds) seed = static_cast<double>(dice.below(100));
    Sweep sweep(plan);
    const auto found = sweep.run();
    sweep.pull_back(seeds, 0, gradient);
    const auto total = [&](const std::vector<double>& weights) {
      const auto plain = sweep_plainly(plan, weights);
      return std::inner_product(plain.begin(), plain.end(), seeds.begin(), 0.0);
    };
    const double here = total(plan.weights);
    double swept = 0;
    for (std::size_t i = 0; i < seeds.size(); ++i) swept += seeds[i] * to_double(found[i]);
    CHECK(swept == doctest::Approx(here).epsilon(1e-12));
    for (std::size_t i = 0; i < gradient.size(); i += 5) {
      auto moved = plan.weights;
      moved[i] += 1;
      CHECK(gradient[i] == doctest::Approx(total(moved) - here).epsilon(1e-10));
    }
  }
}

TEST_CASE("a sweep keeps entries that are further apart than doubles can be") {
  Rivals flips("c.stim", "X_ERROR(1e-200) 0 1 2\nM 0 1 2");
  const auto joint = flips.own.joint(flips.net->qbn(), {}, names(0, 3));
  for (unsigned row = 0; row < joint.size(); ++row)
    CHECK(log_of(joint[row]) == doctest::Approx(std::popcount(row) * std::log(1e-200)));
}

TEST_CASE("a sweep in 256 bits keeps what an almost certain event lacks of 1") {
  Rivals code("c.stim", "REPEAT 3 {\nCX 0 1\nDEPOLARIZE2(1.5e-30) 0 1\nMR(1e-25) 1\n}");
  const Question quiet{.observed = {{NameId(0), 0}, {NameId(1), 0}, {NameId(2), 0}}};
  const auto lack = [&](Engine& engine) {
    return to_weight(1 - engine.big_joint(code.net->qbn(), quiet, {}, {0, needed_seconds}).value().at(0));
  };
  check_equal(std::array{lack(code.own)}, std::array{lack(code.other)});
  CHECK(to_double(lack(code.own)) * 1e25 == doctest::Approx(3).epsilon(1e-4));
}

TEST_CASE("the marginals and samples of many rounds are those of each bit by itself") {
  std::string text =
      "X 0\nH 3\nREPEAT 120 {\nCX 0 1 2 1 3 4\nDEPOLARIZE2(0.002) 0 1\nPAULI_CHANNEL_1(0.001, 0.002, 0) 2\n"
      "X_ERROR(0.999) 0\nMR(0.003) 1 4\nCX rec[-2] 5\nM 5\n";
  SUBCASE("with detectors in each round") { text += "DETECTOR rec[-1] rec[-3]\n}"; }
  SUBCASE("with all detectors at the end") {
    text += "}\n";
    for (int back = 360; back > 0; back -= 3)
      text += fmt::format("DETECTOR rec[-{}] rec[-{}]\n", back, back - 2);
  }
  Rivals code("c.stim", text);
  const auto& net = code.net->qbn();
  const auto all = code.own.marginals(net, {}, names(0, 480));
  for (std::size_t bit = 0; bit < 480; bit += 17)
    check_equal(all.posteriors[bit], code.own.joint(net, {}, names(bit, bit + 1)));

  constexpr std::size_t count = 600;
  const auto bits = code.own.sample(net, {}, names(0, 480), count, 1).values;
  std::vector<double> ones(480);
  std::size_t wrong_detectors = 0;
  for (std::size_t at = 0; at < bits.size(); ++at) {
    const std::size_t bit = at % 480, round = bit - 360;
    ones[bit] += bits[at];
    // Each detector differs from its two records by the same constant in all samples.
    const auto parity = [&](const std::uint32_t* sample) {
      return sample[bit] ^ sample[3 * round] ^ sample[3 * round + 2];
    };
    if (bit >= 360 && parity(&bits[at - bit]) != parity(bits.data())) ++wrong_detectors;
  }
  CHECK(wrong_detectors == 0);
  for (std::size_t bit = 0; bit < 480; ++bit) {
    const double p = to_double(all.posteriors[bit][1]);
    CHECK(std::abs(ones[bit] - count * p) <= 3 + 5 * std::sqrt(count * p * (1 - p)));
  }
}

TEST_CASE("a code's classical net has its distribution") {
  Rivals code("c.stim",
              "REPEAT 6 {\nCX 0 1 2 1\nDEPOLARIZE2(0.01) 0 1\nPAULI_CHANNEL_1(0.1, 0.02, 0) "
              "2\nHERALDED_ERASE(0.1) 0\nMR(0.03) 1\nDETECTOR rec[-1]\n}");
  const auto asked = names(9, 18);
  const auto classical = engine::stabilizer::parity_net(code.net->qbn(), {}, asked).value();
  check_equal(code.other.joint(classical, {}, asked), code.other.joint(code.net->qbn(), {}, asked));

  const std::vector<Cell> record{1, 0};
  RecordBatch batch({}, code.net->qbn(), {}, {.columns = names(14, 16), .open = names(17, 18)}, record);
  const auto& answers = batch.joint(record);
  const std::vector<Weight> found{{answers.values[0], answers.exponents[0]},
                                  {answers.values[1], answers.exponents[0]}};
  check_equal(found, code.other.joint(code.net->qbn(), {.observed = {{NameId(14), 1}, {NameId(15), 0}}},
                                      names(17, 18)));
}

TEST_CASE("a measurement reaches entangled qubits that are far apart") {
  // Each Bell pair lies in two distant words of the tableau, and gives two results that differ.
  std::string text;
  for (int qubit = 0; qubit < 300; ++qubit) text += fmt::format("I {}\n", qubit);
  for (int pair = 0; pair < 150; ++pair)
    text += fmt::format("H {0}\nX {1}\nCX {0} {1}\n{2} {0}\n", pair, 299 - pair, pair % 2 == 0 ? "M" : "MY");
  for (int pair = 0; pair < 150; ++pair)
    text += fmt::format("{} {}\n", pair % 2 == 0 ? "M" : "S_DAG", 299 - pair) +
            (pair % 2 == 0 ? "" : fmt::format("MX !{}\n", 299 - pair));
  Rivals code("c.stim", text);
  const auto samples = code.own.sample(code.net->qbn(), {}, names(0, 300), 1, 1);
  for (std::size_t pair = 0; pair < 150; ++pair) CHECK(samples.values[pair] != samples.values[150 + pair]);
}

TEST_CASE("wide nets are answered, with their closed forms") {
  // A ring of 130 qubits in a graph state. Each stabilizer has an X and two Zs.
  Rivals ring("main.qpn", R"(var q : qubit; const n = 130;
    net ring : |- q[0..n] { q[0..n] = plus(); for i in 0..n { q[i], q[(i + 1) % n] = cz(q[i], q[(i + 1) % n]); } })");
  const auto& state = ring.net->qbn();
  CHECK(ring.own.stabilizer_entropy(state, {}, names(10, 80)) == 2);
  const Matrix x(2, 2, {0, 1, 1, 0});
  const Matrix z(2, 2, {1, 0, 0, -1});
  const Observable sum{
      {{3, {{{NameId(63)}, z}, {{NameId(64)}, -1.0 * x}, {{NameId(65)}, z}}}, {1, {{{NameId(5)}, x}}}}};
  CHECK(to_double(ring.own.stabilizer_means(state, {}, {}, {&sum, 1}).value().at(0)) == -3);
  const auto product = ring.session.ask(ring.net, "E(prod([PauliX[q[i]] for i in 0..n]))");
  CHECK(product.values.at(0) == Value(1.0));

  // Each of 200 rounds flips the first qubit with probability 0.4, which leaves its parity a mean of 0.2^200.
  Rivals flips("c.stim", "REPEAT 200 {\nX_ERROR(0.4) 0\nCX 0 1\nMR 1\n}");
  const auto mean = flips.own.joint(flips.net->qbn(), {.likelihoods = {{NameId(199), {1, -1}}}}, {});
  CHECK(log_of(mean[0]) == doctest::Approx(200 * std::log(0.2)));
  const auto all = flips.own.marginals(flips.net->qbn(), {}, names(0, 200));
  CHECK(to_double(all.posteriors[2][1]) == doctest::Approx((1 - 0.008) / 2));
}

}  // namespace
}  // namespace qpn
