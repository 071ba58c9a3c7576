#include <fmt/ranges.h>

#include <bit>
#include <span>

#include "base/stack.hpp"
#include "read/circuit/circuit.hpp"
#include "reading.hpp"

namespace qpn::formats::testing {
namespace {

using Kind = Circuit::Step::Kind;

Circuit read_qasm(const SourceFile& file) { return formats::read_qasm(file, {}); }

/// The gates of a program, as in "ctrl rx(0.5)^-1 0 1".
std::string gates_of(std::string text) {
  const auto circuit = read(read_qasm, std::move(text));
  std::vector<std::string> lines;
  for (const auto& step : circuit.steps) {
    if (step.kind != Kind::gate) continue;
    const auto& gate = circuit.gates[step.gate];
    auto& line = lines.emplace_back();
    for (const bool control : gate.controls) line += control ? "ctrl " : "negctrl ";
    line += gate.name;
    for (const auto& argument : gate.arguments)
      line += fmt::format("{}{:.6g}{}", &argument == gate.arguments.data() ? "(" : ",", argument.value,
                          &argument == &gate.arguments.back() ? ")" : "");
    for (const double power : gate.powers) line += fmt::format("^{:g}", power);
    for (const auto qubit :
         std::span(circuit.operands).subspan(step.first_operand, gate.controls.size() + gate.targets))
      line += fmt::format(" {}", qubit);
  }
  return fmt::format("{}", fmt::join(lines, "; "));
}

/// The value of each source, when the measurements give the bits of `outcomes` in turn.
std::vector<bool> sources_of(const Circuit& circuit, unsigned outcomes) {
  std::vector<bool> sources(circuit.source_count);
  const auto value = [&](Signal signal) { return sources[signal.source] != signal.negated; };
  for (const auto& step : circuit.steps) {
    if (step.kind == Kind::conjunction) sources[step.result] = value(step.left) && value(step.right);
    if (step.kind == Kind::parity) sources[step.result] = value(step.left) != value(step.right);
    if (step.kind != Kind::measure) continue;
    sources[step.result] = value(step.condition) ? outcomes % 2 == 1 : value(step.left);
    outcomes /= 2;
  }
  return sources;
}

bool last_step_happens(const Circuit& circuit, unsigned outcomes) {
  const auto& last = circuit.steps.back();
  return last.kind == Kind::gate &&
         sources_of(circuit, outcomes)[last.condition.source] != last.condition.negated;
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

/// The value of a constant expression after some declarations, to six digits.
std::string value_of(const std::string& declarations, const std::string& expression) {
  const auto gate = gates_of(
      fmt::format("OPENQASM 3; qubit q; {} float result = {}; rx(result) q;", declarations, expression));
  return gate.substr(3, gate.size() - 6);
}

TEST_CASE("classical types follow the specification") {
  const std::vector<std::array<const char*, 3>> cases{
      {"", "7 / 2", "3"},
      {"", "-7 / 2", "-3"},
      {"", "-7 % 2", "-1"},
      {"", "7 / 2.", "3.5"},
      {"", "2 ** -1", "0.5"},
      {"", "0x1 << 2", "4"},
      {"", "0b1_0 + 0o17 + 0XfF + 1_000", "1272"},
      {"", "~1", "-2"},
      {"", "-8 >> 1", "-4"},
      {"", "2 ** 70 / 2 ** 68", "4"},
      {"", "int(-2.7)", "-2"},
      {"", "uint[4](-1)", "15"},
      {"", "int[4](uint[4](12))", "-4"},
      {"uint[4] v = 0; v -= 1;", "v", "15"},
      {"int[8] v = 127; v += 1;", "v", "-128"},
      {"int[8] v = 5;", "v[-1]", "0"},
      {"uint[4] a = 9; uint[4] b = 8;", "a + b", "1"},
      {"uint[4] a = 9;", "a + 8", "17"},
      {"uint[64] v = 0; v = ~v;", "v % 10", "5"},
      {"int[32] v = 15; v[4:7] = \"1010\";", "v", "175"},
      {"uint[6] b = 37;", "10 * rotl(b, 3) + popcount(b)", "443"},
      {"bit[4] b = \"0011\";", "rotr(b, 1)", "9"},
      {"angle[2] a = 1.0;", "a * 1. / pi", "0.5"},
      {"angle[2] a = pi / 4;", "a", "0"},
      {"angle[2] a = 3 * pi / 4;", "a * 1. / pi", "1"},
      {"angle[4] a = 7 * (pi / 8);", "a / 2 * 8. / pi", "3"},
      {"angle[4] a = pi / 4;", "-a * 4. / pi", "7"},
      {"angle[4] b = pi / 8; angle[4] c = 5 * (pi / 4);", "c / b", "10"},
      {"angle[4] a = 9 * (pi / 8);", "(a << 2) == pi / 2", "1"},
      {"angle[4] a = 3 * pi / 8; angle[3] b = a;", "b == pi / 2", "1"},
      {"angle a = -pi / 2;", "a / 2 * 1. / pi", "0.75"},
      {"float[32] f = 0.1;", "f == 0.1", "0"},
      {"duration t = 0.2 us;", "(2 * t + 100ns) / 1ns", "500"},
      {"", "1.1us == 1100ns && 3dt > 2dt", "1"},
      {"", "3 in {1, 3}", "1"},
      {"int n = 0;", "n != 0 && 1 / n > 0", "0"},
      {"array[int[8], 2, 3] a = {{1, 2, 3}, {4, 5, 6}}; a[0, 1:2] = a[1][0:1];",
       "10 * a[0, 2] + sizeof(a, 1)", "53"},
      {"array[int, 2] a = {1, 2}; array[int, 4] b = a ++ a; int s; for int x in b[1:] s += x;", "s", "5"},
      {"def twice(mutable array[int, #dim=1] a) { a[0] *= 2; } array[int, 2] a = {3, 4}; twice(a[1:1]);",
       "a[1]", "8"},
      {"def f(int n) -> int { if (n < 2) return 1; return n * f(n - 1); }", "f(5)", "120"},
      {"const int k = 1; def f() -> int { return k; } int s; for int k in [5:5] s = f();", "s", "1"},
      {"int s; int i; while (true) { i += 1; if (i == 2) continue; if (i == 5) break; s += i; }", "s", "8"}};
  for (const auto& [declarations, expression, expected] : cases) {
    const auto text = std::string(declarations) + expression;
    CAPTURE(text);
    CHECK(value_of(declarations, expression) == expected);
  }
  CHECK(gates_of("qubit[4] q; for int i in [3:3] rx(i / 2) q[i / 2]; pow(1 / 2) @ x q[0];") ==
        "rx(1.5) 1; x^0.5 0");
}

TEST_CASE("arithmetic on measured bits agrees with the processor's") {
  using Operation = int (*)(int, int);
  const std::vector<std::pair<const char*, Operation>> cases{
      {"r = a + b;", [](int a, int b) { return a + b; }},
      {"r = a - b;", [](int a, int b) { return a - b; }},
      {"r = a * b;", [](int a, int b) { return a * b; }},
      {"r = a / 3 + b % -2;", [](int a, int b) { return a / 3 + b % -2; }},
      {"r = a / (2 * b + 1);", [](int a, int b) { return a / (2 * b + 1); }},
      {"r = (a ^ b) | -a & ~b;", [](int a, int b) { return (a ^ b) | (-a & ~b); }},
      {"r = (a < b) + 2 * (a >= -1);", [](int a, int b) { return (a < b ? 1 : 0) + (a >= -1 ? 2 : 0); }},
      {"r = a ** 2 << (b & 1);", [](int a, int b) { return a * a << (b & 1); }},
      {"r = c[0] + c[1] + popcount(c[3:4]);",
       [](int a, int b) { return (a & 1) + (a >> 1 & 1) + (b & 1) + (b >> 1 & 1); }},
      {"float f = 0.5; if (a > b) f = 1.5; r = 2 * f * a;", [](int a, int b) { return (a > b ? 3 : 1) * a; }},
      {"int i; while (i < 3) { if (c[i]) break; i += 1; } r = i;",
       [](int a, int) {
         return (a & 1) != 0 ? 0 : (a & 2) != 0 ? 1 : a < 0 ? 2 : 3;
       }},
      {"for i in [0:2] { if (c[i]) continue; r += 1; }",
       [](int a, int) { return 3 - std::popcount(a & 7U); }},
      {"def f(int x) -> int { for i in [0:2] if (x == i) return 5 + i; return -1; } r = f(a) + b;",
       [](int a, int b) { return (0 <= a && a <= 2 ? 5 + a : -1) + b; }},
      {"def f(int x) -> int { float y = 3 + 1. * x; return y; } r = b + f(a);",
       [](int a, int b) { return b + 3 + a; }},
      {"def f(mutable array[int, 1] t) -> int { t[0] = 7; return 0; } array[int, 1] t; bool y = a > b && "
       "t[f(t)]; r = t[0];",
       [](int a, int b) { return a > b ? 7 : 0; }},
      {"for i in [0:a] r += b;", [](int a, int b) { return std::max(a + 1, 0) * b; }},
      {"r = 1; if (a == b) end; r = 2;", [](int, int) { return 0; }}};
  for (const auto& [text, operation] : cases) {
    const std::string statements = text;
    CAPTURE(statements);
    const bool ends = statements.find("end") != std::string::npos;
    const auto circuit = read(read_qasm,
                              "qubit q; bit[6] c; bit[8] out; for i in [0:5] c[i] = measure q;"
                              "int a = int[3](c[0:2]); int b = int[3](c[3:5]); int r;" +
                                  statements + "out = r;");
    for (unsigned outcomes = 0; outcomes < 64; ++outcomes) {
      const auto sources = sources_of(circuit, outcomes);
      const int a = static_cast<int>(outcomes % 8 ^ 4U) - 4;
      const int b = static_cast<int>(outcomes / 8 ^ 4U) - 4;
      unsigned out = 0;
      for (unsigned i = 0; i < 8; ++i)
        out |= (sources[circuit.bits[6 + i].source] != circuit.bits[6 + i].negated ? 1U : 0U) << i;
      CHECK(static_cast<std::int8_t>(out) == (ends && a != b ? 2 : operation(a, b)));
    }
  }
}

TEST_CASE("what other tools write opens") {
  CHECK(
      gates_of("OPENQASM 3; include 'stdgates.inc'; qubit[3] q;\n@bind $2 // why\ngate g a { for int i in "
               "[1:2] rx(i) a; };\n"
               "#pragma braket result probability q[0]\ninv @g q[2]; x[20ns] q[:1]; mcx q[0], q[1], q[2];") ==
      "rx(2)^-1 2; rx(1)^-1 2; x 0; x 1; ctrl ctrl x 0 1 2");
  CHECK(gates_of("OPENQASM 2.0; opaque delay(t) a; qreg q[1]; delay(100) q[0]; x q;") == "x 0");
  CHECK(gates_of("OPENQASM 2.0; opaque delay_1398(t) a; qreg q[1]; delay_1398(7.0) q[0]; x q;") == "x 0");
  const auto steps = read(read_qasm, "gate initialize a { reset a; h a; } qreg q[2]; initialize q[1];").steps;
  CHECK((steps.size() == 2 && steps[0].kind == Kind::reset && steps[1].kind == Kind::gate));
  CHECK(gates_of(
            "qubit q; gate g(a, b, c, d) p { for int i in [1:c] pow(d) @ x p; } g(0.6+0.8j, XYZ, 2, 3) q;") ==
        "x^3 0; x^3 0");
  CHECK(gates_of("qubit q; u(abs(-2), sign(-0.5), conj(3)) q;") == "u(2,-1,3) 0");
  CHECK(gates_of(
            "stretch g; duration d = g - durationof({x $0;}) / 2; box[1us] { delay[d] $0; nop $1; x $0; }") ==
        "x 0");
  CHECK(read(read_qasm, "qubit q;\npragma other.tool 1\n").warnings.size() == 1);
}

TEST_CASE("arithmetic that Qiskit would wrap and the specification does not gets one warning") {
  const auto warnings = [](const std::string& rest) {
    return read(read_qasm, "qubit[3] q; bit[3] c = measure q; uint[3] v = c;" + rest).warnings.size();
  };
  CHECK(warnings("if (v + 3 == 1) x q; if (1 - v > 2) x q;") == 1);
  CHECK(warnings("if (v / 2 + 7 == 1) x q;") == 1);
  CHECK(warnings("if (~(7 - v) == 1) x q;") == 1);
  CHECK(warnings("v = v + 3; if (v / 2 + 1 == 1 || c + 3 == 1 || v + uint[3](3) == 1) x q;") == 0);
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
  CHECK(error("while (c[0]) { x q; }") == "no error");
  CHECK(error("c[0] = 1; while (c[0]) { h q; c[0] = measure q[0]; }") ==
        "import 2: `while` loops that only a measurement ends are not supported");
  CHECK(error("while (true) {}") == "limit 2: this loop does not end within 1375000 rounds");
  CHECK(error("for int i in 3 {}") ==
        "import 2: expected a range such as `[0:2]`, a set in braces, or an array, but found `3`");
  CHECK(error("const n = 3;") == "import 2: expected a type, such as `int`, but found `n`");
  CHECK(error("gate g(angle[32]: t) a {}") ==
        "import 2: types on the parameters of a gate are not supported");
  CHECK(error("defcal x $0 { play(f, w); }") == "import 2: calibrations (`defcal`) are not supported");
  CHECK(error("gate g(t) a { rx(t) a; } g(1j) q;") == "import 2: `complex` numbers are not supported");
  CHECK(error("float f = 2.5 im;") == "import 2: `complex` numbers are not supported");
  CHECK(error("extern f(bit[3]) -> bit; c[0] = f(c);") ==
        "import 2: calls of `extern` functions are not supported");
  CHECK(
      error("#pragma braket noise bit_flip(0.1) q[0]").starts_with("import 2: Braket's pragmas other than"));
  CHECK(error("const int n = 1; n += 1;") == "import 2: a constant cannot be assigned to");
  CHECK(error("rx(10ns) q;") == "import 2: expected a number, but this is a duration");
  CHECK(error("if (1dt < 1ns) x q;") ==
        "import 2: comparisons of durations that depend on the device are not supported");
  CHECK(error("def f(qubit a) { break; } for i in [0:1] f(q[0]);") ==
        "import 2: `break` is not inside a loop");
  CHECK(error("def f(qubit a) {} f(q);") == "import 2: the parameter `a` takes 1 qubit");
  CHECK(error("def f() { x q[i]; } for i in [0:1] f();") == "import 2: `i` is not declared");
  CHECK(error("input float t;") == "import 2: the input `t` has no value");
  CHECK(error("x q[2];") == "import 2: there is no `q[2]`: `q` has size 2");
  CHECK(error("x c;") == "import 2: `c` is not a register of qubits");
  CHECK(error("x\u00A0q;") == "import 2: this text has a no-break space in it");
  CHECK(error("x r;") == "import 2: `r` is not declared");
  CHECK(error("bit q;") == "import 2: `q` is declared twice");
  CHECK(error("cx q, q[1];") == "import 2: `cx` is given the same qubit twice");
  CHECK(error("c = measure q;") == "import 2: this measures 2 qubits into 3 bits");
  CHECK(error("rx(1 / 0) q;") == "import 2: `/` has no finite, real value here");
  CHECK(error("bit[13] d; for i in [0:12] d[i] = measure q[0]; rx(d) q;") ==
        "import 2: numbers that depend on more than 12 measured bits are not supported");
  CHECK(error("gate g a { x q; }") == "import 2: this is not one of the qubits of `g`");
  CHECK(error("gate g a { x a[0]; }") == "import 2: indices on the qubits of a gate are not supported");
  CHECK(error("gate g a { reset a; } inv @ g q;") ==
        "import 2: modifiers on gates that reset a qubit are not supported");
  CHECK(error("c[0] = measure_2 q[0];") ==
        "import 2: measurements that only a calibration defines are not supported");
  CHECK(error("gate g(t) a {} g q;") == "import 2: `g` takes 1 argument, not 0");
  CHECK(error("include \"mine.inc\";").starts_with("import 2: cannot include"));
}

// Unoptimized, it takes over a minute to reach these limits.
#ifdef NDEBUG
constexpr bool is_unoptimized = false;
#else
constexpr bool is_unoptimized = true;
#endif

TEST_CASE("what would expand without end is refused at once" * doctest::skip(is_unoptimized)) {
  // The library's entry points read on this stack.
  on_deep_stack([] {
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
    CHECK(refused("def f(int n) -> int { return f(n + 1); } int n = f(0);"));
    CHECK(refused("def f() { f(); } f();"));
    CHECK(refused("array[int, 100000, 100000] a;"));
    CHECK(refused("rx(" + std::string(100000, '(')));
  });
}

}  // namespace
}  // namespace qpn::formats::testing
