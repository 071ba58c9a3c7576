#include <doctest/doctest.h>
#include <fmt/format.h>

#include "api/session.hpp"

namespace qpn {
namespace {

using Files = std::map<std::string, std::string>;

/// Runs the asserts of a program that imports these files, and gives its first error, if any.
std::string run(Files files, std::string program) {
  files["main.qpn"] = std::move(program);
  Session session({.program = {.loader = [&](const std::string& path) { return files.at(path); }}});
  session.open("main.qpn");
  if (session.diagnostics.empty()) {
    CHECK(!session.file().commands.empty());
    for (const auto& command : session.file().commands) session.runner.run(command, [](const Result&) {});
  }
  if (session.diagnostics.empty()) return "";
  const auto& first = session.diagnostics.all().front();
  return fmt::format("{}: {}", name_of(first.code), first.message);
}

std::string claim(const std::string& circuit, std::string_view expression, std::string_view noise = "") {
  return run({{"c.qasm", circuit}},
             fmt::format("import \"c.qasm\" as circuit {}; assert circuit : {};", noise, expression));
}

/// Whether two lists of statements take an uneven state of the qubits a, b, c ... to the same one.
bool same_effect(int qubits, std::string_view first, std::string_view second) {
  std::string start = "OPENQASM 3;";
  for (int i = 0; i < qubits; ++i)
    start += fmt::format("qubit {0:c}; U({1}, {2}, 0) {0:c};", 'a' + i, 0.7 + 0.3 * i, 0.4 + i);
  const auto error =
      run({{"one.qasm", start + std::string(first)}, {"two.qasm", start + std::string(second)}},
          R"(import "one.qasm" as one; import "two.qasm" as two; assert one == two;)");
  if (!error.starts_with("assert")) CHECK(error.empty());
  return error.empty();
}

constexpr const char* weather = R"(variable Wet { type discrete[2] { yes, no }; }
  variable Sky { type discrete[3] { sun, 5, <rain }; }
  probability (Wet | Sky) { table 0.1 0.4 0.9 0.9 0.6 0.1; })";

TEST_CASE("extensions are known in any letter case, gzipped or not") {
  for (const auto* const path :
       {"a.bif", "a b/c.XMLBIF.Gz", "a.bifxml", "a.xml", "a.NET", "a.xdsl.gz", "a.uai", "a.QASM.gz"})
    CHECK(is_foreign(path));
  for (const auto* const path : {"a.qpn", "bif", "a.gz", "a.bif.qpn", ""}) CHECK(!is_foreign(path));
  CHECK(is_circuit("a.Qasm"));
  CHECK(!is_circuit("a.bif"));
}

TEST_CASE("an imported network keeps its file's order and labels, and composes") {
  CHECK(run({{"w.bif", weather + std::string("probability (Sky) { table 0.5 0.3 0.2; }")}}, R"(
    import "w.bif" as weather;
    assert weather : P(Sky | Wet = yes) ~= [0.05, 0.12, 0.18] / 0.35 and P(Sky = 5) ~= 0.3 and P(Sky = "<rain") ~= 0.2;
    net umbrella : |- U where U : bit { W, S = weather; U ~ value W == yes; }
    assert umbrella : P(U = 1) ~= 0.35;)") == "");
}

TEST_CASE("a cycle in a network is an error, and so is noise on one") {
  CHECK(run({{"w.bif", weather + std::string("probability (Sky | Wet) { default 1 0 0; }")}},
            R"(import "w.bif" as w;)")
            .starts_with("cycle"));
  CHECK(run({{"w.bif", weather}}, R"(import "w.bif" as w with bit_flip(0.1);)")
            .starts_with("import: noise applies to circuits"));
}

TEST_CASE("a noisy-MAX node may have more parents than one table could") {
  std::string nodes, parents, strengths, parameters;
  double none = 0.99;
  for (int i = 0; i < 40; ++i) {
    nodes += fmt::format(
        "<cpt id='C{}'><state id='off'/><state id='on'/><probabilities>0.9 0.1</probabilities></cpt>", i);
    parents += fmt::format(" C{}", i);
    strengths += " 1 0";
    parameters += fmt::format("{} {} 0 1 ", i / 50.0, 1 - i / 50.0);
    none *= 1 - (i == 7 ? 1 : 0.1) * i / 50;
  }
  const auto file = fmt::format(
      "<smile><nodes>{}<noisymax id='E'><state id='yes'/><state id='no'/><parents>{}</parents>"
      "<strengths>{}</strengths><parameters>{}0.01 0.99</parameters></noisymax></nodes></smile>",
      nodes, parents, strengths, parameters);
  CHECK(run({{"n.xdsl", file}},
            fmt::format(R"(import "n.xdsl" as n; assert n : P(E = no | C7 = on) ~= {};)", none)) == "");
}

TEST_CASE("evidence must fit its network") {
  const SourceFile model(FileId{1}, "m.uai", "BAYES 2 2 3 2 1 0 1 1 2 1 0 3 1 0 0");
  const auto net = import_model(model, "m", {});
  const auto evidence = [&](const char* text) {
    return import_evidence(SourceFile(FileId{2}, "e", text), net->sequent);
  };
  CHECK(evidence("2 1 2 1 2") == std::vector<std::pair<NameId, std::uint32_t>>{{NameId{1}, 2}});
  CHECK_THROWS_WITH(evidence("1 0 2"), "`V[0]` has no state 2: its sort is bit");
  CHECK_THROWS_WITH(evidence("1 2 0"), "there is no variable 2: the net has 2, counted from 0");
  CHECK_THROWS_WITH(evidence("2 1 0 1 1"), "`V[1]` is observed in two states");
}

TEST_CASE("standard gates equal their textbook constructions, global phases included") {
  struct Identity {
    int qubits;
    const char* gate;
    const char* construction;
  };
  const std::vector<Identity> identities{
      {1, "u3(1, 2, 3) a;", "rz(3) a; ry(1) a; rz(2) a; gphase(2.5);"},
      {1, "u2(2, 3) a; id a; u0(1) a;", "U(pi / 2, 2, 3) a;"},
      {1, "u1(1) a;", "rz(1) a; gphase(0.5);"},
      {1, "sx a;", "h a; s a; h a;"},
      {1, "sxdg a;", "inv @ pow(0.5) @ x a;"},
      {1, "pow(-3) @ t a;", "tdg a; sdg a;"},
      {2, "cy a, b; ch b, a; csx a, b;", "ctrl @ y a, b; ctrl @ h b, a; ctrl @ sx a, b;"},
      {2, "crx(1) a, b; cry(2) b, a; crz(3) a, b;",
       "ctrl @ rx(1) a, b; ctrl @ ry(2) b, a; ctrl @ rz(3) a, b;"},
      {2, "cu(1, 2, 3, 4) a, b; cu1(1) a, b;", "p(4) a; cu3(1, 2, 3) a, b; ctrl @ p(1) a, b;"},
      {2, "cu3(1, 2, 3) a, b;", "x a; negctrl @ U(1, 2, 3) a, b; x a;"},
      {2, "rzz(1) a, b; rxx(2) a, b;", "cx a, b; rz(1) b; rx(2) a; cx a, b;"},
      {3, "ccx a, b, c; cswap b, c, a;", "ctrl @ CX a, b, c; ctrl @ swap b, c, a;"},
      {3, "rccx a, b, c;", "ctrl @ negctrl @ z a, b, c; ctrl(2) @ y a, b, c;"},
      {4, "rc3x a, b, c, d;", "ctrl @ rccx a, b, c, d; ctrl @ s a, b;"},
      {4, "c3x a, b, c, d; c3sqrtx d, a, b, c;", "ctrl(3) @ x a, b, c, d; ctrl(3) @ sx d, a, b, c;"},
      {5, "c4x a, b, c, d, e;", "ctrl(4) @ x a, b, c, d, e;"}};
  for (const auto& identity : identities) {
    CAPTURE(std::string(identity.gate));
    const auto targets = std::string("a, b, c, d, e").substr(0, 3 * identity.qubits - 2);
    const auto controlled = [&](const char* body) {
      return fmt::format("gate g {0} {{ {1} }} ctrl @ g {2:c}, {0};", targets, body, 'a' + identity.qubits);
    };
    CHECK(same_effect(identity.qubits + 1, controlled(identity.gate), controlled(identity.construction)));
  }
  CHECK(!same_effect(2, "ctrl @ rz(1) a, b;", "ctrl @ p(1) a, b;"));
}

TEST_CASE("a fractional power of an own gate is a root of it") {
  const std::string gate = "gate g p, q { h p; cx q, p; gphase(0.3); rz(1) q; }";
  CHECK(same_effect(3, gate + "for i in [1:3] ctrl @ pow(1 / 3) @ g c, b, a;", gate + "ctrl @ g c, b, a;"));
}

TEST_CASE("a gate may have more controls than one table could") {
  std::string circuit = "qubit[21] q; bit c; x q[1:19]; ry(1) q[5]; negctrl @ ctrl(19) @ x q[0]";
  for (int i = 1; i <= 20; ++i) circuit += fmt::format(", q[{}]", i);
  CHECK(claim(circuit + "; ry(-1) q[5]; c = measure q[20];", "P(c = 1) ~= cos(0.5) ^ 2") == "");
}

TEST_CASE("a measurement collapses its qubit, and a bit holds its last value") {
  const std::string start = "qreg q[2]; creg c[3]; ry(1) q[0]; measure q[0] -> c[0];";
  CHECK(claim(start + "ry(-1) q[0]; measure q[0] -> c[0];",
              "P(c[0] = 1) ~= sin(1) ^ 2 / 2 and P(c[2] = 0) ~= 1") == "");
  CHECK(claim(start + "measure q[0] -> c[1]; reset q[0]; measure q[0] -> c[2];",
              "P(c[0] == c[1] and c[2] == 0) ~= 1") == "");
  CHECK(claim("qubit q; bit[3] c; h q; c[0] = measure q; c[1] = c[0]; c[2] = !c[0];",
              "P(c[0..3] = [1, 1, 0]) ~= 0.5") == "");
}

TEST_CASE("gates, measurements and resets may be conditional") {
  const std::string start =
      "qreg q[3]; creg c[1]; creg d[1]; ry(1) q[0]; measure q[0] -> c[0]; x q[1]; measure q[1] -> d[0];";
  for (const auto* const rest :
       {"if (c == 1) x q[1]; measure q[1] -> d[0];", "if (c == 1) reset q[1]; measure q[1] -> d[0];",
        "if (c == 1) measure q[2] -> d[0];", "if (c == 1) measure q[2] -> d[0]; h q[2];"})
    CHECK(claim(start + rest, "P(c[0], d[0]) ~= [[0, cos(0.5) ^ 2], [sin(0.5) ^ 2, 0]]") == "");
}

TEST_CASE("noise follows each standard gate that is applied, on each of its qubits") {
  constexpr std::string_view noise = "with bit_flip(0.1)";
  CHECK(
      claim("qreg q[3]; creg c[3]; gate g a { z a; barrier a; z a; } g q[0]; cz q[1], q[2]; measure q -> c;",
            "P(c[0] = 1) ~= 0.18 and P(c[1] = 1, c[2] = 1) ~= 0.01", noise) == "");
  CHECK(claim("qreg q[2]; creg c[2]; h q[0]; measure q[0] -> c[0]; if (c == 1) z q[1]; measure q[1] -> c[1];",
              "P(c[1] = 1 | c[0]) ~= [0, 0.1]", noise) == "");
}

TEST_CASE("without classical bits the outputs are the qubits") {
  CHECK(claim("qreg q[3]; x q[1]; h q[2]; measure q[2];", "state(q[0..3]) ~= kron(proj(|01>), id(2) / 2)") ==
        "");
}

TEST_CASE("a call of a standard gate must fit it") {
  CHECK(claim("qreg q[2]; cx q[0];", "1") == "import: `cx` takes 2 qubits, not 1");
  CHECK(claim("qreg q[1]; u3(1) q;", "1") == "import: `u3` takes 3 arguments, not 1");
  for (const auto* const name : {"hh", "plus", "depolarize(0)"})
    CHECK(claim(fmt::format("qreg q[1]; {} q;", name), "1")
              .ends_with("is not a standard gate, and is not defined before this"));
}

}  // namespace
}  // namespace qpn
