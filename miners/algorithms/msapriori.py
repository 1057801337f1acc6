"""MSApriori (Liu, Hsu and Ma, "Mining Association Rules with Multiple Minimum Supports", KDD 1999)."""

from collections.abc import Hashable, Mapping

import numpy as np

from miners.core.itemsets import Itemsets
from miners.core.query import Data, as_transactions, prepare
from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.runtime.arrays import Int64s
from miners.structures.levelwise.minimums import search_with_minimums, shares_of
from miners.thresholds import Number, minimum_count, share


def msapriori(
    data: Data,
    min_support: Number | None = None,
    *,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    beta: Number | None = None,
    item_supports: Mapping[Hashable, Number] | None = None,
) -> Itemsets:
    """The sets that reach the lowest minimum support among their items.

    With `beta`, an item's minimum is `beta` times its own support, but no less than `min_support` (the paper's LS).
    With `item_supports`, it is the one given there; `min_support` then serves the items that are not named.
    """
    if beta is not None and item_supports is None:
        factor = share(beta, "beta", zero_allowed=True)
        query = prepare(data, min_support, min_count, max_len, threads)
        own_shares = shares_of(query.data.item_counts[: query.n_frequent], factor)
        return search_with_minimums(query, own_shares.clip(min=query.min_count))
    if item_supports is None or beta is not None:
        raise InputError("give either beta (a fraction of each item's support) or item_supports (one for each item)")

    data = as_transactions(data)
    min_counts = _given_minimums(data, item_supports, min_support, min_count)
    query = prepare(data, None, int(min_counts.min(initial=len(data) + 1)), max_len, threads)
    min_counts = min_counts[: query.n_frequent]
    return search_with_minimums(query, min_counts, np.argsort(-min_counts, kind="stable"))


def _given_minimums(
    data: Transactions, item_supports: Mapping[Hashable, Number], min_support: Number | None, min_count: int | None
) -> Int64s:
    if not hasattr(item_supports, "items"):  # a pandas Series will do
        raise InputError(f"item_supports must map items to supports, not be a {type(item_supports).__name__}")
    supports, min_counts = dict(item_supports.items()), np.zeros(data.n_items, np.int64)
    if min_support is not None or min_count is not None:
        min_counts[:] = minimum_count(len(data), min_support, min_count)
    min_counts[data.codes_of(supports)] = [
        minimum_count(len(data), share(support, f"the support of {label!r}"), None)
        for label, support in supports.items()
    ]
    if not min_counts.all():
        unnamed = data.labels[min_counts.argmin()]
        raise InputError(f"item_supports has no support for {unnamed!r}: add it, or give min_support for the rest")
    return min_counts
