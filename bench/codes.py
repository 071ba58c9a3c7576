"""Exact decoding beside PyMatching, nearly Clifford circuits beside Clifft, and the costs of a surface code.

qpnc is timed as a whole process. The peers are timed in this one, without their imports, on one thread.
"""

import io
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import clifft
import numpy as np
import pymatching
import stim
from timing import best_run


def surface_code(folder: Path, distance: int, rounds: int, p: float) -> tuple[Any, str]:
    """A memory experiment with circuit noise, and the path of its file."""
    circuit = stim.Circuit.generated(
        "surface_code:rotated_memory_z",
        distance=distance,
        rounds=rounds,
        after_clifford_depolarization=p,
        before_round_data_depolarization=p,
        before_measure_flip_probability=p,
        after_reset_flip_probability=p,
    )
    path = folder / "surface.stim"
    circuit.to_file(path)
    return circuit, str(path)


def write_shots(path: Path, shots: Any) -> None:
    cells = np.full((len(shots), 2 * shots.shape[1]), ord(","), dtype=np.uint8)
    cells[:, ::2] = ord("0") + shots
    cells[:, -1] = ord("\n")
    header = ",".join(f"D[{i}]" for i in range(shots.shape[1]))
    path.write_bytes(header.encode() + b"\n" + cells.tobytes())


def decoding(folder: Path) -> Iterator[str]:
    for distance, rounds, p, count in [(3, 3, 0.001, 1_000_000), (3, 3, 0.005, 200_000), (5, 2, 0.005, 3000)]:
        circuit, path = surface_code(folder, distance, rounds, p)
        shots, flips = circuit.compile_detector_sampler(seed=1).sample(count, separate_observables=True)
        write_shots(folder / "shots.csv", shots)
        run = best_run([path, "--data", str(folder / "shots.csv"), "-q", "P(L[0] = 1 | record)", "--format", "npy"])
        wrong = np.count_nonzero((np.load(io.BytesIO(run.output)).ravel() > 0.5) != flips[:, 0])
        line = (
            f"distance {distance}, {rounds} rounds, p = {p}, {count} shots: exact {wrong} errors, {run.seconds:.2f} s"
        )
        model = circuit.detector_error_model(decompose_errors=True)
        for name, correlated in [("PyMatching", False), ("with correlations", True)]:
            start = time.process_time()
            matching = pymatching.Matching.from_detector_error_model(model, enable_correlations=correlated)
            errors = np.count_nonzero(matching.decode_batch(shots, enable_correlations=correlated) != flips)
            line += f"; {name} {errors}, {time.process_time() - start:.2f} s"
        yield line


def nearly_clifford(qubits: int, depth: int, t_gates: int) -> Iterator[tuple[str, list[int]]]:
    """Random layers and then their inverse, with T gates in between, which alone keep the results from being 0."""
    random = np.random.default_rng(qubits)
    layers: list[tuple[str, list[int]]] = []
    for _ in range(depth):
        layers += [(str(random.choice(["h", "s"])), [qubit]) for qubit in range(qubits)]
        layers += [("cx", pair) for pair in random.permutation(qubits).reshape(-1, 2).tolist()]
    yield from layers
    yield from (("t", [qubit]) for qubit in random.permutation(qubits)[:t_gates].tolist())
    yield from (("sdg" if gate == "s" else gate, targets) for gate, targets in reversed(layers))


def sampling(folder: Path) -> Iterator[str]:
    count = 1_000_000
    for qubits, t_gates in [(40, 4), (40, 10), (100, 12), (100, 18)]:
        gates = list(nearly_clifford(qubits, 10, t_gates))
        body = "".join(f"{gate} {', '.join(f'q[{at}]' for at in targets)};\n" for gate, targets in gates)
        path = folder / "circuit.qasm"
        path.write_text(
            f'OPENQASM 3; include "stdgates.inc"; qubit[{qubits}] q; bit[{qubits}] c;\n{body}c = measure q;\n'
        )
        run = best_run([str(path), "-q", f"sample({count}; c[0..{qubits}])", "--seed", "1", "--format", "b8"])
        rows = np.frombuffer(run.output, dtype=np.uint8).reshape(count, -1)
        own = np.unpackbits(rows, axis=1, count=qubits, bitorder="little")
        lines = [f"{gate.replace('sdg', 's_dag').upper()} {' '.join(map(str, targets))}" for gate, targets in gates]
        text = "\n".join([*lines, "M " + " ".join(map(str, range(qubits)))])
        start = time.process_time()
        theirs = clifft.sample(clifft.compile(text), shots=count, seed=1).measurements
        seconds = time.process_time() - start
        if np.abs(own.mean(axis=0) - theirs.mean(axis=0)).max() > 5 / np.sqrt(count):
            sys.exit(f"the samples of {qubits} qubits differ from Clifft's")
        yield f"{qubits} qubits, {t_gates} T gates, {count} shots: qpnc {run.seconds:.3f} s, Clifft {seconds:.3f} s"


def exact(folder: Path) -> Iterator[str]:
    _, path = surface_code(folder, 3, 3, 0.005)
    run = best_run([path, "-q", "bayes_error(L[0] | D[0..24])", "--format", "json"])
    yield f"distance 3: logical error rate {json.loads(run.output)['results'][0]['values'][0]:.6g}, {run.seconds:.2f} s"
    circuit, path = surface_code(folder, 5, 5, 0.005)
    shot = circuit.compile_detector_sampler(seed=1).sample(1)[0].astype(int).tolist()
    run = best_run([path, "-q", f"P(L[0] | D[0..120] = {shot})"])
    yield f"distance 5, five rounds: one posterior, {run.seconds:.2f} s, {run.megabytes:.0f} MB"


def growth(folder: Path) -> Iterator[str]:
    for name, query, form in [
        ("samples of detectors", "sample(100000; D[0..{}])", "b8"),
        ("samples of records", "sample(100000; M[0..{}])", "b8"),
        ("rates", "marginals()", "csv"),
    ]:
        seconds = []
        for rounds in (10, 100, 1000):
            circuit, path = surface_code(folder, 5, rounds, 0.001)
            arguments = [path, "-q", query.format(circuit.num_detectors), "--format", form, "-o", os.devnull]
            seconds.append(best_run(arguments).seconds)
        yield f"{name} for 10, 100 and 1000 rounds of distance 5: " + ", ".join(f"{each:.3f} s" for each in seconds)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for case in (decoding, sampling, exact, growth):
            if case.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                for line in case(Path(folder)):
                    print(f"{case.__name__:10}{line}", flush=True)


if __name__ == "__main__":
    main()
