"""`mine`, `mine_batches` and `count_itemsets`."""

import math
import threading
from collections import Counter
from collections.abc import Iterator
from numbers import Real

import numpy as np

from miners.algorithms.eclat.batches import ItemsetBatches
from miners.algorithms.eclat.condensed import Condensed
from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.state import Goal
from miners.core.itemsets import Itemsets
from miners.core.query import Data, Query, prepare
from miners.errors import InputError, TooLargeError
from miners.runtime.arrays import Words
from miners.structures.estimate import SizeWatch
from miners.structures.outline import OutlineCollector, exact_sizes
from miners.thresholds import Number, whole

KINDS = {"frequent": Goal.LISTING, "closed": Goal.CLOSED, "maximal": Goal.MAXIMAL}

_LARGEST_BATCH = 2**40


def mine(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    kind: str = "frequent",
    threads: int | None = None,
) -> Itemsets:
    """Find the frequent itemsets, in the fastest way: by Eclat, with LCM's refinements.

    `kind="closed"` keeps the sets that have no superset with the same count, and `"maximal"` those that have no
    frequent superset. With `max_len`, these are the closed or maximal sets that are no longer than that.

    >>> mine([["tea", "milk"], ["tea"]], min_count=2).to_dict()
    {frozenset({'tea'}): 2}
    """
    goal, query = _goal_of(kind), prepare(data, min_support, min_count, max_len, threads)
    return frequent_sets(query) if kind == "frequent" else Condensed(query, goal).mine()


def mine_batches(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    min_len: int = 1,
    max_len: int | None = None,
    kind: str = "frequent",
    batch_size: int = 250_000,
    threads: int | None = None,
) -> ItemsetBatches:
    """The sets that `mine` finds, as `Itemsets` of at most `batch_size` each, made while you take them.

    Only a few are in memory at a time. They follow the search, and are the same for any number of threads.

    >>> [len(batch) for batch in mine_batches([range(4)], min_count=1, batch_size=6)]
    [6, 6, 3]
    """
    goal = _goal_of(kind)
    min_len = whole(min_len, "min_len")
    batch_size = whole(batch_size, "batch_size")
    query = prepare(data, min_support, min_count, max_len, threads)
    return ItemsetBatches(query, goal, min(min_len, query.max_len + 1), min(batch_size, _LARGEST_BATCH))


def _goal_of(kind: str) -> Goal:
    if not isinstance(kind, str) or kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    return KINDS[kind]


def frequent_sets(query: Query, first_item: int = 0) -> Itemsets:
    """The frequent sets whose largest item is `first_item` or a later one."""
    collector = OutlineCollector(query) if first_item else OutlineCollector(query, SizeWatch(query))
    outlines = Search(query, Goal.OUTLINE, first_item).run(lambda chunks: collector.collect(map(np.copy, chunks)))
    return collector.itemsets(outlines)


def count_itemsets(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    stop_above: int | None = None,
) -> dict[int, int]:
    """How many frequent itemsets there are of each length, exactly and without storing them.

    `stop_above` bounds the work: `TooLargeError` is raised as soon as more sets than that have been seen.

    >>> sum(count_itemsets([range(70)], min_count=1).values()) == 2**70 - 1
    True
    """
    if stop_above is not None and not (isinstance(stop_above, Real) and stop_above >= 0):
        raise InputError(f"stop_above must be a number that is not negative, not {stop_above!r}")
    return count_frequent(prepare(data, min_support, min_count, max_len, threads), stop_above=stop_above)


def count_frequent(query: Query, first_item: int = 0, stop_above: int | None = None) -> dict[int, int]:
    """How many of `frequent_sets` there are of each length."""
    totals: Counter[int] = Counter()
    lock = threading.Lock()

    def add(chunks: Iterator[Words]) -> None:
        for sizes in exact_sizes(chunks, query.max_len):
            with lock:
                totals.update(dict(enumerate(sizes)))
                if stop_above is not None and totals.total() > stop_above:
                    raise TooLargeError(f"there are more than {stop_above:,} itemsets")

    Search(query, Goal.TOTALS, first_item, math.inf if stop_above is None else stop_above).run(add)
    return dict(sorted((+totals).items()))
