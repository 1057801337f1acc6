"""Searching with a minimum count for each item, as MSApriori and RSAA do."""

from fractions import Fraction

import numpy as np

from miners.algorithms.levelwise.counting import IndexCounter
from miners.algorithms.levelwise.driver import search
from miners.inputs import recode
from miners.itemsets import Itemsets, Level, sorted_level
from miners.query import Query
from miners.runtime.arrays import Int64s
from miners.runtime.threads import run_tasks, weighted_spans
from miners.thresholds import small_terms
from miners.transactions import Transactions

_ENTRIES_PER_CALL = 10_000_000


def shares_of(counts: Int64s, share: Fraction) -> Int64s:
    """The least whole number that reaches `share` of each count."""
    numerator, denominator = small_terms(share, 2**31).as_integer_ratio()
    return -(-counts * numerator // denominator)


def search_with_minimums(query: Query, min_counts: Int64s, order: Int64s | None = None) -> Itemsets:
    """The sets that reach the minimum count of their leading item: the rarest, or else the last in `order`."""
    data = query.data
    ranked = data if order is None else _renumbered(data, order)
    counter = IndexCounter(ranked, query.n_frequent, query.threads)
    ranked_minimums = min_counts if order is None else min_counts[order]
    levels, stats = search(counter, ranked.item_counts[: query.n_frequent], ranked_minimums, query.max_len)
    if order is not None:
        codes = order.astype(np.int32)
        levels = run_tasks(lambda level: sorted_level(Level(codes[level.sets], level.counts)), levels, query.threads)
    # A subset without the leading item may have missed its own, higher, minimum. Rules must count it afresh.
    return Itemsets.from_levels(
        levels, data.labels, len(data), min_count=query.min_count, stats=stats, has_subsets=False, data=data
    )


def _renumbered(data: Transactions, order: Int64s) -> Transactions:
    """The rows, with only the items in `order` and numbered by it. Their counts no longer fall with their codes."""
    new_codes = np.full(data.n_items + 1, -1, np.int32)
    new_codes[order + 1] = np.arange(len(order))
    counts = data.item_counts[order]
    offsets, items = np.zeros_like(data.offsets), np.empty(counts.sum(), np.int32)
    for start, stop in weighted_spans(data.offsets, _ENTRIES_PER_CALL):
        scratch = np.zeros_like(new_codes), recode.scratch_row(len(order))
        rows = data.offsets[start : stop + 1]
        recode.recode_rows(rows, data.items, new_codes, *scratch, int(offsets[start]), offsets[start + 1 :], items)
    return Transactions(offsets, items, [data.labels[code] for code in order], counts)
