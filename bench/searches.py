"""Times searches and fits of several kinds, and shows what each finds."""

import json
import sys
import tempfile
from pathlib import Path

from timing import ROOT, best_run


def bell(settings: int, outcomes: int, dimension: int, search: str) -> str:
    return f"""import std.bell;
var X, Y : 0..{settings};
var A, B : 0..{outcomes};
var a, b : qudit({dimension});
net lab(net S, net M, net N) : |- (X -o A) * (Y -o B) {{ a, b = S(); A = M(X, a); B = N(Y, b); }}
const W = [[1, 1, 1], [1, 1, -1], [1, -1, 0]];
fn i3322(T) = sum([W[x, y] * T[0, 0, x, y] for x in 0..3 for y in 0..3])
  - sum([T[0, k, 0, 0] + 2 * T[k, 0, 0, 0] + T[k, 0, 0, 1] for k in 0..2]);
maximize lab(S, M, N) : {search.replace("BOXES", "box S : |- a * b, box M : X, a |- A, box N : Y, b |- B")};
"""


def vqe(qubits: int, layers: int) -> str:
    return f"""var q : qubit;
const n = {qubits};
net ansatz(t) : |- q[0..n] {{
  q[0..n] = zero();
  for l in 0..{layers} {{
    for i in 0..n {{ q[i] = ry(t[l, i], q[i]); }}
    if l + 1 < {layers} {{ for i in 0..n - 1 {{ q[i], q[i + 1] = cx(q[i], q[i + 1]); }} }}
  }}
}}
minimize ansatz(t) : E(sum([PauliZ[q[i]] * PauliZ[q[i + 1]] for i in 0..n - 1]) + 0.7 * sum([PauliX[q[i]] for i in 0..n]))
  for t = [[0.1 for i in 0..n] for l in 0..{layers}];
"""


def angles(count: int) -> str:
    return f"""var M : bit;
net row(t) : |- M[0..{count}] {{ for k in 0..{count} {{ M[k] = measure(ry(t[k] + k, zero())); }} }}
maximize row(t) : E(sum(M[0..{count}])) for t = [0.5 for k in 0..{count}] with restarts = 1;
"""


CASES = {
    "CHSH, any boxes": bell(2, 2, 2, "chsh(A, B, X, Y) for BOXES"),
    "CGLMP, any boxes": bell(2, 3, 3, "cglmp(A, B, X, Y, 3) for BOXES"),
    "I3322, qubits": bell(3, 2, 2, "i3322(P(A, B | X, Y)) for pure BOXES"),
    "I3322, dimension 12": bell(3, 2, 12, "i3322(P(A, B | X, Y)) for pure BOXES with restarts = 200, seconds = 60"),
    "VQE, 24 angles on 12 qubits": vqe(12, 2),
    "10,000 angles": angles(10_000),
    "100,000 angles": angles(100_000),
}


def measure(name: str, path: Path) -> None:
    run = best_run([str(path), "--format", "json"])
    found = json.loads(run.output)["results"][0]
    print(
        f"{name:32}{run.seconds:8.3f} s{found['values'][0]:18.10g}{found['reached']:6} of {found['starts']}", flush=True
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        paths = {example: ROOT / "examples/data" / f"{example}.qpn" for example in ("tomography", "blinking")}
        for number, (case, text) in enumerate(CASES.items()):
            paths[case] = Path(scratch, f"{number}.qpn")
            paths[case].write_text(text)
        for case, program in paths.items():
            if all(word in case for word in sys.argv[1:]):
                measure(case, program)
