"""Nets and Q-factors from arrays."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from . import _core
from ._model import Net
from ._result import Label, Result, labels_of

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    Variables = Mapping[str, Sequence[Label]]


def names_of(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def texts_of(labels: Sequence[Label]) -> list[str]:
    return [str(label) for label in labels]


def scope_of(variables: Variables | None, systems: Mapping[str, int] | None) -> tuple[Any, Any]:
    return [(name, texts_of(labels)) for name, labels in (variables or {}).items()], list((systems or {}).items())


def array_of(value: ArrayLike, axes: int, what: str) -> NDArray[np.complex128]:
    array = np.asarray(value, complex)
    if array.ndim != axes or array.size == 0:
        raise ValueError(f"{what} must have {axes} axes, none of them empty, but the shape is {array.shape}")
    return array


class QFactor:
    """A positive matrix on some quantum systems for each value of some random variables.

    `variables` gives each name's labels, and `systems` each name's dimension. The entries, here and from
    `np.asarray`, have an axis for each variable, and then, if there are systems, those of a matrix.
    """

    def __init__(
        self, entries: ArrayLike, variables: Variables | None = None, systems: Mapping[str, int] | None = None
    ):
        array, side = np.asarray(entries, complex), math.prod((systems or {}).values())
        shape = (*map(len, (variables or {}).values()), *((side, side) if systems else ()))
        if array.shape != shape or array.size == 0:
            raise ValueError(f"these names take entries of the shape {shape}, and not {array.shape}")
        self._factor = _core.QFactor.make(*scope_of(variables, systems), list(array.reshape(-1, side, side)))

    @classmethod
    def _wrapping(cls, factor: _core.QFactor) -> Self:
        made = cls.__new__(cls)
        made._factor = factor
        return made

    @property
    def variables(self) -> dict[str, tuple[Label, ...]]:
        """Each classical name, with its labels."""
        return {name: labels_of(texts) for name, texts in self._factor.variables()}

    @property
    def systems(self) -> dict[str, int]:
        """Each quantum name, with its dimension."""
        return dict(self._factor.systems())

    def __mul__(self, other: QFactor) -> QFactor:
        """Shares the variables that both have, and contracts the systems that both have."""
        return self._wrapping(self._factor.product(other._factor)) if isinstance(other, QFactor) else NotImplemented

    def sum_out(self, *names: str) -> QFactor:
        """Sums over these variables, and traces out these systems."""
        return self._wrapping(self._factor.sum_out(list(names)))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        shape, side = [len(labels) for _, labels in self._factor.variables()], math.prod(self.systems.values())
        entries = self._factor.entries()
        array = entries.reshape([*shape, side, side]) if self.systems else entries.real.reshape(shape)
        return np.array(array, dtype) if copy else np.asarray(array, dtype)

    def __repr__(self) -> str:
        return repr(Result(self._factor.answer()))


class Builder:
    """Builds a net from arrays, as the statements of a `net` do.

    A name means its latest binding, a quantum name is used exactly once, and tensor factors count with the last
    name varying fastest. `variables` and `systems` are the net's inputs. A step that does not fit adds nothing.
    """

    def __init__(
        self, title: str = "net", variables: Variables | None = None, systems: Mapping[str, int] | None = None
    ):
        self._builder = _core.Builder.make(title, *scope_of(variables, systems))

    def cpt(
        self, name: str, table: ArrayLike, parents: str | Sequence[str] = (), labels: Sequence[Label] | None = None
    ) -> Self:
        """A random variable. The table has an axis for each parent, and a last one for its own labels."""
        rows = array_of(table, len(names_of(parents)) + 1, "this table")
        if rows.imag.any():
            raise ValueError("probabilities are real")
        own = texts_of(range(rows.shape[-1]) if labels is None else labels)
        self._builder.cpt(name, own, names_of(parents), np.array(rows.real).reshape(-1, rows.shape[-1]))
        return self

    def state(self, systems: str | Sequence[str] | Mapping[str, int], state: ArrayLike) -> Self:
        """Prepares a ket or a density matrix. Systems are qubits, unless a dict gives their dimensions."""
        dimensions = systems if isinstance(systems, Mapping) else dict.fromkeys(names_of(systems), 2)
        matrix = np.reshape(state, (-1, 1)) if np.ndim(state) == 1 else state
        self._builder.state(list(dimensions.items()), array_of(matrix, 2, "a density matrix"))
        return self

    def unitary(self, systems: str | Sequence[str], matrix: ArrayLike) -> Self:
        """Acts on some systems, which keep their names."""
        self._builder.unitary(names_of(systems), array_of(matrix, 2, "a unitary"))
        return self

    def channel(self, systems: str | Sequence[str], kraus: ArrayLike) -> Self:
        """Acts on some systems with a list of Kraus operators."""
        self._builder.channel(names_of(systems), list(array_of(kraus, 3, "a list of Kraus operators")))
        return self

    def measure(
        self, name: str, systems: str | Sequence[str], effects: ArrayLike, labels: Sequence[Label] | None = None
    ) -> Self:
        """Consumes some systems, with a textbook effect for each outcome."""
        matrices = list(array_of(effects, 3, "a list of effects"))
        own = texts_of(range(len(matrices)) if labels is None else labels)
        self._builder.measure(name, own, names_of(systems), matrices)
        return self

    def call(self, net: Net, inputs: str | Sequence[str], outputs: str | Sequence[str]) -> Self:
        """Calls a net, with a name for each of its inputs and outputs."""
        if not isinstance(net, Net):
            raise TypeError(f"only a net can be called, and not {type(net).__name__}")
        self._builder.call(net._net, names_of(inputs), names_of(outputs))
        return self

    def discard(self, name: str) -> Self:
        """Traces out a system."""
        self._builder.discard(name)
        return self

    def finish(self, *outputs: str) -> Net:
        """Checks the net that has these outputs."""
        return Net(self._builder.finish(list(outputs)))
