"""Differences that the rounding of a net's tables would decide, at each point of sweeps, against exact fractions."""

import itertools
import math
import random
from fractions import Fraction

from harness import About, CommandTest

ENTRIES = {
    "p": lambda p: p,
    "p / (1 + p)": lambda p: p / (1 + p),
    "1 - (1 - p)^3": lambda p: 1 - (1 - p) ** 3,
    "(1 - p)^2": lambda p: (1 - p) ** 2,
    "0.3 + p": lambda p: Fraction(3, 10) + p,
    "0.7 - 0.7 * p": lambda p: Fraction(7, 10) * (1 - p),
    "1 / 3": lambda p: Fraction(1, 3),
}
EVENTS = {
    "X[2] = 1": lambda x: x[2] == 1,
    "X[1] = 0": lambda x: x[1] == 0,
    "X[0] == X[2]": lambda x: x[0] == x[2],
    "X[0] + X[1] + X[2] >= 2": lambda x: sum(x) >= 2,
}
POINTS = ["0.1", "0.03", "0.002", "1e-4", "2e-5", "2e-6", "1e-7", "3e-9", "1e-11", "1e-13"]
STEP = Fraction(1, 10**60)


def conditional(entries, event, given):
    """As a function of p, in a chain of three bits with these five entries."""

    def at(p):
        chances = [ENTRIES[entry](p) for entry in entries]
        weights = {}
        for x in itertools.product((0, 1), repeat=3):
            ones = (chances[0], chances[1 + x[0]], chances[3 + x[1]])
            weights[x] = math.prod(one if bit else 1 - one for bit, one in zip(x, ones, strict=True))
        possible = {x: weight for x, weight in weights.items() if EVENTS[given](x)}
        return sum(weight for x, weight in possible.items() if EVENTS[event](x)) / sum(possible.values())

    return at


class ExactTables(CommandTest):
    def test_what_is_left_beside_a_limit_has_its_digits(self):
        for seed in range(40):
            chooser = random.Random(seed)
            a, b, c, d, e = entries = chooser.choices(list(ENTRIES), k=5)
            event, given = chooser.sample(list(EVENTS), 2)
            form = conditional(entries, event, given)
            limit = form(STEP).limit_denominator(10**8)
            left = f"P({event} | {given}) - {limit.numerator} / {limit.denominator}"
            path = self.write(
                "chain.qpn",
                f"""var X : bit;
                net chain(p) : |- X[0..3] {{
                  X[0] = flip({a});
                  X[1] = flip(if X[0] then {c} else {b});
                  X[2] = flip(if X[1] then {e} else {d});
                }}
                for p in [{", ".join(POINTS)}] {{ query chain(p) : {left}; query chain(p) : derivative({left}, p); }}
                """,
            )
            wanted = []
            for p in map(Fraction, POINTS):
                wanted += [form(p) - limit, (form(p + STEP) - form(p - STEP)) / (2 * STEP)]
            for place, (result, value) in enumerate(zip(self.report(path)["results"], wanted, strict=True)):
                with self.subTest(seed=seed, place=place):
                    if result["values"] != [0] or abs(value) > 1e-30:
                        self.assert_near(result["values"], [About(float(value))])
