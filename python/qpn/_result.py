"""Answers as arrays with named axes."""

from __future__ import annotations

import html
import itertools
import math
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._problems import Error

if TYPE_CHECKING:
    import pandas
    import xarray
    from numpy.typing import DTypeLike, NDArray

Label = int | str

KINDS = ("table", "marginals", "samples", "best", "ranking", "none")
MOST_ROWS_SHOWN = 64


def labels_of(texts: list[str]) -> tuple[Label, ...]:
    return tuple(int(text) if re.fullmatch("0|-?[1-9][0-9]{0,14}", text) else text for text in texts)


def chart(answers: list[_core.Answer]) -> str:
    """An SVG picture, or nothing where there are too many numbers, or none."""
    try:
        return _core.formatted(answers, "svg").decode()
    except Error:
        return ""


class Result:
    """The answer to a query or a search.

    `np.asarray(result)` is a read-only view of its numbers, which outlives the model. A table has an axis for each
    of `names`, and then those of a list or matrix; a row whose conditions are impossible is NaN. Samples give a row
    of labels each, and `map` its probabilities. `float(result)` is a lone number.
    """

    _marginals: tuple[NDArray[Any], dict[str, slice]] | None = None

    def __init__(self, answer: _core.Answer, by_record: bool = False) -> None:
        self._answer, self._by_record = answer, by_record

    @property
    def kind(self) -> str:
        """`table` (a lone value too), `marginals`, `samples`, `best` or `ranking` (of `map`), or `none`."""
        return KINDS[self._answer.kind()]

    @property
    def query(self) -> str:
        """The text of the query."""
        return self._answer.query()

    @cached_property
    def _variables(self) -> list[tuple[str, list[str]]]:
        return self._answer.variables()

    @cached_property
    def names(self) -> tuple[str, ...]:
        """A table's bare targets and then its bare conditions; or the names of `marginals`, `map` or `sample`."""
        return tuple(name for name, _ in self._variables)

    @cached_property
    def labels(self) -> tuple[tuple[Label, ...], ...]:
        """The labels of each name."""
        return tuple(labels_of(texts) for _, texts in self._variables)

    @property
    def qubits(self) -> tuple[str, ...]:
        """The quantum names that the matrices of a state are over."""
        return tuple(self._answer.qubits())

    @property
    def log_evidence(self) -> float | None:
        """The natural logarithm of the probability of the conditions, where the form has one."""
        return self._answer.log_evidence()

    @property
    def sweep(self) -> dict[str, Any]:
        """The variables of the loops around the query."""
        return self._answer.sweep()

    @property
    def extras(self) -> dict[str, Any]:
        """What else is known, under the names that JSON gives it, such as `at` for a search."""
        return self._answer.extras()

    @property
    def positions(self) -> NDArray[np.uint32]:
        """For each sample or assignment, the position of each name's label; a view, not a copy."""
        return self._answer.positions().reshape(self._answer.assignment_count(), len(self._variables))

    @property
    def assignments(self) -> list[dict[str, Label | None]]:
        """Each sample, or each assignment of `map`, with the best first. An impossible record has None for labels."""
        names = self.names
        return [dict(zip(names, row, strict=True)) for row in self._labelled_positions().tolist()]

    @property
    def values(self) -> NDArray[Any]:
        """What `np.asarray` gives. Labels, and lists of uneven length, are held as objects."""
        if self.kind == "samples":
            return self._labelled_positions()
        shape = self._answer.shape()
        if self._by_record and self.kind == "marginals":
            shape = [-1, sum(map(len, self.labels))]
        if self._answer.is_array():
            return self._answer.numbers().reshape(shape)
        items = np.empty(math.prod(shape), object)
        for row in range(items.size):
            items[row] = self._answer.item(row)
        return items.reshape(shape)

    def _labelled_positions(self, columns: slice = slice(None)) -> NDArray[Any]:
        positions, sorts = self.positions[:, columns], self.labels[columns]
        has_words = any(isinstance(label, str) for labels in sorts for label in labels)
        rows = positions.astype(object if has_words else np.int64)
        for column, labels in enumerate(sorts):
            if labels != tuple(range(len(labels))):
                rows[:, column] = np.array(labels, rows.dtype)[positions[:, column]]
        if self._by_record and np.isnan(self._answer.numbers()).any():
            rows = rows.astype(object)
            rows[np.isnan(self._answer.numbers())] = None
        return rows

    def log(self, row: int = 0) -> float:
        """The natural logarithm of a probability, which is right even where that is too small for a float."""
        return self._answer.log_number(row)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype) if copy else np.asarray(self.values, dtype)

    def __float__(self) -> float:
        number = self._answer.lone_number()
        if number is None:
            raise TypeError(f"the answer to `{self.query}` is not one real number; use np.asarray")
        return number

    def __bool__(self) -> bool:
        return bool(float(self))

    def __getitem__(self, key: Any) -> Any:
        """Indexes the array. A name gives its marginal, its column of samples, or its label in the best assignment."""
        if not isinstance(key, str):
            return self.values[key]
        if self._marginals is None and self.kind == "marginals":
            self._marginals = self.values if self._by_record else self._answer.numbers(), self._answer.marginal_slices()
        if self._marginals is not None:
            numbers, slices = self._marginals
            return numbers[:, slices[key]] if self._by_record else numbers[slices[key]]
        if self.kind == "table" or key not in self.names:
            raise KeyError(key)
        place = self.names.index(key)
        column = self._labelled_positions(slice(place, place + 1))[:, 0]
        return column if self.kind == "samples" or self._by_record else column.tolist()[0]

    def _axes(self) -> dict[str, list[Label]]:
        """Of a table, with an axis for each name, and then for the places in a list or a matrix."""
        axes: dict[str, list[Label]] = {}
        inner = self._answer.shape()[len(self.names) :]
        places = ["row", "column"] if len(inner) == 2 else ["index"] * len(inner)
        for name, labels in zip([*self.names, *places], [*self.labels, *map(range, inner)], strict=True):
            unused = next(name + "'" * primes for primes in itertools.count() if name + "'" * primes not in axes)
            axes[unused] = list(labels)
        return axes

    def to_pandas(self) -> pandas.Series | pandas.DataFrame:
        """A table or marginals as a Series with an index of labels; samples or assignments as a DataFrame."""
        import pandas

        if self.kind == "marginals":
            pairs = [(name, label) for name, labels in zip(self.names, self.labels, strict=True) for label in labels]
            index = pandas.MultiIndex.from_tuples(pairs, names=["name", "label"])
            if self._by_record:
                return pandas.DataFrame(self.values, columns=index, copy=True)
            return pandas.Series(self.values, index, name=self.query, copy=True)
        if self.kind != "table":
            frame = pandas.DataFrame(self._labelled_positions(), columns=list(self.names)).infer_objects()
            if self.kind != "samples":
                frame.insert(len(frame.columns), "probability", self.values, allow_duplicates=True)
            return frame
        axes = self._axes()
        index = pandas.MultiIndex.from_product(list(axes.values()), names=list(axes)) if axes else None
        if index is not None and len(axes) == 1:
            index = index.get_level_values(0)
        return pandas.Series(self.values.ravel(), index, name=self.query, copy=True)

    def to_xarray(self) -> xarray.DataArray | xarray.Dataset:
        """A table as a DataArray with labelled dimensions; anything else as a Dataset."""
        import xarray

        if self.kind == "table":
            axes = self._axes()
            return xarray.DataArray(self.values, axes, list(axes), name=self.query)
        if self.kind == "marginals":
            outer = ["record"] if self._by_record else []
            tables = {f"P({name})": ([*outer, name], self[name]) for name in self.names}
            return xarray.Dataset(tables, dict(zip(self.names, map(list, self.labels), strict=True)))
        return xarray.Dataset.from_dataframe(self.to_pandas())

    def formatted(self, format: str) -> bytes:
        """What the command writes with this `--format`, such as `csv`, `json`, `npy` or `svg`."""
        return _core.formatted([self._answer], format)

    def _is_short(self) -> bool:
        return max(math.prod(self._answer.shape()), self._answer.assignment_count()) <= 16 * MOST_ROWS_SHOWN

    def __str__(self) -> str:
        return self.formatted("text").decode(errors="replace").rstrip("\n")

    def __repr__(self) -> str:
        return str(self) if self._is_short() else f"<qpn.Result of {self.query}: {self.kind}, too long to show>"

    def _repr_html_(self) -> str:
        is_table = self.kind == "table" and self.names and self.values.ndim == len(self.names)
        if not is_table or self.values.size > MOST_ROWS_SHOWN or self.values.dtype == object:
            shown = f'<pre style="font-family: monospace">{html.escape(repr(self))}</pre>'
        else:
            pairs = zip(itertools.product(*self.labels), self.values.flat, strict=True)
            rows = [(*labels, "impossible" if np.isnan(value) else f"{value:.6g}") for labels, value in pairs]
            lines = [("th", (*self.names, self.query)), *(("td", row) for row in rows)]
            cells = ("".join(f"<{tag}>{html.escape(str(cell))}</{tag}>" for cell in line) for tag, line in lines)
            shown = "<table>" + "".join(f"<tr>{line}</tr>" for line in cells) + "</table>"
        has_chart = (
            self._is_short() and self.kind in ("table", "marginals") and not self._by_record and self.values.size > 1
        )
        picture = chart([self._answer]) if has_chart else ""
        return f'<div style="display: flex; flex-wrap: wrap; gap: 2em; align-items: start">{shown}{picture}</div>'
