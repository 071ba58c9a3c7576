// Every task against enumeration, down every path: plain, with the kernels for large steps, in slices, and
// on wide numbers.

#include "base/diagnostic.hpp"
#include "networks.hpp"

using namespace qpn::tensor;
using namespace qpn::tensor::testing;

namespace {

/// Calls `check(maker, contractor, network, asked, shift)`, where the network that it is given is the one to
/// compare with, times 2^-shift.
template <class T, class Check>
void for_each_case(std::uint64_t seeds, bool signs, Check check) {
  std::size_t sliced = 0;
  std::size_t widened = 0;
  for (std::uint64_t seed = 0; seed < seeds; ++seed) {
    CAPTURE(seed);
    Maker maker(seed);
    const Network<T> network = maker.network<T>(signs);
    const std::vector<Index> asked = maker.some_of(network.shape().index_count(), maker.below(4));
    Settings settings;
    settings.explain = [&](const std::string& line) {
      sliced += line.find("slices") != std::string::npos ? 1 : 0;
      widened += line.starts_with("range") ? 1 : 0;
    };
    Contractor contractor(settings, seed % 4 == 0 ? Tuning{} : eager_tuning(maker));

    // Tensors whose product is constant, but far from it in between.
    Network<T> given = network;
    std::int64_t shift = 0;
    if (seed % 5 == 0 && !asked.empty()) {
      for (int i = 0; i < 6; ++i) {
        std::vector<T> tilt(network.shape().dimension(asked[0]), i < 3 ? 0x1p-700 : 1);
        tilt[0] = i < 3 ? 1 : 0x1p-700;
        given.add({asked.data(), 1}, tilt);
      }
      shift = 2100;
    }

    const auto expected = enumerated(network, asked);
    check(contractor, given, asked, expected, shift);
    // Less and less memory, until nothing fits.
    for (settings.memory = 4096; seed % 3 == 0 && settings.memory > 64; settings.memory /= 3) {
      try {
        check(contractor, given, asked, expected, shift);
      } catch (const qpn::Error& error) {
        CHECK(error.diagnostic.code == qpn::Code::limit);
        break;
      }
    }
  }
  CHECK(sliced > seeds / 50);
  CHECK(widened > seeds / 50);
}

double sum_of(const std::vector<double>& all) { return std::accumulate(all.begin(), all.end(), 0.0); }

std::size_t position(const Shape& shape, const std::vector<Index>& asked, const std::uint32_t* values) {
  std::size_t at = 0;
  for (const Index index : asked) at = at * shape.dimension(index) + *values++;
  return at;
}

/// Nothing impossible is drawn, and the counts pass a chi-squared test with a wide margin.
void check_frequencies(const Shape& shape, const std::vector<Index>& asked, const Draws& draws,
                       const std::vector<double>& weights, std::size_t count) {
  REQUIRE(draws.values.size() == count * asked.size());
  std::vector<double> counts(weights.size());
  for (std::size_t i = 0; i < count; ++i)
    ++counts.at(position(shape, asked, draws.values.data() + i * asked.size()));
  double statistic = 0;
  for (std::size_t i = 0; i < weights.size(); ++i) {
    const double mean = weights[i] / sum_of(weights) * static_cast<double>(count);
    if (mean < 1e-12) CHECK(counts[i] == 0);
    statistic += (counts[i] - mean) * (counts[i] - mean) / (mean + 1);
  }
  const auto cells = static_cast<double>(weights.size());
  CHECK(statistic < cells + 6 * std::sqrt(2 * cells) + 6);
}

}  // namespace

TEST_CASE_TEMPLATE("a contraction is the sum of its terms", T, double, Complex) {
  for_each_case<T>(200, true,
                   [](Contractor& contractor, const auto& network, const auto& asked, const auto& expected,
                      auto shift) { check_close(contractor.contract(network, asked), expected, shift); });
}

TEST_CASE("slices are added before they are squared") {
  for_each_case<Complex>(
      200, true,
      [](Contractor& contractor, const auto& network, const auto& asked, const auto& amplitudes, auto shift) {
        const auto open = std::span(asked).first(asked.size() / 2);
        std::vector<double> expected(static_cast<std::size_t>(network.shape().size(open)));
        for (std::size_t i = 0; i < amplitudes.size(); ++i)
          expected[i / (amplitudes.size() / expected.size())] += std::norm(amplitudes[i]);
        check_close(contractor.squares(network, open, std::span(asked).subspan(open.size())), expected,
                    2 * shift);
      });
}

