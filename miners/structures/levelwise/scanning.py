"""Counting by a scan of the rows: pairs in a triangular array, and longer sets in a hash tree."""

import time
from collections.abc import Callable

import numpy as np

from miners.core.itemsets import Level
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.runtime.arrays import Bools, Int32s, Int64s
from miners.runtime.jit import kernel
from miners.runtime.limits import require_at_most
from miners.runtime.per_thread import PerThread
from miners.runtime.sorting import lower_bound
from miners.runtime.threads import run_tasks, thread_count, weighted_spans
from miners.structures.distinct_rows import WeightedRows
from miners.structures.levelwise.counter import SupportCounter, triangle_starts
from miners.structures.levelwise.hash_tree import HashTree, build_tree, count_rows
from miners.structures.levelwise.trimming import trim_rows
from miners.structures.pair_counts import add_pairs, first_cell

MAX_ITEMS = 100_000  # every pair gets a cell, and every block of cells a scan

_ENTRIES_PER_BLOCK = 8_000_000
_STEPS_PER_CALL = 5_000_000
_MOST_OWN_BITS = 56
_ROWS_PER_OWN_BIT_ENTRY = 8  # an item in one row of so many would spoil any signature bit that it shared


class HashTreeCounter(SupportCounter):
    """Counts sets of the first `n_items` items.

    The hash tree is Agrawal and Srikant's. The array of pairs, the trimming and the signatures are not in their paper.
    """

    batch = 1 << 21
    stats: Stats

    def __init__(self, data: Transactions, n_items: int, threads: int | None = None) -> None:
        self._threads, self._n_dense = thread_count(threads), data.n_reaching(len(data) // _ROWS_PER_OWN_BIT_ENTRY)
        self._all_rows = [
            WeightedRows(data.offsets[start : stop + 1], data.items, np.ones(stop - start, np.int32), n_items)
            for start, stop in weighted_spans(data.offsets, _ENTRIES_PER_BLOCK)
        ]
        # The rows as last trimmed, and what for.
        self._rows, self._is_used, self._shortest = self._all_rows, np.ones(n_items, np.bool_), 0
        self.stats = Stats()

    def pair_blocks(self, items: range) -> list[range]:
        require_few_items(len(items))
        return super().pair_blocks(items)

    def frequent_pairs(self, block: range, lowest: int, min_counts: Int64s) -> Level:
        starts = triangle_starts(block, lowest)
        counts = self._scan(
            self._all_rows,
            2,
            int(starts[-1]),
            lambda rows, start, stop, cells: _count_pairs(rows, start, stop, lowest, block.start, block.stop, cells),
        )
        cells = np.flatnonzero(counts >= min_counts[block.start : block.stop].repeat(np.diff(starts)))
        places = np.searchsorted(starts, cells, "right") - 1
        pairs = np.column_stack([block.start + places, lowest + cells - starts[places]])
        return Level(pairs.astype(np.int32), counts[cells])

    def count(self, sets: Int32s) -> Int64s:
        length, is_used = sets.shape[1], np.zeros_like(self._is_used)
        is_used[sets] = True
        self._trim(is_used, length)
        tree, counts = self._build(sets), np.empty(len(sets), np.int64)
        counts[tree.order] = self._scan(self._rows, length, len(sets), lambda *span: count_rows(tree, *span))
        return counts

    def _trim(self, is_used: Bools, length: int) -> None:
        still_serve = length >= self._shortest and not (is_used & ~self._is_used).any()
        blocks = self._rows if still_serve else self._all_rows
        self._rows = run_tasks(lambda rows: trim_rows(rows, is_used, length), blocks, self._threads, "trimming rows")
        self._is_used, self._shortest = is_used, length

    def _build(self, sets: Int32s) -> HashTree:
        started, codes = time.perf_counter(), np.arange(sets[-1, 0] + 1, dtype=np.uint64)
        n_own = 64 if len(codes) <= 64 else min(self._n_dense, _MOST_OWN_BITS)
        codes[n_own:] = n_own + codes[n_own:] % (64 - n_own)
        tree = build_tree(sets, np.uint64(1) << codes, np.uint64(2**64 - 2**n_own))
        arrays = sets, tree.nodes, tree.tables, tree.order, tree.signatures
        self.stats.add_tree(len(tree.nodes), arrays, time.perf_counter() - started)
        return tree

    def _scan(
        self,
        blocks: list[WeightedRows],
        length: int,
        n_sets: int,
        add: Callable[[WeightedRows, int, int, Int32s], None],
    ) -> Int64s:
        """Let `add` count spans of rows into an array for each thread, and sum those."""
        tallies = PerThread(lambda: np.zeros(n_sets, np.int32))
        tasks = [
            (rows, *span)
            for rows in blocks
            for span in weighted_spans(_steps_before(rows.offsets, length, n_sets), _STEPS_PER_CALL)
        ]
        run_tasks(lambda task: add(*task, tallies.mine()), tasks, self._threads, "scanning rows")
        total = np.zeros(n_sets, np.int64)
        for tally in tallies.all():
            total += tally
        return total


def require_few_items(n_items: int) -> None:
    ways_out = 'raise min_support or min_count, or use counting="inverted-index"'
    require_at_most(n_items, MAX_ITEMS, "frequent items for the hash tree to pair", ways_out)


def _steps_before(offsets: Int64s, length: int, n_sets: int) -> Int64s:
    """A running bound on the rows' work: one meets no more candidates than there are, or than it has subsets."""
    steps = np.zeros(len(offsets), np.int64)
    _add_up_steps(offsets, length, n_sets, steps)
    return steps


@kernel
def _add_up_steps(offsets: Int64s, length: int, n_sets: int, steps: Int64s) -> None:
    for row in range(len(offsets) - 1):
        size, subsets = offsets[row + 1] - offsets[row], 1.0
        for taken in range(min(length, size // 2)):  # on the way down, it also meets its shorter subsets
            subsets *= (size - taken) / (taken + 1)
        steps[row + 1] = steps[row] + size + np.int64(min(subsets, n_sets))


@kernel
def _count_pairs(rows: WeightedRows, start: int, stop: int, lowest: int, first: int, end: int, cells: Int32s) -> None:
    """Count the pairs of the items from `first` to `end` with the earlier ones from `lowest` on."""
    for row in range(start, stop):
        row_end = lower_bound(rows.items, rows.offsets[row], rows.offsets[row + 1], end)
        row_start = lower_bound(rows.items, rows.offsets[row], row_end, lowest) if lowest else rows.offsets[row]
        middle = lower_bound(rows.items, row_start, row_end, first) if first > lowest else row_start
        add_pairs(rows.items, row_start, middle, row_end, lowest, first_cell(first - lowest), rows.weights[row], cells)
