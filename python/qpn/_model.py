"""Models and their nets."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeAlias, TypedDict, Unpack

import numpy as np

from . import _core
from ._problems import Error
from ._records import records_of
from ._result import Result

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

    from ._function import Function
    from ._matrices import QFactor
    from ._records import Table

    Argument: TypeAlias = "ArrayLike | str | Net | Result | Sequence[Argument]"

DEEPEST_LIST = 64


def argument_of(value: Argument, depth: int = 0) -> _core.Argument:
    if isinstance(value, Net):
        return _core.Argument(value._net)
    if isinstance(value, str):
        return _core.Argument(value)
    if depth > DEEPEST_LIST:
        raise ValueError(f"an argument's lists are nested more than {DEEPEST_LIST} deep")
    if isinstance(value, list | tuple) and not all(isinstance(item, int | float | complex) for item in value):
        return _core.Argument.list([argument_of(item, depth + 1) for item in value])
    array = np.asarray(value)
    if array.dtype.kind in "UO" and array.ndim > 0:
        return argument_of(array.tolist(), depth + 1)
    if array.dtype.kind not in "biufc":
        raise TypeError(f"an argument is a number, a label, a list, an array or a net, and not {type(value).__name__}")
    return _core.Argument.array(np.asarray(array, complex, order="C"))


def literal(numbers: ArrayLike) -> str:
    """A number or an array as an expression, to full precision."""
    array = np.asarray(numbers, complex)
    if array.ndim > 0:
        return f"[{', '.join(map(literal, array))}]"
    number = complex(array)
    return f"{number.real!r}{number.imag:+.17g}i" if number.imag else repr(number.real)


def expression_of(value: str | ArrayLike) -> str:
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(expression_of, value))}]"
    return value if isinstance(value, str) else literal(value)


def text_of(value: object, what: str) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{what} must be a str, and not {type(value).__name__}")
    return value


class Net:
    """A checked box, net or proof. It keeps its plans between queries, and its model alive."""

    def __init__(self, net: _core.Net) -> None:
        self._net = net

    @property
    def title(self) -> str:
        """Its name, with its arguments."""
        return self._net.title()

    @property
    def sequent(self) -> str:
        """Its type."""
        return self._net.sequent(sys.maxsize)

    def query(self, expression: str, data: Table | None = None) -> Result:
        """Answers a query, such as `P(A | B = 1)`. It releases the GIL, and Ctrl-C stops it.

        With `data`, a DataFrame, a dict of arrays or a path, a query such as `P(A | record)` is answered for each
        record, and the records are the result's first axis.
        """
        if data is None:
            return Result(self._net.query(text_of(expression, "a query")))
        return Result(self._net.score(records_of(data), text_of(expression, "a query")), by_record=True)

    def fit(self, data: Table, prior: float = 0, restarts: int = 1, seconds: float | None = None) -> Fit:
        """Learns every `cpt` from some records, by counting or EM.

        `prior` is a count that is added to every entry. After `seconds`, it gives its best so far.
        """
        net, answer = self._net.fit(records_of(data), prior, restarts, seconds)
        return Fit(Net(net), Result(answer))

    def explain(self, expression: str) -> str:
        """Says how a query would be answered, and at what cost, without running it."""
        return "\n".join(self._net.explain(text_of(expression, "a query")))

    def semantics(self) -> QFactor:
        """The Q-factor that it denotes."""
        from ._matrices import QFactor

        return QFactor._wrapping(self._net.semantics())

    def emit(self, stage: str, format: str = "text") -> str:
        """What the command's `--emit STAGE --format FORMAT` writes, such as `emit("normal", "svg")`."""
        return self._net.emit(text_of(stage, "a stage"), text_of(format, "a format"))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its Bayesian network in the format of the path's extension, such as .qpn, .bif or .svg."""
        self._net.save(os.fspath(path))

    def __repr__(self) -> str:
        return f"<qpn.Net {self.title} : {self._net.sequent(200)}>"

    def _repr_svg_(self) -> str | None:
        try:
            return self.emit("qbn", "svg")
        except Error:
            return None


class Fit(NamedTuple):
    """The net with the tables found, and a result whose value is the log-likelihood."""

    net: Net
    result: Result


class Model:
    """A program, a Bayesian network or a circuit. Separate models run side by side on separate threads."""

    def __init__(self, model: _core.Model) -> None:
        self._model = model

    def net(self, name: str = "", *arguments: Argument) -> Net:
        """A net with its arguments: numbers, labels, lists, arrays and nets. By default, the last one that takes none."""
        return Net(self._model.net(text_of(name, "a net's name"), [argument_of(each) for each in arguments]))

    def run(self) -> list[Result]:
        """Runs the file's own queries, asserts and searches. If some fail, the `Error` has the others' `results`."""
        answers: list[_core.Answer] = []
        try:
            self._model.run(answers)
        except Error as error:
            error.results = [*map(Result, answers)]
            raise
        return [*map(Result, answers)]

    def evaluate(self, expression: str) -> Result:
        """Evaluates an expression that speaks of no net, such as a constant."""
        return Result(self._model.evaluate(text_of(expression, "an expression")))

    def function(self, expression: str, /, net: str = "", **fixed: Argument) -> Function:
        """A query as a function of a net's parameters, less those that are fixed here by name.

        By default the net is the last one declared.
        """
        from ._function import Function

        held = {name: argument_of(value) for name, value in fixed.items()}
        return Function(self._model, text_of(expression, "a query"), text_of(net, "a net's name"), held)


class Options(TypedDict, total=False):
    """The command's `-D`, `--noise`, `--seed`, `--threads` and `--memory` (in bytes)."""

    constants: Mapping[str, str | ArrayLike]
    noise: str
    seed: int | None
    threads: int
    memory: int


def opened(path: str, files: dict[str, str], options: Options) -> Model:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option `{min(unknown)}`; there are {', '.join(Options.__annotations__)}")
    constants = {name: expression_of(value) for name, value in options.get("constants", {}).items()}
    limits = options.get("threads", 0), options.get("memory", 0)
    return Model(_core.Model.load(path, files, constants, options.get("noise", ""), options.get("seed"), *limits))


def load(path: str | os.PathLike[str], **options: Unpack[Options]) -> Model:
    """Reads and checks any file that the command reads."""
    return opened(os.fspath(path), {}, options)


def parse(text: str, format: str = "qpn", **options: Unpack[Options]) -> Model:
    """Checks the text of a program, or of a file whose extension would be `format`."""
    path = "<text>" if format == "qpn" else f"text.{format}"
    return opened(path, {path: text_of(text, "a model's text")}, options)
