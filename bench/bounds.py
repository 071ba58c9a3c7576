"""Times qpnc's bounds beside toqito, which must be importable, and checks that they agree.

qpnc is timed as a whole process. toqito is timed in this one, without its import, on one thread.
"""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", RAYON_NUM_THREADS="1")

import numpy as np
from timing import best_run
from toqito.channel_metrics import diamond_distance
from toqito.nonlocal_games.nonlocal_game import NonlocalGame
from toqito.state_opt import state_distinguishability


@dataclass
class Case:
    name: str
    program: str
    peer: Callable[[], float]


def literal(array: Any) -> str:
    if np.ndim(array) > 0:
        return "[" + ", ".join(literal(item) for item in array) + "]"
    return f"{array.real:.17g}{array.imag:+.17g}i" if np.iscomplexobj(array) else f"{array:.17g}"


def game(kind: str, settings: int, outcomes: int) -> Case:
    """A game with uniform questions, and random winning answers."""
    wins = np.random.default_rng(settings).integers(2, size=(outcomes, outcomes, settings, settings)).astype(float)
    peer = NonlocalGame(np.full((settings, settings), settings**-2.0), wins)
    program = f"""var X, Y : 0..{settings}; var A, B : 0..{outcomes}; const Wins = {literal(wins)};
        bound N : sum(sum(E(Wins[A, B, X, Y] | X, Y))) / {settings**2}
          for {kind.replace("quantum", "")} net N : |- (X -o A) * (Y -o B);"""
    methods: dict[str, Callable[[], float]] = {
        "classical": peer.classical_value,
        "nonsignalling": peer.nonsignaling_value,
        "quantum": lambda: peer.commuting_measurement_value_upper_bound("1+ab"),
    }
    return Case(f"{kind}_{settings}_{outcomes}", program, methods[kind])


def isometry(rows: int, columns: int, seed: int) -> Any:
    random = np.random.default_rng(seed)
    return np.linalg.qr(random.normal(size=(rows, columns)) + 1j * random.normal(size=(rows, columns)))[0]


def diamond(dimension: int) -> Case:
    """Two random channels of full rank."""
    channels = [isometry(dimension**3, dimension, seed).reshape(-1, dimension, dimension) for seed in (1, 2)]
    choi = [sum(np.outer(k.T, k.T.conj()) for k in kraus) for kraus in channels]
    program = f"""var K, G : bit; var a, b : qudit({dimension});
        net game(net T) : |- K * G {{ K = flip(1/2); a, G = T(b); b ~ kraus {literal(channels)}[K] on a; }}
        bound game(T) : 4 * P(G == K) - 2 for net T : |- a * (b -o G);"""
    return Case(f"diamond_{dimension}", program, lambda: diamond_distance(*choi))


def states(count: int, dimension: int) -> Case:
    """Random kets, equally likely."""
    kets = [isometry(dimension, 1, seed) for seed in range(count)]
    program = f"""var K, G : 0..{count}; var q : qudit({dimension});
        net game(net M) : |- K * G {{
          K = uniform({count}); q ~ state ket({literal([ket[:, 0] for ket in kets])}[K]); G = M(q);
        }}
        bound game(M) : P(G == K) for net M : q |- G;"""
    return Case(f"states_{count}_{dimension}", program, lambda: state_distinguishability(kets)[0])


def cases() -> Iterator[Case]:
    yield from (game("classical", 10, 2), game("nonsignalling", 3, 2), game("quantum", 3, 2))
    yield from (diamond(2), states(8, 4))


def race(case: Case, path: Path) -> None:
    path.write_text(case.program)
    own = best_run([str(path), "--format", "json"])
    bound = json.loads(own.output)["results"][0]["values"][0]
    start = time.process_time()
    value = case.peer()
    seconds = time.process_time() - start
    # toqito's default solver for games stops at about 1e-4.
    verdict = "" if abs(bound - value) < 1e-3 else f"  but {bound:.6f} against {value:.6f}"
    print(f"{case.name:24}{own.seconds:9.4f}{seconds:9.4f}{seconds / own.seconds:8.1f}x{verdict}", flush=True)


if __name__ == "__main__":
    print(f"{'CPU seconds':24}{'qpnc':>9}{'toqito':>9}")
    with tempfile.TemporaryDirectory() as scratch:
        for each in cases():
            if all(word in each.name for word in sys.argv[1:]):
                race(each, Path(scratch) / "case.qpn")
