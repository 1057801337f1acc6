"""The order of the items in the trees: the common ones first, and each group by frequency or by label."""

from collections.abc import Sequence

import numpy as np

from miners import labels as item_labels
from miners.algorithms.prefixes.trie import Rows
from miners.itemsets import Level, sorted_level
from miners.query import Query
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.jit import kernel
from miners.runtime.sorting import sort_range
from miners.runtime.threads import run_tasks, weighted_spans

ORDERS = ("frequency", "label")

_ENTRIES_PER_TASK = 1_000_000


class ItemOrder:
    """The frequent items, ranked. `codes[rank]` is an item's code in the data; the first `n_common` are common."""

    def __init__(self, query: Query, common_codes: Sequence[int], order: str) -> None:
        self._query = query
        codes = np.arange(query.n_frequent, dtype=np.int32)
        if order == "label":
            codes = codes[item_labels.sorted_positions(query.data.labels[: query.n_frequent])]
        is_common = np.isin(codes, common_codes)
        self.codes = np.concatenate([codes[is_common], codes[~is_common]])
        self.n_common = int(is_common.sum())
        self._is_canonical = bool((np.diff(self.codes) > 0).all())

    def ranked_rows(self) -> Rows:
        data, items = self._query.data, self._query.data.items
        if not self._is_canonical:
            ranks, items = np.arange(data.n_items, dtype=np.int32), np.empty_like(items)
            ranks[self.codes] = np.arange(len(self.codes))
            tasks = weighted_spans(data.offsets, _ENTRIES_PER_TASK)
            run_tasks(lambda task: _rank(data.offsets, data.items, *task, ranks, items), tasks, self._query.threads)
        return Rows(data.offsets, items, np.ones(len(data), np.int32), len(self.codes))

    def canonical(self, levels: list[Level]) -> list[Level]:
        """Levels of ranks as levels of codes."""
        if self._is_canonical:
            return levels
        return run_tasks(
            lambda level: sorted_level(Level(self.codes[level.sets], level.counts)), levels, self._query.threads
        )


@kernel
def _rank(offsets: Int64s, items: Int32s, start: int, stop: int, ranks: Int32s, ranked: Int32s) -> None:
    for row in range(start, stop):
        for entry in range(offsets[row], offsets[row + 1]):
            ranked[entry] = ranks[items[entry]]
        sort_range(ranked, offsets[row], offsets[row + 1])
