"""The `%%qpn` cells of IPython and Jupyter."""

import functools
import html
import importlib
import itertools
from typing import Any

from . import _core, _problems
from ._model import Model
from ._result import Result, chart

LONGEST_SWEEP_LISTED = 3


@functools.cache
def cells() -> _core.Workspace:
    return _core.Workspace()


def workspace() -> Model:
    """The model that the `%%qpn` cells have declared so far."""
    return Model(cells().model())


def display(*objects: object, **how: bool) -> Any:
    return importlib.import_module("IPython.display").display(*objects, **how)


class ProgressBar:
    """Appears under a cell during long work, and goes at its end."""

    def __init__(self) -> None:
        self._shown: Any = None

    def __call__(self, share: float, status: str) -> None:
        bar = f"<progress></progress> {html.escape(status)}" if status else f'<progress value="{share}"></progress>'
        view = {"text/html": bar, "text/plain": status or f"{share:.0%}"} if share < 1 else {"text/plain": ""}
        if self._shown is not None:
            self._shown.update(view, raw=True)
        elif share < 1:
            self._shown = display(view, raw=True, display_id=True)
        if share >= 1:
            self._shown = None


def show(answers: list[_core.Answer]) -> None:
    """Each answer by itself, but a sweep as one chart."""
    for _, group in itertools.groupby(answers, lambda answer: (answer.query(), tuple(answer.sweep()))):
        sweep = list(group)
        if len(sweep) > LONGEST_SWEEP_LISTED and sweep[0].sweep() and (picture := chart(sweep)):
            text = _core.formatted(sweep, "text").decode(errors="replace")
            display({"image/svg+xml": picture, "text/plain": text}, raw=True)
        else:
            display(*map(Result, sweep))


def enter(line: str, cell: str = "") -> None:
    """Enters declarations, queries or an expression, as the REPL does. `qpn.workspace()` is the model so far."""
    answers: list[_core.Answer] = []
    try:
        cells().enter(f"{line}\n{cell}" if line.strip() else cell, answers)
    finally:
        show(answers)


def load_ipython_extension(shell: Any) -> None:
    """Is called by `%load_ext qpn`."""
    shell.register_magic_function(enter, "line_cell", "qpn")
    _problems.watchers[:] = [ProgressBar()]
