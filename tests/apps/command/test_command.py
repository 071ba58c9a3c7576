"""The command line: options, output formats, and what happens when output fails."""

import ast
import csv
import io
import os
import signal
import struct

from harness import BELL, ROOT, CommandTest

SWEEP = """const n = 2;
var X : {"=1+1", "-", "é, \\"x\\""};
var Y : bit;
net pick(p) : |- X * Y { X ~ cpt [p, 1 - p, 0]; Y = flip(1 / n); }
for p in [0.25, 0.5] { query pick(p) : P(X); }
"""


class Options(CommandTest):
    def test_text_is_aligned_and_plain_off_a_terminal(self):
        shown = self.qpnc(BELL, "-q", "P(A | X = 1)", "-q", "P(A == B)").stdout
        self.assertEqual(shown, "chsh : P(A | X = 1)\n  A  P\n  0  0.5\n  1  0.5\n\nchsh : P(A == B) = 0.676777\n")

    def test_wrong_command_lines_have_status_two(self):
        for words in (
            ["--nope"],
            ["-q", "1"],
            [BELL, BELL],
            [BELL, "--emit", "x"],
            [BELL, "-o", "a.png"],
            [BELL, "-o", "a.qpn"],
            [BELL, "--emit", "qbn", "-o", "a.XDSL"],
            [BELL, "-D", "n"],
            [BELL, "--emit", "type", "-o", "a.svg"],
            [BELL, "--emit", "net", "--format", "latex"],
        ):
            with self.subTest(words):
                self.assertNotEqual(self.qpnc(*words, status=2).stderr, "")

    def test_no_library_is_taken_from_the_working_folder(self):
        for name in ("libc.so.6", "libm.so.6"):
            self.write(name, "not a library")
        self.assertIn("0.853553", self.qpnc(BELL).stdout)

    def test_memory_takes_sizes_as_people_write_them(self):
        for size in ("256M", "1.5G", "2gib", "100000000"):
            self.assertIn("0.853553", self.qpnc(BELL, "--memory", size).stdout)
        for size in ("0", "-1G", "lots", "1e30T"):
            self.qpnc(BELL, "--memory", size, status=2)

    def test_definitions_replace_constants(self):
        path = self.write("sweep.qpn", SWEEP)
        result = self.report(path, "-D", "n=2*4", "--net", "pick(0)", "-q", "P(Y = 1)")["results"][0]
        self.assert_near(result["values"], [1 / 8])
        self.assertEqual(self.report(path, "-D", "m=1", status=1)["diagnostics"][0]["code"], "unbound")

    def test_a_circuit_has_derivatives_by_the_inputs_that_the_command_gives(self):
        circuit = "input float a; input float b; qubit q; bit c; rx(a + 2 * b) q; c = measure q;"
        given = (self.write("c.qasm", circuit), "-D", "a=0", "-D", "b=pi/4")
        report = self.report(*given, "-q", "derivative(P(c = 1), b)", "-q", "derivative(P(c = 1), inputs)")
        self.assert_near(report["results"], [{"values": [1]}, {"values": [[0.5, 1]]}])

    def test_a_sweep_through_a_function_of_a_large_number_is_prepared_once(self):
        program = "for k in 0..20 { query flip(sin(1e9 + k)^2) : derivative(P(X = 1), p); }"
        self.assertEqual(self.qpnc("-", "--explain", input=program).stdout.count("prepared:"), 1)

    def test_a_failed_query_stops_only_itself(self):
        report = self.report(BELL, "-q", "P(Z)", "-q", "P(X = 1)", status=1)
        self.assertEqual(len(report["diagnostics"]), 1)
        self.assert_near(report["results"], [{"query": "P(X = 1)", "values": [0.5], "log_evidence": 0}])

    def test_check_covers_the_nets_of_queries_and_runs_nothing(self):
        self.assertEqual(self.qpnc(BELL, "--check").stdout, "")
        self.assertIn(
            "error[qcpt]", self.qpnc("-", "--check", input="for p in 0..3 { query flip(p); }", status=1).stderr
        )
        self.assertNotIn("0.853553", self.qpnc(BELL, "--check", "--explain").stdout)

    def test_check_explains_the_plan_of_each_form_and_runs_none_that_is_long(self):
        def plans(query, status=0):
            lattice = (ROOT / "tests/apps/mpi/lattice.qpn", "-D", "n=20", "--check", "--explain")
            lines = self.qpnc(*lattice, "-q", query, status=status).stdout.splitlines()
            self.assertFalse([line for line in lines if "contracted" in line])
            return [sum(f"{word}:" in line for line in lines) for word in ("plan", "not run")]

        self.assertEqual(plans("P(S[19, 19] = 1)"), [1, 1])
        self.assertEqual(plans("sqrt(-P(S[19, 19] = 1)) / sum([P(S[19, 19] = 0 | S[0, 0] = k) for k in 0..2])")[1], 3)
        self.assertEqual(plans("derivative(P(S[19, 19] = 1), m)", status=1), [0, 0])
        # The plan of the evidence, and then those of the choice.
        self.assertGreater(plans("map(S[0, 0], S[4, 4] | S[19, 19] = 1)")[0], 2)
        self.assertEqual(plans("P(S[0, 0] = 0 | S[0, 0] = 1, S[0, 0] = 0)")[1], 0)
        self.qpnc("-", "--check", "--explain", input="assert flip(0.2) : false;")

    def test_without_queries_the_last_net_is_shown(self):
        program = "const n = 2; var X : bit; net coins : |- X[0..n] { for i in 0..n { X[i] = flip(0.5); } }"
        path = self.write("coins.qpn", program)
        self.assert_near(self.report(path)["results"], [{"values": [0.25] * 4}])
        self.assertEqual(len(self.report(path, "-D", "n=13")["results"][0]["marginals"]), 13)

    def test_samples_follow_the_seed(self):
        first, again, other = (
            self.report(BELL, "-q", "sample(50 | X = 1)", "--seed", seed)["results"][0] for seed in "112"
        )
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertEqual({sample[0] for sample in first["samples"]}, {1})

    def test_files_as_people_save_them(self):
        clean = self.report(self.write("clean.qpn", SWEEP))["results"]
        saved = b"\xef\xbb\xbf" + SWEEP.replace("\n", "\r\n\r\n").replace("; ", ";\t").rstrip().encode()
        self.assertEqual(self.report(self.write("Saved Here.QPN", saved))["results"], clean)

    def test_a_list_is_one_query(self):
        self.assert_near(self.report(BELL, "-q", "[P(X = 1), 2]", "-q", "3")["results"], [{"values": [[0.5, 2]]}, {}])

    def test_an_unknown_extension_lists_the_known_ones(self):
        shown = self.qpnc(self.write("asia.dsl", "net asia { HEADER = { ID = asia; }; };"), status=1).stderr
        self.assertRegex(shown, r"(?s)^error\[import\].*\.qpn, \.bif, .*\.qasm")
        self.qpnc(self.write("sweep.txt", SWEEP))
        self.assertIn("error[syntax]", self.qpnc(self.write("slip.txt", SWEEP + "const"), status=1).stderr)

    def test_unreadable_input_is_one_error(self):
        for path in ("missing.qpn", ".", self.write("latin.qpn", b"// caf\xe9\n")):
            with self.subTest(path):
                self.assertEqual(len(self.report(path, status=1)["diagnostics"]), 1)

    def test_deep_and_exponential_programs_are_refused(self):
        nets = "".join(f"net n{i + 1} : q |- r {{ r = n{i}(n{i}(q)); }}\n" for i in range(60))
        functions = "".join(f"fn f{i + 1}(x) = f{i}(x);\n" for i in range(20000))
        for program in (
            "var q, r : qubit; net n0 : q |- r { r = h(q); }" + nets,
            "fn f0(x) = x;" + functions + "const c = f20000(1);",
            "const c = " + "(" * 5000 + "1" + ")" * 5000 + ";",
        ):
            self.assertEqual(self.report(self.write("big.qpn", program), status=1)["diagnostics"][0]["code"], "limit")
        self.qpnc(self.write("deep.qpn", "const c = " + "(1 + " * 1000 + "1" + ")" * 1000 + ";"))


