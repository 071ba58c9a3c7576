#include <fmt/ranges.h>

#include <span>

#include "read/formats/circuit.hpp"
#include "reading.hpp"

namespace qpn::formats::testing {
namespace {

using Kind = Circuit::Step::Kind;

/// The gates of a program, as in "ctrl rx(0.5)^-1 0 1".
std::string gates_of(std::string text) {
  const auto circuit = read(read_qasm, std::move(text));
  std::vector<std::string> lines;
  for (const auto& step : circuit.steps) {
    if (step.kind != Kind::gate) continue;
    const auto& gate = circuit.gates[step.subject];
    auto& line = lines.emplace_back();
    for (const bool control : gate.controls) line += control ? "ctrl " : "negctrl ";
    line += gate.name;
    if (!gate.arguments.empty()) line += fmt::format("({:.6g})", fmt::join(gate.arguments, ","));
    for (const double power : gate.powers) line += fmt::format("^{:g}", power);
    for (const auto qubit :
         std::span(circuit.operands).subspan(step.first_operand, gate.controls.size() + gate.targets))
      line += fmt::format(" {}", qubit);
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

/// Whether the last step happens, when the measurements give the bits of `outcomes` in turn.
bool last_step_happens(const Circuit& circuit, unsigned outcomes) {
  std::vector<bool> sources(circuit.source_count);
  const auto value = [&](Signal signal) { return sources[signal.source] != signal.negated; };
  for (const auto& step : circuit.steps) {
    if (step.kind == Kind::conjunction) sources[step.subject] = value(step.left) && value(step.right);
    if (step.kind == Kind::parity) sources[step.subject] = value(step.left) != value(step.right);
    if (step.kind != Kind::measure) continue;
    sources[step.subject] = value(step.condition) ? outcomes % 2 == 1 : value(step.left);
    outcomes /= 2;
  }
  return circuit.steps.back().kind == Kind::gate && value(circuit.steps.back().condition);
}

TEST_CASE("angles follow the usual precedence") {
  CHECK(gates_of("qreg q[1]; u(-2^2, 2^3^2/4-1-1, 2^-1*3) q; p(-pi/2+ln(1)*.5e1) q[0];") ==
        "u(-4,126,1.5) 0; p(-1.5708) 0");
  CHECK(gates_of("qubit q; const float a = 2**3 % 5; u(a, 6 ^ 3, τ) q;") == "u(3,5,6.28319) 0");
}

TEST_CASE("gates nest, their arguments hide other names, and registers broadcast") {
  CHECK(gates_of(R"(OPENQASM 2.0; include "qelib1.inc"; qreg a[2]; qreg bit[2];
    gate inner(pi) a, x { rz(pi) x; barrier a; cx x, a; }
    gate h(a) bit, inner { h bit; inner(a / 2) inner, bit; }
    h(3) a, bit[1];)") == "h 0; rz(1.5) 0; cx 0 3; h 1; rz(1.5) 1; cx 1 3");
}

TEST_CASE("modifiers pass into a program's own gates") {
  const std::string start =
      "OPENQASM 3; qubit[4] q; gate g(t) a, b { rx(t) a; gphase(1); pow(0.5) @ cx a, b; }";
  CHECK(gates_of(start + "negctrl @ inv @ g(2) q[3], q[0], q[1];") ==
        "negctrl cx^0.5^-1 3 0 1; negctrl gphase(1)^-1 3; negctrl rx(2)^-1 3 0");
  CHECK(gates_of(start + "gate k a { s a; } pow(3) @ k q[2]; pow(0) @ k q;") == "s 2; s 2; s 2");
  CHECK(gates_of(start + "ctrl(2) @ pow(0.5) @ inv @ x q[0], q[1], q[2];") == "ctrl ctrl x^-1^0.5 0 1 2");
}

TEST_CASE("loops, slices, aliases and physical qubits") {
  CHECK(gates_of("qubit[5] q; for int i in [4:-2:0] { rx(i) q[i]; } for i in {1, 3} x q[i];") ==
        "rx(4) 4; rx(2) 2; rx(0) 0; x 1; x 3");
  CHECK(gates_of("qubit[5] q; let r = q[3:-1] ++ q[{1, 0}]; cx r[0:1], r[2:3]; x q[-1];") ==
        "cx 3 1; cx 4 0; x 4");
  CHECK(gates_of("qubit[2] q; for int i in [0:1] { if (i > 0) x q[i - 1]; else y q[i]; delay[5ns] q; }") ==
        "y 0; x 0");
  CHECK(gates_of("cx $7, $2; box { x $2; }") == "cx 0 1; x 1");
}

TEST_CASE("conditions agree with arithmetic on every outcome") {
  const std::vector<std::pair<const char*, bool (*)(unsigned)>> cases{
      {"if (c == 11) x q;", [](unsigned c) { return c == 11; }},
      {"if (c == 16) x q;", [](unsigned) { return false; }},
      {"if (c != \"0110\") x q;", [](unsigned c) { return c != 6; }},
      {"if (!c[1]) {} else { if (c[3] == true) x q; }", [](unsigned c) { return (c & 10U) == 10; }},
      {"if (c[0] ^ c[1] && c < 6 || c >= 0xE) x q;",
       [](unsigned c) { return (c % 2 != c / 2 % 2 && c < 6) || c >= 14; }},
      {"if ((c << 1 & 12) > (~c >> 1)) x q;", [](unsigned c) { return (c << 1U & 12U) > (15 - c) / 2; }},
      {"if (uint[2](c) <= 1) x q;", [](unsigned c) { return c % 4 <= 1; }},
      {"if (c[0]) c[1] = measure q; if (c[1]) x q;", [](unsigned c) { return c % 4 == 2; }},
      {"uint[4] v = 3; if (c[2]) v = c; if (v == 3 || v == 5) x q;",
       [](unsigned c) { return (c & 4U) == 0 || c == 5; }},
      {"int n; n = c; switch (n) { case 1, 7 {} case 2 {} default { x q; } }",
       [](unsigned c) { return c != 1 && c != 2 && c != 7; }}};
  for (const auto& each : cases) {
    CAPTURE(std::string(each.first));
    const auto circuit =
        read(read_qasm, std::string("qubit q; bit[4] c; for i in [0:3] c[i] = measure q;") + each.first);
    for (unsigned outcomes = 0; outcomes < 16; ++outcomes)
      CHECK(last_step_happens(circuit, outcomes) == each.second(outcomes));
  }
}

TEST_CASE("a wide condition is one chain, which is reused") {
  const auto test = std::string("if (c == 1427247692705959881058285969449495136382746624) x q[0];");
  const auto circuit = read(read_qasm, "qreg q[151]; creg c[151]; measure q -> c;" + test + test);
  CHECK(circuit.steps.size() == 151 + 150 + 2);
  CHECK(circuit.steps[299].right.negated);
  CHECK(circuit.steps[300].right == circuit.bits[150]);
}

TEST_CASE("mistakes in a circuit have their place") {
  const auto error = [](const std::string& rest) {
    return error_of(read_qasm, "OPENQASM 3.0; qubit[2] q; bit[3] c;\n" + rest);
  };
  CHECK(error("h q[0]\nh q[1];") == "import 2: expected `;`, but found `h`");
  CHECK(error("gate g a { h a;") == "import 2: expected `}`, but the file ends here");
  CHECK(error("rx(1 +) q;") == "import 2: expected an expression, but found `)`");
  CHECK(error(") q;") == "import 2: expected a statement, but found `)`");
  CHECK(error("while (c[0]) { x q; }") == "import 2: `while` is not supported");
  CHECK(error("opaque g a;") == "import 2: `opaque` is not supported");
  CHECK(error("x q[2];") == "import 2: there is no `q[2]`: `q` has size 2");
  CHECK(error("x c;") == "import 2: `c` is not a register of qubits");
  CHECK(error("x\u00A0q;") == "import 2: this text has a no-break space in it");
  CHECK(error("x r;") == "import 2: `r` is not declared");
  CHECK(error("bit q;") == "import 2: `q` is declared twice");
  CHECK(error("cx q, q[1];") == "import 2: `cx` is given the same qubit twice");
  CHECK(error("c = measure q;") == "import 2: this measures 2 qubits into 3 bits");
  CHECK(error("rx(1 / 0) q;") == "import 2: `/` has no finite, real value here");
  CHECK(error("c[0] = measure q[0]; rx(c) q;") ==
        "import 2: numbers that depend on a measurement are not supported");
  CHECK(error("gate g a { x q; }") == "import 2: this is not one of the qubits of `g`");
  CHECK(error("gate g(t) a {} g q;") == "import 2: `g` takes 1 argument, not 0");
  CHECK(error("include \"mine.inc\";").starts_with("import 2: cannot include"));
}

TEST_CASE("what would expand without end is refused at once") {
  const auto refused = [](const std::string& rest) {
    return error_of(read_qasm, "qubit q;" + rest).starts_with("limit 1");
  };
  std::string doubling = "gate g0 a { x a; }";
  for (int i = 1; i < 80; ++i) doubling += fmt::format("gate g{0} a {{ g{1} a; g{1} a; }}", i, i - 1);
  CHECK(refused(doubling + "g79 q;"));
  CHECK(refused(doubling + "pow(1e300) @ pow(1e300) @ g0 q;"));
  CHECK(refused("for i in [0:1000000000000] {}"));
  CHECK(refused("for i in [0:999] for j in [0:999] for k in [0:999] x q;"));
  CHECK(refused("qubit[5] r; for i in [1:300000] ctrl(5) @ rx(i) r[0], r[1], r[2], r[3], r[4], q;"));
  CHECK(refused("qubit[4000000000] r;"));
  CHECK(refused("rx(" + std::string(100000, '(')));
}

}  // namespace
}  // namespace qpn::formats::testing
