"""Mistakes in other tools' files, on the command line and in the REPL: each has its code, its message and its line."""

import os
import resource
import signal

from harness import BELL, CommandTest

COIN = "var X : bit;\nnet coin : |- X { X = flip(0.25); }\n"

QASM_HEAD = 'OPENQASM 3;\ninclude "stdgates.inc";\nqubit[2] q; bit[2] c; array[int, 2] a = {1, 2};\n'
NESTED_GATES = "gate g0 t { x t; } " + " ".join(f"gate g{i + 1} t {{ g{i} t; }}" for i in range(301))

# What follows the head, with the mistake on its last line.
QASM_MISTAKES = [
    ("return;", "import", "`return` is not inside a subroutine"),
    ("def f() -> int { return; } int n = f();", "import", "this subroutine must return a value"),
    ("def f(readonly array[int, 3] b) { }\nf(a);", "import", "not an array of the size that `b` takes"),
    ("def f() { }\ndef f() { }", "import", "the subroutine `f` is defined twice"),
    ("def f(qubit t) { x t; }\ninv @ f q[0];", "import", "a subroutine takes no modifiers"),
    ("int n = sizeof(a, 1);", "import", "this has no axis 1"),
    ("int n = twice(1);", "import", "`twice` is not a supported function"),
    ("array[int, 2, 2] b = {{1, 2},\n{3}};", "import", "the rows of this array differ in size"),
    ("array[int, 3] b = {1, 2};", "import", "expected an array of size 3"),
    ("array[int, #dim = 1] b;", "import", "only a parameter may leave out the sizes"),
    ("for int i in [0:0:1] { }", "import", "a range cannot have a step of 0"),
    ("for int i in [0:] { }", "import", "the range of a loop needs both its ends"),
    ("int n = 3;\nfor int i in n { }", "import", "a loop runs over a range, a set, bits, or an array"),
    ("x q[0, 1];", "import", "`q` has too many indices here"),
    ("int n = sizeof(1);", "import", "expected the name of a register or an array"),
    ("qubit[999999] r;", "limit", "the circuit has more than 1000000 qubits"),
    ("bit[999999] d;", "limit", "the circuit has more than 1000000 bits"),
    ("gate g t { }\ngate g t { }", "import", "the gate `g` is defined twice"),
    ("gate g t {\nbit b; }", "import", "a gate's body may only apply gates"),
    (NESTED_GATES, "limit", "gate definitions are nested more than 300 deep"),
    ("ctrl(3) @ x q[0], q[1];", "import", "too few qubits for these controls"),
    ("let both = q ++ c;", "import", "`let` joins either qubits or bits"),
    ("qubit[3] r;\ncx q, r;", "import", "this has 3 qubits, but an earlier register has 2"),
    ("measure q[0] -> q[1];", "import", "this is not a register of bits"),
    ("c = q;", "import", "qubits have no value until they are measured"),
    ("q[0] = 1;", "import", "qubits cannot be assigned to"),
    ("int n = a & 1;", "import", "`&` does not apply to values of these types"),
    ("int n[8];", "import", "a size belongs after the type"),
    ("inv @ c = 1;", "import", "a modifier needs a gate after it"),
    ("c(0) = 1;", "import", "only a variable can be assigned to"),
    (f"int n = {'1' * 20_001};", "limit", "this number has more than 20000 digits"),
    ("int n = 0x_;", "import", "this number has no digits"),
    ("int n = 0b12;", "import", "this is not a number in base 2"),
    ("rx(a) q[0];", "import", "expected one value, but this is an array"),
    (f"rx(0x{'f' * 300}) q[0];", "import", "this number is too large"),
    ("float[32] f = 1e39;", "import", "too large for `float[32]`"),
    ("int n = popcount(1.5);", "import", "expected bits, an integer, or an angle with a width"),
    ("u3(1e308, 1e308, 1e308) q[0];", "import", "cannot be made with these arguments"),
    ("duration d = 100;", "import", "expected a duration"),
    (
        "h q; c = measure q; float f = 0;\nfor int i in [0:1200] { if (c[0]) f = i; }",
        "limit",
        "a real number is assigned under more than 1200 conditions",
    ),
    (
        "gate g i, j, k, l, m, n, o { x i; x o; } qubit[5] r;\npow(0.5) @ g q[0], q[1], r[0], r[1], r[2], r[3], r[4];",
        "limit",
        "a fractional power needs a gate of at most 6 qubits",
    ),
]

BIF_VARIABLE = "variable A { type discrete [2] { no, yes }; }\n"
BIF = "network n { }\n" + BIF_VARIABLE
STATES = '<state id="no"/><state id="yes"/>'


def xdsl(node):
    cause = f'<cpt id="A">{STATES}<probabilities>0.5 0.5</probabilities></cpt>'
    return f'<smile id="n"><nodes>\n{cause}\n{node}\n</nodes></smile>\n'


def noisy_max(strengths):
    return xdsl(
        f'<noisymax id="B">{STATES}<parents>A</parents><parameters>1 0 0 1 0 1</parameters>\n'
        f"<strengths>{strengths}</strengths></noisymax>"
    )


