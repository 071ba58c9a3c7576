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

TEST_CASE("an imported network has its tables varied as an argument, and has no parameter after that") {
  const auto after = [](const std::string& rest) {
    return run({{"w.bif", std::string(weather) + "probability (Sky) { table 0.5 0.3 0.2; }"}},
               R"(import "w.bif" as w;
      net wrap(net N) : |- A where A : {yes, no} { A, _ = N; }
      query wrap(w) : sensitivity(P(A = yes));)" +
                   rest);
  };
  CHECK(after("") == "");
  CHECK(after("maximize w : P(Wet = yes) for tables { query w : derivative(P(Wet = yes), x); }")
            .starts_with("unbound: `x` is neither"));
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
      {1, "u3(1, 2, 3) a;", "rz(3) a; ry(1) a; rz(2) a;"},
      {1, "u(1, 2, 3) a;", "U(1, 2, 3) a; gphase(-0.5);"},
      {1, "x a; v a; si a; i a;", "U(pi, 0, pi) a; gphase(-pi / 2); sx a; sdg a;"},
      {1, "prx(1, 2) a; gpi2(1) a; gpi(0) a;", "rz(-2) a; rx(1) a; rz(1) a; rx(pi / 2) a; rz(1) a; x a;"},
      {2, "ecr a, b;", "s a; sx b; cx a, b; x a; gphase(-pi / 4);"},
      {2, "iswap a, b; dcx a, b;", "xy(pi) a, b; cnot a, b; cnot b, a;"},
      {2, "pswap(1) a, b;", "cphaseshift01(1) a, b; cphaseshift10(1) a, b; swap a, b;"},
      {2, "ms(0, pi / 2, 1) a, b; yy(2) a, b;", "sdg b; xx(1) a, b; sdg a; h a; rzx(2) a, b; h a; s a; s b;"},
      {1, "u2(2, 3) a; id a; u0(1) a;", "u3(pi / 2, 2, 3) a;"},
      {1, "u1(1) a;", "rz(1) a; gphase(0.5);"},
      {1, "sx a;", "h a; s a; h a;"},
      {1, "sxdg a;", "inv @ pow(0.5) @ x a;"},
      {1, "pow(-3) @ t a;", "tdg a; sdg a;"},
      {2, "cy a, b; ch b, a; csx a, b;", "ctrl @ y a, b; ctrl @ h b, a; ctrl @ sx a, b;"},
      {2, "crx(1) a, b; cry(2) b, a; crz(3) a, b;",
       "ctrl @ rx(1) a, b; ctrl @ ry(2) b, a; ctrl @ rz(3) a, b;"},
      {2, "cu(1, 2, 3, 4) a, b; cu1(1) a, b;", "p(4) a; cu3(1, 2, 3) a, b; ctrl @ p(1) a, b;"},
      {2, "cu3(1, 2, 3) a, b;", "x a; negctrl @ u(1, 2, 3) a, b; x a;"},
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

TEST_CASE("an intervention on a bit reaches all that reads its last value") {
  const std::string start = "qubit[2] q; bit d; bit[2] c; bit out; h q[1];";
  for (const auto* const last : {"", "c[0] = 0;", "c[0] = 1; c[0] = !c[0];", "d = measure q[1]; c[0] = d;",
                                 "c[0] = measure q[1]; d = c[0];", "d = measure q[1]; c[0] = d ^ c[1];"})
    CHECK(claim(start + last + "if (c == 1) x q[0]; out = measure q[0];",
                "P(out = 1 | do(c[0])) ~= [0, 1]") == "");
  CHECK(claim(start + "if (c[0]) x q[0]; out = measure q[0]; c[0] = 1;", "P(out = 1 | do(c[0])) ~= [0, 0]") ==
        "");
}

TEST_CASE("angles and indices may depend on measurements") {
  CHECK(claim("qubit[4] q; bit[2] c; bit d; h q; c = measure q[0:1]; reset q; rx(uint(c) / 2) q[c]; d = "
              "measure q[3];",
              "P(d = 1) ~= sin(0.75) ^ 2 / 4") == "");
  const std::string start = "qubit[3] q; bit[2] c; bit d; h q; c = measure q[0:1]; reset q;";
  CHECK(claim(start + "if (c < 3) x q[c]; x q[uint(c) % 3]; d = measure q[0];", "P(d = 1) ~= 0.25") == "");
  CHECK(claim(start + "x q[c];", "1") == "import: there is no `q[3]`: `q` has size 3");
}

/// Runs a program in which `c.qasm` is this circuit of version 3.
std::string with_circuit(const std::string& circuit, const std::string& program) {
  return run({{"c.qasm", "OPENQASM 3;" + circuit}}, "import std.gates; import std.noise;" + program);
}

