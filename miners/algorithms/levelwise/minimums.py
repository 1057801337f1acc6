"""Searching with a minimum count for each item, as MSApriori and RSAA do."""

from fractions import Fraction

import numpy as np

from miners.algorithms.levelwise.counting import IndexCounter
from miners.algorithms.levelwise.driver import search
from miners.algorithms.levelwise.renumbering import renumbered
from miners.itemsets import Itemsets, Level, sorted_level
from miners.query import Query
from miners.runtime.arrays import Int64s
from miners.runtime.threads import run_tasks
from miners.thresholds import small_terms


def shares_of(counts: Int64s, share: Fraction) -> Int64s:
    """The least whole number that reaches `share` of each count."""
    numerator, denominator = small_terms(share, 2**31).as_integer_ratio()
    return -(-counts * numerator // denominator)


def search_with_minimums(query: Query, min_counts: Int64s, order: Int64s | None = None) -> Itemsets:
    """The sets that reach the minimum count of their leading item: the rarest, or else the last in `order`."""
    data = ranked = query.data
    if order is not None:
        ranks = np.full(data.n_items, -1, np.int32)
        ranks[order] = np.arange(len(order))
        ranked, min_counts = renumbered(data, ranks, len(order)), min_counts[order]
    counter = IndexCounter(ranked, query.n_frequent, query.threads)
    levels, stats = search(counter, ranked.item_counts[: query.n_frequent], min_counts, query.max_len)
    if order is not None:
        codes = order.astype(np.int32)
        levels = run_tasks(lambda level: sorted_level(Level(codes[level.sets], level.counts)), levels, query.threads)
    # A subset without the leading item may have missed its own, higher, minimum. Rules must count it afresh.
    return Itemsets.from_levels(
        levels, data.labels, len(data), min_count=query.min_count, stats=stats, has_subsets=False, data=data
    )
