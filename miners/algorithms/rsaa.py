"""Relative-support Apriori, after RSAA (Yun, Ha, Hwang and Ryu, 2003) as Koh and Rountree describe it."""

from miners.core.itemsets import Itemsets
from miners.core.query import Data, prepare
from miners.errors import InputError
from miners.structures.levelwise.minimums import search_with_minimums, shares_of
from miners.thresholds import Number, minimum_count, share


def rsaa(
    data: Data,
    min_support: Number | None = None,
    *,
    common_support: Number,
    min_relative_support: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
) -> Itemsets:
    """The frequent sets of common items, and the sets that hold a large part of a rare item's rows.

    An item is common if it reaches `common_support`, and a set of common items must reach that too. A set with a rare
    item must reach `min_support`, and its count over that of its rarest item must reach `min_relative_support`.
    """
    common = share(common_support, "common_support")
    relative = share(min_relative_support, "min_relative_support", zero_allowed=True)
    query = prepare(data, min_support, min_count, max_len, threads)
    common_count = minimum_count(len(query.data), common, None)
    if common_count < query.min_count <= len(query.data):
        raise InputError(
            f"common_support ({common_count:,} rows) is below the minimum for rare items ({query.min_count:,} rows)"
        )
    item_counts = query.data.item_counts[: query.n_frequent]
    min_counts = shares_of(item_counts, relative).clip(min=query.min_count)
    min_counts[item_counts >= common_count] = common_count
    return search_with_minimums(query, min_counts)
