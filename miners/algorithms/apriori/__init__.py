"""Apriori (Agrawal and Srikant, "Fast Algorithms for Mining Association Rules", VLDB 1994).

The passes and the tuned ways to count are in `structures.levelwise`, and the paper's own way in `published`.
"""

import dataclasses
from typing import Literal, get_args

from miners.algorithms.apriori.published import PublishedCounter
from miners.core.itemsets import Itemsets
from miners.core.query import Data, prepare
from miners.errors import InputError
from miners.structures.estimate import SizeWatch
from miners.structures.levelwise.counter import SupportCounter
from miners.structures.levelwise.counting import IndexCounter
from miners.structures.levelwise.driver import search
from miners.structures.levelwise.scanning import HashTreeCounter
from miners.structures.metering import as_published
from miners.thresholds import Number

Counting = Literal["inverted-index", "hash-tree"]


def apriori(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    counting: Counting | None = None,
    published: bool = False,
) -> Itemsets:
    """All frequent itemsets, found level by level: join, prune, count.

    `counting` is "inverted-index" (the default), which intersects the items' rows, or "hash-tree", which passes each
    row through a tree of the candidates. `published=True` runs the hash tree as the paper has it, on one thread and
    without our shortcuts, and counts its work in `stats`.

    >>> apriori([["tea", "milk"], ["tea"]], min_count=1, published=True).stats.updates
    4
    """
    if not isinstance(counting, str | None) or counting not in (None, *get_args(Counting)):
        raise InputError(f"counting must be {' or '.join(map(repr, get_args(Counting)))}, not {counting!r}")
    query = as_published(prepare(data, min_support, min_count, max_len, threads), published)
    if published and counting == "inverted-index":
        raise InputError('Apriori was published with a hash tree: give counting="hash-tree", or leave published out')
    watch = SizeWatch(query)
    counter: SupportCounter
    if published:
        counter = PublishedCounter(query, watch)
    else:
        counter_type = HashTreeCounter if counting == "hash-tree" else IndexCounter
        counter = counter_type(query.data, query.n_frequent, query.threads)
    levels, stats = search(
        counter, query.data.item_counts[: query.n_frequent], query.min_count, query.max_len, watch=watch
    )
    if counter.stats:
        stats = dataclasses.replace(counter.stats, candidates=stats.candidates, itemsets=stats.itemsets)
    return Itemsets.from_levels(levels, query.data.labels, len(query.data), min_count=query.min_count, stats=stats)
