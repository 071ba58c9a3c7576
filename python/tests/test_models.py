"""Loading, asking, mistakes, and living inside an interpreter."""

import gc
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import qpn

WON = math.cos(math.pi / 8) ** 2
ENDLESS = "sum([sum([i * j for j in 0..1e6]) for i in 0..1e6])"


def test_a_table_is_an_array_with_named_axes(chsh):
    table = chsh.query("P(A, B | X, Y)")
    array = np.asarray(table)
    assert (array.shape, table.names, table.labels[0]) == ((2, 2, 2, 2), ("A", "B", "X", "Y"), (0, 1))
    assert np.shares_memory(array, np.asarray(table)) and not array.flags.writeable
    assert table.to_pandas().loc[0, 1, 1, 1] == pytest.approx(WON / 2)
    assert table.to_xarray().sel(A=0, B=0, X=0, Y=0) == pytest.approx(WON / 2)
    assert float(chsh.query("P((A xor B) == (X and Y))")) == pytest.approx(WON)
    with pytest.raises(TypeError, match="not one real number"):
        float(table)


def test_an_array_outlives_its_model():
    array = np.asarray(qpn.parse("").net("flip", 0.25).query("P(X)"))
    gc.collect()
    assert array.tolist() == [0.75, 0.25]


def test_every_kind_of_answer(laboratory):
    weather = laboratory.net("weather", [0.25, 0.75], "sun")
    assert weather.query("marginals()")["W"].tolist() == [0.25, 0.75]
    assert weather.query("marginals()").to_pandas()["W", "rain"] == 0.75
    assert weather.query("marginals()").to_xarray()["P(W)"].sel(W="sun") == 0.25
    assert (weather.query("map(W)")["W"], float(weather.query("map(W)"))) == ("rain", 0.75)
    assert weather.query("map(W)").to_pandas().to_dict("records") == [{"W": "rain", "probability": 0.75}]
    assert weather.query("sample(2 | W = sun)").to_pandas()["W"].tolist() == ["sun", "sun"]
    assert np.asarray(laboratory.net("coin", 1).query("sample(2)")).tolist() == [[1], [1]]
    assert np.isnan(laboratory.net("coin", 1).query("P(X == 1 | X)")[0])
    assert laboratory.evaluate("[rain, [1, 2]]").values.item() == ["rain", [1, 2]]
    assert laboratory.net("coins", 2000).query("map(X[0..2000])").log() == pytest.approx(-2000 * math.log(2))


def test_arrays_and_nets_are_arguments(laboratory):
    rho = np.array([[0.3, 0.1j], [-0.1j, 0.7]])
    source = laboratory.net("source", rho.T.conj())
    np.testing.assert_allclose(source.query("state(q)").to_xarray().transpose("row", "column"), rho)
    assert float(laboratory.net("lab", source).query("P(M = 1)")) == pytest.approx(0.7)
    assert float(laboratory.net("coin", np.float32(0.5)).query("P(X = 1)")) == 0.5


def test_a_file_runs_and_a_net_is_saved(root, chsh, tmp_path):
    assert float(qpn.load(root / "examples/bell.qpn").run()[1]) == pytest.approx(WON)
    (best,) = qpn.parse("maximize flip(p) : H(X) for p = 0.2 in [0, 1];").run()
    assert best.extras["at"]["p"] == pytest.approx(0.5, abs=1e-5)
    chsh.save(tmp_path / "chsh é.qpn")
    np.testing.assert_allclose(qpn.load(tmp_path / "chsh é.qpn").net().semantics(), chsh.semantics(), atol=1e-12)
    assert "proof" in chsh.emit("normal") and "|-" in chsh.sequent and "plan" in chsh.explain("P(A | B)")
    assert float(qpn.parse("const p = 0;", constants={"p": 0.25}).evaluate("p")) == 0.25


def test_a_mistake_has_its_code_and_place(chsh):
    with pytest.raises(qpn.Error, match=r"error\[unbound\]") as caught:
        chsh.query("P(A | Z = 1)")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.code, error.diagnostics[0].place[1:]) == ("unbound", (1, 7, "Z"))
    assert float(chsh.query("P(X = 1)")) == 0.5


def test_wrong_types_and_shapes_raise(laboratory, chsh, tmp_path):
    endless = []
    endless.append(endless)
    for value in (None, {}, object(), b"x", [None], math.nan, 10**400, endless, [chsh], chsh, np.zeros((0, 2)), "sun"):
        with pytest.raises((TypeError, ValueError, OverflowError, qpn.Error)):
            laboratory.net("coin", value)
    (tmp_path / "latin.qpn").write_bytes(b"const caf\xe9 = 1;")
    for step in (
        lambda: chsh.query(3),
        lambda: chsh.query("P(\ud800)"),
        lambda: chsh.query("P(\0)"),
        lambda: chsh.query("(" * 100_000),
        lambda: chsh.emit("nothing"),
        lambda: chsh.save(tmp_path / "chsh.png"),
        lambda: laboratory.net("lab", 0.5),
        lambda: qpn.load(tmp_path / "latin.qpn"),
        lambda: qpn.load("a\0b"),
        lambda: qpn.parse("", threads=-1),
        lambda: qpn.parse("", thread=1),
    ):
        with pytest.raises((TypeError, ValueError, qpn.Error)):
            step()


