"""What is measured, and under which limits."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from miners.core.transactions import Transactions
from miners.errors import InputError

THRESHOLDS = ("support", "min_count")  # the swept values whose work grows as they fall


class Form(StrEnum):
    """The forms in which an algorithm can be handed its data. The form is made outside the clock."""

    ENCODED = "encoded"
    BASKETS = "baskets"
    ONEHOT = "onehot"
    SPARSE = "sparse"
    FILE = "file"


class Status(StrEnum):
    OK = "ok"
    TIMED_OUT = "timed out"
    OUT_OF_MEMORY = "out of memory"
    FAILED = "failed"


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    transactions: Transactions
    seed: int | None = None

    @functools.cached_property
    def digest(self) -> str:
        return self.transactions.digest()


@dataclass(frozen=True)
class Job:
    """One algorithm on one data set at one minimum count.

    The clock covers finding the itemsets, then making the rules that pass the filters in `rules`, and counting
    those that pass each named set of filters in `rule_counts`. The counts become columns of the measurement, as do
    the named numbers that `score` makes of the result, outside the clock.
    """

    algorithm: str | Callable[..., Any]  # as `contenders.resolve` takes it
    data: Dataset
    min_count: int
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords for the algorithm, such as max_len
    threads: int | None = None
    start: Form = Form.ENCODED  # where our miners start; from any other form, they end with `to_frame()`
    rules: Mapping[str, Any] | None = None
    rule_counts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    score: Callable[[Any], Mapping[str, float]] | None = None
    time_cap: float | None = None  # in place of the run's
    checked: bool = True  # False for a function of one's own that answers another question; it may return anything


@dataclass(frozen=True)
class Curve:
    """One line of a figure, or one row of a table: jobs, each with its value on the swept axis."""

    experiment: str
    label: str
    points: Sequence[tuple[float | str, Job]]
    swept: str = "support"
    stop_at_cap: bool = False  # leave out the points after the first that passes a cap


@dataclass(frozen=True)
class Limits:
    time_cap: float = 30  # seconds for one run
    memory_cap: int | None = None  # bytes for the whole worker process; by default half of what is free
    repeats: int = 5  # the most runs of a point
    repeat_seconds: float = 2  # a point is run again only while that fits in this time
    pin_cores: bool = True  # hold a run to as many cores as it has threads

    def __post_init__(self) -> None:
        if not 0 < self.time_cap < math.inf:
            raise InputError(f"time_cap must be a positive number of seconds, not {self.time_cap}")
        if self.repeats < 1:
            raise InputError(f"repeats must be at least 1, not {self.repeats}")
