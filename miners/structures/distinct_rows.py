"""Rows of items without repeats: a list of rows, and a hash table that finds an equal one.

A kernel writes a row behind those that are kept, and `enter` says whether it is new.

>>> rows, n_rows = new_distinct_rows(most_rows=3, most_entries=6), 0
>>> for row in [1, 4], [2], [1, 4]:
...     start = rows.offsets[n_rows]
...     rows.items[start : start + len(row)] = row
...     number = enter(rows, n_rows, start + len(row))
...     n_rows += number == n_rows
...     print(row, "is row", number)
[1, 4] is row 0
[2] is row 1
[1, 4] is row 0
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.hashing import SPREAD, mix
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper


class WeightedRows(NamedTuple):
    """Rows of ascending items, each standing for `weights[row]` records. Items from `n_items` on are ignored."""

    offsets: Int64s
    items: Int32s
    weights: Int32s
    n_items: int


class DistinctRows(NamedTuple):
    """Row r is `items[offsets[r]:offsets[r + 1]]`."""

    offsets: Int64s
    items: Int32s
    slots: Int32s  # open addressing: a row's number plus one, or 0 for a free slot


def new_distinct_rows(most_rows: int, most_entries: int) -> DistinctRows:
    """Both limits include the row that is being entered."""
    slots = np.zeros(1 << (2 * most_rows - 1).bit_length(), np.int32)
    return DistinctRows(np.zeros(most_rows + 1, np.int64), np.empty(most_entries, np.int32), slots)


@helper
def enter(rows: DistinctRows, n_rows: int, end: int) -> int:
    """The number of the row that was written from `offsets[n_rows]` to `end`. It is `n_rows` if the row is new."""
    rows.offsets[n_rows + 1], key = end, np.uint64(0)
    for entry in range(unsigned(rows.offsets[n_rows]), unsigned(end)):
        key = (key + np.uint64(rows.items[entry] + 1)) * SPREAD
    slot = np.int64(mix(key) >> np.uint64(1)) & (len(rows.slots) - 1)
    while rows.slots[slot] and not _are_equal(rows, rows.slots[slot] - 1, n_rows):
        slot = (slot + 1) & (len(rows.slots) - 1)
    if not rows.slots[slot]:
        rows.slots[slot] = n_rows + 1
    return int(np.int64(rows.slots[slot]) - 1)


@helper
def _are_equal(rows: DistinctRows, one: int, other: int) -> bool:
    start, other_start = rows.offsets[one], rows.offsets[other]
    length, differences = rows.offsets[one + 1] - start, 0
    if length != rows.offsets[other + 1] - other_start:
        return False
    for position in range(length):
        differences |= rows.items[unsigned(start + position)] ^ rows.items[unsigned(other_start + position)]
    return not differences