TEST_CASE("inputs are parameters, one by one or as a list") {
  const std::string circuit = R"(input float a; input int n; input angle b; qubit[2] q; bit c;
    gate g(t) p { rx(2 * t) p; } x q[1]; c = measure q[1];
    for i in [1:n] g(a) q[0]; ctrl @ inv @ rx(sin(b)) q[1], q[0]; if (c) rx(b / 2) q[0]; c = measure q[0];)";
  CHECK(with_circuit(circuit, R"(import "c.qasm" as c; const want = sin((0.6 - sin(-1) + pi - 0.5) / 2) ^ 2;
    assert c(0.1, 3, -1) : P(c = 1) ~= want; assert c([0.1, 3, -1]) : P(c = 1) ~= want;
    net twice : |- M where M : bit { M = c([0.1, 3, -1]); } assert twice : P(M = 1) ~= want;)") == "");
  CHECK(with_circuit(circuit, R"(import "c.qasm" as c; query c([1, 2]);)")
            .starts_with("arity: `c` has 3 inputs"));
  CHECK(with_circuit(circuit, R"(import "c.qasm" as c; query c(1, 0.5, 1);)") ==
        "import: the input `n` cannot hold 0.5");
}

TEST_CASE("a circuit with inputs gives its warnings too") {
  const Files files{{"c.qasm", "input float t; qubit q;\npragma other.tool\nrx(t) q;"},
                    {"main.qpn", R"(import "c.qasm" as c; net main : |- q where q : qubit { q = c(1); })"}};
  Session session({.program = {.loader = [&](const std::string& path) { return files.at(path); }}});
  session.open("main.qpn");
  CHECK(session.diagnostics.empty());
  CHECK(session.diagnostics.remarks().size() == 1);
}

TEST_CASE("exactly one noise rule applies") {
  const auto flips = [](const std::string& circuit, const std::string& rules, const std::string& expected) {
    return with_circuit(
        "qubit a; qubit[2] b; bit[3] c;" + circuit + "c[0] = measure a; c[1:2] = measure b;",
        fmt::format(
            R"(net first : p, q |- p' * q' where p, q, p', q' : qubit {{ p' = bit_flip(0.3, p); q' = q; }}
                          noise n {{ {} }} import "c.qasm" as c with n; assert c : [P(c[i] = 1) for i in 0..3] ~= {};)",
            rules, expected));
  };
  CHECK(flips("z a; z b;", "_ : bit_flip(0.4); z : bit_flip(0.1); z on 2 : bit_flip(0.2); _ on 0 : x;",
              "[0.1, 0.1, 0.2]") == "");
  CHECK(flips("cx b[1], a; ctrl @ x a, b[0];", "cnot on 2, 0 : first; CX on 0, 1 : id;", "[0, 0, 0.3]") ==
        "");
  CHECK(flips("gate g p { z p; z p; } gate k p { z p; z p; } g a; k b[0];",
              "g : bit_flip(0.3); _ : bit_flip(0.1);", "[0.3, 0.18, 0]") == "");
  CHECK(flips("gate g p { h p; } gate k p { h p; g p; } inv @ k a;", "g : z; _ : id;", "[1, 0, 0]") == "");
  CHECK(flips("rz(0.2) a; reset b[0]; delay[100dt] b[1];",
              "dt = 1e-9; rz(t) : bit_flip(t); reset : bit_flip(0.3); delay(t) : bit_flip(1e6 * t); _ : x;",
              "[0.2, 0.3, 0.1]") == "");
  CHECK(flips("", "measure on 1 : x; measure : readout_error(0.1, 0.2);", "[0.1, 0.8, 0.1]") == "");
  CHECK(flips("c[0] = measure a; if (c[0]) cz b[0], b[1];",
              "measure on 0 : readout_error(0.1, 0); cz : first;", "[0.1, 0.03, 0]") == "");
  CHECK(with_circuit("qubit q; bit[2] c; h q; c[0] = measure q; if (c[0]) c[1] = measure $3;",
                     R"(noise n(p) { measure on 3 : readout_error(p, 0); } import "c.qasm" as c(p) with n(p);
                        assert c(0.2) : P(c[1] = 1 | c[0]) ~= [0, 0.2];)") == "");
  for (const auto* const rules : {"cnto : x;", "z : first;", "z on 0, 1 : x;", "z(t) : x;", "z : x; z : y;",
                                  "z : measure;", "delay(t) : bit_flip(t);", "dx = 1;"})
    CHECK(flips("z a; delay[3dt] a;", rules, "0").starts_with("import"));
}

std::string stim_claim(const std::string& text, std::string_view expression, std::string_view rules = "",
                       const std::string& path = "c.stim") {
  return run({{path, text}},
             fmt::format("import std.noise; noise n {{ {} }} import \"{}\" as c {}; assert c : {};", rules,
                         path, rules.empty() ? "" : "with n", expression));
}

