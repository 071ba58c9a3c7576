"""The REPL, on a pipe and on a real pseudo-terminal."""

import os
import pty
import select
import time

from harness import BELL, QPNC, CommandTest

COIN = "const p = 0.25;\nvar X : bit;\nnet coin : |- X {\n\n  X = flip(p);\n}\n"


class Piped(CommandTest):
    def talk(self, text, *arguments, status=0):
        return self.qpnc(*arguments, input=text, status=status).stdout

    def test_declarations_replace_earlier_ones_and_their_users_follow(self):
        shown = self.talk(COIN + "P(X = 1)\nconst half = 0.5\nconst p = half;\nP(X = 1)\n1 + p\n")
        self.assertEqual(shown, "coin : P(X = 1) = 0.25\ncoin : P(X = 1) = 0.5\n1.5\n")

    def test_a_net_keeps_its_sorts_when_it_moves(self):
        shown = self.talk(
            COIN + "var X : 0..3;\nconst p = 1;\nP(X = 1)\nnet die : |- X { X = uniform(3); }\nP(X = 2)\n"
        )
        self.assertEqual(shown, "coin : P(X = 1) = 1\ndie : P(X = 2) = 0.333333\n")

    def test_errors_lose_nothing(self):
        mistakes = "const p = 7;\nnet coin : |- X { }\nP(Y)\n1 + * 2\n:nope\n:load missing.qpn\n:use nothing\n:sum it\n"
        self.assertEqual(self.talk(COIN + mistakes + "P(X = 1)\n", status=1), "coin : P(X = 1) = 0.25\n")

    def test_a_saved_file_gives_the_same_answers(self):
        (self.folder / "out").mkdir()
        self.write("part.qpn", "const scale = 2; // kept\n")
        typed = (
            'import "part.qpn";\n' + COIN + "query coin : P(Y);\nconst p = scale / 5;\nP(X = 1)\n:save out/saved.qpn\n"
        )
        self.assertIn("coin : P(X = 1) = 0.4\n", self.talk(typed, status=1))
        self.assertEqual(self.qpnc("out/saved.qpn").stdout, "coin : P(X = 1) = 0.4\n")

    def test_save_replaces_only_its_own_files(self):
        other, part = self.write("other.qpn", "// precious\n"), self.write("part.qpn", "const scale = 2;\n")
        self.talk(COIN + ":save other.qpn\n", status=1)
        self.talk('import "part.qpn";\n:save! part.qpn\n', status=1)
        self.assertEqual((other.read_text(), part.read_text()), ("// precious\n", "const scale = 2;\n"))
        self.talk(":load part.qpn\nconst more = 3;\n:save part.qpn\n:sa part.qpn\n:save! other.qpn\n")
        self.assertEqual({other.read_text(), part.read_text()}, {"const scale = 2;\nconst more = 3;\n"})

    def test_redefining_an_imported_constant_says_whom_it_reaches(self):
        self.write("coin.qpn", COIN)
        typed = (
            'import "coin.qpn";\nconst twice = 2 * p;\nconst p = 0.5;\ntwice\nquery coin : P(X = 1);\n:reload\ntwice\n'
        )
        done = self.qpnc(input=typed)
        self.assertEqual(done.stdout, "1\ncoin : P(X = 1) = 0.25\n1\n")
        self.assertIn("`coin.qpn` declares still uses its own `p`", done.stderr)

    def test_a_noise_model_is_loaded_and_redefined(self):
        self.write("flip.qasm", 'OPENQASM 2.0; include "qelib1.inc"; qreg q[1]; creg c[1]; x q; measure q -> c;')
        self.write("device.qpn", "import std.noise;\nnoise device { x : bit_flip(0.25); }\n")
        typed = "P(c[0] = 0)\nnoise device { x : bit_flip(0.5); }\nP(c[0] = 0)\n:list\n"
        shown = self.talk(typed, "flip.qasm", "--noise", "device.qpn", "-i")
        self.assertRegex(shown, r"(?s)= 0.25\n.*= 0.5\n.*noise device\n")

    def test_a_circuit_takes_its_parameters_from_the_command_line(self):
        self.write(
            "turn.qasm", 'OPENQASM 3; include "stdgates.inc"; input float t; qubit q; bit c; ry(t) q; c = measure q;'
        )
        self.write("device.qpn", "import std.noise;\nnoise device(p) { ry : bit_flip(p); }\n")
        for given in ("t=pi", "inputs=[pi]"):
            words = "turn.qasm", "--noise", "device.qpn", "-D", given, "-D", "p=0.25", "-i"
            self.assertRegex(self.talk("P(c = 1)\nconst p = 0.5\nP(c = 1)\n", *words), r"= 0.75\n.*= 0.5\n")

    def test_records_are_values(self):
        self.write("coin.csv", "X\n1\n0\n")
        shown = self.talk(":load coin.csv\n" + COIN + "P(coin[0])\n:list\n")
        self.assertRegex(shown, r'= 0.25\nimport "coin.csv" as coin\n')

    def test_forgetting_the_chosen_net_leaves_the_last_one(self):
        typed = "net bent(b) : |- X { X = flip(b); }\n:use bent(1)\n:forget bent\nP(X = 1)\n"
        self.assertIn("coin : P(X = 1) = 0.25", self.talk(COIN + typed))

    def test_a_long_entry_ends_where_its_brackets_do(self):
        steps = "".join(f"X[{i + 1}] = not X[{i}]; // {{\n/* [\n{{ */\n" for i in range(100))
        typed = f"var X : bit;\nnet chain : |- X[100] {{\nX[0] = flip(0.25);\n{steps}}}\nP(X[100] = 1)\n"
        self.assertEqual(self.talk(typed), "chain : P(X[100] = 1) = 0.25\n")

    def test_inspecting(self):
        shown = self.talk(
            ":list\n:type devices\n:sequent devices\n:doc polarizer\n:doc linspace\n:doc map\n:doc fit\n:use devices\nP(A = 0 | X = 0, Y = 1)\n:qbn\n",
            BELL,
            "-i",
        )
        for part in (
            "box polarizer(theta) : a |- A",
            "(X -o A) * (Y -o B)",
            "|- (X- | A+) * (Y- | B+)\n",
            "X-Z plane",
            "evenly spaced",
            "most probable",
            "most likely",
            "= 0.5\n",
            "~ povm",
        ):
            self.assertIn(part, shown)

    def test_steps_end_in_the_normal_form(self):
        shown = self.talk(":step\n:step 1000\n:draw step.dot\n", BELL, "-i")
        self.assertRegex(shown, r"(?s)\n1\. .*\nnow .*\n2\. .*\nthe normal form has ")
        self.assertIn("graph", (self.folder / "step.dot").read_text())

    def test_factors_compose(self):
        whole = self.talk(":let all = boxes X, Y, a, A, B\n:sum all over A, B\n", BELL, "-i").split("it : ")[1]
        parts = ":let f = boxes X, A\n:let g = boxes a, Y, B\n:sum g B\n:let g = it\n:product f g\n:sum it over A\n"
        self.assertEqual(self.talk(parts, BELL, "-i").split("it : ")[-1], whole)
        self.assertEqual(whole.count("0.25"), 4)

    def test_typed_factors_need_only_be_positive(self):
        typed = "var X : {t, f};\nvar q : qubit;\n:let f : X, q = match X {\n  t => id(2),\n  f => [[2, 1], [1, 2]] }\n:sum f over X, q\n"
        self.assertTrue(self.talk(typed).endswith("it : () = 6\n"))
        self.talk(typed + ":let g : q = PauliZ\n", status=1)

    def test_kraus_operators(self):
        self.assertRegex(self.talk(":kraus measure\n"), r"M = 0:\n K0 =\n +-?1  0\nM = 1:\n K0 =\n +0  +-?1\n")


