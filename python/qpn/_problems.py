"""What the library tells Python during a call: mistakes, warnings and progress."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from ._result import Result


class Place(NamedTuple):
    """Where something is written. Lines and columns count from 1, and `text` is what stands there."""

    file: str
    line: int
    column: int
    text: str


class Diagnostic(NamedTuple):
    """An error, a warning or a note. `report` is all of it, as the command prints it."""

    severity: str
    code: str
    message: str
    place: Place | None
    related: list[tuple[str, Place | None]]
    hints: list[str]
    report: str


class Error(Exception):
    """A mistake in a model or a query. Its text is the command's report."""

    def __init__(self, report: str, diagnostics: Sequence[Diagnostic]) -> None:
        super().__init__(report, diagnostics)
        self.diagnostics = list(diagnostics)
        self.code = self.diagnostics[0].code
        self.results: list[Result] = []

    def __reduce__(self) -> tuple[type[Error], tuple[object, ...]]:
        """Results cannot go to another process."""
        return Error, self.args

    def __str__(self) -> str:
        return str(self.args[0]).rstrip("\n")

    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of our own frames."""
        return str(self).splitlines()


class ModelWarning(UserWarning):
    """A warning or a note on a model or its data."""


def warn(diagnostic: Diagnostic) -> None:
    warnings.warn(diagnostic.report.rstrip("\n"), ModelWarning, stacklevel=3)


watchers: list[Callable[[float, str], None]] = []


def progress(share: float, status: str) -> None:
    """Is told how far long work has come, and 1 at its end."""
    for watcher in watchers:
        watcher(share, status)
