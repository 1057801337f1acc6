"""Apriori (Agrawal and Srikant, "Fast Algorithms for Mining Association Rules", VLDB 1994)."""

from typing import Literal, get_args

from miners.core.itemsets import Itemsets
from miners.core.query import Data, prepare
from miners.errors import InputError
from miners.structures.estimate import SizeWatch
from miners.structures.levelwise.counting import IndexCounter
from miners.structures.levelwise.driver import search
from miners.structures.levelwise.scanning import HashTreeCounter
from miners.thresholds import Number

Counting = Literal["inverted-index", "hash-tree"]


def apriori(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    counting: Counting = "inverted-index",
) -> Itemsets:
    """All frequent itemsets, found level by level: join, prune, count.

    `counting` is "inverted-index", which intersects the items' rows, or "hash-tree", which passes each row through a
    tree of the candidates as the paper does.
    """
    if counting not in get_args(Counting):
        raise InputError(f"counting must be {' or '.join(map(repr, get_args(Counting)))}, not {counting!r}")
    query = prepare(data, min_support, min_count, max_len, threads)
    counter_type = HashTreeCounter if counting == "hash-tree" else IndexCounter
    counter = counter_type(query.data, query.n_frequent, query.threads)
    levels, stats = search(
        counter, query.data.item_counts[: query.n_frequent], query.min_count, query.max_len, watch=SizeWatch(query)
    )
    if isinstance(counter, HashTreeCounter):
        counter.report(stats)
    return Itemsets.from_levels(levels, query.data.labels, len(query.data), min_count=query.min_count, stats=stats)
