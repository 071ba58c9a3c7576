"""Tables of records, as the library takes them."""

from __future__ import annotations

import math
import os
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from . import _core

if TYPE_CHECKING:
    from collections.abc import Mapping

    import pandas
    from numpy.typing import ArrayLike

    Table: TypeAlias = "pandas.DataFrame | Mapping[str, ArrayLike] | str | os.PathLike[str]"


def cells_of(column: Any) -> list[str]:
    """As a file would have them, with nothing where a value is missing."""
    if hasattr(column, "factorize"):
        # pandas gives -1 for a missing value.
        codes, values = column.factorize()
        cells: list[str] = np.array([*map(str, values), ""], object)[codes].tolist()
        return cells
    items = np.asarray(column, object)
    if items.ndim != 1:
        raise ValueError(f"a column of records has one axis, but this has the shape {items.shape}")
    return ["" if item is None or (isinstance(item, float) and math.isnan(item)) else str(item) for item in items]


def records_of(data: Table) -> _core.Records:
    if isinstance(data, str | os.PathLike):
        return _core.Records(os.fspath(data), [], [])
    if not hasattr(data, "items"):
        raise TypeError(f"records are a DataFrame, a dict of arrays or a path, and not {type(data).__name__}")
    columns = [(str(name), cells_of(column)) for name, column in data.items()]
    if len({len(cells) for _, cells in columns}) != 1:
        raise ValueError("records need one or more columns, all of one length")
    return _core.Records("<data>", [name for name, _ in columns], [cells for _, cells in columns])
