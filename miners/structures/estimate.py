"""Refusing a hopeless search of data whose items are common and nearly independent.

There no set implies many others, so a miner would learn the size only by finding sets until the budget is full. A few
random walks up the lattice of frequent sets tell sooner.
"""

import threading
import time
from collections.abc import Iterator

import numpy as np

from miners.core.itemsets import BYTES_PER_SET, require_room
from miners.core.query import Query
from miners.runtime.arrays import Words
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint
from miners.structures.inverted_index import build_index

PATIENCE_SECONDS = 2.0  # shorter jobs pay nothing

_WRONG_REFUSAL_CHANCE = 1e-9
_FEWEST_WALKS, _MOST_WALKS = 4, 100
_WORDS_WALKED, _FEWEST_ITEMS, _MOST_ITEMS = 400_000, 64, 1_000
_LONGEST_WALK = 64


class SizeWatch:
    """Call it now and then, from any thread, while finding all frequent sets of the items from `lowest` on."""

    def __init__(self, query: Query, lowest: int = 0) -> None:
        self._query, self._lowest, self._budget = query, lowest, Budget()
        self._due, self._once = time.monotonic() + PATIENCE_SECONDS, threading.Lock()

    def __call__(self) -> None:
        if time.monotonic() >= self._due and self._once.acquire(blocking=False):
            for walks, (estimate, bound) in enumerate(estimates(self._query, self._lowest), 1):
                require_room(self._budget, [bound], self._query.n_frequent)
                if walks == _MOST_WALKS or (walks >= _FEWEST_WALKS and self._budget.allows(estimate * BYTES_PER_SET)):
                    return


def estimates(query: Query, lowest: int = 0) -> Iterator[tuple[float, float]]:
    """After each further walk, an estimate of the number of sets, and a lower bound.

    Each walk's result has a mean of at most the true number N. So, by Ville's inequality, the chance that the product
    of the first k ever passes N^k / c is at most c: that is the chance that any of the bounds is wrong.
    """
    data, random = query.data, np.random.default_rng(0)
    n_items = int(np.clip(_WORDS_WALKED // (len(data) // 64 + 1), _FEWEST_ITEMS, _MOST_ITEMS))
    stop = min(lowest + n_items, query.n_frequent)
    bits = build_index(data.offsets, data.items, data.item_counts[:stop], stop).bits[lowest:]
    walks, log_product = 0, 0.0
    while len(bits):
        checkpoint()
        walks, log_product = walks + 1, log_product + np.log(_walk(bits, query, random))
        yield np.exp(log_product / walks), np.floor(np.exp((log_product + np.log(_WRONG_REFUSAL_CHANCE)) / walks))


def _walk(bits: Words, query: Query, random: np.random.Generator) -> float:
    """Add one random item after another while the set stays frequent. Each set counts as one over its chance."""
    total, sets_like_this = 0.0, 1.0
    for length in range(1, min(query.max_len, _LONGEST_WALK) + 1):
        counts = np.bitwise_count(bits).sum(axis=1)
        bits, counts = bits[counts >= query.min_count], counts[counts >= query.min_count]
        if not len(bits):
            break
        total += sets_like_this * len(bits) / length  # a set can be reached from each of its subsets
        chances = counts**2.0 / (counts**2.0).sum()  # most sets lie below the commoner items
        chosen = random.choice(len(bits), p=chances)
        sets_like_this /= chances[chosen] * length
        rows = np.flatnonzero(bits[chosen])
        bits = np.delete(bits, chosen, axis=0)[:, rows] & bits[chosen, rows]
    return total
