"""Refusing a search in portions that would take hours. It fits in memory, so nothing else would stop it."""

import threading
import time
from collections.abc import Callable

from miners.rules.constrained import ConstrainedSearch
from miners.structures.estimate import Alarm, random_sizes, require_time

SetLimits = tuple[int, int]  # the minimum count and the greatest length of the sets that are still to be visited

_LEAST_SECONDS_PER_SET = 2e-8  # less than the work on a set that only one thread can do: indexing it and its subsets


class TimeWatch:
    """Tell it of the sets that are done, from any thread.

    It forecasts only while the limits stand still, since the best rules so far may yet tighten them. Its pace is the
    better of the last two that it measured, so that time spent on compiling is not taken for the search's.
    """

    def __init__(self, search: ConstrainedSearch, limits: Callable[[], SetLimits], ways_out: str) -> None:
        self._search, self._present_limits, self._ways_out = search, limits, ways_out
        self._lock, self._limits = threading.Lock(), limits()
        self._alarm, self._earlier_pace = Alarm(), 0.0  # in seconds for each set
        self._since, self._n_sets = time.monotonic(), 0  # the stretch whose pace is being measured

    def __call__(self, n_sets: int = 0) -> None:
        with self._lock:
            self._n_sets += n_sets
            if (limits := self._present_limits()) != self._limits:
                self._limits, self._alarm = limits, Alarm()
                self._begin_stretch(earlier_pace=0.0)
            if self._alarm.rings():
                pace = (time.monotonic() - self._since) / max(self._n_sets, 1)
                self.check(min(pace, self._earlier_pace))
                self._begin_stretch(pace)

    def check(self, seconds_per_set: float = 0) -> None:
        """Refuse the search if it is too long at this pace, or at the best pace that is possible."""
        pace = max(seconds_per_set, _LEAST_SECONDS_PER_SET)
        query = self._search.sure_part(*self._limits)
        require_time((n_sets * pace for n_sets in random_sizes(query)), self._ways_out)

    def _begin_stretch(self, earlier_pace: float) -> None:
        self._earlier_pace, self._since, self._n_sets = earlier_pace, time.monotonic(), 0
