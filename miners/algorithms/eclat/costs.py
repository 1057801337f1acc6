"""What it costs to expand a frame's extensions in each way. These estimates affect the speed, never the answer."""

import numpy as np

from miners.runtime.arrays import Int32s
from miners.runtime.jit import helper

# Rough nanoseconds. Only their ratios matter.
_PER_INTERSECTION, _PER_WORD = 5.0, 0.35
_PER_LIST, _PER_ROW, _PER_ENTRY = 60.0, 16.0, 2.0
_PER_CELL, _PER_PAIRED_ENTRY, _PER_PAIR = 0.7, 4.0, 1.0
_USUAL_SURVIVORS = 6  # of a node's candidates in a sparse frame; each needs its bit set
_MOST_PAIRED = 2048  # extensions, so that the triangle stays in the cache


@helper
def how_many_with_bits(counts: Int32s, n_rows: int, row_length: float, all_or_none: bool) -> tuple[int, float]:
    """How many of the first extensions are cheaper to expand from a bit set than from a list; and the total cost.

    `row_length` is the mean number of entries that are read in a row, those of infrequent items included.
    """
    per_entry_before = _PER_ENTRY * row_length / max(_total(counts), 1)
    per_intersection = _PER_INTERSECTION + _PER_WORD * n_rows / 64
    all_by_list, saving, best_saving, best, entries_before = 0.0, 0.0, 0.0, 0, 0
    for position in range(len(counts)):
        by_list = _PER_LIST + counts[position] * (_PER_ROW + per_entry_before * entries_before)
        all_by_list += by_list
        saving += by_list - position * per_intersection
        entries_before += counts[position]
        if saving > best_saving and (not all_or_none or position == len(counts) - 1):
            best_saving, best = saving, position + 1
    return best, all_by_list - best_saving


@helper
def of_counting_pairs(counts: Int32s, n_rows: int) -> float:
    """The cost of giving every extension a bit set, but counting their pairs in one sweep of the rows."""
    if len(counts) > _MOST_PAIRED:
        return np.inf
    n_entries = _total(counts)
    sweep = n_entries * (_PER_PAIRED_ENTRY + _PER_PAIR * n_entries / n_rows)
    return sweep + len(counts) * (_PER_CELL * len(counts) / 2 + _USUAL_SURVIVORS * _PER_WORD * n_rows / 64)


@helper
def _total(counts: Int32s) -> int:
    total = 0
    for position in range(len(counts)):
        total += counts[position]
    return total
