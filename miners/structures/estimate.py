"""Forecasts, so that a search which would fill the memory or take hours is refused within seconds.

Where items are common and nearly independent, no set implies many others, and a miner would learn the size of its job
only by doing it. Random walks tell sooner (Knuth's estimate of a search tree). A job is refused only on a lower bound
that is all but certain, so a forecast never changes a result and spares every job that can end.
"""

import itertools
import threading
import time
from collections.abc import Iterable, Iterator

import numpy as np

from miners.core.itemsets import BYTES_PER_SET, require_room
from miners.core.query import Query
from miners.errors import TooLargeError
from miners.runtime import settings
from miners.runtime.arrays import Words
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint
from miners.structures.inverted_index import build_index

PATIENCE_SECONDS = 1.0  # shorter jobs pay nothing

_WRONG_REFUSAL_CHANCE = 1e-9
_STAKES = np.array([1.0, 0.5, 0.1, 0.02])[:, None, None]
_SHARES_OF_MEAN = 2.0 ** -np.concatenate([np.arange(0.125, 8, 0.125), np.arange(8, 200, 2)])[:, None]
_FEWEST_WALKS, _MOST_WALKS = 4, 100
_WORDS_WALKED, _FEWEST_ITEMS, _MOST_ITEMS = 400_000, 64, 1_000
_LONGEST_WALK = 64
_SETS_WORTH_WALKS = 50_000_000
_LEAST_SECONDS_DRAWING, _MOST_SECONDS_DRAWING = 0.05, 2.0
_SECONDS_IN = {"years": 31_557_600, "days": 86_400, "hours": 3_600, "minutes": 60, "seconds": 1}


class Alarm:
    """Says when a forecast is due: after a second, and then whenever the job has lasted four times as long."""

    def __init__(self) -> None:
        self._started, self._wait, self._lock = time.monotonic(), PATIENCE_SECONDS, threading.Lock()

    def rings(self) -> bool:
        """True for one caller each time."""
        with self._lock:
            lasted = time.monotonic() - self._started
            if is_due := lasted >= self._wait:
                self._wait = 4 * max(lasted, 1.0)
            return is_due


def running_bounds(estimates: Iterable[float]) -> Iterator[tuple[float, float]]:
    """After ever more of the independent `estimates`, their mean and a lower bound on the value that they estimate.

    Start with 1, and at each estimate x stake a fixed share of what you have on the return x / L. If the true value is
    at most L, the game is fair at best, and by Ville's inequality the chance of ever having 1 / c is at most c. So an L
    that makes you that rich is a lower bound. Several stakes are tried, as small ones suit erratic estimates.

    >>> *_, (mean, bound) = running_bounds([900.0, 1100.0] * 100)
    >>> round(mean, -1), 800 < bound < 1000
    (1000.0, True)
    """
    drawn, next_look = [], 1
    for estimate in estimates:
        checkpoint()
        drawn.append(estimate)
        if len(drawn) == next_look:
            mean, next_look = float(np.mean(drawn)), next_look + 1 + next_look // 4
            limits = _SHARES_OF_MEAN * (mean or 1.0)
            with np.errstate(divide="ignore"):
                log_wealth = np.log(1 - _STAKES + _STAKES * (np.array(drawn) / limits)).sum(axis=2).max(axis=0)
            yield mean, float(limits[log_wealth > np.log(len(_STAKES) / _WRONG_REFUSAL_CHANCE)].max(initial=0))


def require_time(estimates: Iterable[float], ways_out: str) -> None:
    """Refuse a search that would surely pass the time budget. The estimates are seconds, and right on average."""
    budget, started = settings.time_budget(), time.thread_time()
    for mean, bound in running_bounds(estimates):
        spent = time.thread_time() - started
        # Once it is sure, it draws on for a moment to have a fair figure.
        if bound > budget and (bound > mean / 2 or spent > _MOST_SECONDS_DRAWING / 4):
            raise TooLargeError(
                f"the search would take about {_duration(mean)}, more than the time budget of {_duration(budget)}: "
                f"{ways_out}; or raise time_budget"
            )
        if spent > (_MOST_SECONDS_DRAWING if mean > budget / 10 else _LEAST_SECONDS_DRAWING):
            return


def _duration(seconds: float) -> str:
    """To two digits, in the largest unit that has at least two.

    >>> _duration(3600), _duration(1e6), _duration(1e12)
    ('60 minutes', '12 days', '32,000 years')
    """
    unit = next((unit for unit, size in _SECONDS_IN.items() if seconds >= 2 * size), "seconds")
    number = float(f"{seconds / _SECONDS_IN[unit]:.2g}")
    return f"{number:,.0f} {unit}" if 10 <= number < 1e12 else f"{number:g} {unit}"


class SizeWatch:
    """Call it now and then, from any thread, while finding all frequent sets of the items from `lowest` on."""

    def __init__(self, query: Query, lowest: int = 0) -> None:
        self._query, self._lowest, self._budget = query, lowest, Budget()
        self._alarm, self._once = Alarm(), threading.Lock()

    def __call__(self, n_found: float = 0) -> None:
        if (n_found > _SETS_WORTH_WALKS or self._alarm.rings()) and self._once.acquire(blocking=False):
            for looks, (mean, bound) in enumerate(size_bounds(self._query, self._lowest), 1):
                require_room(self._budget, [np.floor(bound)], self._query.n_frequent)
                if looks >= _FEWEST_WALKS and self._budget.allows(mean * BYTES_PER_SET):
                    return


def size_bounds(query: Query, lowest: int = 0) -> Iterator[tuple[float, float]]:
    """`running_bounds` on the number of frequent sets, as far as they are worth the walks."""
    return running_bounds(itertools.islice(random_sizes(query, lowest), _MOST_WALKS))


def random_sizes(query: Query, lowest: int = 0) -> Iterator[float]:
    """Without end, estimates of the number of frequent sets of the items from `lowest` on. Their mean is no more."""
    data, random = query.data, np.random.default_rng(0)
    n_items = int(np.clip(_WORDS_WALKED // (len(data) // 64 + 1), _FEWEST_ITEMS, _MOST_ITEMS))
    stop = min(lowest + n_items, query.n_frequent)
    bits = build_index(data.offsets, data.items, data.item_counts[:stop], stop).bits[lowest:]
    while True:
        yield _walk(bits, query, random)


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
