"""`fpgrowth`: builds the initial tree, and shares its items out among the threads."""

import threading
import time
from collections.abc import Generator, Iterator

import numpy as np

from miners.algorithms.fpgrowth import search as kernels
from miners.algorithms.fpgrowth.linked import LinkedTree, build_tree, pattern_base
from miners.algorithms.fpgrowth.packed import enlarged, new_forest
from miners.algorithms.outline import Outline, OutlineCollector
from miners.algorithms.prefixes.sizing import require_room_for_prefixes
from miners.algorithms.prefixes.tally import new_tally
from miners.algorithms.prefixes.trie import Rows, build_trie
from miners.itemsets import Itemsets
from miners.query import Data, Query, prepare
from miners.runtime.arrays import Int32s, Words
from miners.runtime.threads import checkpoint, run_tasks, weighted_spans
from miners.stats import Stats
from miners.thresholds import Number

_RECORDS_PER_CHUNK = 1 << 16
_FIRST_POOL_NODES = 1 << 14
_TASKS_PER_THREAD = 16
_NODES_WORTH_THREADS = 1_000


def fpgrowth(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
) -> Itemsets:
    """Find the frequent itemsets by FP-growth. `stats` describes the initial FP-tree.

    >>> fpgrowth([["tea", "milk"], ["tea"]], min_count=1).stats.tree_nodes
    2
    """
    query = prepare(data, min_support, min_count, max_len, threads)
    tree, stats = _initial_tree(query)
    collector, local = OutlineCollector(query), threading.local()
    codes = np.arange(query.n_frequent, dtype=np.int32)

    def grow(span: tuple[int, int]) -> Outline:
        if not hasattr(local, "grower"):
            local.grower = _Grower(query)
        return collector.collect(local.grower.outline(tree, codes, *span))

    # Later items have more sets below them, and go first so that the threads end together.
    outlines = run_tasks(grow, _item_spans(tree, query.threads)[::-1], query.threads, "FP-growth")
    return collector.itemsets(outlines[::-1], stats)


def _initial_tree(query: Query) -> tuple[LinkedTree, Stats]:
    started, data = time.perf_counter(), query.data
    rows = Rows(data.offsets, data.items, np.ones(len(data), np.int32), query.n_frequent)
    trie = build_trie(rows)
    require_room_for_prefixes(trie, query)
    tree = build_tree(trie, rows)
    n_bytes = sum(column.nbytes for column in tree)
    return tree, Stats(tree_nodes=len(tree.count), tree_bytes=n_bytes, tree_seconds=time.perf_counter() - started)


def _item_spans(tree: LinkedTree, threads: int) -> list[tuple[int, int]]:
    n_nodes = len(tree.count)
    n_tasks = threads * _TASKS_PER_THREAD if n_nodes > _NODES_WORTH_THREADS else 1
    return weighted_spans(tree.header, 1 + n_nodes // n_tasks)


class _Grower:
    """One thread's search. It recurses through the few wide trees, and leaves all the others to the kernel."""

    def __init__(self, query: Query) -> None:
        n_items = query.n_frequent
        records = np.empty(_RECORDS_PER_CHUNK + n_items + 1, np.uint64)
        self._work = kernels.Work(
            query.min_count, query.max_len, new_tally(n_items), np.zeros(n_items, np.uint64), records
        )
        self._new_number = np.zeros(n_items, np.int32)
        self._forest = new_forest(_FIRST_POOL_NODES)

    def outline(self, tree: LinkedTree, codes: Int32s, start: int, stop: int) -> Iterator[Words]:
        """The outline of the sets whose last item is from `start` to `stop`, in chunks."""
        n_records = yield from self._grow(tree, codes, 0, kernels.Place(start, 0, 0), stop)
        yield self._work.records[:n_records].copy()

    def _grow(
        self, tree: LinkedTree, codes: Int32s, depth: int, place: kernels.Place, stop: int
    ) -> Generator[Words, None, int]:
        """Yields the chunks that fill up, and returns the number of records in the next one."""
        work = self._work
        while place.item < stop or place.depth > depth:
            checkpoint()
            if place.n_records >= _RECORDS_PER_CHUNK:
                yield work.records[: place.n_records].copy()
                place = place._replace(n_records=0)
            place, reason, size, n_climbed = kernels.search(tree, codes, depth, stop, place, self._forest, work)
            if reason == kernels.NEEDS_NODES:
                self._forest = enlarged(self._forest, size)
            elif reason == kernels.NEEDS_LINKED_TREE:
                kept = work.tally.items[:size]
                paths = pattern_base(tree, place.item - 1, kept, n_climbed, self._new_number)
                conditional = build_tree(build_trie(paths), paths)
                start = kernels.Place(0, depth + 1, place.n_records)
                n_records = yield from self._grow(conditional, codes[kept], depth + 1, start, size)
                place = place._replace(n_records=n_records)
        return place.n_records
