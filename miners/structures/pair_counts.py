"""Counting pairs of items in a triangular array, a row at a time.

The pair of items i > j has the cell `first_cell(i) + j`: (1, 0), then (2, 0), (2, 1), then (3, 0), and so on.

>>> cells = np.zeros(6, np.int32)
>>> add_pairs(np.array([0, 2, 3], np.int32), 0, 0, 3, 0, 0, 1, cells)
>>> cells.tolist()
[0, 1, 0, 1, 0, 1]
"""

import numpy as np

from miners.runtime.arrays import Int32s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper


@helper
def first_cell(item: int) -> int:
    """Where the pairs of an item with the smaller ones begin. It is also the number of cells for so many items."""
    return np.int64(item) * (item - 1) >> 1  # type: ignore[return-value]


@helper
def add_pairs(
    items: Int32s, start: int, middle: int, stop: int, lowest: int, n_skipped: int, weight: int, cells: Int32s
) -> None:
    """Add `weight` to the pairs of the ascending `items[start:stop]` whose larger item is at `middle` or later.

    `cells` may be part of a triangle: one whose items are numbered from `lowest`, less its first `n_skipped` cells.
    """
    for entry in range(unsigned(middle), unsigned(stop)):
        origin = first_cell(items[entry] - lowest) - lowest - n_skipped
        for earlier in range(unsigned(start), entry):
            cells[unsigned(origin + items[earlier])] += weight