TEST_CASE("detectors and observables count from a run without noise") {
  CHECK(stim_claim("X 7\r\nx_error[tag](0.1) 7 # why\nREPEAT 2 {\n M(0.2) !7\n DETECTOR(1) rec[-1]\n}\nM(1) "
                   "7\nOBSERVABLE_INCLUDE(1) rec[-1]",
                   "[P(M[0] = 1), P(D[1] = 1), P(L[0] = 1), P(L[1] = 1)] ~= [0.26, 0.26, 0, 0.9]") == "");
  CHECK(stim_claim("RY 0\nMPP X0*Y1*Y1 Z1\nCZ rec[-2] 0\nMX 0\nMYY 2 3\nMZZ 2 3\nMXX 2 3\nDETECTOR rec[-1] "
                   "rec[-2] rec[-3]",
                   "P(M[2] = 0, D[0] = 0, M[3] != M[5]) ~= 1") == "");
  CHECK(stim_claim("RX 0\nOBSERVABLE_INCLUDE(0) Z0\nE(0.2) X0\nELSE_CORRELATED_ERROR(0.5) Y0\nH "
                   "0\nOBSERVABLE_INCLUDE(0) X0",
                   "P(L[0] = 1) ~= 0.6") == "");
  CHECK(stim_claim("HERALDED_PAULI_CHANNEL_1(0.1, 0.2, 0.05, 0.15) 0\nM 0",
                   "P(M[0..2]) ~= [[0.5, 0], [0.25, 0.25]]") == "");
  CHECK(stim_claim("X 0\nMR 0\nMX 1\nM 0\nDETECTOR rec[-3]", "P(D[0] = 1) ~= 0.3 and P(M[2] = 1) ~= 0.1",
                   "X : amplitude_damp(0.3); RZ : bit_flip(0.1); MX : readout_error(1, 1);") == "");
  CHECK(stim_claim("error(0.1) D0 ^ D0 L0\nrepeat 2 {\nerror(0.2) D0 D1\nshift_detectors 1\n}",
                   "[P(D[1] = 1), P(D[2] = 1), P(L[0] = 1)] ~= [0.32, 0.2, 0.1]", "", "c.dem") == "");
}

TEST_CASE("mistakes in Stim's files have their line") {
  const auto error = [](const std::string& text, const std::string& path = "c.stim") {
    Session session({.program = {.loader = [&](const std::string&) { return "\n" + text; }}});
    session.open(path);
    const auto& first = session.diagnostics.all().at(0);
    CHECK(session.sources.file(first.span.file).position(first.span.begin).line == 2);
    return fmt::format("{}: {}", name_of(first.code), first.message);
  };
  CHECK(error("CX 0 1 2") == "import: `CX` takes pairs of targets, but has 3");
  CHECK(error("DETECTOR rec[-1]") == "import: there is no `rec[-1]` after 0 measurements");
  CHECK(error("REPEAT 2 {\nM 0") == "import: this block is never closed");
  CHECK(error("MPP X0*Z0") == "import: this product is not Hermitian");
  CHECK(error("REPEAT 1000000 {\nREPEAT 1000000 {\nM 0\n}\n}").starts_with("limit: this unrolls to"));
  CHECK(error("OBSERVABLE_INCLUDE(0) X0").starts_with("import: this observable has Pauli targets"));
  for (const auto* const text :
       {"HH 0", "H(0.1) 0", "X_ERROR 0", "X_ERROR(1.5) 0", "X_ERROR(0.1", "CZ 1 1", "H !0", "M X0", "MPP X0*",
        "CX 0 sweep[0]", "PAULI_CHANNEL_1(0.5, 0.5, 0.5) 0", "REPEAT 0 {\n}", "}", "M 0,1", "M[ 0", "TICK 0"})
    CHECK(error(text).starts_with("import"));
  for (const auto* const text :
       {"error D0", "error(0.1) 3", "error(0.1) ^ D0", "detector L0", "H 0", "error(0.1) D"})
    CHECK(error(text, "c.dem").starts_with("import"));
  CHECK(error("detector D4000000000", "c.dem").starts_with("limit"));
}

TEST_CASE("without classical bits the outputs are the qubits") {
  CHECK(claim("qreg q[3]; x q[1]; h q[2]; measure q[2];", "state(q[0..3]) ~= kron(proj(|01>), id(2) / 2)") ==
        "");
}

TEST_CASE("a call of a standard gate must fit it") {
  CHECK(claim("qreg q[2]; cx q[0];", "1") == "import: `cx` takes 2 qubits, not 1");
  CHECK(claim("qreg q[1]; u3(1) q;", "1") == "import: `u3` takes 3 arguments, not 1");
  for (const auto* const name : {"hh", "plus", "depolarize(0)", "fourier(2)"})
    CHECK(claim(fmt::format("qreg q[1]; {} q;", name), "1")
              .ends_with("is not a standard gate, and is not defined before this"));
}

}  // namespace
}  // namespace qpn
