"""Typed quantum Bayesian networks, with exact answers.

>>> chsh = qpn.load("examples/bell.qpn").net("chsh")
>>> float(chsh.query("P((A xor B) == (X and Y))"))
0.8535533905932737
"""

from ._convert import from_pyagrum, from_qiskit, from_stim
from ._function import Function
from ._matrices import Builder, QFactor
from ._model import Fit, Model, Net, load, parse
from ._notebook import load_ipython_extension, workspace
from ._problems import Diagnostic, Error, ModelWarning, Place
from ._result import Result

__all__ = [
    "Builder",
    "Diagnostic",
    "Error",
    "Fit",
    "Function",
    "Model",
    "ModelWarning",
    "Net",
    "Place",
    "QFactor",
    "Result",
    "from_pyagrum",
    "from_qiskit",
    "from_stim",
    "load",
    "load_ipython_extension",
    "parse",
    "workspace",
]
