// Bounds whose values are known, and those that must be refused.

#include <doctest/doctest.h>

#include <cmath>
#include <future>

#include "running.hpp"

namespace qpn::testing {
namespace {

const std::string prelude = R"(
import std.bell; import std.info; import std.states;
var X, Y, Z, A, B, C, K, G : bit; var T, U, V : 0..3; var a, b, q : qubit;
fn S() = chsh(A, B, X, Y);
fn p(i, j, x, y) = P(A = i, B = j | X = x, Y = y);
net guess(net M) : |- K * T { K = flip(1/2); q ~ state [|0>, |+>][K]; T = M(q); }
net sometimes(net M) : |- q { K = flip(1/4); q = zero(); if K { q = M(q); } }
net twice(net M) : |- A * B { A = measure(M()); B = measure(M()); }
net drawn(net M) : |- X * Y * A * B { X = flip(0.3); Y = flip(1e-200); A, B = M(X, Y); }
net leaky(e, net M) : |- A * B * K { A = M(); K = flip(e); B = A or K; }
net turned(t, net M) : |- K * G { K = flip(1/2); G = M(ry(t * K, ry(0.7, zero()))); }
net played(net M) : |- X * Y * A * B { X = flip(1/2); Y = flip(1/2); A, B = M(X, Y); }
)";

/// `BELL` stands for the type of two parties.
std::string program_of(std::string command) {
  if (const auto place = command.find("BELL"); place != std::string::npos)
    command.replace(place, 4, "N : |- (X -o A) * (Y -o B)");
  return prelude + command;
}

struct Known {
  std::string command;
  double optimum;
};

TEST_CASE("bounds are above their optima, and within 1e-6") {
  const double tsirelson = std::sqrt(8.0), hardy = (5 * std::sqrt(5.0) - 11) / 2;
  const std::string paradox =
      "p(0, 0, 0, 0) for net BELL given p(0, 0, 1, 0) == 0, p(0, 0, 0, 1) <= 0, p(1, 1, 1, 1) == 0";
  for (const auto& known : std::vector<Known>{
           {"N : S() for net BELL", tsirelson},
           {"N : S() for net BELL with level = 1", tsirelson},
           {"N : 1e-9 * S() + 1 for net BELL with level = 3", 1 + 1e-9 * tsirelson},
           {"N : S() + correlator([A], [X, Y], [0, 0]) / 2 for net BELL", std::sqrt(8.5)},
           {"N : 3 for net BELL", 3},
           {"N : sum(sum(P((A xor B) == (X and Y) | X, Y))) for net BELL", 2 + std::sqrt(2.0)},
           {"drawn(N) : S() + P(A = 0, X = 0) / P(X = 0) - P(A = 0 | X = 0) for net BELL", tsirelson},
           {"N : P(B = 0 | do(A = 1), X = 0, Y = 0) + P(A = 0 | do(A = 1), X = 0, Y = 1) for net BELL", 1},
           {"N : cglmp(T, U, X, Y, 3) for net N : |- (X -o T) * (Y -o U)", 1 + std::sqrt(11.0 / 3)},
           {"N : mermin([A, B, C], [X, Y, Z]) for net N : |- (X -o A) * (Y -o B) * (Z -o C)", 4},
           {"N : P(A == B | X = 0, Y = 0, Z = 0) for net N : |- (X * Z -o A * C) * (Y -o B)", 1},
           // Constraints, some of which can only just be met.
           {"N : P(A = 0 | X = 0, Y = 0) for net BELL given S() == 2.4", 0.5 + std::sqrt(0.14)},
           {"N : P(A = 0 | X = 0, Y = 0) for net BELL given S() >= 2.4, 2 * S() == 5.6, S() == 2.8", 0.6},
           {"N : P(A = 0 | X = 0, Y = 0) for net BELL given S() == sqrt(8)", 0.5},
           {"N : P(A = 0 | X = 0, Y = 0) for nonsignalling net BELL given 2.4 <= S()", 0.9},
           {"N : P(G == A | X = 0, Y = 0) for net N : |- (X -o A) * (Y -o B) * G given S() == 2.8 with level "
            "= 2",
            0.6},
           {"N : " + paradox, hardy},
           {"N : " + paradox + " with level = 3", hardy},
           {"N : S() for net BELL given P(A == B | X, Y) == [[1, 1], [1, 1]]", 2},
           {"N : S() for net BELL given P(A, B | X, Y) == [[[[1, 1], [1, 1]] / 4 for j in 0..2] for i in "
            "0..2]",
            0},
           {"N : S() for net BELL given sum(P(A | X = 0, Y = 0)) == 1, 1 <= 2", tsirelson},
           // Terms that rounding hides, from a coefficient or from what it is multiplied by.
           {"leaky(1e-20, N) : P(A = 0) - P(B = 0) for net N : |- A", 1e-20},
           {"leaky(1e-20, N) : (1 - P(K = 0)) * P(A = 0) for net N : |- A", 1e-20},
           {"leaky(1e-20, N) : (1 - E(1 - K)) * P(A = 0) for net N : |- A", 1e-20},
           {"leaky(1e-20, N) : 1e20 * P(A != B) for net N : |- A", 1},
           {"leaky(1e-7, N) : 1e7 * (P(A = 0) - P(B = 0)) for net N : |- A", 1},
           {"leaky(1e-7, N) : 1e7 * (1 - P(K = 0)) * P(A = 0) for net N : |- A", 1},
           {"leaky(1e-6, N) : -P(A = 0) for net N : |- A given P(A = 0) - P(B = 0) >= 0.5e-6", -0.5},
           {"turned(1e-17, N) : P(G == K) - P(G != K) for net N : q |- G", 5e-18},
           // Steps.
           {"N : expectation(PauliX + 2 * PauliY - 2 * PauliZ, state(q)) for net N : |- q", 3},
           {"N : E(PauliX[a] * PauliY[b] + (2 * A - 1) * PauliZ[a] + 1) for net N : |- A * a * b",
            1 + std::sqrt(2.0)},
           {"N : re(state(q)[0, 1]) for net N : |- q given state(q)[0, 0] == 1", 0},
           {"N : im(state(a, b)[0, 3]) for net N : |- a * b given state(a) == diag([0.2, 0.8])", 0.4},
           {"N : fidelity(|+i>, state(q | X = 0)) - fidelity(|0>, state(q | X = 1)) for net N : X |- q", 1},
           {"guess(N) : P(T == K) for net N : q |- T", 0.5 + std::sqrt(0.125)},
           {"guess(N) : P(T == K) for net N : q |- T given P(T == 1 - K) == 0", 1 - std::sqrt(0.5)},
           {"guess(N) : P(T == K) for net N : q |- T given P(T != 1 - K) >= 1", 1 - std::sqrt(0.5)},
           {"sometimes(N) : -expectation(PauliZ, state(q)) for net N : a |- b", -0.5},
           {"sometimes(N) : expectation(PauliY, state(q)) for net N : a |- b", 0.25},
       }) {
    CAPTURE(known.command);
    const double bound = values_of(program_of("bound " + known.command + ";"))[0];
    CHECK(bound >= known.optimum);
    CHECK(bound <= known.optimum + 1e-6);
  }
}

// Its moment matrix has over 20 rows, which the solver stores in another way, and its optimum is degenerate.
TEST_CASE("I3322 at level 2 has its published bound") {
  const double bound = values_of(program_of(R"(
    bound N : sum([[[1, 1, 1], [1, 1, -1], [1, -1, 0]][x, y] * p(0, 0, x, y) for x in 0..3 for y in 0..3])
      - P(A = 0 | X = 0, Y = 0) - 2 * P(B = 0 | X = 0, Y = 0) - P(B = 0 | X = 0, Y = 1)
      for net N : |- (X -o A) * (Y -o B) where X, Y : 0..3 with level = 2;)"))[0];
  CHECK(bound >= 0.25093971);
  CHECK(bound <= 0.25094072);
}

TEST_CASE("bounds over polytopes are exact where no number is rounded") {
  for (const auto& known : std::vector<Known>{
           {"N : S() for classical net BELL", 2},
           {"N : S() for nonsignalling net BELL", 4},
           {"played(N) : P((A xor B) == (X and Y)) * P(X = 0) for classical net BELL", 0.375},
           {"N : -S() for classical net BELL given S() >= 0.5", -0.5},
           {"N : mermin(A[0..4], X[0..4]) for classical net N : |- tensor(X[k] -o A[k] for k in 0..4)", 4},
           {"N : S() for net N : |- X -o A * (Y -o B)", 4},
           {"N : P(A == Y | Y = 0) + P(A == Y | Y = 1) for nonsignalling net N : |- A * (Y -o B)", 1},
       }) {
    CAPTURE(known.command);
    CHECK(values_of(program_of("bound " + known.command + ";"))[0] == known.optimum);
  }
}

TEST_CASE("a visibility is that of the best inequality") {
  const auto found = values_of(program_of(R"(
    net triple : X, Y, Z |- A * B * C {
      a, b, q = ghz(3);
      A = observe([PauliX, PauliY][X], a); B = observe([PauliX, PauliY][Y], b); C = observe([PauliX, PauliY][Z], q);
    }
    query pr_box(1) : local_visibility(A | X; B | Y);
    query pr_box(0.4) : local_visibility(A | X; B | Y);
    query drawn(pr_box(0.8)) : 2 * local_visibility(A | X; B | Y);
    query pr_box(1) : local_visibility(A | X = 1; B | Y);
    query triple : local_visibility(A | X; B | Y; C | Z);
    query triple : local_visibility(A | X; B, C | Y, Z);
    query triple : local_visibility(A, B, C | X, Y, Z);)"));
  const std::vector expected{0.5, 1.0, 1.25, 1.0, 0.5, 1.0, 1.0};
  for (std::size_t i = 0; i < expected.size(); ++i)
    CHECK(found[i] == doctest::Approx(expected[i]).epsilon(1e-9));
}

TEST_CASE("what cannot be bounded is refused, with its cause") {
  struct Refused {
    std::string command, code, phrase;
  };
  for (const auto& refused : std::vector<Refused>{
           {"bound N : p(0, 0, 0, 0) * p(1, 1, 0, 0) for net BELL;", "query", "multiplies two"},
           {"bound N : 1 / p(0, 0, 0, 0) for net BELL;", "query", "divides by"},
           {"bound N : abs(S()) for net BELL;", "query", "nonlinear"},
           {"bound N : min(S(), 3.999) for net BELL;", "query", "nonlinear"},
           {"bound N : if S() > 2.8 then 100 else S() for net BELL;", "query", "tests"},
           {"bound N : S() ~= 2 for net BELL;", "query", "not affine"},
           {"bound N : E(A * S() | X = 0, Y = 0) for net BELL;", "query", "not affine"},
           {"bound N : S() for net BELL given S()^2 <= 4;", "query", "not affine"},
           {"bound N : H(A | X = 0, Y = 0) for net BELL;", "query", "`H` is not affine"},
           {"bound N : purity(state(q)) for net N : |- q;", "query", "not affine"},
           {"bound N : P(A = 0 | B = 0, X = 0, Y = 0) for net BELL;", "query", "its conditions"},
           {"bound guess(N) : P(K = 0 | T ~ [1, 1, 0.999999]) for net N : q |- T;", "query",
            "its conditions"},
           {"bound twice(N) : P(A == B) for net N : |- q;", "query", "more than once"},
           {"bound pr_box(1) : S() for net BELL;", "query", "does not use"},
           {"bound N : P(A | X = 0, Y = 0) for net BELL;", "value", "one number"},
           {"bound N : state(q)[0, 1] for net N : |- q;", "value", "not a real"},
           {"bound N : S() for net BELL { query N; }", "query", "block"},
           {"bound N : S() for classical net BELL with level = 2;", "query", "no levels"},
           {"bound N : S() for net BELL with restarts = 2;", "query", "no option"},
           {"bound N : S() for net BELL with level = 0;", "value", "1"},
           {"bound N : mermin([A, B, C], [X, Y, Z]) for net N : |- (X -o A) * (Y -o B) * (Z -o C) with level "
            "= 1;",
            "query", "too low"},
           {"bound N : 1 for classical net N : |- q;", "query", "quantum names"},
           {"bound N : 1 for nonsignalling net N : |- X -o A * (Y -o B);", "query", "parties"},
           {"bound N : 1 for net N : |- (X -o a) * (Y -o B);", "query", "neither parties nor steps"},
           {"bound N : 1 for net N : |- Z -o (X -o A) * (Y -o B);", "query", "neither parties nor steps"},
           {"bound N : 1 for net N : X |- X * A;", "query", "twice"},
           {"bound N : 1 for net BELL given S() >= 2.8285;", "impossible", "no net"},
           {"bound N : S() for net BELL given S() == 1, S() == 2;", "impossible", "no net"},
           {"bound N : S() for net BELL given 1 == 2;", "impossible", "no net"},
           {"bound N : S() for classical net BELL given S() >= 2.001;", "impossible", "no net"},
           {"bound N : S() for nonsignalling net BELL given P(A = 0 | X = 0, Y) == [0.5, 0.6];", "impossible",
            "no net"},
           {"bound guess(N) : P(T = 0) for net N : q |- T given P(T == K) >= 0.86;", "impossible", "no net"},
           {"bound guess(N) : P(T = 0) for net N : q |- T given P(T == K) == 0.8535535;", "impossible",
            "no net"},
           {"bound N : 1 for net N : |- (X -o T) * (Y -o U) given cglmp(T, U, X, Y, 3) == 2.91486;",
            "impossible", "no net"},
           {"bound N : P(A = 0) for net N : |- A given 1e-10 * sum(P(A)) >= 2e-10;", "impossible", "no net"},
           {"bound leaky(1e-20, N) : 1e20 * (P(A = 0) - P(B = 0)) for net N : |- A;", "imprecise", "so near"},
           {"bound leaky(1e-20, N) : 1e20 * (1 - P(K = 0)) * P(A = 0) for net N : |- A;", "imprecise",
            "so near"},
           {"bound leaky(1e-20, N) : 1 for net N : |- A given 1e20 * (P(A = 0) - P(B = 0)) >= 0.5;",
            "imprecise", "so near"},
           {"bound turned(1e-17, N) : 1e17 * (P(G == K) - P(G != K)) for net N : q |- G;", "imprecise",
            "so near"},
           {"bound N : 1e308 * P(A = 0) + 1e308 * P(A = 0) for net N : |- A;", "value", "finite"},
           {"bound N : S() for net BELL with level = 1000000;", "limit", "rows"},
           {"bound N : 1 for net N : |- (X -o A) * (Y -o B) where X, Y : 0..20;", "limit", "unknown moments"},
           {"bound N : 1 for classical net N : |- (X -o A) * (Y -o B) where X, Y : 0..50;", "limit", "2^50"},
           {"bound N : 1 for net N : |- q[0..40];", "limit", "numbers"},
           {"net leak : X, Y |- A * B { A = Y; B = flip(1/2); } query leak : local_visibility(A | X; B | Y);",
            "query", "signals"},
           {"query pr_box(1) : local_visibility(A | X, Y; B | Y);", "query", "twice"},
       }) {
    CAPTURE(refused.command);
    try {
      values_of(program_of(refused.command));
      FAIL_CHECK("it is accepted");
    } catch (const ModelError& error) {
      const auto& message = error.problems()[0].message;
      CAPTURE(message);
      CHECK(error.code() == refused.code);
      CHECK(message.find(refused.phrase) != std::string::npos);
    }
  }
}

TEST_CASE("a bound shows its progress, and can be stopped") {
  for (const auto* command :
       {"bound N : S() for net BELL;", "query pr_box(1) : local_visibility(A | X; B | Y);",
        "bound N : S() for classical net BELL given S() <= 1;"}) {
    Context context;
    context.progress = [&](double /*share*/) { context.cancelled = true; };
    CHECK_THROWS_AS(values_of(program_of(command), context), Interrupted);
  }
}

TEST_CASE("models on two threads get the bounds that one would") {
  const auto program = program_of(
      "for k in 0..5 { bound N : S() + k * p(0, 0, 0, 0) for net BELL;"
      "query pr_box(1 - k / 10) : local_visibility(A | X; B | Y); }");
  auto other = std::async(std::launch::async, [&] { return values_of(program); });
  const auto values = values_of(program);
  CHECK(values == other.get());
}

}  // namespace
}  // namespace qpn::testing
