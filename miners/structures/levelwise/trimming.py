"""Shrinking the rows between passes of the hash tree."""

import numpy as np

from miners.runtime.arrays import Bools, Int32s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.structures.distinct_rows import DistinctRows, WeightedRows, enter, new_distinct_rows


def trim_rows(rows: WeightedRows, is_used: Bools, shortest: int) -> WeightedRows:
    """Keep the used items of the rows that have at least `shortest` of them, and merge rows that are then equal.

    >>> items = np.array([0, 1, 2,  0, 2,  1, 2], np.int32)
    >>> rows = WeightedRows(np.array([0, 3, 5, 7]), items, np.ones(3, np.int32), 3)
    >>> trimmed = trim_rows(rows, np.array([True, False, True]), shortest=2)
    >>> trimmed.items.tolist(), trimmed.weights.tolist()
    ([0, 2], [2])
    """
    kept = new_distinct_rows(len(rows.weights), int(rows.offsets[-1] - rows.offsets[0]) + 1)
    weights = np.zeros_like(rows.weights)
    n_kept = _keep_distinct(rows, is_used, shortest, kept, weights)
    return WeightedRows(kept.offsets[: n_kept + 1], kept.items[: kept.offsets[n_kept]], weights[:n_kept], rows.n_items)


@kernel
def _keep_distinct(rows: WeightedRows, is_used: Bools, shortest: int, kept: DistinctRows, weights: Int32s) -> int:
    n_kept = 0
    for row in range(len(rows.weights)):
        end = kept.offsets[n_kept]
        for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            item = np.uint32(rows.items[entry])
            if item >= rows.n_items:
                break
            kept.items[unsigned(end)] = item
            end += is_used[item]
        if end - kept.offsets[n_kept] >= shortest:
            number = enter(kept, n_kept, end)
            weights[number] += rows.weights[row]
            n_kept += number == n_kept
    return n_kept
