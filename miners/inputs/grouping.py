"""A counting sort of entries by their basket."""

import numpy as np

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.jit import kernel
from miners.runtime.threads import spans

_ENTRIES_PER_CALL = 1 << 22


def group_entries(baskets: Int32s, entries: Int32s, n_baskets: int) -> tuple[Int64s, Int32s]:
    """Return row offsets, and the entries in the order of their baskets."""
    offsets = np.zeros(n_baskets + 1, np.int64)
    np.cumsum(np.bincount(baskets, minlength=n_baskets), out=offsets[1:])
    if (baskets[1:] >= baskets[:-1]).all():
        return offsets, entries
    grouped, next_free = np.empty_like(entries), offsets.copy()
    for start, stop in spans(len(entries), _ENTRIES_PER_CALL):
        _scatter(baskets[start:stop], entries[start:stop], next_free, grouped)
    return offsets, grouped


@kernel
def _scatter(baskets: Int32s, entries: Int32s, next_free: Int64s, grouped: Int32s) -> None:
    for index in range(len(entries)):
        grouped[next_free[baskets[index]]] = entries[index]
        next_free[baskets[index]] += 1
