#include "compiled.hpp"

namespace qpn {
namespace {

std::string unknown(const std::string& text, std::map<std::string, std::string> others = {}) {
  Compiled compiled("var A, B : bit; var W : {sun, rain}; var q : qubit;\n" + text, std::move(others));
  for (const auto& command : compiled.file->commands)
    report_unknown_words(command.unknown_words, compiled.diagnostics);
  return compiled.errors() + (compiled.diagnostics.remarks().empty() ? "" : "warning");
}

TEST_CASE("unknown words are found where nothing is evaluated") {
  CHECK(unknown("fn f(x) = nonsense + x + nonsense;") == "unbound: nonsense");
  CHECK(unknown("fn f(x) = g(x); fn g(x) = x;") == "unbound: g");
  CHECK(unknown("const c = if 1 then 2 else none;") == "unbound: none");
  CHECK(unknown("const c = [j for i in []];") == "unbound: j");
  CHECK(unknown("net n(k) : q |- q' { if k { q' = h(q); } else { q' = hadamrd(q); } }") ==
        "unbound: hadamrd");
  CHECK(unknown("net n : |- A { A = flip(0); if 0 { discard r; } }") == "unbound: r");
  CHECK(unknown("net n(k) : |- A { for i in 0..k { const c = i; } A = flip(c); }") == "unbound: c");
  CHECK(unknown("net n(k) : W |- A { A = W == snow; }") == "sort: snow");
  CHECK(unknown("box b(k) : |- Z = cpt k;") == "unbound: Z");
  CHECK(unknown("box b(k) : |- Z where Z : trit = cpt k;") == "unbound: trit");
  CHECK(unknown("proof p(k) : |- A { a = flip(k); conclude b; }") == "unbound: b");
  CHECK(unknown("net n(k) : |- tensor(A[i] for i in 0..k) * B[i] {}") == "unbound: i");
  CHECK(unknown("query flip(0) : P(Y = 1);") == "unbound: Y");
  CHECK(unknown("for p in [] { query flop(p) : P(X = 1); }") == "unbound: flop");
  CHECK(unknown("maximize flip(p) : P(X = 1) for p = 0 given p <= most;") == "unbound: most");
  CHECK(unknown(R"(import "a.qpn";)", {{"a.qpn", "fn f(x) = sine(x);"}}) == "unbound: sine");
}

TEST_CASE("a mistake that evaluation meets is reported once") {
  CHECK(unknown("net n : |- A { A = flop(0); }") == "unbound: flop");
  CHECK(unknown("fn f(x) = y; const c = f(1);") == "unbound: y");
  CHECK(unknown(R"(import "a.qpn"; const c = f(1);)", {{"a.qpn", "fn f(x) = sine(x);"}}) == "unbound: f(1)");
  CHECK(unknown("const c = 1 +; fn f(x) = c + x;").find("unbound") == std::string::npos);
}

TEST_CASE("words that a net may bring are not mistakes") {
  const std::string coin =
      "variable C { type discrete [2] { heads, tails }; } probability (C) { table 0.5, 0.5; }";
  CHECK(unknown("fn f() = Z + 1; net n(k) : |- Z where Z : 0..k {}").empty());
  CHECK(unknown("fn f(Z) = Z == late; var Z : {early, late};").empty());
  CHECK(unknown(R"(fn f() = C == heads; import "coin.bif"; query coin : P(C = tails);)", {{"coin.bif", coin}})
            .empty());
  CHECK(unknown(R"(import "a.qpn";)", {{"a.qpn", "fn f() = Y xor Z;"}}).empty());
  CHECK(unknown(R"(import "a.qpn"; query n(1) : P(Z = up);)",
                {{"a.qpn", R"(import "b.qpn"; net n(k) : |- Z where Z : T {})"}, {"b.qpn", "type T = {up};"}})
            .empty());
  CHECK(unknown("net n(net N) : q |- q'' { q'' = N(h(q)); } query n(depolarize(pi / 4));").empty());
  CHECK(unknown("maximize S : P(Z = 1) for box S : |- Z where Z : bit { query S : E(Z); }").empty());
  CHECK(unknown("fn score() = P(Y == Z);") == "warning");
  CHECK(unknown("net n(net N) : |- A { Z = N(); A = Z == up; }") == "warning");
}

}  // namespace
}  // namespace qpn
