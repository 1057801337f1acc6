"""The first tree of a run, built from the data, and a refusal that needs no search."""

import time
from collections.abc import Callable
from math import comb
from typing import TypeVar

import numpy as np

from miners.core.itemsets import require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.runtime.memory import Budget
from miners.structures.prefixes.trie import Rows, Trie, build_trie

Tree = TypeVar("Tree", bound=tuple[np.ndarray, ...])

_LENGTHS_SUMMED = 40  # enough to pass any budget, and few enough for the sum to fit a float


def initial_tree(
    query: Query, data: Transactions, build: Callable[[Trie, Rows], Tree], n_unreported: int = 0
) -> tuple[Tree, Stats]:
    """The tree that `build` makes of the frequent items in `data`, with its bytes and the time taken.

    The sets of only the first `n_unreported` items will not be in the result.
    """
    started = time.perf_counter()
    rows = Rows(data.offsets, data.items, np.ones(len(data), np.int32), query.n_frequent)
    trie = build_trie(rows)
    _require_room_for_prefixes(trie, query, n_unreported)
    tree = build(trie, rows)
    return tree, Stats(tree_bytes=sum(column.nbytes for column in tree), tree_seconds=time.perf_counter() - started)


def _require_room_for_prefixes(trie: Trie, query: Query, n_unreported: int) -> None:
    """Every subset of a frequent prefix is frequent, so refuse if the longest has too many."""
    longest = int(trie.length.max(initial=0, where=trie.counts >= query.min_count))
    lengths = range(1, min(longest, query.max_len, _LENGTHS_SUMMED) + 1)
    sizes = [float(comb(longest, length) - comb(min(longest, n_unreported), length)) for length in lengths]
    require_room(Budget(), sizes, query.n_frequent)