class OnATerminal(CommandTest):
    def start(self, *arguments):
        child, self.terminal = pty.fork()
        if child == 0:
            os.chdir(self.folder)
            os.execve(QPNC, [QPNC, *arguments], {**os.environ, "XDG_STATE_HOME": str(self.folder), "TERM": "xterm"})
        self.child, self.unread = child, b""
        self.wait_for("qpn> ")

    def wait_for(self, text):
        deadline = time.monotonic() + 120
        while text.encode() not in self.unread:
            self.assertLess(time.monotonic(), deadline, f"no {text!r} in {self.unread!r}")
            if select.select([self.terminal], [], [], 1)[0]:
                self.unread += os.read(self.terminal, 4096)
        self.unread = self.unread.split(text.encode(), 1)[1]

    def type(self, keys, *expected):
        # The line editor takes the terminal over just after it prints its prompt.
        time.sleep(0.1)
        os.write(self.terminal, keys.encode())
        for text in expected:
            self.wait_for(text)

    def leave(self):
        self.type("\x04")
        self.assertEqual(os.waitpid(self.child, 0)[1], 0)
        os.close(self.terminal)

    def test_completion_continuation_and_bars(self):
        self.write("some model.qpn", COIN)
        self.start()
        self.type(":lo\t some\t\n", "the current net is coin", "qpn> ")
        self.type("const θ_angle = [1,\n", "...> ")
        self.type("41];\n", "qpn> ")
        self.type("su\t(θ_a\t)\n", "42", "qpn> ")
        self.type("P(X)\n", "\x1b[1m", "0.25  ██████", "qpn> ")
        self.write("some model.qpn", COIN.replace("0.25", "0.125"))
        self.type(":reload\n", "qpn> ")
        self.type("P(X = 1) + θ_angle[0]\n", "1.125", "qpn> ")
        self.leave()

    def test_history_is_kept_and_searched(self):
        self.start()
        self.type("111 * 3\n", "333", "qpn> ")
        self.type("2 * 404\n", "808", "qpn> ")
        self.leave()
        self.start()
        self.type("\x1b[A\n", "808", "qpn> ")
        self.type("\x12111\n", "333", "qpn> ")
        self.leave()

    def test_ctrl_c_keeps_the_state(self):
        self.start(BELL, "-i")
        self.type("net unfinished : |- X {\n", "...> ")
        self.type("\x03", "qpn> ")
        self.type("const slow = sum([sum([i * j for j in 0..9000]) for i in 0..9000]);\n", "\n")
        self.type("\x03", "interrupted", "qpn> ")
        self.type("P(A == B)\n", "0.676777", "qpn> ")
        self.leave()