def wide_noisy_max(causes, effects):
    def states(count):
        return "".join(f'<state id="s{i}"/>' for i in range(count))

    def certain(count):
        return "1 " + "0 " * (count - 1)

    parents = "".join(
        f'<cpt id="{name}">{states(causes)}<probabilities>{certain(causes)}</probabilities></cpt>' for name in "BC"
    )
    strengths = "".join(f"{i} " for i in range(causes)) * 2
    return xdsl(
        f'{parents}\n<noisymax id="D">{states(effects)}<parents>B C</parents><strengths>{strengths}</strengths>'
        f"<parameters>{certain(effects) * (2 * causes + 1)}</parameters></noisymax>"
    )


MANY_OPTIONS = ", ".join(f"option{i} = 1" for i in range(101))

FILE_MISTAKES = [
    ("qpn", "const a = 1 \x01;", "syntax", "the control character U+0001", 1),
    ("qpn", f"{COIN}maximize coin : 1 for p in [0, 1] with {MANY_OPTIONS};", "limit", "more than 100 settings", 3),
    ("qasm", "OPENQASM 3;\n", "import", "declares no qubits and no bits", 1),
    ("qasm", "OPENQASM 2.0;\nqreg q[1];\nopaque magic t;\nmagic q[0];\n", "import", "`magic` is `opaque`", 4),
    ("stim", "TICK\n", "import", "no qubits and no measurements", 1),
    ("stim", "H 0\nH 16777216\n", "import", "numbered below 2^24", 2),
    ("stim", "H 0\nH 99999999999999999999\n", "limit", "this number is too large", 2),
    ("stim", "M 0\nOBSERVABLE_INCLUDE(0.5) rec[-1]\n", "import", "an observable's number is a whole number", 2),
    ("stim", "REPEAT 1 {\n" * 101 + "H 0\n" + "}\n" * 101, "limit", "blocks are nested more than 100 deep", 101),
    ("stim", f"M {' '.join(map(str, range(40_001)))}\nDETECTOR rec[-1]\n", "limit", "may have 40000 qubits", 1),
    ("dem", "error(0.1) D0\nshift_detectors 1 2\n", "import", "`shift_detectors` takes one number", 2),
    ("dem", "shift_detectors 1\n", "import", "no detectors and no observables", 1),
    ("bif", BIF + BIF_VARIABLE, "import", "the variable `A` is declared twice", 3),
    ("bif", BIF + "probability (A) {\ndefault 0.5, 0.5;\ndefault 1, 0;\n}\n", "import", "`A` has two default rows", 5),
    ("bif", BIF.encode("utf-16"), "import", "this file is UTF-16 or binary", 1),
    ("uai", "BAYES\n99999999999\n", "limit", "this is too large for", 2),
    ("xdsl", noisy_max("0 0"), "import", "the strengths do not list each state of `A` once", 4),
    ("xdsl", noisy_max("0"), "import", "`B` needs 2 items in `<strengths>`, and has 1", 4),
    ("xdsl", wide_noisy_max(2049, 16), "limit", "needs a table of more than 67108864 numbers", 4),
    ("xml", b'<?xml version="1.0" encoding="runes"?>\n<BIF>\xe9</BIF>', "import", "declares an unknown encoding", 1),
    ("xml", "<BIF>\n\0</BIF>", "import", "XML cannot have a NUL character", 2),
    ("xml", '<?xml version="1.0"?>\n<html/>', "import", "or `<smile>` (XDSL), but found `<html>`", 2),
]

FILES = {
    "coin.qpn": COIN,
    "biased.qpn": "var X : bit;\nnet biased(p) : |- X { X = flip(p); }\n",
    "wide.qpn": "var q, r : qudit(9);\nnet wide : q |- r { r = q; }\n",
    "copy.qpn": "var X, Y : 0..8999;\nnet copied : |- X * Y { X = 0; Y = X; }\n",
    "tosses.csv": "X\n0\n1\n",
    "circuit.qasm": QASM_HEAD,
    "stretched.qasm": QASM_HEAD + "stretch s; delay[s] q[0];",
    "idle.qpn": "import std.noise; noise idle { delay(t) : depolarize(t); }",
    "coins.qpn": "var X : bit;\nnet coins : |- X[0..6500] { for i in 0..6500 { X[i] = flip(0.5); } }\n",
    "two_files.qpn": COIN
    + 'import "tosses.csv" as first; import "more.csv" as second; fit coin to [first[0], second[0]] for tables;',
    "more.csv": "X\n1\n",
}

