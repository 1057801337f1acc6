"""How many rules some itemsets have at least, from a sample. An export then knows early that its file cannot fit."""

import time
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from miners.core.itemsets import Level
from miners.structures.estimate import running_bounds

_SECONDS_SAMPLING = 0.2  # of this thread's own time, so that a busy machine gives no weaker bound
_MOST_DRAWS = 2_000


def least_count(runs: Sequence[Level], n_splits: Sequence[int], count_rules: Callable[[Level], int]) -> int:
    """A lower bound, all but certain, on the rules of some runs of sets. A run is drawn as often as it has splits.

    >>> pairs = Level(np.zeros((1000, 2)), np.ones(1000))
    >>> 1500 < least_count([pairs], [2000], lambda one_set: 2) <= 2000
    True
    """
    if not sum(n_splits):
        return 0
    random, chances = np.random.default_rng(0), np.array(n_splits, np.float64) / sum(n_splits)
    counted: dict[tuple[int, int], int] = {}  # by run and row

    def estimates() -> Iterator[float]:
        due = time.thread_time() + _SECONDS_SAMPLING
        for run in random.choice(len(runs), _MOST_DRAWS, p=chances):
            sets, counts = runs[run]
            row = int(random.integers(len(sets)))
            if (run, row) not in counted:
                if time.thread_time() > due:
                    return
                counted[run, row] = count_rules(Level(sets[row : row + 1], counts[row : row + 1]))
            yield counted[run, row] * len(sets) / chances[run]

    by_chance = max((bound for _, bound in running_bounds(estimates())), default=0)
    return max(int(by_chance), sum(counted.values()))  # a few very long sets leave no time for many draws