def test_a_net_is_built_from_arrays():
    net = qpn.Builder("decay").cpt("W", [0.25, 0.75], labels=["sun", "rain"]).cpt("X", [[1, 0], [0.5, 0.5]], "W")
    net.state("q", [0, 1]).channel("q", [[[1, 0], [0, 0.8]], [[0, 0.6], [0, 0]]])
    with pytest.raises(qpn.Error, match="qcpt"):
        net.unitary("q", [[1, 1], [0, 1]])
    with pytest.raises(ValueError, match="axes"):
        net.unitary("q", [1, 0])
    built = net.measure("M", "q", [np.diag([1, 0]), np.diag([0, 1])]).finish("X", "M")
    assert float(built.query("P(X = 1, M = 0)")) == pytest.approx(0.375 * 0.36)


def test_factors_multiply_and_sum():
    state = qpn.QFactor(np.diag([0.3, 0.7]), systems={"q": 2})
    measurement = qpn.QFactor([np.diag([1, 0]), np.diag([0, 1])], {"M": [0, 1]}, {"q": 2})
    assert np.asarray(state * measurement).tolist() == [0.3, 0.7]
    assert np.asarray(measurement.sum_out("M")).tolist() == np.eye(2).tolist()
    with pytest.raises(qpn.Error, match="`Z`"):
        state.sum_out("Z")
    with pytest.raises(ValueError, match="shape"):
        qpn.QFactor([1, 2, 3], {"M": [0, 1]})


def test_threads_share_a_model_or_have_their_own(root, chsh):
    def won(shares):
        net = chsh if shares else qpn.load(root / "examples/bell.qpn").net()
        return [float(net.query("P((A xor B) == (X and Y))")) for _ in range(20)]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(won, [True, False] * 2)), WON)


def test_ctrl_c_stops_a_query_and_keeps_the_model(chsh):
    # A shell starts a background job with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer's thread runs only because the query has released the GIL.
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        chsh.query(ENDLESS)
    assert float(chsh.query("P(X = 1)")) == 0.5


def test_importing_changes_nothing():
    state = (
        "ctypes.c_char_p.in_dll(ctypes.CDLL(None), 'environ').value, os.listdir('/proc/self/task'), dict(os.environ)"
    )
    script = f"import ctypes, os, sys, numpy; before = {state}; import qpn; assert before == ({state})"
    subprocess.run([sys.executable, "-c", script + "; assert 'pandas' not in sys.modules"], check=True)


def test_the_command_comes_with_it(root):
    command = Path(sys.executable).with_name("qpnc")
    assert b"0.853553" in subprocess.run([command, root / "examples/bell.qpn"], capture_output=True, check=True).stdout


def test_mypy_sees_the_types(tmp_path):
    (tmp_path / "use.py").write_text('import qpn\nnet = qpn.parse("").net()\nx: int = net.query("1").names\n')
    done = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "use.py"], cwd=tmp_path, capture_output=True, text=True, check=False
    )
    assert "tuple[str, ...]" in done.stdout and "Found 1 error" in done.stdout


def test_constants_may_be_arrays():
    given = {"a": np.array([1 / 3, -0.2]), "b": [np.float64(0.5), "1 + 1"], "c": True, "d": 1 - 2j}
    model = qpn.parse("const a = 0; const b = 0; const c = 0; const d = 0;", constants=given)
    assert [np.asarray(model.evaluate(name)).tolist() for name in given] == [[1 / 3, -0.2], [0.5, 2], 1, 1 - 2j]


def test_a_failed_run_keeps_its_other_results():
    with pytest.raises(qpn.Error) as raised:
        qpn.parse("query flip(0.25) : 1; assert flip(0.25) : 1 == 2; query flip(0.25) : 3;").run()
    assert [*map(float, raised.value.results)] == [1, 3]
    assert pickle.loads(pickle.dumps(raised.value)).code == "assert"


def test_the_solver_prints_no_error():
    solver = Path(qpn.__file__).with_name("lib").glob("libdsdp*")
    (loaded,) = (path for path in solver if "-qpn" not in path.name)
    mistake = f"import ctypes; assert ctypes.CDLL({str(loaded)!r}).DSDPSetup(None) != 0"
    assert subprocess.check_output([sys.executable, "-c", mistake]) == b""