COMMAND_MISTAKES = [
    (["biased.qpn", "-q", "P(X)"], "unbound", "`biased.qpn` has no net without parameters"),
    (["circuit.qasm", "--noise", "coin.qpn"], "import", "`coin.qpn` declares no noise model"),
    (["coin.qpn", "--noise", "depolarize(0.1)"], "import", "`--noise` is for circuits"),
    (["stretched.qasm", "--noise", "idle.qpn"], "import", "only a device's scheduler knows its length"),
    (["coins.qpn", "--emit", "sequent"], "limit", "atoms, and at most"),
    (["two_files.qpn"], "value", "these records come from more than one file"),
    (["/dev/zero"], "limit", "is larger than 256 MiB"),
    (["coin.qpn", "--fit", "tosses.csv", "--prior", "nan"], "value", "a prior is a count that is not negative"),
    (["copy.qpn", "--emit", "qbn", "--format", "bif"], "limit", "`Y` would have more than 67108864 numbers in BIF"),
    (["wide.qpn", "--format", "csv"], "limit", "there is no table to write"),
    (["wide.qpn", "--format", "latex"], "limit", "there is no table to write"),
    (["wide.qpn", "--format", "svg"], "output", "there is no number to draw"),
]

REPL_MISTAKES = [
    (":qbn", "unbound", "there is no current net"),
    (":load", "arity", "this command needs a file"),
    (":forget coin", "unbound", "nothing called `coin` has been declared here"),
    (":save model.bif", "output", "this writes a .qpn program, and `model.bif` names another format"),
    (":let f", "syntax", "write `:let NAME = FACTOR`"),
    (COIN + ":step 0.5", "value", "`:step` takes a whole number of steps"),
    (COIN + ":draw coin.png", "output", "a picture is a .svg, .dot, .tex or .html file"),
    (COIN + ":product coin", "arity", "`product` takes two or more factors"),
    (COIN + ":factor boxes Y", "unbound", "no box of `coin` produces `Y`"),
    (COIN + ":sum coin over 1", "syntax", "expected a name or a slice"),
]


class FileMistakes(CommandTest):
    def assert_refused(self, name, content, code, phrase, line):
        self.write(name, content)
        (error,) = self.report(name, status=1)["diagnostics"]
        self.assertIn(phrase, error["message"])
        self.assertEqual((error["code"], error["line"]), (code, line))

    def assert_shown(self, done, code, phrase):
        heading = done.stderr.partition("\n")[0]
        self.assertIn(f"error[{code}]: ", heading)
        self.assertIn(phrase, heading)

    def test_mistakes_in_openqasm_statements(self):
        for statements, code, phrase in QASM_MISTAKES:
            with self.subTest(phrase):
                text = QASM_HEAD + statements
                self.assert_refused("circuit.qasm", text, code, phrase, text.count("\n") + 1)

    def test_mistakes_in_whole_files(self):
        for extension, content, code, phrase, line in FILE_MISTAKES:
            with self.subTest(phrase):
                self.assert_refused(f"model.{extension}", content, code, phrase, line)

    def test_mistakes_on_the_command_line(self):
        for name, content in FILES.items():
            self.write(name, content)
        for arguments, code, phrase in COMMAND_MISTAKES:
            with self.subTest(arguments):
                self.assert_shown(self.qpnc(*arguments, status=1), code, phrase)

    def test_mistakes_in_the_repl_leave_it_running(self):
        for entries, code, phrase in REPL_MISTAKES:
            with self.subTest(phrase):
                done = self.qpnc(input=f"{entries}\n6 * 7\n", status=1)
                self.assert_shown(done, code, phrase)
                self.assertEqual(done.stdout, "42\n")

    def test_a_faulty_net_is_refused_each_time_that_it_is_used(self):
        done = self.qpnc(input=FILES["biased.qpn"] + ":qbn biased(2)\n" * 2, status=1)
        self.assert_shown(done, "qcpt", "is negative")
        self.assertIn("error[value]: this has an error, which was reported when it was first used", done.stderr)

    def test_a_check_of_layout_names_the_first_line_that_differs(self):
        self.write("loose.qpn", "const a = 1;\nconst b=2;\n")
        done = self.qpnc("--fmt", "--check", "loose.qpn", status=1)
        self.assert_shown(done, "output", "the layout is not the canonical one")
        self.assertIn("loose.qpn:2:", done.stderr)

    def test_a_broken_graphviz_is_reported(self):
        for script, phrase in [
            ("exit 1", "Graphviz could not lay out this picture"),
            ("echo graph 1 wide tall; echo node", "gave a layout that cannot be read"),
        ]:
            with self.subTest(phrase):
                self.write("dot", f"#!/bin/sh\n{script}\n").chmod(0o700)
                environment = {**os.environ, "PATH": str(self.folder)}
                done = self.qpnc(BELL, "--emit", "qbn", "-o", "bell.svg", status=1, env=environment)
                self.assert_shown(done, "output", phrase)
                self.assertFalse((self.folder / "bell.svg").exists())

    def test_a_full_disk_is_reported(self):
        def with_little_room():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        # The shared log of diagnostics is longer than that.
        log = self.write("log", "")
        environment = {**os.environ, "QPN_DIAGNOSTIC_LOG": str(log)}
        done = self.qpnc(
            BELL, "--emit", "qbn", "--format", "svg", status=1, env=environment, preexec_fn=with_little_room
        )
        self.assert_shown(done, "output", "cannot write a temporary file")
        with open(os.environ.get("QPN_DIAGNOSTIC_LOG", os.devnull), "a") as shared:
            shared.write(log.read_text())
