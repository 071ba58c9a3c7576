// Derivatives of random programs against extrapolated differences of their plain answers.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <random>

#include "opened.hpp"

namespace qpn::traced_tests {
namespace {

constexpr std::size_t angle_count = 2, rate_count = 2;

/// Writes a net of angles `t` and rates `p`, with the outputs A, B, a and b.
class NetWriter {
 public:
  explicit NetWriter(std::uint64_t seed) : random_(seed) {}

  std::string text() {
    std::string body =
        fmt::format("A = flip(0.25 + {} / 2); a = ry({}, zero()); b = plus();\n", rate(), angle());
    for (int i = 0; i < 5; ++i) body += statement() + "\n";
    return fmt::format(
        "import std.gates; import std.info; import std.measure; import std.noise;\n"
        "var A, B : bit; var a, b : qubit;\n"
        "net model(t, p) : |- A * B * a * b {{\n{}"
        "a, c = cx(a, ry({}, zero())); B = measure(bit_flip(0.1, c));\n"
        "a = depolarize(0.2, a); b = depolarize(0.3, b); }}",
        body, angle());
  }

  std::string query() {
    return pick({"P(A, B)",
                 "P(A = 1 | B = 0)",
                 "logP(B = 1 | A)",
                 "P(A xor B | do(A = 1))",
                 "E([A + B, A * B] | A ~ [1, 3])",
                 "state(a, b | B = 1)",
                 "state(b | A)",
                 "H(a, B | A)",
                 "I(a; b)",
                 "I(A; B)",
                 "H(A + B)",
                 "E(PauliX[a] * PauliY[b] + (-1)^A * PauliZ[a] * PauliY[a] | B)",
                 "det(state(a)) + trace(state(b)^0.3)",
                 "logm(state(a, b))[1]",
                 "inverse(state(a, b))[2]",
                 "fidelity(state(a), state(b))",
                 "relative_entropy(state(a), state(b))",
                 "qfi(state(a), state(b) - state(a))",
                 "partial_trace(sqrtm(state(a, b)), [2, 2], 0)",
                 "eigenvectors(state(a) + PauliY + 3 * PauliZ)",
                 "eigenvalues(state(a, b) + diag([0, 2, 4, 6]))",
                 "logm(state(a) * state(b) + [[1, 0.2], [0, 1]])",
                 "atan2(P(A = 0), P(B = 1))^P(B = 0)"});
  }

 private:
  std::string pick(std::initializer_list<const char*> choices) {
    return choices.begin()[random_() % choices.size()];
  }
  std::string fill(std::initializer_list<const char*> choices) {
    const auto pattern = pick(choices), first = angle(), second = angle(), share = rate();
    const auto qubit = pick({"a", "b"});
    return fmt::format(fmt::runtime(pattern), fmt::arg("x", first), fmt::arg("y", second),
                       fmt::arg("p", share), fmt::arg("q", qubit));
  }

  std::string rate() { return fmt::format("p[{}]", random_() % rate_count); }

  std::string angle() {
    const auto pattern =
        pick({"{0}", "{0}", "{0} * {1}", "sin({0}) + {1}", "exp({0}) / (2 + cos({1}))", "tanh({0})^3",
              "atan({0} - {1})", "abs(1 + 1i * {0})", "arg(2 + exp(1i * {0}))", "asin(tan({0} / 4))",
              "log2(2 + {0}^2) * sinh({1})", "max(-5, {0}) - acos(sin({1}) / 2)"});
    const auto first = random_() % angle_count, second = random_() % angle_count;
    return "(" +
           fmt::format(fmt::runtime(pattern), fmt::format("t[{}]", first), fmt::format("t[{}]", second)) +
           ")";
  }

