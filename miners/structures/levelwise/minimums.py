"""Searching with a minimum count for each item, as MSApriori and RSAA do."""

from fractions import Fraction

import numpy as np

from miners.core.itemsets import Itemsets
from miners.core.query import Query
from miners.runtime.arrays import Int64s
from miners.structures.levelwise.counting import IndexCounter
from miners.structures.levelwise.driver import search
from miners.structures.renumbering import ItemRanking
from miners.thresholds import small_terms


def shares_of(counts: Int64s, share: Fraction) -> Int64s:
    """The least whole number that reaches `share` of each count."""
    numerator, denominator = small_terms(share, 2**31).as_integer_ratio()
    return -(-counts * numerator // denominator)


def search_with_minimums(query: Query, min_counts: Int64s, order: Int64s | None = None) -> Itemsets:
    """The sets that reach the minimum count of their leading item: the rarest, or else the last in `order`."""
    data, ranking = query.data, ItemRanking(np.arange(query.n_frequent) if order is None else order)
    ranked = ranking.ranked(data)
    counter = IndexCounter(ranked, query.n_frequent, query.threads)
    levels, stats = search(counter, data.item_counts[ranking.codes], min_counts[ranking.codes], query.max_len)
    levels = ranking.canonical(levels, query.threads)
    # A subset without the leading item may have missed its own, higher, minimum. Rules must count it afresh.
    return Itemsets.from_levels(
        levels, data.labels, len(data), min_count=query.min_count, stats=stats, has_subsets=False, data=data
    )
