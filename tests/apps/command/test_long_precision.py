"""Rare events in nets so wide that a look in 256 bits takes a while. The sanitizers' preset leaves them out."""

from math import cos, e, log2, sin

from harness import About, CommandTest

NETS = """
import std.gates;
import std.info;
import std.noise;
var q, a, b : qubit;
var M, F, G : bit;

// A circuit and its inverse, which change nothing, but which no planner can see through.
net echo(n) : q[0..n] |- q'[0..n] {
  for d in 0..6 {
    for i in 0..n { q[i] = ry(0.3 + 0.37 * d + 0.11 * i, q[i]); }
    for i in 0..n { q[i], q[(i + d + 1) % n] = cx(q[i], q[(i + d + 1) % n]); }
  }
  for d in 0..6 {
    for j in 0..n { q[n - 1 - j], q[(n + 5 - j - d) % n] = cx(q[n - 1 - j], q[(n + 5 - j - d) % n]); }
    for i in 0..n { q[i] = ry(-(0.3 + 0.37 * (5 - d) + 0.11 * i), q[i]); }
  }
  for i in 0..n { q'[i] = q[i]; }
}
net turned(t) : |- q[0..15] {
  q[0..15] = zero();
  for i in 0..3 { q[i] = ry(t, q[i]); }
  q[0..15] = echo(15, q[0..15]);
}
net noisy(t) : |- q[0..8] {
  q[0..8] = zero();
  for k in 0..4 {
    for i in 0..8 { q[i], q[(i + 1) % 8] = rzz(0.3, bit_flip(t / 4, q[i]), q[(i + 1) % 8]); }
  }
  q[0..8] = echo(8, q[0..8]);
}
"""
# F and b are 1 where the first three qubits all are.
ENDS = """
net read(t) : |- M[0..{n}] * F * G {{
  q[0..{n}] = {source}(t);
  for i in 0..{n} {{ M[i] = measure(q[i]); }}
  F = M[0] and M[1] and M[2];
  G = F and not M[5];
}}
net left(t) : |- a * b {{
  q[0..{n}] = {source}(t);
  q[0], q[1], a = ccx(q[0], q[1], zero());
  a, q[2], b = ccx(a, q[2], zero());
  for i in 0..{n} {{ discard q[i]; }}
}}
"""


def entropy(rare):
    return rare * log2(e / rare)


class WideNets(CommandTest):
    def check(self, source, n, cases):
        queries = "".join(f"query {query};\n" for query in cases)
        path = self.write("wide.qpn", NETS + ENDS.format(source=source, n=n) + queries)
        for result, (query, wanted) in zip(self.report(path)["results"], cases.items(), strict=True):
            with self.subTest(query):
                self.assert_near(result, wanted if isinstance(wanted, dict) else {"values": [About(wanted)]})

    def test_small_angles_leave_a_rare_event(self):
        one = sin(0.0005) ** 2
        rare, slope = one**3, 3 * one**2 * sin(0.0005) * cos(0.0005)
        cases = {
            "read(0.001) : 1 - P(F = 0)": rare,
            "read(0.001) : logP(F = 0, M[7] = 0)": -rare,
            "read(0.001) : P(M[3] | F = 0)": {"log_evidence": About(-rare)},
            "read(0.001) : derivative(P(F = 0), t)": -slope,
            "left(0.001) : H(b)": entropy(rare),
            "read(0.03) : P(M[0] = 1, M[1] = 1) - 0.9999999 * P(M[1] = 1, M[2] = 1)": 1e-7 * sin(0.015) ** 4,
        }
        self.check("turned", 15, cases)

    def test_weak_noise_leaves_a_rare_event(self):
        # Four flips of a quarter each.
        rare = (1e-7 * (1 - 0.75e-7)) ** 3
        cases = {
            "read(1e-7) : E(F)": rare,
            "read(1e-7) : I(F; G)": entropy(rare),
            "left(1e-7) : E(1 - PauliZ[b])": 2 * rare,
            "left(1e-7) : E(PauliZ[a] - PauliZ[a] * PauliZ[b])": -2 * rare,
        }
        self.check("noisy", 8, cases)

    def test_certain_events_and_pure_states_need_no_wider_numbers(self):
        for query in (
            "read(0) : 1 - P(F = 0, M[5] = 0)",
            "read(0) : logP(F = 0, M[7] = 0)",
            "read(0) : derivative(P(F = 0), t)",
            "left(0) : 1 - E(PauliZ[b])",
            "turned(0.3) : H(q[0])",
            "turned(0.3) : I(q[0]; q[1..9])",
        ):
            with self.subTest(query):
                path = self.write("wide.qpn", NETS + ENDS.format(source="turned", n=15) + f"query {query};")
                self.assertEqual(self.report(path)["results"][0]["values"], [0])
                self.assertNotIn("256 bits", self.qpnc(path, "--explain").stderr)

    def test_a_zero_that_cannot_be_confirmed_is_an_error(self):
        query = "query turned(0.3) : 1 - fidelity(state(q[0..8]), state(q[0..8]));"
        error = self.report(self.write("wide.qpn", NETS + query), status=1)["diagnostics"][0]
        self.assertEqual(error["code"], "imprecise")
        self.assertIn("too large for wider numbers", error["message"])
