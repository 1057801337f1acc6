"""Running the kernels of the algorithms as published: on one thread, a while at a time, with their work counted."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from miners.core.query import Query
from miners.core.stats import Stats
from miners.errors import InputError
from miners.runtime.jit import helper
from miners.runtime.progress import Progress
from miners.runtime.threads import checkpoint

Meter = Any  # a record with the fields of `_METER`, to which a kernel adds its work

_METER = np.dtype([("updates", np.int64), ("nodes_visited", np.int64)])
_STEPS_PER_CALL = 10_000_000


def as_published(query: Query, published: object) -> Query:
    """Check a `published` argument. The papers' programs had one thread."""
    if not isinstance(published, bool | np.bool_):
        raise InputError(f"published must be True or False, not {published!r}")
    return dataclasses.replace(query, threads=1) if published else query


@helper
def has_time(meter: Meter) -> bool:
    """Whether this call of a kernel may go on. Ctrl-C waits for it."""
    return bool(meter["updates"] + meter["nodes_visited"] < _STEPS_PER_CALL)


def metered(step: Callable[[Meter], int], stats: Stats) -> int:
    """Call a kernel once, and add its work to `stats`."""
    checkpoint()
    meter = np.zeros(1, _METER)[0]
    reached = step(meter)
    stats.updates += int(meter["updates"])
    stats.nodes_visited += int(meter["nodes_visited"])
    return reached


def scan(step: Callable[[int, Meter], int], n_rows: int, stats: Stats, title: str, watch: Callable[[], None]) -> None:
    """One pass over some rows. `step` goes on from the row that it is given, and returns the row where it stopped."""
    with Progress(title, n_rows) as progress:
        row = 0
        while row < n_rows:
            row = metered(functools.partial(step, row), stats)
            progress.show(row)
            watch()
