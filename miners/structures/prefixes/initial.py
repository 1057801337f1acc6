"""The first tree of a run, built from the data, and a refusal that needs no search."""

import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from miners.core.itemsets import require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.runtime.arrays import Ints
from miners.runtime.memory import Budget
from miners.structures.bounds import subset_sizes
from miners.structures.distinct_rows import WeightedRows
from miners.structures.prefixes.trie import Trie, build_trie

Tree = TypeVar("Tree", bound=tuple[np.ndarray, ...])


def initial_tree(
    query: Query, data: Transactions, build: Callable[[Trie, WeightedRows], Tree], n_unreported: int = 0
) -> tuple[Tree, Stats]:
    """The tree that `build` makes of the frequent items in `data`, with its bytes and the time taken.

    The sets of only the first `n_unreported` items will not be in the result.
    """
    started = time.perf_counter()
    rows = WeightedRows(data.offsets, data.items, np.ones(len(data), np.int32), query.n_frequent)
    trie = build_trie(rows)
    require_room_for_prefixes(trie.length, trie.counts, query, n_unreported)
    tree = build(trie, rows)
    return tree, Stats(tree_bytes=sum(column.nbytes for column in tree), tree_seconds=time.perf_counter() - started)


def require_room_for_prefixes(lengths: Ints, counts: Ints, query: Query, n_unreported: int = 0) -> None:
    """Every subset of a frequent prefix is frequent, so refuse if the longest of a tree's prefixes has too many."""
    longest = int(lengths.max(initial=0, where=counts >= query.min_count))
    require_room(Budget(), subset_sizes(longest, query.max_len, n_unreported), query.n_frequent)
