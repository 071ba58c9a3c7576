"""Starts the qpnc that the package carries. It stands outside the package, so as not to wait for NumPy."""

import os
import sys


def main() -> None:
    os.execv(os.path.join(os.path.dirname(__file__), "qpn", "lib", "qpnc"), ["qpnc", *sys.argv[1:]])
