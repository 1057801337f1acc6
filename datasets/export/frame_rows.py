"""A DataFrame, such as one of recommendations, in the form in which results are written."""

import sys
from typing import Any

import numpy as np
import pyarrow as pa

from miners import labels as item_labels
from miners.core import frames
from miners.core.flat_sets import FlatSets
from miners.errors import InputError


def is_frame(content: object) -> bool:
    return "pandas" in sys.modules and isinstance(content, sys.modules["pandas"].DataFrame)


class FrameRows:
    """The columns of a frame, and its index if that has a name. The item columns get labels in common."""

    n_rows = 0  # a frame does not say how large its data was

    def __init__(self, frame: Any) -> None:
        if any(name is not None for name in frame.index.names):
            frame = frame.reset_index(allow_duplicates=True)
        self._names, self._size = list(map(str, frame.columns)), len(frame)
        if not self._names or len(set(self._names)) < len(self._names):
            raise InputError("a frame needs at least one column, and no two of the same name")
        self._columns = [_converted(column) for _, column in frame.items()]
        self._sets = FlatSets.joined([FlatSets.of([]), *(each for each in self._columns if isinstance(each, FlatSets))])
        self.labels, self.n_entries = self._sets.labels, len(self._sets.codes)
        self.arrow_labels = item_labels.to_arrow(self.labels)

    def __len__(self) -> int:
        return self._size

    def to_arrow(self, start: int, stop: int) -> Any:
        columns, first_set = [], 0
        for column in self._columns:
            if isinstance(column, FlatSets):
                sets = self._sets.take(np.arange(first_set + start, first_set + stop))
                columns.append(frames.list_array(sets.offsets, sets.codes, self.arrow_labels))
                first_set += self._size
            else:
                columns.append(column[start:stop])
        return pa.Table.from_arrays(columns, self._names)


def _converted(column: Any) -> Any:
    """FlatSets for a column of sets, and an Arrow array for any other. Objects that Arrow would change become text."""
    from miners.core.itemset_array import ItemsetDtype

    holds_sets = (
        column.dtype == object and len(column) and all(isinstance(cell, set | frozenset | list) for cell in column)
    )
    if holds_sets or isinstance(column.dtype, ItemsetDtype):
        return column.astype(ItemsetDtype()).array.to_flat()
    if column.dtype.kind in "iufbM":
        return pa.array(column)
    try:
        codes, values = column.factorize()
    except TypeError as error:
        raise InputError(f"the column {column.name!r} cannot be written: {error}") from None
    return item_labels.to_arrow(values.tolist()).take(pa.array(codes, mask=codes < 0))
