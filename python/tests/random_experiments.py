"""Random programs that mix features, each with a simulator in NumPy that follows every outcome in turn."""

import functools
import itertools
import random

import numpy as np

X, Y, Z = np.array([[0, 1], [1, 0]]), np.array([[0, -1j], [1j, 0]]), np.diag([1, -1])
ONE = np.eye(2)
HADAMARD = (X + Z) / np.sqrt(2)
# The angle a and the rate p at which questions are asked.
POINT = np.array([0.8, 0.15])
SPARE, COINS = 24, 9


def turn(axis, angle):
    return np.cos(angle / 2) * ONE - 1j * np.sin(angle / 2) * axis


def mixture(*pairs):
    return [np.sqrt(weight) * matrix for weight, matrix in pairs]


# The text of a net on one qubit, and its Kraus operators for the angle a and the rate p.
CLIFFORD = {
    "h": lambda a, p: [HADAMARD],
    "s": lambda a, p: [np.diag([1, 1j])],
    "x": lambda a, p: [X],
    "z": lambda a, p: [Z],
    "bit_flip(p)": lambda a, p: mixture((1 - p, ONE), (p, X)),
    "phase_flip(p / 2)": lambda a, p: mixture((1 - p / 2, ONE), (p / 2, Z)),
    "depolarize(p)": lambda a, p: mixture((1 - 3 * p / 4, ONE), (p / 4, X), (p / 4, Y), (p / 4, Z)),
}
GENERAL = CLIFFORD | {
    "ry(a)": lambda a, p: [turn(Y, a)],
    "rx(a * a + p)": lambda a, p: [turn(X, a * a + p)],
    "rz(2 * a)": lambda a, p: [turn(Z, 2 * a)],
    "amplitude_damp(p)": lambda a, p: [np.diag([1, np.sqrt(1 - p)]), np.sqrt(p) * np.array([[0, 1], [0, 0]])],
}


