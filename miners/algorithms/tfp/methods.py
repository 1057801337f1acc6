"""`apriori_tfp`: the basic algorithm and Methods 1, 2 and 3."""

import itertools
import time
from collections.abc import Hashable, Iterable
from numbers import Integral

import numpy as np

from miners.algorithms.tfp import etfp, ttree
from miners.algorithms.tfp.ordering import ORDERS, ItemOrder
from miners.algorithms.tfp.passes import Passes
from miners.algorithms.tfp.ptree import build_table
from miners.errors import InputError
from miners.itemsets import Itemsets, Level
from miners.query import Data, as_transactions, prepare
from miners.runtime.arrays import Int64s, Ints
from miners.runtime.memory import Budget
from miners.stats import Stats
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
) -> Itemsets:
    """Find the frequent itemsets level by level, from the partial counts of a P-tree.

    The methods treat the `common` items apart: the items given, or that number of the most frequent (by default
    20). Methods 1 and 2 count all their subsets exhaustively, and return every frequent set. Method 3 returns
    only the sets with an item that is not common; `parts` has their subsets of common items, for the rules.
    `order` arranges the items in the trees, and changes only the work.

    >>> apriori_tfp([["tea", "milk"], ["tea"]], min_count=1, method=3, common=["tea"]).counts
    array([1, 1])
    """
    _check_options(method, common, order)
    if isinstance(common, Iterable):
        data = as_transactions(data)  # before the infrequent items are dropped, since `common` may name one
        common_codes = sorted(set(data.codes_of(common)))
        n_asked = len(common_codes)
    else:
        n_asked = 0 if method is None else DEFAULT_COMMON if common is None else int(common)
    if method in (1, 2) and n_asked > etfp.MAX_COMMON:
        raise InputError(
            f"Method {method} counts every subset of the common items, so it takes at most {etfp.MAX_COMMON} of "
            f"them, not {n_asked:,}: use Method 3 (method=3)"
        )
    query, budget = prepare(data, min_support, min_count, max_len, threads), Budget()
    if not isinstance(common, Iterable):
        common_codes = list(range(min(n_asked, query.n_frequent)))

    started = time.perf_counter()
    items = ItemOrder(query, common_codes, order)
    table = build_table(items.ranked_rows())
    stats = Stats(
        tree_nodes=len(table.mask) - 1,
        tree_bytes=sum(column.nbytes for column in table),
        tree_seconds=time.perf_counter() - started,
    )

    totals = no_totals = np.empty(0, np.int32)
    if method in (1, 2):
        totals = etfp.count_common_subsets(table, items.n_common, query.threads, budget)
    check = ttree.CommonCheck(items.n_common, totals if method == 1 else no_totals, query.min_count)
    passes, item_counts = Passes(query, table, check, budget), query.data.item_counts[items.codes]
    levels = passes.frequent_levels(item_counts)
    levels = _joined(etfp.frequent_subsets(totals, query.min_count, query.max_len), levels)

    def result(found: list[Level], stats: Stats, parts: Itemsets | None = None) -> Itemsets:
        fields = {"min_count": query.min_count, "stats": stats, "parts": parts}
        return Itemsets.from_levels(items.canonical(found), query.data.labels, len(query.data), **fields)

    stats.candidates = [n_candidates for n_candidates in passes.candidates if n_candidates]
    stats.itemsets = [len(counts) for _, counts in levels if len(counts)]
    if method != 3:
        return result(levels, stats)
    return result(levels, stats, result(_common_parts(levels, items.n_common, item_counts, passes), Stats()))


def _check_options(method: object, common: object, order: object) -> None:
    if method not in METHODS or isinstance(method, bool):
        raise InputError(f"method must be 1, 2, 3 or None, not {method!r}")
    if order not in ORDERS:
        raise InputError(f"order must be one of {', '.join(ORDERS)}, not {order!r}")
    if common is None:
        return
    if method is None:
        raise InputError("common applies to Methods 1, 2 and 3: give method=1, 2 or 3")
    is_number = isinstance(common, Integral) and not isinstance(common, bool) and int(common) >= 0
    if not is_number and (isinstance(common, str | bytes) or not isinstance(common, Iterable)):
        raise InputError(f"common must be a number of items or a list of items, not {common!r}")


def _joined(common_only: list[Level], with_scarce: list[Level]) -> list[Level]:
    """One list of levels. Within each, the sets of common items come first, as their items do."""
    return [
        Level(*map(np.concatenate, zip(first, second, strict=True))) if first and second else first or second
        for first, second in itertools.zip_longest(common_only, with_scarce)
    ]


def _common_parts(levels: list[Level], n_common: int, item_counts: Int64s, passes: Passes) -> list[Level]:
    """Steps 3 and 4 of Method 3: put the sets' common parts in a second T-tree, and count them all in one pass.

    A part is still frequent with any one of its scarce items, so the sets with one scarce item hold all the parts.
    """
    tiers, parts = [ttree.top_tier(len(item_counts))], []
    keys_by_length: list[Int64s] = []
    for sets, _ in levels[1:]:
        tails: Ints = sets[sets[:, 1] < n_common, 1:]
        if not len(tails):
            break
        # A node is known by its parent's position and its item; sorting such keys gives the canonical order.
        keys = tails[:, 0].astype(np.int64)
        for column in range(1, tails.shape[1]):
            parents = keys_by_length[column - 1].searchsorted(keys) if column > 1 else keys
            keys = parents * n_common + tails[:, column]
        keys, firsts = np.unique(keys, return_index=True)
        if keys_by_length:
            tiers.append(ttree.Tier((keys % n_common).astype(np.int32), (keys // n_common).astype(np.int32)))
        keys_by_length.append(keys)
        parts.append(tails[firsts])
    if not parts:
        return []
    counts = [item_counts[parts[0][:, 0]]]
    if len(parts) > 1:
        counts += np.split(passes.count(tiers, shortest=2), np.cumsum([len(sets) for sets in parts[1:-1]], dtype=int))
    return list(map(Level, parts, counts))
