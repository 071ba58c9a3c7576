"""Times the same programs through the command, the REPL and Python, at a usual size and at ten times that."""

import random
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path

import qpn
import stim
import workloads
from timing import best_run, run_once

LADDER = """var q : qubit;
net ladder(t) : |- q[0..8] {
  q[0..8] = zero();
  for k in 0..len(t) { q[k % 8], q[(k + 3) % 8] = cx(ry(t[k], q[k % 8]), q[(k + 3) % 8]); }
}
fn energy() = E(sum([PauliZ[q[i]] * PauliX[q[(i + 1) % 8]] for i in 0..8]));
"""


def network(nodes: int) -> str:
    Path("network.bif").write_text(workloads.bayesian_network(nodes, 7, 3, 3, 0.1, seed=nodes))
    return 'import "network.bif" as network;\n'


def records(count: int) -> str:
    imported = network(30)
    header, *rows = (
        run_once(["network.bif", "-q", f"sample({count})", "--seed", "1", "--format", "csv"], b"")
        .output.decode()
        .split()
    )
    draw = random.Random(1)
    gaps = [",".join(cell * (draw.random() > 0.2) for cell in row.split(",")) for row in rows]
    Path("records.csv").write_text("\n".join([header, *gaps]))
    return imported + 'import "records.csv" as records;\n'


def code(rounds: int) -> str:
    stim.Circuit.generated(
        "color_code:memory_xyz", distance=5, rounds=rounds, after_clifford_depolarization=0.002
    ).to_file("code.stim")
    return 'import "code.stim" as code;\n'


def device(steps: int) -> str:
    Path("circuit.qasm").write_text(workloads.circuit(7, workloads.ising_steps(7, steps)))
    rules = "cx : depolarize_register(2, 0.01); rx(a) : amplitude_damp(a / 100); measure : readout_error(0.02, 0.05);"
    return f'import std.noise;\nnoise device {{ {rules} }}\nimport "circuit.qasm" as circuit with device;\n'


def game(settings: int) -> str:
    won = f"[P((A xor B) == (x * y + x) % 3 % 2 | X = x, Y = y) for x in 0..{settings} for y in 0..{settings}]"
    return f"var A, B : bit;\nvar X, Y : 0..{settings};\nbound N : sum({won}) for classical net N : |- (X -o A) * (Y -o B);"


def angles(count: int) -> str:
    return f"[cos(k) for k in 0..{count}]"


PROGRAMS: dict[str, tuple[int, Callable[[int], str]]] = {
    "derivative, angles": (300, lambda n: f"{LADDER}query ladder({angles(n)}) : derivative(energy(), t);"),
    "minimize, angles": (8, lambda n: f"{LADDER}minimize ladder(t) : energy() for t = {angles(n)} with restarts = 2;"),
    "sensitivity, nodes": (300, lambda n: f"{network(n)}query network : sensitivity(P(N{n - 1} = s0 | N3 = s0));"),
    "map of the k best": (
        100,
        lambda k: f"{network(30)}query network : map({k}; {', '.join(f'N{i}' for i in range(30))});",
    ),
    "likelihood, records": (10_000, lambda n: f"{records(n)}query network : sum([logP(r) for r in records]);"),
    "a query for each record": (10_000, lambda n: f"{records(n)}for r in records {{ query network : P(N9 | r); }}"),
    "fit, records": (1000, lambda n: f"{records(n)}fit network to records for tables;"),
    "bound, settings": (2, game),
    "noise model, steps": (30, lambda n: f"{device(n)}query circuit : P(c[0], c[3]);"),
    "marginals of a code, rounds": (100, lambda n: f"{code(n)}query code : marginals();"),
    "samples of a code": (10_000, lambda n: f"{code(5)}query code : sample({n}; D[0..45], L[0]);"),
}


def from_python() -> float:
    start = time.process_time()
    qpn.load("program.qpn", threads=1).run()
    return time.process_time() - start


def main() -> None:
    print(f"{'CPU seconds':30}" + f"{'size':>9}{'command':>9}{'REPL':>9}{'Python':>9}" * 2)
    for name, (usual, program) in PROGRAMS.items():
        if not all(word in name for word in sys.argv[1:]):
            continue
        line = f"{name:30}"
        for size in (usual, 10 * usual):
            text = program(size) + "\n"
            Path("program.qpn").write_text(text)
            command, repl = best_run(["program.qpn"]), best_run([], text.encode())
            line += f"{size:9,}{command.seconds:9.3f}{repl.seconds:9.3f}{min(from_python(), from_python()):9.3f}"
        print(line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
