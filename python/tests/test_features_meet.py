"""Derivatives, sweeps, records, fits and searches on random programs with feed-forward, higher-order calls and an
import: as they are, by the stabilizer method, in slices, on threads and on two ranks. QPN_RANDOM_PROGRAMS=300 runs
more."""

import csv
import json
import os
import random
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
import qpn
from random_experiments import POINT, gradient, informative_experiment

# What `--explain` must say of the derivatives of each kind of program.
KINDS = {"narrow": "prepared:", "stabilizer": "prepared: stabilizers", "sliced": r"prepared: .*\d slices"}
SEEDS = range(int(os.environ.get("QPN_RANDOM_PROGRAMS", "6")))
BUDGET = 32 << 10


def near(wanted, tolerance=1e-8):
    return pytest.approx(wanted, rel=tolerance, abs=tolerance)


def written(seed):
    kind = [*KINDS][seed % 3]
    lab = informative_experiment(seed, kind)
    print(lab.text, lab.query)
    Path("start.qasm").write_text(lab.circuit)
    Path("lab.qpn").write_text(lab.text)
    lab.method = KINDS[kind]
    lab.options = {"threads": 1 + seed // 3 % 2} | ({"memory": BUDGET} if kind == "sliced" else {})
    lab.arguments = [f"--{name}={value}" for name, value in lab.options.items()]
    return lab


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=SEEDS)
def lab(request):
    return written(request.param)


def test_values_and_gradients(lab, qpnc):
    model = qpn.load("lab.qpn", **lab.options)
    net, slopes = model.net("lab", *POINT), gradient(lab.answer, POINT)
    assert float(net.query(lab.query)) == near(lab.answer(POINT))
    assert [float(net.query(f"derivative({lab.query}, {name})")) for name in "ap"] == near(slopes, 1e-6)
    function = model.function(lab.query)
    function(0.1, 0.5)
    value, found = function.value_and_grad(*POINT)
    assert [value, *found] == near([lab.answer(POINT), *slopes], 1e-6)
    asked = "--net", "lab({}, {})".format(*POINT), "-q", f"derivative({lab.query}, p)"
    assert re.search(lab.method, qpnc("lab.qpn", *asked, *lab.arguments, "--explain"))


def test_sweeps_survive_formatting_and_nets_survive_emitting(lab, qpnc):
    Path("lab.qpn").write_text(f"{lab.text} for t in linspace(0.1, 0.9, 9) {{ query lab(3 * t, t) : {lab.query}; }}")
    qpnc("--fmt", "lab.qpn")
    _, *rows = csv.reader(qpnc("lab.qpn", *lab.arguments, "--format", "csv").splitlines())
    assert [float(row[-1]) for row in rows] == near([lab.answer([3 * t, t]) for t in np.linspace(0.1, 0.9, 9)])
    for stage in ("normal", "qbn"):
        emitted = qpn.parse(qpn.load("lab.qpn").net("lab", *POINT).emit(stage))
        assert float(emitted.net().query(lab.query)) == near(lab.answer(POINT))


def test_records_under_an_intervention(lab):
    chance = random.Random(lab.text)
    possible = [bits for bits, state in lab.worlds(POINT, {1: 1}).items() if np.trace(state).real > 1e-9]
    seen = [i for i in range(lab.last) if i != 1]
    records = [{i: bits[i] for i in seen if chance.random() < 0.7} for bits in chance.choices(possible, k=12)]
    data = {f"M[{i}]": [record.get(i) for record in records] for i in seen}
    net = qpn.load("lab.qpn", **lab.options).net("lab", *POINT)
    found = net.query(f"P(M[{lab.last}] = 1 | record, do(M[1] = 1))", data)
    wanted = [lab.weight(POINT, {**each, lab.last: 1}, {1: 1}) / lab.weight(POINT, each, {1: 1}) for each in records]
    assert np.asarray(found).tolist() == near(wanted)


def check_fit_and_search(lab, run):
    counts = {bits: 1000 * np.trace(state).real for bits, state in lab.worlds(POINT).items()}
    counts = {bits: count for bits, count in counts.items() if count > 1e-9}
    rows = [[*(f"M[{i}]" for i in range(lab.bits)), "count"], *([*bits, count] for bits, count in counts.items())]
    Path("counts.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in rows))
    commands = f"""import "counts.csv" as counts;
        fit lab(a, p) to counts for a = 0.75 in [0.5, 1], p = 0.2 in [0.01, 0.4] with restarts = 2;
        maximize lab({POINT[0]}, p) : {lab.query} for p in [0.1, 0.2] with restarts = 4;"""
    Path("lab.qpn").write_text(lab.text + commands)
    fit, best = json.loads(run("lab.qpn", *lab.arguments, "--format", "json"))["results"]
    # The counts are those expected at the point, so no model is likelier.
    assert fit["values"] == near([sum(count * np.log(count / 1000) for count in counts.values())])
    assert fit["at"]["p"] == near(POINT[1], 1e-4)
    assert best["values"] == near([lab.answer([POINT[0], best["at"]["p"]])])
    assert best["values"][0] >= max(lab.answer([POINT[0], p]) for p in np.linspace(0.1, 0.2, 4)) - 1e-8


def test_a_fit_and_a_search_find_the_optimum(lab, qpnc):
    check_fit_and_search(lab, qpnc)


@pytest.mark.parametrize("seed", SEEDS[1 : len(SEEDS) // 2])
def test_two_ranks_find_them_too(seed, root):
    build = Path(os.environ.get("QPN_BUILD", root / "build/release"))
    if not (build / "qpnc-mpi").exists():
        pytest.skip("qpnc-mpi is not built")
    (mpiexec,) = re.findall(r"(?m)^MPIEXEC_EXECUTABLE:\w+=(.+)$", (build / "CMakeCache.txt").read_text())
    settings = root / "tests/apps/mpi/environment.sh"
    two_ranks = ["bash", "-c", 'source "$0" && exec "$@"', settings, mpiexec, "-n", "2", build / "qpnc-mpi"]
    check_fit_and_search(written(seed), lambda *arguments: subprocess.check_output([*two_ranks, *arguments]))
