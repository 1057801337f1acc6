"""Counting by the inverted index."""

import functools

import numpy as np

from miners.core.itemsets import Level
from miners.core.transactions import Transactions
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.threads import checkpoint, run_tasks, spans, thread_count, weighted_spans
from miners.structures.inverted_index import build_index
from miners.structures.levelwise.counter import SupportCounter, item_blocks
from miners.structures.levelwise.intersections import add_counts
from miners.structures.levelwise.pair_sweep import add_sweep_work, new_sweep_scratch, sweep_pairs
from miners.structures.levelwise.projection import IndexedRows
from miners.structures.merged_rows import merge_equal_rows

_ROWS_PER_CALL = 1 << 18
_STEPS_PER_CALL = 400_000_000
_SETS_PER_CALL = 1 << 15
_WORDS_WORTH_A_THREAD = 1_000_000
_WORDS_OF_OVERHEAD = 200  # making and judging a candidate takes as long as counting so many words
_ENTRIES_PER_SWEEP = 1_000_000
_ENTRIES_PER_CALL = 50_000_000
_ROWS_PER_BIT_SET_ENTRY = 32  # at this density a bit set is as small as a list of rows
_ITEMS_WORTH_MERGING = range(10, 65)  # fewer make too few sets to repay it, and more do not fit in a word
_ROWS_WORTH_MERGING = 8_192
_LEAST_GAIN_OF_MERGING = 4  # bit sets of merged rows cannot be packed


class IndexCounter(SupportCounter):
    """Counts any sets of the first `n_items` items. The index is built once, on first need."""

    def __init__(self, data: Transactions, n_items: int | None = None, threads: int | None = None) -> None:
        self._data, self._item_counts = data, data.item_counts[:n_items]
        least_common = max(len(data) // _ROWS_PER_BIT_SET_ENTRY, _ROWS_PER_BIT_SET_ENTRY)
        self._n_common = int(np.count_nonzero(self._item_counts >= least_common))
        # At worst a call reads each row once for each of its items, and it must end soon for Ctrl-C.
        mean_length = len(data.items) // max(len(data), 1) + 1
        self._rows_per_call = min(_ROWS_PER_CALL, 1_024 * max(_STEPS_PER_CALL // mean_length**2 // 1_024, 1))
        self.concurrent_calls = thread_count(threads)
        self.batch = _SETS_PER_CALL
        self.least_batch = max(_WORDS_WORTH_A_THREAD // (len(data) // 64 + _WORDS_OF_OVERHEAD), 256)

    @functools.cached_property
    def _indexed(self) -> IndexedRows:
        offsets, items = self._data.offsets, self._data.items
        index = build_index(offsets, items, self._item_counts, self._n_common)
        if self._n_common in _ITEMS_WORTH_MERGING and len(self._data) >= _ROWS_WORTH_MERGING:
            merged = merge_equal_rows(index.bits)
            if _LEAST_GAIN_OF_MERGING * merged.shape[1] <= index.bits.shape[1]:
                return IndexedRows(offsets, items, index._replace(bits=merged[:-1]), merged[-1])
        return IndexedRows(offsets, items, index, np.empty(0, np.uint64))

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
        _ = self._indexed  # before the threads start
        tasks = spans(len(sets), self.batch_for(len(sets)))
        counts = run_tasks(
            lambda span: self.count(sets[slice(*span)].astype(np.int32, order="C")),
            tasks,
            self.concurrent_calls,
            "counting itemsets",
        )
        return np.concatenate(counts)

    def count(self, sets: Int32s) -> Int64s:
        counts = np.zeros(len(sets), np.int64)
        for rows in spans(len(self._data), self._rows_per_call) if len(sets) else []:
            checkpoint()
            add_counts(sets, self._indexed, *rows, counts)
        return counts

    def pair_blocks(self, items: range) -> list[range]:
        """Pairs of common items are counted like any sets, and those of a scarce item in one sweep."""
        _ = self._indexed  # before the threads start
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
        offsets, items, index, _ = self._indexed
        n_pairs = sweep_pairs(
            offsets, items, index, (start, stop), lowest, min_counts, new_sweep_scratch(stop), pairs, counts
        )
        return Level(pairs[:n_pairs], counts[:n_pairs].copy())


def count_sets(data: Transactions, sets: Ints, threads: int | None = None) -> Int64s:
    """How many rows hold each set. Each row of `sets` has descending codes, and the rows are in the canonical order."""
    return IndexCounter(data, int(sets[-1, 0]) + 1 if len(sets) else 0, threads).count_all(sets)
