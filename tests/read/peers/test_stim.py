"""Compares qpnc with Stim itself, on seeded random circuits and on each of its gates. Skipped without Stim."""

import json
import os
import random
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

try:
    import numpy as np
    import stim
except ImportError:
    sys.exit(77)

CIRCUITS = int(os.environ.get("QPN_RANDOM_CIRCUITS", "12"))
SHOTS = 200_000
QUBITS = 4


def ask(text, *queries, suffix=".stim"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model" + suffix)
        path.write_text(text)
        options = [word for query in queries for word in ("-q", query)]
        done = subprocess.run(
            [os.environ["QPNC"], path, "--format", "json", *options], capture_output=True, text=True, check=False
        )
    assert done.returncode == 0, done.stdout + done.stderr + text
    return [np.array(result["values"]) for result in json.loads(done.stdout)["results"]]


def random_line(rng, gate, records):
    count = min(gate.num_parens_arguments_range.stop - 1, max(gate.num_parens_arguments_range.start, 1))
    arguments = ", ".join(str(round(rng.uniform(0, 0.6 / count), 4)) for _ in range(count))
    qubits = rng.sample(range(QUBITS), 3)
    sign = rng.choice(["", "!"]) if gate.produces_measurements and "HERALDED" not in gate.name else ""
    if gate.name == "MPAD":
        targets = rng.choice("01")
    elif gate.takes_pauli_targets:
        joint = " " if gate.name in ("E", "ELSE_CORRELATED_ERROR") else "*"
        targets = sign + joint.join(rng.choice("XYZ") + str(q) for q in qubits[: rng.randint(1, 3)])
    elif gate.name in ("CX", "CY", "CZ") and records and rng.random() < 0.5:
        targets = f"rec[-{rng.randint(1, records)}] {qubits[0]}"
    else:
        targets = sign + " ".join(map(str, qubits[: 2 if gate.is_two_qubit_gate else 1]))
    return f"{rng.choice(gate.aliases)}{f'({arguments})' if count else ''} {targets}"


def random_circuit(rng):
    annotations = {"DETECTOR", "OBSERVABLE_INCLUDE", "REPEAT", "TICK", "SHIFT_COORDS", "QUBIT_COORDS"}
    gates = [gate for name, gate in sorted(stim.gate_data().items()) if name not in annotations]
    gates += [stim.gate_data(name) for name in ("CX", "CZ", "E", "ELSE_CORRELATED_ERROR", "MPP")] * 3
    lines, records = [], 0
    for gate in rng.choices(gates, k=30):
        if records < 3 or not gate.produces_measurements:
            lines.append(random_line(rng, gate, records))
            records += gate.produces_measurements
    lines.append("M 0 1 2 3")
    for name in ("DETECTOR", "DETECTOR", "OBSERVABLE_INCLUDE(0)"):
        lines.append(" ".join([name] + [f"rec[-{k}]" for k in range(1, records + 5) if rng.random() < 0.4]))
    return "\n".join(lines)


class AgainstStim(unittest.TestCase):
    def assert_fits(self, probabilities, samples, text):
        counts = np.bincount(samples @ (1 << np.arange(samples.shape[1])[::-1]), minlength=len(probabilities))
        expected = SHOTS * probabilities
        slack = 5.5 * np.sqrt(expected * np.abs(1 - probabilities)) + 4 * (probabilities > 0)
        self.assertTrue(np.all(np.abs(counts - expected) <= slack), text)

    def test_random_circuits(self):
        for seed in range(CIRCUITS):
            text = random_circuit(random.Random(seed))
            circuit = stim.Circuit(text)
            records = circuit.compile_sampler(seed=seed).sample(SHOTS)
            events = circuit.compile_m2d_converter().convert(measurements=records, append_observables=True)
            (joint,) = ask(text, f"P(M[0..{circuit.num_measurements}], D[0..2], L[0])")
            self.assert_fits(joint, np.hstack([records, events]), text)

    def test_each_gate_has_its_flows(self):
        lines = []
        for name, gate in sorted(stim.gate_data().items()):
            for flow in gate.flows if gate.is_unitary and not gate.takes_pauli_targets else []:
                before, after = (
                    "*".join(f"{'_XYZ'[p]}{q}" for q, p in enumerate(side) if p)
                    for side in (flow.input_copy(), flow.output_copy())
                )
                sign = "!" if flow.output_copy().sign != flow.input_copy().sign else ""
                lines.append(f"R 0 1\nMPP {before}\n{name} 0 {'1' * gate.is_two_qubit_gate}\nMPP {sign}{after}")
        (agree,) = ask("\n".join(lines), f"min([P(M[2 * k] == M[2 * k + 1]) for k in 0..{len(lines)}])")
        self.assertAlmostEqual(agree[0], 1)

    def test_a_circuit_and_its_error_model_agree(self):
        circuit = stim.Circuit.generated(
            "repetition_code:memory",
            distance=3,
            rounds=3,
            after_clifford_depolarization=0.02,
            before_measure_flip_probability=0.01,
        )
        query = f"P(D[0..{circuit.num_detectors}], L[0])"
        model = str(circuit.detector_error_model(decompose_errors=True))
        np.testing.assert_allclose(ask(str(circuit), query), ask(model, query, suffix=".dem"), rtol=1e-8)


if __name__ == "__main__":
    unittest.main()
