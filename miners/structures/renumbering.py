"""Into another order of the items than their own, and back, for a search whose order is set elsewhere."""

import numpy as np

from miners.core.itemsets import Level, sorted_level
from miners.core.transactions import Transactions
from miners.inputs import recode
from miners.runtime.arrays import Int32s, Ints
from miners.runtime.threads import run_tasks, weighted_spans

_ENTRIES_PER_CALL = 10_000_000


def renumbered(data: Transactions, new_codes: Int32s, n_items: int) -> Transactions:
    """The rows in `new_codes`, where -1 drops an item.

    The result is only for counting: it has no labels, and its counts need not fall with its codes.
    """
    is_kept, counts = new_codes >= 0, np.zeros(n_items, np.int64)
    counts[new_codes[is_kept]] = data.item_counts[is_kept]
    offsets, items = np.zeros_like(data.offsets), np.empty(counts.sum(), np.int32)
    by_slot = np.insert(new_codes, 0, -1)
    for start, stop in weighted_spans(data.offsets, _ENTRIES_PER_CALL):
        rows = data.offsets[start : stop + 1]
        recode.recode_rows(rows, data.items, by_slot, False, int(offsets[start]), offsets[start + 1 :], items)
    return Transactions.unchecked(offsets, items, [], counts)


class ItemRanking:
    """An order of the frequent items: `codes[rank]` is an item's code in the data. Their own order costs nothing.

    >>> ItemRanking(np.array([1, 0])).ranked(Transactions.from_baskets([["tea"], ["tea", "jam"]])).items.tolist()
    [1, 0, 1]
    """

    def __init__(self, codes: Ints) -> None:
        self.codes = codes.astype(np.int32)
        self._is_canonical = bool((np.diff(codes) > 0).all())

    def ranked(self, data: Transactions) -> Transactions:
        """The rows in ranks. Any infrequent items that remain come after them."""
        if self._is_canonical:
            return data
        ranks = np.full(data.n_items, -1, np.int32)
        ranks[self.codes] = np.arange(len(self.codes))
        return renumbered(data, ranks, len(self.codes))

    def canonical(self, levels: list[Level], threads: int) -> list[Level]:
        """Levels of ranks as levels of codes."""
        if self._is_canonical:
            return levels
        return run_tasks(lambda level: sorted_level(Level(self.codes[level.sets], level.counts)), levels, threads)
