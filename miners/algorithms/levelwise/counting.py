"""Counting by the inverted index."""

import functools

import numpy as np

from miners.algorithms.index import InvertedIndex, build_index
from miners.algorithms.levelwise.counter import Counter, item_blocks
from miners.algorithms.levelwise.intersections import add_counts
from miners.algorithms.levelwise.pair_sweep import add_sweep_work, sweep_pairs
from miners.itemsets import Level
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.threads import checkpoint, run_tasks, spans, thread_count, weighted_spans
from miners.transactions import Transactions

_ROWS_PER_CALL = 1 << 18
_ENTRIES_PER_SWEEP = 1_000_000
_ENTRIES_PER_CALL = 50_000_000
_ROWS_PER_BIT_SET_ENTRY = 32  # at this density a bit set is as small as a list of rows


class IndexCounter(Counter):
    """Counts any sets of the first `n_items` items. The index is built once, on first need."""

    def __init__(self, data: Transactions, n_items: int | None = None, threads: int | None = None) -> None:
        self._data, self._item_counts = data, data.item_counts[:n_items]
        least_common = max(len(data) // _ROWS_PER_BIT_SET_ENTRY, _ROWS_PER_BIT_SET_ENTRY)
        self._n_common = min(data.n_reaching(least_common), len(self._item_counts))
        self.concurrent_calls = thread_count(threads)
        self.batch = 1 << 15 if len(data) < 1 << 15 else 1 << 13  # a few milliseconds' work

    @functools.cached_property
    def _index(self) -> InvertedIndex:
        return build_index(self._data.offsets, self._data.items, self._item_counts, self._n_common)

    @functools.cached_property
    def _sweep_work(self) -> Int64s:
        offsets, work = self._data.offsets, np.zeros(len(self._item_counts), np.int64)
        for start, stop in weighted_spans(offsets, _ENTRIES_PER_CALL):
            add_sweep_work(offsets[start : stop + 1], self._data.items, work)
        return work

    def count_all(self, sets: Ints) -> Int64s:
        """`count`, for any number of sets, on all threads."""
        if sets.shape[1] == 1 or not len(sets):
            return self._item_counts[sets[:, 0]]
        _ = self._index  # before the threads start
        tasks = spans(len(sets), self.batch)
        counts = run_tasks(
            lambda span: self.count(np.require(sets[slice(*span)], np.int32, "CW")),
            tasks,
            self.concurrent_calls,
            "counting itemsets",
        )
        return np.concatenate(counts)

    def count(self, sets: Int32s) -> Int64s:
        counts = np.zeros(len(sets), np.int64)
        for rows in spans(len(self._data), _ROWS_PER_CALL) if len(sets) else []:
            checkpoint()
            add_counts(sets, self._data.offsets, self._data.items, self._index, *rows, counts)
        return counts

    def pair_blocks(self, items: range) -> list[range]:
        """Pairs of common items are counted like any sets, and those of a scarce item in one sweep."""
        _ = self._index  # before the threads start
        n_common = max(self._n_common - items.start, 0)
        blocks, scarce = super().pair_blocks(items[:n_common]), items[n_common:]
        if scarce:
            blocks += item_blocks(scarce, self._sweep_work[scarce.start : scarce.stop], _ENTRIES_PER_SWEEP)
        return blocks

    def frequent_pairs(self, block: range, lowest: int, min_counts: Int64s) -> Level:
        if block.start < self._n_common:
            return super().frequent_pairs(block, lowest, min_counts)
        start, stop = block.start, block.stop
        most = np.minimum(self._sweep_work[start:stop] // min_counts[start:stop], stop).sum()
        pairs, counts = np.empty((most, 2), np.int32), np.empty(most, np.int64)
        data = self._data
        n_pairs = sweep_pairs(data.offsets, data.items, self._index, (start, stop), lowest, min_counts, pairs, counts)
        return Level(pairs[:n_pairs], counts[:n_pairs].copy())


def count_sets(data: Transactions, sets: Ints, threads: int | None = None) -> Int64s:
    """How many rows hold each set. Each row of `sets` has descending codes, and the rows are in the canonical order."""
    return IndexCounter(data, int(sets[-1, 0]) + 1 if len(sets) else 0, threads).count_all(sets)
