"""Times whole gradients in qpnc beside PennyLane's lightning.qubit and qNetVO, and checks that they agree."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

from timing import ROOT, best_run

# Each declares a net `model(t)`, and the `cost()` that is differentiated.
MODELS = {
    "ising": """
        var q : qubit;
        net model(t) : |- q[0..n] {
          q[0..n] = zero();
          for l in 0..len(t) / (2 * n) {
            for i in 0..n { q[i] = rz(t[2 * (l * n + i) + 1], ry(t[2 * (l * n + i)], q[i])); }
            for i in 0..n - 1 { q[i], q[i + 1] = cz(q[i], q[i + 1]); }
          }
        }
        fn bonds() = sum([PauliZ[q[i]] * PauliZ[q[i + 1]] for i in 0..n - 1]);
        fn cost() = E(bonds() + 0.7 * sum([PauliX[q[i]] for i in 0..n]));
    """,
    "chsh": """
        var X, Y, A, B : bit;
        net model(t) : |- (X -o A) * (Y -o B) {
          a, b = cx(ry(t[0], zero()), zero());
          A = measure(ry(t[1 + X], a));
          B = measure(ry(t[3 + Y], b));
        }
        fn cost() = sum([(-1)^(x * y) * E((-1)^(A + B) | X = x, Y = y) for x in 0..2 for y in 0..2]);
    """,
    "triangle": """
        var M : bit;
        net model(t) : |- M[0..6] {
          for i in 0..3 { q[2 * i], q[2 * i + 1] = cx(ry(t[i], zero()), zero()); }
          for i in 0..3 {
            a[i], b[i] = cx(ry(t[4 + 3 * i], q[2 * i + 1]), ry(t[3 + 3 * i], q[(2 * i + 2) % 6]));
            M[2 * i] = measure(ry(t[5 + 3 * i], a[i]));
            M[2 * i + 1] = measure(b[i]);
          }
        }
        fn squares(p) = sum([row * row for row in reshape(p, [1, 64])[0]]);
        fn cost() = squares(P(M[0..6]));
    """,
}


@dataclass
class Case:
    name: str
    peer: str
    model: str
    qubits: int
    angles: int
    points: int


CASES = [
    Case("ising_6x4", "lightning", "ising", 6, 48, 500),
    Case("ising_12x1", "lightning", "ising", 12, 24, 500),
    Case("ising_12x8", "lightning", "ising", 12, 192, 100),
    Case("ising_14x50", "lightning", "ising", 14, 1400, 10),
    Case("ising_18x12", "lightning", "ising", 18, 432, 3),
    Case("chsh", "qnetvo", "chsh", 2, 5, 100),
    Case("triangle", "qnetvo", "triangle", 6, 12, 100),
]


def race(case: Case, folder: Path) -> float:
    path = folder / f"{case.name}.qpn"
    path.write_text(
        f"const n = {case.qubits};{MODELS[case.model]}"
        f"fn point(k) = [sin(1 + k + j^2) for j in 0..{case.angles}];\n"
        f"for k in 0..{case.points} {{ query model(point(k)) : derivative(cost(), t); }}\n"
    )
    own = best_run([str(path), "--format", "json"])
    printed = subprocess.check_output(
        [os.environ[f"{case.peer.upper()}_PYTHON"], "-B", ROOT / "bench/gradient_peers.py"],
        input=json.dumps(asdict(case)).encode(),
        env={**os.environ, "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
    )
    seconds, expected = json.loads(printed)
    found = json.loads(own.output)["results"][-1]["values"][0]
    if max(abs(a - b) for a, b in zip(found, expected, strict=True)) > 1e-8:
        sys.exit(f"{case.name}: qpnc and {case.peer} disagree")
    ratio: float = seconds / own.seconds
    print(f"{case.name:24}{own.seconds:9.4f}{case.peer:>10}{seconds:9.4f}{ratio:8.1f}x", flush=True)
    return ratio


if __name__ == "__main__":
    print(f"{'CPU seconds':24}{'qpnc':>9}{'peer':>19}")
    with tempfile.TemporaryDirectory() as scratch:
        ratios = [race(case, Path(scratch)) for case in CASES if all(word in case.name for word in sys.argv[1:])]
    print(f"geometric mean {statistics.geometric_mean(ratios):.1f}x, worst {min(ratios):.1f}x")