class Output(CommandTest):
    def test_csv_has_a_column_for_each_name_and_no_formulas(self):
        rows = list(csv.reader(io.StringIO(self.qpnc(self.write("sweep.qpn", SWEEP), "--format", "csv").stdout)))
        self.assertEqual(len(rows), 7)
        self.assertEqual(
            rows[:4], [["p", "X", "value"], ["0.25", "'=1+1", "0.25"], ["0.25", "'-", "0.75"], ["0.25", 'é, "x"', "0"]]
        )

    def read_npy(self, *arguments):
        self.qpnc(*arguments, "-o", "out.NPY")
        data = (self.folder / "out.NPY").read_bytes()
        start = 10 + int.from_bytes(data[8:10], "little")
        self.assertEqual((data[:8], start % 64), (b"\x93NUMPY\x01\x00", 0))
        return ast.literal_eval(data[10:start].decode()), [
            number for (number,) in struct.iter_unpack("<d", data[start:])
        ]

    def test_npy_has_axes_in_the_order_of_the_query(self):
        path = self.write("sweep.qpn", SWEEP)
        header, numbers = self.read_npy(path, "--net", "pick(0.25)", "-q", "P(Y, X)")
        self.assertEqual(header, {"descr": "<f8", "fortran_order": False, "shape": (2, 3)})
        self.assert_near(numbers, [0.125, 0.375, 0] * 2)
        self.assertEqual(self.read_npy(path)[0]["shape"], (2, 3))
        header, numbers = self.read_npy(BELL, "-q", "PauliY")
        self.assertEqual((header["descr"], numbers), ("<c16", [0, 0, 0, -1, 0, 1, 0, 0]))

    def test_samples_are_the_same_as_text_bytes_and_bits(self):
        path = self.write(
            "coins.qpn",
            "var X : bit; var K : -1..2; net coins : |- X[0..11] * K { X[0..11] = flip(0.4); K = X[0] - X[1]; }",
        )
        arguments = [path, "--seed", "3", "-q", "sample(50; X[1..11] | X[0] = 1)"]
        rows = self.report(*arguments)["results"][0]["samples"]
        self.qpnc(*arguments, "-o", "out.b8")
        packed = b"".join(sum(bit << at for at, bit in enumerate(row)).to_bytes(2, "little") for row in rows)
        self.assertEqual((self.folder / "out.b8").read_bytes(), packed)
        self.qpnc(*arguments, "-o", "out.npy")
        data = (self.folder / "out.npy").read_bytes()
        self.assertIn(b"'descr': '|u1', 'fortran_order': False, 'shape': (50, 10", data)
        self.assertEqual(data[-500:], bytes(bit for row in rows for bit in row))

        self.qpnc(path, "-q", "sample(2; K | X[0..2] = [0, 1])", "-o", "out.npy")
        self.assertEqual(struct.unpack("<2q", (self.folder / "out.npy").read_bytes()[-16:]), (-1, -1))
        refused = self.qpnc(path, "-q", "sample(2)", "-o", "out.b8", status=1)
        self.assertIn("`K` has more than two labels", refused.stderr)
        self.assertEqual((self.folder / "out.b8").read_bytes(), packed)
        self.assertEqual(list(self.folder.glob("*.part")), [])

    def test_an_error_leaves_the_output_file_alone(self):
        kept = self.write("kept.json", "precious")
        self.qpnc(BELL, "-q", "P(X)", "-q", "P(Z)", "-o", kept, status=1)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["precious"])

    def test_an_input_is_never_replaced(self):
        part, main = self.write("part.qpn", SWEEP), self.write("main.qpn", 'import "part.qpn";')
        (self.folder / "link.qpn").symlink_to(part)
        for output in ("main.qpn", "./part.qpn", "link.qpn"):
            words = ("--net", "pick(0)", "--emit", "qbn", "-o", output)
            self.assertIn("is an input", self.qpnc(main, *words, status=1).stderr)
        with open(part) as text:
            self.qpnc("-", "--format", "csv", "-o", part, stdin=text, status=1)
        self.assertEqual((part.read_text(), main.read_text()), (SWEEP, 'import "part.qpn";'))

    def test_check_writes_nothing(self):
        kept = self.write("kept.json", "precious")
        for output in (kept, "new.txt", "new.csv"):
            self.qpnc(BELL, "--check", "-o", output)
        self.assertEqual([path.read_text() for path in self.folder.iterdir()], ["precious"])

    def test_a_stream_is_appended_to(self):
        log = self.write("log", "first\n")
        with open(log, "a") as stream:
            for _ in range(2):
                self.qpnc(BELL, "-q", "1", "-o", "/dev/stdout", stdout=stream)
            self.qpnc(BELL, "-q", "2", "-o", f"/dev/fd/{stream.fileno()}", pass_fds=[stream.fileno()])
        self.assertEqual(log.read_text(), "first\nchsh : 1 = 1\nchsh : 1 = 1\nchsh : 2 = 2\n")

    def test_a_failed_query_leaves_the_csv_of_the_others(self):
        words = (BELL, "-q", "P(X)", "-q", "P(Z)", "-q", "P(Y)", "--format", "csv")
        shown = self.qpnc(*words, status=1).stdout
        self.assertEqual(len(shown.splitlines()), 5)
        self.qpnc(*words, "-o", "new.csv", status=1)
        self.assertEqual((self.folder / "new.csv").read_text(), shown)

    def test_a_closed_pipe_ends_the_run_quietly_and_loses_no_fit(self):
        self.write("coin.qpn", "var X : bit; net coin : |- X { X = flip(0.5); }")
        self.write("tosses.csv", "X\n1\n1\n0\n1\n")
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "w") as closed:
            for words in ([], ["--format", "json"], ["--fit", "tosses.csv", "-o", "learned.qpn"]):
                self.assertEqual(self.qpnc("coin.qpn", *words, stdout=closed, status=-signal.SIGPIPE).stderr, "")
        self.assertIn("= 0.75", self.qpnc("learned.qpn", "-q", "P(X = 1)").stdout)

    def test_each_name_has_a_column_of_its_own(self):
        program = (
            "var X : bit; net n : |- X { X = flip(0.5); } for p in [1] { for p in [2] { query n : P(X | do(X)); } }"
        )
        lines = self.qpnc("-", "--format", "csv", input=program).stdout.splitlines()
        self.assertEqual(lines[:3], ["p,p',X,X',value", "1,2,0,0,1", "1,2,0,1,0"])

    def test_output_with_nowhere_to_go_is_one_error(self):
        with open("/dev/full", "w") as full:
            for words in ([], ["--format", "json"]):
                self.assertEqual(self.qpnc(BELL, *words, stdout=full, status=1).stderr.count("error[output]"), 1)
        self.assertIn("No such file", self.qpnc(BELL, "-o", "missing/out.csv", status=1).stderr)