  std::string statement() {
    return fill({"{q} = rx({x}, {q});", "{q} = u({x}, {y}, 0.3, {q});", "a, b = crz({x}, a, b);",
                 "a, b = rxx({x}, a, b);", "{q} = depolarize({p}, {q});", "{q} = amplitude_damp({p}, {q});",
                 "{q} = dephase({p}, {q});", "{q} = repeat(phase_flip({p}), 2, {q});",
                 "{q} = ry({x} * A, {q});", "if A {{ {q} = bit_flip({p}, rz({x}, {q})); }}",
                 "A = flip(if A then 0.9 - {p} else 0.2 + {p});",
                 "K = flip({p}); if K {{ {q} = h({q}); }} else {{ {q} = rx({x}, {q}); }}",
                 "{q} ~ unitary expm(1i * ({x} * PauliX + {y} * PauliZ)) on {q};",
                 "K, {q} = weak_measure(spin({x}), {p}, {q}); if K {{ {q} = s({q}); }}",
                 "c ~ state normalize([1, {x} * 1i]); c, {q} = cx(c, {q}); discard c;",
                 "c = plus(); c, {q} = cz(c, {q}); A ~ povm [ket(v) for v in euler({y}, 1, 2)] on c;",
                 "c ~ state [sqrt(1 - {p}), sqrt({p})]; c, {q} = cx(c, {q}); discard c;"});
  }

  std::mt19937_64 random_;
};

/// Richardson's extrapolation of forward differences, to the fifth order in the step.
Numbers forward_slope(const std::function<Numbers(double)>& at) {
  constexpr double step = 1e-3;
  constexpr std::array weights{-137.0 / 60, 5.0, -5.0, 10.0 / 3, -5.0 / 4, 1.0 / 5};
  Numbers slope;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    const auto values = at(static_cast<double>(k) * step);
    slope.resize(values.size());
    for (std::size_t i = 0; i < values.size(); ++i) slope[i] += weights[k] / step * values[i];
  }
  return slope;
}

TEST_CASE("derivatives agree with differences, inside the range of each parameter and at its edge") {
  const char* const wanted = std::getenv("QPN_RANDOM_PROGRAMS");
  for (std::uint64_t seed = 0; seed < (wanted != nullptr ? std::stoul(wanted) : 12); ++seed) {
    NetWriter writer(seed);
    const auto text = writer.text(), query = writer.query();
    INFO("seed ", seed, "\n", text, "\n", query);
    Opened program(text);
    // Angles of 0 make gates the identity, and rates of 0 put zeros in tables and under roots.
    const std::vector<double> angles{0.7, seed % 3 == 0 ? 0 : -0.4}, rates{0.15, seed % 2 == 0 ? 0 : 0.3};
    const auto net = [&](const auto& t, const auto& p) {
      return fmt::format("model([{}], [{}])", fmt::join(t, ", "), fmt::join(p, ", "));
    };
    for (const bool by_angle : {true, false}) {
      const auto exact =
          program.numbers(net(angles, rates), fmt::format("derivative({}, {})", query, by_angle ? "t" : "p"));
      const auto slope = forward_slope([&](double step) {
        auto t = angles, p = rates;
        (by_angle ? t : p)[1] += step;
        return program.numbers(net(t, p), query);
      });
      Numbers second;
      for (std::size_t i = 1; i < exact.size(); i += 2) second.push_back(exact[i]);
      CHECK(largest_difference(second, slope) <
            1e-7 * (1 + largest_difference(slope, Numbers(slope.size()))));
    }
  }
}

TEST_CASE("each point of a sweep is what its own query gives") {
  for (std::uint64_t seed = 100; seed < 106; ++seed) {
    NetWriter writer(seed);
    const auto text = writer.text(), query = writer.query();
    INFO("seed ", seed, "\n", text, "\n", query);
    Opened program(fmt::format(
        "{}\nfor k in [3, 2, 1, 0, 1, 2, 3, 4] {{ query model([k / 4, 0.5], [0.1, k / 8]) : {}; }}", text,
        query));
    const auto results = program.run();
    REQUIRE(results.size() == 8);
    for (const auto& result : results) {
      const auto alone = program.ask(program.net(result.net_title), query);
      CHECK(largest_difference(numbers_of(result), numbers_of(alone)) < 1e-10);
      CHECK(result.names.size() == alone.names.size());
      CHECK(result.log_evidence.value_or(1) == doctest::Approx(alone.log_evidence.value_or(1)));
    }
  }
}

}  // namespace
}  // namespace qpn::traced_tests
