#include <nlohmann/json.hpp>

#include "opened.hpp"
#include "write/emit/emit.hpp"
#include "write/tex/tex.hpp"

namespace qpn::test {
namespace {

bool has(const std::string& text, std::string_view part) { return text.find(part) != std::string::npos; }

std::string latex_of(const std::string& program, const std::string& query) {
  Opened file(program);
  const Result result = file.ask(file.checked(), query);
  return results_latex({&result, 1});
}

}  // namespace

TEST_CASE("a strongest sequent can be pasted back") {
  const auto program = [](const std::string& sequent, const std::string& body) {
    return "var X, `in`, o : bit; net n : " + sequent + " { " + body + " }";
  };
  for (const auto* body : {"`in` = X[0]; o = X[1] xor X[2];", "`in` = X[0] xor X[1]; o = X[1] xor X[2];",
                           "`in` = flip(0.5); o = `in`;"}) {
    const auto strongest = type_text(Opened(program("X[0..3] |- `in`, o", body)).component());
    CHECK(type_text(Opened(program(strongest, body)).component()) == strongest);
  }
}

TEST_CASE("the strongest sequent of a process with memory is a comb") {
  Opened file(
      "var i, o : qubit;"
      "net steps(n) : i[0..n] |- o[0..n] { e = zero(); for k in 0..n { e, o[k] = cx(e, i[k]); } discard e; }"
      "net n : |- i[0] -o o[0] { o[0] = i[0]; }");
  CHECK(type_text(file.component("steps(3)")) == "|- i[0] -o o[0] * (i[1] -o o[1] * (i[2] -o o[2]))");
  CHECK(has(type_text(file.component("steps(70)")), "o[68] * (i[69] -o o[69])))"));
  CHECK(refusal([&] { type_text(file.component("steps(2501)")); }) == Code::limit);
}

TEST_CASE("a derivation is written as a tree, as JSON and for ebproof") {
  Opened file("var A, `B%` : bit; net n : |- `B%` { A = flip(0.5); `B%` = not A; }");
  CHECK(derivation_text(file.component()) == "cut  |- B%+\n  box flip(0.5)  |- A+\n  box  |- A-, B%+\n");
  const auto steps = nlohmann::json::parse(derivation_json(file.component()));
  CHECK(steps.at(2) ==
        nlohmann::json::parse(R"({"rule": "cut", "premises": [0, 1], "conclusion": ["B%+"]})"));
  CHECK(has(derivation_tex(file.component()),
            R"(\infer2[{\scriptsize cut}]{\vdash \mbox{\itshape B\textup{\%}}^+})"));
}

TEST_CASE("a deep derivation is not indented without end, nor given to TeX") {
  Opened file("var q : qubit; net n : |- q { q = zero(); for k in 0..800 { q = h(q); } }");
  CHECK(derivation_text(file.component()).size() < 1600 * 130);
  CHECK(refusal([&] { derivation_tex(file.component()); }) == Code::limit);
}

TEST_CASE("a result is a table or a formula for LaTeX") {
  const std::string program =
      "var W : {`a&b`, c}; var q : qubit; net n : |- W * q { W ~ cpt [1e-7, 1 - 1e-7]; q = plus(); }";
  CHECK(has(latex_of(program, "P(W)"),
            "$W$ & $P$ \\\\ \\hline\n  a\\textup{\\&}b & $1 \\times 10^{-7}$ \\\\\n"));
  CHECK(has(latex_of(program, "state(q)"), "\\begin{array}{rr}\n  0.5 & 0.5 \\\\\n"));
  CHECK(latex_of(program, "2 *\n3") == "% n : 2 * 3\n$6$\n");
}

}  // namespace qpn::test
