"""Whole programs, whose comments say what they must give.

`//= E` is the next result as a Python expression, `//! code` the first error, and `//links` and `//qbn` the
shape of an emitted stage.
"""

import json
import math
import re
from collections import Counter

from harness import ROOT, About, CommandTest

PROGRAMS = ROOT / "tests/programs"


class Programs(CommandTest):
    def test_accepted_programs_give_their_values(self):
        for path in sorted(PROGRAMS.glob("accept/*.qpn")):
            with self.subTest(path.name):
                marks = [mark for line in path.read_text().splitlines() for mark in line.split("//= ")[1:]]
                for result, mark in zip(self.report(path)["results"], marks, strict=True):
                    wanted = eval(mark, {**vars(math), "B2": (0, 1), "about": About})
                    if not isinstance(wanted, dict):
                        wanted = {"values": wanted if result["names"] else [wanted]}
                    self.assert_near(result, wanted)

    def test_emitted_stages_have_their_shapes(self):
        for path in sorted(PROGRAMS.glob("accept/*.qpn")):
            for stage, net, shape in re.findall(
                r"(?m)^//(?:links )?(net|normal|core|qbn) (\S+) (.+)", path.read_text()
            ):
                with self.subTest(f"{path.name} {stage} {net}"):
                    report = self.report(path, "--net", net, "--emit", stage)
                    if stage == "qbn":
                        sizes = [[len(node["outputs"]), len(node["inputs"])] for node in report["qbn"]["nodes"]]
                        self.assertCountEqual(sizes, json.loads(shape))
                    else:
                        self.assertEqual(Counter(link["kind"] for link in report["net"]["links"]), json.loads(shape))

    def test_a_discarded_result_keeps_its_name(self):
        path = self.write("half.qpn", "var q : qubit; net half : |- q { q, _ = bell_pair(); }")
        self.assertEqual(self.report(path, "--emit", "qbn")["qbn"]["nodes"][0]["outputs"], ["q", "b"])

    def test_rejected_programs_give_their_errors(self):
        for path in sorted(PROGRAMS.glob("reject/*.qpn")):
            with self.subTest(path.name):
                before, after = path.read_text().split("//! ")
                error = self.report(path, status=1)["diagnostics"][0]
                self.assertEqual(error["code"], after.split()[0])
                if not before.endswith("\n"):
                    self.assertEqual(error["line"], before.count("\n") + 1)

    def test_each_mistake_gives_one_helpful_error(self):
        introduction, *cases = (PROGRAMS / "mistakes.txt").read_text().split("\n== ")
        self.write("circuit.qasm", "qreg q[1];")
        for case in cases:
            heading, body = case.split("\n", 1)
            with self.subTest(heading):
                code, phrase = heading.split(": ", 1)
                text = introduction.split("\n\n")[1] + body
                self.write("example.qpn", text)
                report = self.qpnc("example.qpn", status=1).stderr
                self.assertEqual(re.findall(r"(?m)^error\[(\w+)\]", report), [code], report)
                self.assertIn(phrase, report)
                line = text.split("//!")[0].rstrip().count("\n") + 1
                self.assertEqual(re.search(r"--> example.qpn:(\d+)", report)[1], str(line), report)

    def test_independent_mistakes_are_all_reported_once(self):
        path = self.write(
            "several.qpn",
            """var A, B : bit;
            net first : |- A * B { A = flip(2); B = mesure(zero()); }
            net loop : |- A { for i in 0..9 { A ~ cpt [1, 1]; } }
            net caller : |- A * B { A, B = first(); }
            const c = 1 +;
            const d = c + 1;
            net clone : |- A * B { q = zero(); A = measure(q); B = measure(q); C = flip(3); }
            query caller;""",
        )
        report = self.report(path, status=1)
        found = sorted((error["line"], error["code"]) for error in report["diagnostics"])
        self.assertEqual(
            found, [(2, "qcpt"), (2, "unbound"), (3, "qcpt"), (5, "syntax"), (7, "linearity"), (7, "qcpt")]
        )
        self.assertEqual(report["results"], [])