TEST_CASE("a lone function is summed before it is squared") {
  Network<Complex> network;
  const std::vector<Index> input{network.add_index(2)};
  const std::vector<Index> output{network.add_index(5)};
  network.add_function(input, output[0], {3, 3});
  const Settings settings;
  check_close(Contractor(settings).squares(network, {}, output), {4.0});
}

TEST_CASE("marginals are those of the joint") {
  for_each_case<double>(
      200, false,
      [](Contractor& contractor, const auto& network, const auto& asked, const auto& joint, auto shift) {
        const IndexMarginals found(contractor, network, asked);
        const double total = sum_of(joint);
        CHECK(plain(found.total, shift) == doctest::Approx(total).epsilon(1e-10).scale(1e-200));
        std::size_t stride = joint.size();
        for (std::size_t i = 0; total > 0 && i < asked.size(); ++i) {
          std::vector<double> shares(network.shape().dimension(asked[i]));
          stride /= shares.size();
          for (std::size_t at = 0; at < joint.size(); ++at)
            shares[at / stride % shares.size()] += joint[at] / total;
          check_close({found.shares[i], {0}}, shares);
        }
      });
}

TEST_CASE("the maximum is taken after the sum") {
  for_each_case<double>(
      200, false,
      [](Contractor& contractor, const auto& network, const auto& asked, const auto& joint, auto shift) {
        const Maximum found = contractor.maximize(network, asked);
        const auto best = doctest::Approx(*std::ranges::max_element(joint)).epsilon(1e-10).scale(1e-200);
        CHECK(plain(found.weight, shift) == best);
        CHECK(joint.at(position(network.shape(), asked, found.values.data())) == best);
      });
}

TEST_CASE("samples follow the joint") {
  for_each_case<double>(
      100, false,
      [](Contractor& contractor, const auto& network, const auto& asked, const auto& joint, auto shift) {
        const Draws draws = contractor.sample(network, asked, 300, 7);
        CHECK(plain(draws.total, shift) == doctest::Approx(sum_of(joint)).epsilon(1e-10).scale(1e-200));
        if (sum_of(joint) > 0) check_frequencies(network.shape(), asked, draws, joint, 300);
      });
}

TEST_CASE("samples of a network with negative entries follow the joint, and the seed") {
  // Each pair of bits weighs the square of a signed sum, written with two hidden indices.
  Maker maker(1);
  Network<double> network;
  std::vector<Index> asked{network.add_index(2)};
  for (int i = 0; i < 3; ++i) {
    asked.push_back(network.add_index(2));
    const std::vector<double> terms = maker.entries<double>(12, true);
    for (int copy = 0; copy < 2; ++copy) {
      const std::vector<double> scales{1, -2, 0.5};
      const Index hidden = network.add_index(3);
      network.add(std::vector{asked[i], asked[i + 1], hidden}, terms);
      network.add(std::vector{hidden}, scales);
      if (copy == 1) network.add(std::vector{hidden - 1, hidden}, std::vector<double>(9, 1.0));
    }
  }
  const Settings settings;
  Contractor contractor(settings);
  const Draws draws = contractor.sample(network, asked, 2000, 3);
  check_frequencies(network.shape(), asked, draws, enumerated(network, asked), 2000);
  CHECK(contractor.sample(network, asked, 2000, 3).values == draws.values);
  CHECK(contractor.sample(network, asked, 2000, 4).values != draws.values);
}

TEST_CASE("more outputs than any table could hold are sampled in turn") {
  // A hidden chain of bits, each link of which is written in the Hadamard basis and back.
  constexpr std::size_t length = 120;
  constexpr std::size_t count = 301;
  Network<double> network;
  std::vector<Index> asked;
  Index state = network.add_index(2);
  for (std::size_t i = 0; i < length; ++i) {
    const Index turned = network.add_index(2);
    const Index next = network.add_index(2);
    asked.push_back(network.add_index(2));
    network.add(std::vector{state, turned}, {0.5, 0.4, 0.5, -0.4});
    network.add(std::vector{turned, next}, {1, 1, 1, -1});
    network.add(std::vector{next, asked.back()}, {1, 0, 0, 1});
    state = next;
  }
  const Settings settings;
  const Draws draws = Contractor(settings).sample(network, asked, count, 5);
  CHECK(plain(draws.total) == doctest::Approx(2));
  double flips = 0;
  for (std::size_t i = 0; i < draws.values.size(); ++i)
    flips += i % length != 0 && draws.values[i] != draws.values[i - 1] ? 1 : 0;
  CHECK(std::abs(flips / (count * (length - 1)) - 0.1) < 0.007);
}
