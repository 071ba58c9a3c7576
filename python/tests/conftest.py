import os
import subprocess
import sys
from pathlib import Path

import pytest
import qpn

ROOT = Path(__file__).resolve().parents[2]
QPNC = os.environ.get("QPNC", Path(sys.executable).with_name("qpnc"))

LABORATORY = """
import std.gates;
var X, M : bit; var W : {sun, rain}; var q : qubit;
const n = 3;
box source(rho) : |- q = state rho;
box weather(p, w) : |- W = cpt if w == sun then p else [0, 1];
net lab(net S) : |- M { M = measure(S()); }
net coin(p) : |- X { X = flip(p); }
net coins(k) : |- X[0..k] { for i in 0..k { X[i] = flip(0.5); } }
net turns(k, angles) : |- M[0..k] { for i in 0..k { M[i] = measure(ry(angles[i], zero())); } }
net turned(a, b) : |- M { M = measure(rx(b[0] * b[1], ry(a, zero()))); }
"""


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def qpnc():
    """Runs the command, and gives its output."""

    def run(*arguments, text=""):
        return subprocess.run(
            [QPNC, *arguments], input=text.encode(), stdout=subprocess.PIPE, check=True
        ).stdout.decode()

    return run


@pytest.fixture
def laboratory():
    return qpn.parse(LABORATORY, seed=1)


@pytest.fixture
def chsh():
    return qpn.load(ROOT / "examples/bell.qpn").net("chsh")
