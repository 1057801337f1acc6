"""`fpgrowth`: builds the initial tree, and shares its items out among the threads."""

import math
import time
from collections.abc import Generator, Iterator

import numpy as np

from miners.algorithms.fpgrowth.linked import LinkedTree, build_tree
from miners.algorithms.fpgrowth.packed import enlarged, new_forest
from miners.algorithms.fpgrowth.published.growth import published_fpgrowth
from miners.algorithms.fpgrowth.search import NEEDS_LINKED_TREE, NEEDS_NODES, GrowthPlace, GrowthScratch, search
from miners.algorithms.fpgrowth.wide import conditional_tree
from miners.core.itemsets import Itemsets
from miners.core.query import Data, Query, prepare
from miners.runtime.arrays import Int32s, Words
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, weighted_spans
from miners.structures.estimate import SizeWatch
from miners.structures.metering import as_published
from miners.structures.outline import Outline, OutlineCollector
from miners.structures.prefixes.initial import initial_tree
from miners.structures.prefixes.tally import new_tally
from miners.thresholds import Number

_RECORDS_PER_CHUNK = 1 << 16
_FIRST_POOL_NODES = 1 << 14
_TASKS_PER_THREAD = 12
_HEAD_START_SECONDS = 0.003


def fpgrowth(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    published: bool = False,
) -> Itemsets:
    """Find the frequent itemsets by FP-growth. `stats` describes the initial FP-tree.

    `published=True` runs it as the paper has it, on one thread and without our shortcuts, and counts its work too.

    >>> fpgrowth([["tea", "milk"], ["tea"]], min_count=1).stats.tree_nodes
    2
    """
    query = as_published(prepare(data, min_support, min_count, max_len, threads), published)
    if published:
        return published_fpgrowth(query)
    watch = SizeWatch(query)
    tree, stats = initial_tree(query, query.data, build_tree)
    stats.tree_nodes = len(tree.counts)
    collector, growers = OutlineCollector(query, watch), PerThread(lambda: _Grower(query, tree))
    # Most small jobs end within a head start, and never pay for tasks and threads.
    grower = growers.mine()
    done, next_item = [collector.collect(grower.outline(0, query.n_frequent, _HEAD_START_SECONDS))], grower.next_item

    def grow(span: tuple[int, int]) -> Outline:
        return collector.collect(growers.mine().outline(*span))

    # Later items have more sets below them, and go first so that the threads end together.
    outlines = run_tasks(grow, _item_spans(tree, next_item, query.threads)[::-1], query.threads, "FP-growth")
    return collector.itemsets(done + outlines[::-1], stats)


def _item_spans(tree: LinkedTree, first_item: int, threads: int) -> list[tuple[int, int]]:
    nodes = tree.header[first_item:] - tree.header[first_item]
    pieces = weighted_spans(nodes, 1 + nodes[-1] // (threads * _TASKS_PER_THREAD))
    return [(first_item + start, first_item + stop) for start, stop in pieces]


class _Grower:
    """One thread's search. It recurses through the few wide trees, and leaves all the others to the kernel."""

    def __init__(self, query: Query, tree: LinkedTree) -> None:
        n_items = query.n_frequent
        self._tree, self._codes = tree, np.arange(n_items, dtype=np.int32)
        new_bit, records = np.zeros(n_items, np.uint64), np.empty(_RECORDS_PER_CHUNK + n_items + 1, np.uint64)
        self._work = GrowthScratch(query.min_count, query.max_len, new_tally(n_items), new_bit, records)
        self._new_number = np.zeros(n_items, np.int32)
        self._forest = new_forest(_FIRST_POOL_NODES)
        self.next_item = 0

    def outline(self, start: int, stop: int, seconds: float = math.inf) -> Iterator[Words]:
        """The outline of the sets whose last item is from `start` to `stop`, in chunks.

        After `seconds` it begins no further item; `next_item` tells where it ended.
        """
        end = yield from self._grow(
            self._tree, self._codes, GrowthPlace(start, 0, 0), stop, time.perf_counter() + seconds
        )
        self.next_item = end.item
        yield self._work.records[: end.n_records].copy()

    def _grow(
        self, tree: LinkedTree, codes: Int32s, place: GrowthPlace, stop: int, deadline: float = math.inf
    ) -> Generator[Words, None, GrowthPlace]:
        """Yields the chunks of records that fill up, and returns where the search of this tree ended."""
        work, depth = self._work, place.depth
        while place.item < stop or place.depth > depth:
            checkpoint()
            if place.n_records >= _RECORDS_PER_CHUNK:
                yield work.records[: place.n_records].copy()
                place = place._replace(n_records=0)
            *reached, reason, size = search(tree, codes, depth, stop, place, self._forest, work)
            place = GrowthPlace(*reached)
            if time.perf_counter() >= deadline:
                stop = place.item
            if reason == NEEDS_NODES:
                self._forest = enlarged(self._forest, size)
            elif reason == NEEDS_LINKED_TREE:
                kept = work.tally.items[:size]
                conditional = conditional_tree(tree, place.item - 1, kept, work.tally.totals[:size], self._new_number)
                end = yield from self._grow(conditional, codes[kept], GrowthPlace(0, depth + 1, place.n_records), size)
                place = place._replace(n_records=end.n_records)
        return place
