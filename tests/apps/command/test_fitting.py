"""Fits, against counts, closed forms and an EM of this file's own."""

import itertools
import math
import random

from harness import CommandTest

CHAIN = """
var A, B, C : bit;
net chain : |- A * B * C {
  A ~ cpt [0.6, 0.4];
  B ~ cpt [[0.7, 0.3], [0.2, 0.8]][A];
  C ~ cpt [[0.9, 0.1], [0.4, 0.6]][B];
}
"""
START = [[[0.6, 0.4]], [[0.7, 0.3], [0.2, 0.8]], [[0.9, 0.1], [0.4, 0.6]]]


def em(records, prior):
    """Plain EM on the chain by enumeration. Gives the log-likelihood and the tables."""
    tables = START
    for _ in range(3000):
        counts = [[[prior, prior] for _ in table] for table in tables]
        total = 0
        for record, count in records.items():
            fits = [
                w
                for w in itertools.product((0, 1), repeat=3)
                if all(c in ("", v) for c, v in zip(record, w, strict=True))
            ]
            weights = [tables[0][0][a] * tables[1][a][b] * tables[2][b][c] for a, b, c in fits]
            total += count * math.log(sum(weights))
            for (a, b, c), weight in zip(fits, weights, strict=True):
                for k, (row, outcome) in enumerate([(0, a), (a, b), (b, c)]):
                    counts[k][row][outcome] += count * weight / sum(weights)
        before, tables = tables, [[[n / sum(row) for n in row] for row in table] for table in counts]
        if all(
            abs(x[0] - y[0]) < 1e-11 for x, y in zip(itertools.chain(*before), itertools.chain(*tables), strict=True)
        ):
            break
    return total, tables


