"""Expressions over forms on random noisy codes, against exact fractions.

Basis states stay basis states under `cx`, `bit_flip` and `amplitude_damp`, so the oracle is a Markov chain on three bits.
"""

import random
from collections import defaultdict
from decimal import Decimal, localcontext
from fractions import Fraction

from harness import About, CommandTest

FORMS = {
    "P(M[0] = 0, M[1] = 0, M[2] = 0)": lambda mean: mean(lambda m: sum(m) == 0),
    "P(F = 0)": lambda mean: mean(lambda m: sum(m) < 2),
    "P(M[0] = 0 | M[1] = 0, M[2] = 0)": lambda mean: mean(lambda m: sum(m) == 0) / mean(lambda m: m[1] + m[2] == 0),
    "P(M[0] == M[1])": lambda mean: mean(lambda m: m[0] == m[1]),
    "E(prod([1 - 2 * M[k] for k in 0..3]))": lambda mean: mean(lambda m: (-1) ** sum(m)),
    "E(M[0] * M[2])": lambda mean: mean(lambda m: m[0] * m[2]),
    "E(PauliZ[a] * PauliZ[b])": lambda mean: mean(lambda m: (-1) ** (m[0] + m[1])),
    "E(1 - PauliZ[a])": lambda mean: mean(lambda m: 2 * m[0]),
    "H(M[0], M[1])": lambda mean: sum(surprise(mean(lambda m, v=v: 2 * m[0] + m[1] == v)) for v in range(4)),
}


def surprise(p):
    with localcontext(prec=150):
        x = Decimal(p.numerator) / p.denominator
        return Fraction(-x * x.ln() / Decimal(2).ln())


def mean_under(steps, p):
    weights = {(0, 0, 0): Fraction(1)}
    for box, i, j in steps:
        after = defaultdict(Fraction)
        for bits, weight in weights.items():
            chance = {"cx": bits[j], "bit_flip": p, "amplitude_damp": p * bits[i]}[box]
            after[bits] += weight * (1 - chance)
            after[(*bits[:i], 1 - bits[i], *bits[i + 1 :])] += weight * chance
        weights = after
    return lambda function: sum(weight * function(bits) for bits, weight in weights.items())


def echo(chooser):
    """Clifford gates on 40 qubits and their inverses, which leave only the stabilizer method."""
    pairs = [chooser.sample(range(40), 2) for _ in range(400)]
    gates = [gate for i, j in pairs for gate in (f"q[{i}] = h(q[{i}]);", f"q[{i}], q[{j}] = cx(q[{i}], q[{j}]);")]
    return gates + gates[::-1]


def program(steps, more):
    boxes = [
        f"q[{j}], q[{i}] = cx(q[{j}], q[{i}]);" if box == "cx" else f"q[{i}] = {box}(p, q[{i}]);" for box, i, j in steps
    ]
    return f"""
var q, a, b : qubit;
var M, F : bit;
net code(p) : |- M[0..3] * F * a * b {{
  q[0..40] = zero();
  {" ".join(boxes + more)}
  q[0], a = cx(q[0], zero());
  q[1], b = cx(q[1], zero());
  for i in 0..3 {{ M[i] = measure(q[i]); }}
  for i in 3..40 {{ discard q[i]; }}
  F = M[0] + M[1] + M[2] >= 2;
}}
"""


class Expressions(CommandTest):
    def test_what_is_left_of_a_form_has_its_digits(self):
        for seed, text in enumerate(["1e-20", "1e-14", "1e-9", "0.25"] * 4):
            chooser, p = random.Random(seed), Fraction(text)
            boxes = ["bit_flip"] * 70 + ["cx"] * 6 + ["amplitude_damp"] * (seed // 4 % 2)
            steps = [(box, *chooser.sample(range(3), 2)) for box in chooser.sample(boxes, len(boxes))]
            mean, wanted = mean_under(steps, p), {}
            for form, function in FORMS.items():
                value = function(mean)
                nearest = round(value * 8) / Fraction(8)
                wanted[f"{form} - {float(nearest)}"] = value - nearest
            queries = "".join(f"query code({text}) : {query};" for query in wanted)
            path = self.write("code.qpn", program(steps, echo(chooser) if seed >= 8 else []) + queries)
            for result, (query, value) in zip(self.report(path)["results"], wanted.items(), strict=True):
                with self.subTest(seed=seed, query=query):
                    if result["values"] != [0] or abs(value) > 1e-28:
                        self.assert_near(result["values"], [About(float(value))])