class Experiment:
    """`net lab(a, p) : |- M[0..bits] * q[0..qubits]`, whose qubits start in an imported circuit.

    Two kinds give the engine a wide net, and the simulator a narrow one. A "stabilizer" one is Clifford, and its circuit
    entangles the qubits with many more and then undoes that. A "sliced" one adds to M[0] a tangled bit that is always 0.
    """

    def __init__(self, seed, kind):
        self.random = random.Random(seed)
        self.is_clifford = kind == "stabilizer"
        self.qubits, self.bits = self.random.randint(2, 3), 0
        self.channels = CLIFFORD if self.is_clifford else GENERAL
        steps = [self.noise(), self.measurement(), self.coin()]
        for _ in range(self.random.randint(4, 9)):
            steps.append(self.random.choice([self.noise, self.measurement, self.coin, self.branch, self.gate])())
        steps.append(self.measurement())
        if kind == "sliced":
            text, step = steps[1]
            steps[1] = f"{self.tangle()}\n{text.replace('M[0]', 'Read')} M[0] = Read xor Tangled;", step
        self.steps, self.last, self.known = [step for _, step in steps], self.bits - 1, {}
        self.query = (
            f"P(M[{self.last}] = 1 | M[0] = 0, do(M[1] = 1)) + E(PauliZ[q[0]] * PauliZ[q[1]] + PauliX[q[1]] | M[1] = 1)"
        )
        start = "h q[0];" if self.is_clifford else "ry(theta) q[0];"
        self.circuit = f'OPENQASM 3; include "stdgates.inc"; input float theta; qubit[{self.qubits}] q;\n'
        self.circuit += f"{start} cx q[0], q[1];\n{self.detour() if self.is_clifford else ''}"
        others = (f", spare[0..{SPARE}]", f" discard spare[0..{SPARE}];") if self.is_clifford else ("", "")
        self.text = f"""import "start.qasm" as start;
import std.states;
var M : bit; var q : qubit;
net twice(net F) : q |- q' {{ q' = F(F(q)); }}
net lab(a, p) : |- M[0..{self.bits}] * q[0..{self.qubits}] {{
q[0..{self.qubits}]{others[0]} = start(a);{others[1]}
{chr(10).join(text for text, _ in steps)}
}}
"""

    def tangle(self):
        """Each product of two coins is added twice."""
        pairs = [*itertools.combinations(range(COINS), 2)] * 2
        self.random.shuffle(pairs)
        sums = " ".join(f"Tangled = Tangled xor (C[{i}] and C[{j}]);" for i, j in pairs)
        return f"C[0..{COINS}] = flip(p); Tangled = flip(0); {sums}"

    def detour(self):
        names, gates = [f"q[{i}]" for i in range(self.qubits)] + [f"spare[{i}]" for i in range(SPARE)], []
        for _ in range(4):
            self.random.shuffle(names)
            gates += [f"{self.random.choice(['h', 'sx'])} {q};" for q in names]
            gates += [f"cz {c}, {t};" for c, t in itertools.pairwise(names)]
        return "\n".join([f"qubit[{SPARE}] spare;", *gates, *(f"inv @ {gate}" for gate in reversed(gates))])

    def on(self, qubit, matrix):
        before, after = np.eye(2**qubit), np.eye(2 ** (self.qubits - 1 - qubit))
        return np.einsum("ab,cd,ef->acebdf", before, matrix, after).reshape(2**self.qubits, -1)

    def controlled(self, control, target):
        return self.on(control, np.diag([1, 0])) + self.on(control, np.diag([0, 1])) @ self.on(target, X)

    # Each kind of step gives its text, and a function from the point and the bits read so far to a list of
    # outcomes, each with its new bits and its Kraus operators.

    def noise(self, names=None):
        name, qubit = self.random.choice(names or [*self.channels]), self.random.randrange(self.qubits)
        is_twice = self.random.random() < 0.3
        call = f"twice({name}, " if is_twice else f"{name[:-1]}, " if "(" in name else f"{name}("

        def step(point, seen):
            own = self.channels[name](*point)
            return [((), [self.on(qubit, k) for k in ([k @ j for k in own for j in own] if is_twice else own)])]

        return f"q[{qubit}] = {call}q[{qubit}]);", step

    def gate(self):
        c, t = self.random.sample(range(self.qubits), 2)
        return f"q[{c}], q[{t}] = cx(q[{c}], q[{t}]);", lambda point, seen: [((), [self.controlled(c, t)])]

    def measurement(self):
        qubit = self.random.randrange(self.qubits)
        fresh, ket = self.random.choice([("zero", ONE[0]), ("one", ONE[1]), ("plus", HADAMARD[0])])
        self.bits += 1
        outcomes = [((bit,), [self.on(qubit, np.outer(ket, ONE[bit]))]) for bit in (0, 1)]
        return f"M[{self.bits - 1}] = measure(q[{qubit}]); q[{qubit}] = {fresh}();", lambda point, seen: outcomes

    def coin(self):
        read = self.random.randrange(self.bits)
        self.bits += 1

        def step(point, seen):
            heads = 1 - point[1] if seen[read] else point[1]
            return [((bit,), [np.sqrt(weight) * self.on(0, ONE)]) for bit, weight in enumerate((1 - heads, heads))]

        return f"M[{self.bits - 1}] = flip(if M[{read}] then 1 - p else p);", step

    def branch(self):
        read = self.random.randrange(self.bits)
        if self.is_clifford:
            (yes_text, yes), (no_text, no) = self.noise("xz"), self.noise("xz")
        else:
            (yes_text, yes), (no_text, no) = self.noise(), self.random.choice([self.noise, self.gate])()
        text = f"if M[{read}] {{ {yes_text} }} else {{ {no_text} }}"
        return text, lambda point, seen: (yes if seen[read] else no)(point, seen)

    def worlds(self, point, forced=None):
        """The unnormalized state for each list of bits. `forced` has what readers see in place of some bits."""
        key = (*point, str(forced))
        if key in self.known:
            return self.known[key]
        start = self.controlled(0, 1) @ self.on(0, HADAMARD if self.is_clifford else turn(Y, point[0]))
        worlds = {(): np.outer(start[:, 0], start[:, 0].conj())}
        for step in self.steps:
            worlds = {
                bits + new: sum(k @ state @ k.conj().T for k in operators)
                for bits, state in worlds.items()
                for new, operators in step(point, [(forced or {}).get(*each) for each in enumerate(bits)])
            }
        return self.known.setdefault(key, worlds)

    def weight(self, point, given, forced=None, operator=None):
        """The probability of some bits or, with an operator, its mean times that."""
        operator = self.on(0, ONE) if operator is None else operator
        worlds = self.worlds(point, forced).items()
        return sum(np.trace(operator @ state).real for bits, state in worlds if all(bits[i] == given[i] for i in given))

    def terms(self, point):
        """The two of `query`."""
        operator = self.on(0, Z) @ self.on(1, Z) + self.on(1, X)
        posterior = self.weight(point, {self.last: 1, 0: 0}, {1: 1}) / self.weight(point, {0: 0}, {1: 1})
        return np.array([posterior, self.weight(point, {1: 1}, operator=operator) / self.weight(point, {1: 1})])

    def answer(self, point):
        return self.terms(point).sum()


@functools.cache
def informative_experiment(seed, kind):
    """Most random experiments answer 0 or 1/2 whatever their rate. In this one both terms change with it."""
    experiments = (Experiment(f"{seed} {draw}", kind) for draw in itertools.count())
    possible = (each for each in experiments if each.weight(POINT, {0: 0}) > 1e-3)
    return next(each for each in possible if min(abs(each.terms(POINT) - each.terms(POINT * [1, 2]))) > 1e-3)


def gradient(function, point, step=1e-3):
    """By differences of the fourth order."""
    return [
        sum(weight * function(point + k * step * axis) for k, weight in {-2: 1, -1: -8, 1: 8, 2: -1}.items())
        / step
        / 12
        for axis in np.eye(len(point))
    ]
