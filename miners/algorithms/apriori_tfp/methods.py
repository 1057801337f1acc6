"""`apriori_tfp`: the basic algorithm and Methods 1, 2 and 3."""

from collections.abc import Hashable, Iterable
from itertools import zip_longest
from math import comb
from typing import Any

import numpy as np

from miners.algorithms.apriori_tfp import etfp
from miners.algorithms.apriori_tfp.ordering import ItemOrder, common_codes
from miners.algorithms.apriori_tfp.published.counting import PublishedPasses
from miners.algorithms.apriori_tfp.second_tree import common_parts
from miners.algorithms.apriori_tfp.ttree import CommonCheck
from miners.algorithms.apriori_tfp.tuned import TunedPasses
from miners.core.itemsets import Itemsets, Level
from miners.core.query import Data, Query, as_transactions, prepare
from miners.errors import InputError
from miners.structures.estimate import SizeWatch
from miners.structures.metering import as_published
from miners.thresholds import Number

METHODS = (None, 1, 2, 3)
DEFAULT_COMMON = 20


def apriori_tfp(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    method: int | None = None,
    common: int | Iterable[Hashable] | None = None,
    order: str = "frequency",
    threads: int | None = None,
    published: bool = False,
) -> Itemsets:
    """Find the frequent itemsets level by level, from the partial counts of a P-tree.

    The methods treat the `common` items apart: the items given, or that number of the most frequent (by default
    20). Methods 1 and 2 count all their subsets exhaustively, and return every frequent set. Method 3 returns
    only the sets with an item that is not common; `parts` has their subsets of common items, for the rules.
    `order` arranges the items in the trees, and changes only the work. `published=True` counts as the paper
    does, on one thread and without our shortcuts, and reports that work in `stats`.

    >>> apriori_tfp([["tea", "milk"], ["tea"]], min_count=1, method=3, common=["tea"]).counts
    array([1, 1])
    """
    if isinstance(method, bool | Iterable) or method not in METHODS:
        raise InputError(f"method must be 1, 2, 3 or None, not {method!r}")
    if common is None:
        common = 0 if method is None else DEFAULT_COMMON
    elif method is None:
        raise InputError("common applies to Methods 1, 2 and 3: give method=1, 2 or 3")
    if isinstance(common, Iterable):
        data = as_transactions(data)  # before the infrequent items are dropped, since `common` may name one
    query = as_published(prepare(data, min_support, min_count, max_len, threads), published)
    codes = common_codes(query.data, common)
    if method in (1, 2) and len(codes) > etfp.MAX_COMMON:
        raise InputError(
            f"Method {method} counts every subset of the common items, so it takes at most {etfp.MAX_COMMON} of "
            f"them, not {len(codes):,}: use Method 3 (method=3)"
        )
    return _mine(query, method, ItemOrder(query, codes, order), published)


def _mine(query: Query, method: int | None, items: ItemOrder, published: bool) -> Itemsets:
    n_common, item_counts = items.n_common, query.data.item_counts[items.codes]
    # Method 3 returns at least the sets of the items that come after all the common ones.
    watch = SizeWatch(query, int(items.codes[:n_common].max(initial=-1)) + 1 if method == 3 else 0)
    passes_type = PublishedPasses if published else TunedPasses
    passes = passes_type(query, items.ranked(query.data), n_common, n_common if method == 3 else 0, watch)
    totals = no_totals = np.empty(0, np.int32)
    counted_by_etfp, stats = [], passes.stats
    if method in (1, 2):
        totals = passes.count_common_subsets()
        counted_by_etfp = [comb(n_common, length) for length in range(1, min(n_common, query.max_len) + 1)]
    check = CommonCheck(n_common, totals if method == 1 else no_totals, query.min_count)
    levels = _joined(etfp.frequent_subsets(totals, query, passes.budget), passes.frequent_levels(item_counts, check))

    per_length = list(zip_longest(passes.candidates, counted_by_etfp, [len(sets) for sets, _ in levels], fillvalue=0))
    stats.candidates = [in_tree + by_etfp for in_tree, by_etfp, _ in per_length if in_tree + by_etfp]
    stats.itemsets = [found for _, _, found in per_length[: len(stats.candidates)]]

    def result(found: list[Level], **fields: Any) -> Itemsets:
        data, found = query.data, items.canonical(found, query.threads)
        return Itemsets.from_levels(found, data.labels, len(data), min_count=query.min_count, **fields)

    parts = result(common_parts(levels, n_common, item_counts, passes)) if method == 3 else None
    return result(levels, stats=stats, parts=parts)


def _joined(common_only: list[Level], with_scarce: list[Level]) -> list[Level]:
    """One list of levels. Within each, the sets of common items come first, as their items do."""
    return [
        Level(*map(np.concatenate, zip(first, second, strict=True))) if first and second else first or second
        for first, second in zip_longest(common_only, with_scarce)
    ]