class Fitting(CommandTest):
    def fit(self, data, text, status=0):
        self.write("data.csv", data)
        report = self.report(self.write("fit.qpn", 'import "data.csv" as data;\n' + text), status=status)
        return report["diagnostics"][0] if status else report["results"]

    def test_each_start_finds_the_rate_of_a_rare_event(self):
        self.write("data.csv", "A,count\n0,1e7\n1,1\n")
        net = 'import "data.csv" as data; var A : bit; net coin(p) : |- A { A = flip(p); }\n'
        for unknown in ["p in [0, 1]", "p = 0.1"]:
            with self.subTest(unknown):
                report = self.report(
                    self.write("fit.qpn", f"{net}fit coin(p) to data for {unknown} with restarts = 4;")
                )
                self.assertEqual(report["diagnostics"], [])
                self.assertEqual(report["results"][0]["reached"], 4)
                self.assertAlmostEqual(report["results"][0]["at"]["p"] / 1e-7, 1, delta=1e-3)

    def test_a_likelihood_keeps_its_digits_where_records_are_all_but_certain(self):
        coin = "var A : bit; net coin(p) : |- A { A = flip(p); }\n"
        for data, command, expected in [
            ("A,count\n0,1e14\n1,1\n", "fit coin(0.3) to data for tables;", math.log(1e-14) - 1),
            ("A,count\n0,1000\n", "fit coin(p) to data for p in [1e-15, 1];", -1e-12),
            ("A,count\n0,1000\n", "fit coin(0.3) to data for tables with prior = 1e-12;", -1e-12),
        ]:
            with self.subTest(command):
                self.assertAlmostEqual(self.fit(data, coin + command)[0]["values"][0] / expected, 1, delta=1e-7)

    def test_em_agrees_with_enumeration(self):
        for seed, missing, prior in [(1, 0, 0), (2, 0.3, 0), (3, 0.5, 0.5)]:
            with self.subTest(seed):
                draw = random.Random(seed)
                records = {}
                for _ in range(300):
                    a = int(draw.random() < 0.3)
                    b = a ^ (draw.random() < 0.25)
                    record = tuple("" if draw.random() < missing else v for v in (a, b, b ^ (draw.random() < 0.1)))
                    records[record] = records.get(record, 0) + 1
                data = "A,B,C,count\n" + "".join(",".join(map(str, (*r, n))) + "\n" for r, n in records.items())
                total, tables = em(records, prior)
                # A constraint that is never felt makes the fit follow the gradient.
                for given in ("", "given P(A = 1) <= 2"):
                    found, row = self.fit(
                        data,
                        f"{CHAIN}fit chain to data for tables {given} with prior = {prior}, restarts = 1"
                        " { query chain : P(C = 1 | B = 0); }",
                    )
                    self.assertAlmostEqual(found["values"][0], total, delta=1e-4)
                    self.assertAlmostEqual(row["values"][0], tables[2][0][1], delta=1e-5)

    def test_an_impossible_record_counts_and_an_unreached_row_stays(self):
        found, table = self.fit(
            "A,B\n0,0\n0,1\n0,1\n0,0\n0,1\n",
            """var A, B : bit;
               net pair : |- A * B { A = flip(0.5); B ~ cpt [[1, 0], [0.25, 0.75]][A]; }
               fit pair to data for tables { query pair : P(B = 1 | do(A)); }""",
        )
        self.assert_near(found["values"], [2 * math.log(0.4) + 3 * math.log(0.6)])
        self.assert_near(table["values"], [0.6, 0.75])

    def test_a_declared_box_is_one_table_under_a_condition_too(self):
        _, bias = self.fit(
            "K,A,B\n0,1,0\n1,1,1\n1,0,1\n1,0,0\n",
            """var K, A, B : bit;
               box coin : |- A = cpt [0.5, 0.5];
               net two : K |- A * B { A = coin(); if K { B = coin(); } else { B = 0; } }
               fit two to data for tables { query coin : P(A = 1); }""",
        )
        self.assert_near(bias["values"], [4 / 7])

    def test_a_learned_network_is_saved_with_its_likelihood(self):
        self.write("data.csv", "id,A,B,C\n1,0,0,1\n2,1,,1\n3,1,1,0\n4,0,1,\n5,0,0,0\n")
        model = self.write("chain.qpn", CHAIN)
        report = self.report(model, "--fit", "data.csv", "--prior", "1", "-q", "P(A = 1)")
        self.assert_near(report["results"][1]["values"], [3 / 7])
        self.assertIn("`id`", report["diagnostics"][0]["message"])
        likelihood = "logP(A=0, B=0, C=1) + logP(A=1, C=1) + logP(A=1, B=1, C=0) + logP(A=0, B=1) + logP(A=0, B=0, C=0)"
        for name in ("learned.bif", "learned.qpn"):
            self.qpnc(model, "--fit", "data.csv", "--prior", "1", "-o", name)
            self.assert_near(
                self.report(name, "-q", likelihood)["results"][0]["values"], report["results"][0]["values"]
            )
        self.qpnc(model, "--fit", "data.csv", "-o", "data.csv", status=1)
        self.assertTrue((self.folder / "data.csv").read_text().startswith("id,"))

    def test_standard_errors_follow_the_binomial(self):
        (found,) = self.fit(
            "X,Y,Z,count\n1,,,30\n0,,,70\n,1,,3\n,0,,9999997\n,,0,50\n",
            """var X, Y, Z : bit;
               net three(p, r, z, u) : |- X * Y * Z { X = flip(p[0] * p[1]); Y = flip(r); Z = flip(z); }
               fit three([p, 1], r, z, u) to data for p in [0, 1], r = 0 in [0, 1], z in [0, 1], u = [1] with restarts = 2;""",
        )
        self.assertAlmostEqual(found["errors"]["p"], math.sqrt(0.3 * 0.7 / 100), delta=1e-6)
        self.assertAlmostEqual(found["at"]["r"] / 3e-7, 1, delta=1e-4)
        self.assertAlmostEqual(found["errors"]["r"] / (math.sqrt(3) / 1e7), 1, delta=1e-3)
        self.assert_near(found, {"at": {"z": 0, "u": [1]}, "errors": {"z": None, "u": [None]}})

    def test_a_constraint_narrows_the_errors(self):
        (found,) = self.fit(
            "X,Y,count\n1,,30\n0,,70\n,1,50\n,0,50\n",
            """var X, Y : bit;
               net two(p, r) : |- X * Y { X = flip(p); Y = flip(r); }
               fit two(p, r) to data for p in [0, 1], r in [0, 1] given p == r with restarts = 1;""",
        )
        self.assertAlmostEqual(found["at"]["p"], 0.4, delta=1e-7)
        self.assertAlmostEqual(found["errors"]["r"], math.sqrt(0.4 * 0.6 / 200), delta=1e-5)

    def test_a_start_whose_slope_overflows_is_left(self):
        (found,) = self.fit(
            "A,count\n1,30000\n0,50000\n",
            "var A : bit; net coin : |- A { A = flip(1e-305); } fit coin to data for tables with restarts = 1;",
        )
        self.assertAlmostEqual(found["values"][0], 30000 * math.log(0.375) + 50000 * math.log(0.625), delta=1e-6)

    def test_a_column_may_be_an_argument(self):
        rows = [
            f"{t},{m},{1000 * (math.sin(0.35 * t) if m else math.cos(0.35 * t)) ** 2}"
            for t in (0.5, 1, 2.5)
            for m in (0, 1)
        ]
        (found,) = self.fit(
            "Delay,M,count\n" + "\n".join(rows),
            """var M : bit;
               net rabi(ω, t) : |- M { M = measure(rx(ω * t, zero())); }
               fit rabi(ω, delay) to data for ω = 0.5 in [0, 1] with restarts = 1;""",
        )
        self.assertAlmostEqual(found["at"]["ω"], 0.7, delta=1e-7)
        self.assertAlmostEqual(found["errors"]["ω"], 1 / math.sqrt(1000 * (0.25 + 1 + 6.25)), delta=1e-6)

    def test_a_state_is_found_from_exact_frequencies(self):
        bloch = {"x": 0.3, "y": -0.5, "z": 0.6}
        rows = [f"{axis},{m},{500 * (1 + (-1) ** m * r)}" for axis, r in bloch.items() for m in (0, 1)]
        _, vector = self.fit(
            "Axis,M,count\n" + "\n".join(rows),
            """import std.states;
               var Axis : {x, y, z}; var M : bit; var q : qubit;
               net lab(net S) : Axis |- M { M = observe(match Axis { x => PauliX, y => PauliY, z => PauliZ }, S()); }
               fit lab(S) to data for box S : |- q { query S : bloch_vector(state(q)); }""",
        )
        for got, wanted in zip(vector["values"][0], bloch.values(), strict=True):
            self.assertAlmostEqual(got, wanted, delta=1e-6)

    def test_mistakes_name_their_cause(self):
        nets = """var A, B : bit; var q : qubit;
                  net copy(p) : |- A * B { A = flip(p); B = A; }
                  net wide(n) : |- A * B[0..n] { A = flip(0.5); B[0..n] = flip(0.5); }
                  net reads : B |- A { A = flip(0.5); }
                  net takes : q |- A { discard q; A = flip(0.5); }\n"""
        for data, text, code, phrase in [
            ("A,B\n0,0\n0,1\n", "fit copy(0.5) to data for tables;", "impossible", "record 2 of"),
            ("A,B\n0,0\n0,1\n", "fit copy(p) to data for p in [0, 1];", "impossible", "record 2 of"),
            ("A\n0\n", "fit reads to data for tables;", "import", "no column for `B`"),
            ("A\n0\n", "fit takes to data for tables;", "query", "quantum input"),
            ("A,count\n0,0\n", "fit copy(0.5) to data for tables;", "import", "no record"),
            ("A\n0\n", "fit copy(p) to data for p in [0, 1] with prior = 1;", "query", "`prior`"),
            ("A\n0\n", "fit copy(r) to data for p in [0, 1];", "unbound", "`r`"),
            ("A,n\n0,1\n1,2\n", "fit wide(n) to data for tables;", "query", "may not change"),
            ("A\n0\n", "fit copy(0.5) to 3 for tables;", "value", ""),
        ]:
            with self.subTest(text):
                error = self.fit(data, nets + text, status=1)
                self.assertEqual(error["code"], code, error)
                self.assertIn(phrase, error["message"])
