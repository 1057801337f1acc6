"""`mine` and `count_itemsets`."""

import threading
from collections import Counter
from collections.abc import Iterator

from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.search import search_frequent
from miners.core.itemsets import Itemsets
from miners.core.query import Data, Query, prepare
from miners.errors import InputError, TooLargeError
from miners.runtime.arrays import Words
from miners.structures.estimate import SizeWatch
from miners.structures.outline import OutlineCollector, exact_sizes
from miners.thresholds import Number

KINDS = ("frequent", "closed", "maximal")


def mine(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    kind: str = "frequent",
    threads: int | None = None,
) -> Itemsets:
    """Find the frequent itemsets, in the fastest way.

    `kind="closed"` keeps the sets that have no superset with the same count, and `"maximal"` those that have no
    frequent superset. With `max_len`, these are the closed or maximal sets that are no longer than that.

    >>> mine([["tea", "milk"], ["tea"]], min_count=2).to_dict()
    {frozenset({'tea'}): 2}
    """
    if kind not in KINDS:
        raise InputError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}")
    query = prepare(data, min_support, min_count, max_len, threads)
    if kind != "frequent":
        from miners.algorithms.eclat.condensed import mine_condensed

        return mine_condensed(query, maximal=kind == "maximal")
    return frequent_sets(query)


def frequent_sets(query: Query, first_item: int = 0) -> Itemsets:
    """The frequent sets whose largest item is `first_item` or a later one."""
    collector = OutlineCollector(query, (lambda: None) if first_item else SizeWatch(query))
    return collector.itemsets(Search(query, search_frequent).run(collector.collect, first_item))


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

    Search(query, search_frequent).run(add, first_item)
    return dict(sorted((+totals).items()))
