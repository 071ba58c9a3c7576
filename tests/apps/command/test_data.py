"""Records: `--data`, and imported files."""

import csv
import gzip
import io
import itertools
import math
import random

from harness import CommandTest

NET = """var D, A, B : bit; var C : {lo, mid, hi};
net n : D |- A * B * C {
  A = flip(0.2 + 0.5 * D);
  B = flip(if A then 0.9 else 1e-20);
  C ~ cpt if B then [0.1, 0.2, 0.7] else [0.6, 0.4, 0];
}
"""
LABELS = ["lo", "mid", "hi"]


def probability(cells):
    """By going through every world."""
    total = 0
    for a, b, c in itertools.product((0, 1), (0, 1), range(3)):
        if all(cells.get(name) in (None, value) for name, value in [("A", a), ("B", b), ("C", LABELS[c])]):
            p_a, p_b = 0.2 + 0.5 * cells["D"], 0.9 if a else 1e-20
            total += (p_a if a else 1 - p_a) * (p_b if b else 1 - p_b) * ([0.6, 0.4, 0], [0.1, 0.2, 0.7])[b][c]
    return total


class Data(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("n.qpn", NET)
        draw = random.Random(1).choice
        self.rows = [
            {"id": i, "D": draw([0, 1]), "A": draw([0, 1, None]), "B": draw([0, 1, None]), "C": draw([*LABELS, None])}
            for i in range(150)
        ]
        text = io.StringIO()
        writer = csv.DictWriter(text, list(self.rows[0]))
        writer.writeheader()
        writer.writerows(self.rows)
        self.write("r.csv.gz", gzip.compress(text.getvalue().encode()))

    def posterior(self, row):
        evidence = probability({**row, "A": None})
        return [probability({**row, "A": a}) / evidence for a in (0, 1)] if evidence else None

    def test_each_form_agrees_with_enumeration(self):
        queries = ["P(A | record)", "logP(record)", "E(A + 1 | record)", "map(A | record)", "marginals(record)"]
        queries += ['P(A > 0 | record) * table(record, "id")', "P(C = hi | record, do(B = 1))"]
        report = self.report("n.qpn", "--data", "r.csv.gz", *(f"--query={query}" for query in queries))
        answers = zip(*(result["records"] for result in report["results"]), strict=True)
        for row, (table, log, mean, best, marginals, scaled, set_b) in zip(self.rows, answers, strict=True):
            posterior, whole = self.posterior(row), probability(row)
            self.assert_near(table, posterior)
            self.assert_near(log, [math.log(whole)] if whole else None)
            self.assert_near(mean, posterior and [1 + posterior[1]])
            self.assert_near(best, posterior and {"A": int(posterior[1] > posterior[0])})
            self.assertEqual(marginals is None, whole == 0)
            self.assert_near(scaled, posterior and [posterior[1] * row["id"]])
            self.assert_near(set_b, [0.7])

    def test_whole_blocks_are_answered_as_single_records_are(self):
        forms = ["P(A, B | {})", "P(A = 1 | {})", "logP(A | {})", "logP({})", "P({})", "map(A, C | {})"]
        forms += ["P(A | {}, B = 1)", "logP({} | A = 1)", "P(B | {}, A ~ [1, 3])", "P(C | {}, do(A = 0))"]
        forms += ["P({} | do(A = 0))", "P({0} | {0})", "P(A | {0}, {0})", "P({0}, {0}, B = 0)", "P(A, {})"]
        # In parentheses, the word is an expression like any other.
        queries = [f"--query={form.format(word)}" for form in forms for word in ("record", "(record)")]
        results = self.report("n.qpn", "--data", "r.csv.gz", *queries)["results"]
        for whole, single in zip(results[::2], results[1::2], strict=True):
            self.assert_near(whole["records"], single["records"])

    def test_threads_read_and_write_in_order(self):
        # Many columns make the blocks short.
        header, filler = "D,A,id" + "," * 130, "," * 130
        lines = [f"{i % 2},{i % 3 % 2},{i}{filler}" for i in range(4200)]
        self.write("r.csv", "\n".join([header, *lines, ""]))
        scoring = ["n.qpn", "--data", "r.csv", "-q", "P(record)", "--threads", "2"]
        wanted = [[probability({"D": i % 2, "A": i % 3 % 2})] for i in range(6)]
        self.assert_near(self.report(*scoring)["results"][0]["records"], wanted * 700)
        _, *rows = csv.reader(self.qpnc(*scoring, "--format", "csv").stdout.splitlines())
        self.assertEqual([int(row[0]) for row in rows], list(range(4200)))
        self.assert_near([[float(row[-1])] for row in rows], wanted * 700)
        self.write("r.csv", "\n".join([header, *lines[:2100], "0,1", *lines[:10]]))
        self.assertEqual(self.report(*scoring, status=1)["diagnostics"][0]["line"], 2102)

    def test_a_program_gives_the_same(self):
        self.write(
            "p.qpn",
            NET + 'import "r.csv.gz" as rows; query n : sum(table(rows[0..3], "ID"));'
            "for r in rows { query n : P(A = 1 | r); }",
        )
        report = self.report("p.qpn")
        total, *results = report["results"]
        self.assertEqual(total["values"], [3])
        for row, result in zip(self.rows, results, strict=True):
            self.assertEqual((result["sweep"], result["columns"]), ({"r": row["id"]}, {"id": str(row["id"])}))
            self.assert_near(result["values"], [(self.posterior(row) or [None, None])[1]])
        self.assertEqual([each["severity"] for each in report["diagnostics"]], ["note", "warning"])

    def test_csv_has_a_row_for_each_record(self):
        self.write("r.csv", 'note,D,B,C\n=1+1,0,1,\n"a,b",0,0,hi\n-5,1,,\n')
        done = self.qpnc("n.qpn", "--data", "r.csv", "-q", "P(A | record)", "-q", "map(A | record)", "--format", "csv")
        header, *rows = csv.reader(io.StringIO(done.stdout))
        self.assertEqual(header[:4], ["note", "P(A | record)[A = 0]", "P(A | record)[A = 1]", "map(A | record)[A]"])
        self.assertEqual([row[0] for row in rows], ["'=1+1", "a,b", "-5"])
        self.assertEqual(rows[1][1:], ["", "", "", ""])
        self.assert_near([float(cell) for cell in rows[2][1:]], [0.3, 0.7, 1, 0.7])
        self.assertIn("1 record is impossible", done.stderr)
        self.assertIn("a column that is no name of the net: `note`", done.stderr)
        self.assertIn("2       -5    0.3", self.qpnc("n.qpn", "--data", "r.csv", "-q", "P(A | record)").stdout)

    def test_a_column_with_no_heading_passes_through_only_if_it_has_text(self):
        self.write("r.csv", ",D,,note,\n,1,,a,\n7,0,,b,\n")
        done = self.qpnc("n.qpn", "--data", "r.csv", "-q", "logP(record)", "--format", "csv")
        self.assertEqual(
            [row[:-1] for row in csv.reader(io.StringIO(done.stdout))], [["", "note"], ["", "a"], ["7", "b"]]
        )

    def test_mistakes_lose_nothing(self):
        path = self.write("r.csv", "D,C\n0,lo\n1,midd\n")
        error = self.report("n.qpn", "--data", "r.csv", "-q", "logP(record)", status=1)["diagnostics"][0]
        self.assertEqual((error["code"], error["line"], error["hints"]), ("import", 3, ["did you mean `mid`?"]))
        self.write("r.csv", "D,C\n0,lo\n")
        self.qpnc("n.qpn", "--data", "r.csv", "-q", "logP(record)", "-o", "r.csv", status=1)
        self.assertEqual(path.read_text(), "D,C\n0,lo\n")
        self.write("r.csv", "D,C\n0,lo\n1,lo\n")
        for query, phrase in [
            ('P([A, B][table(record, "D")] | record)', "over other names for one record"),
            ("record", "is no answer itself"),
            ("sample(1 | record)", "no row of values for each record"),
            ('table(record, "E")', "has no column `E`"),
        ]:
            report = self.report("n.qpn", "--data", "r.csv", "-q", query, "-q", "P(record)", status=1)
            self.assertIn(phrase, report["diagnostics"][0]["message"])
            self.assertEqual(len(report["results"]), 1)
        self.write("r.csv", "D" + "," * 1_000_000 + "\n")
        report = self.report("n.qpn", "--data", "r.csv", "-q", "P(record)", status=1)
        self.assertIn("more than a million cells", report["diagnostics"][0]["message"])
        self.assertEqual(report["diagnostics"][0]["code"], "limit")
