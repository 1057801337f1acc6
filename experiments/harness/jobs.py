"""What is measured, and under which limits."""

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

from miners.core.transactions import Transactions
from miners.errors import InputError
from miners.thresholds import whole

Row = dict[str, Any]  # a measurement, or some of its columns
Spec = str | Callable[..., Any]  # a function, or a name for one

FEWEST_REPEATS, MOST_REPEATS = 3, 10
THRESHOLDS = ("support", "min_count")  # the swept values whose work grows as they fall


class Form(StrEnum):
    """The forms in which an algorithm can be handed its data. The form is made outside the clock."""

    ENCODED = "encoded"
    BASKETS = "baskets"
    ONEHOT = "onehot"
    SPARSE = "sparse"
    FILE = "file"
    PREPARED = "prepared"  # whatever the job's `setup` makes


class Status(StrEnum):
    OK = "ok"
    TIMED_OUT = "timed out"
    OUT_OF_MEMORY = "out of memory"
    FAILED = "failed"
    SKIPPED = "skipped"  # not run, as the points before it show that it would pass the time cap


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    transactions: Transactions
    seed: int | None = None
    truth: Any = None  # what was planted in it, for a job's `score`

    @functools.cached_property
    def digest(self) -> str:
        return self.transactions.digest()


@dataclass(frozen=True)
class RunLimits:
    time_cap: float = 30  # seconds for one run
    memory_cap: int | None = None  # bytes for the whole worker process; by default half of what is free
    repeats: int | None = None  # by default, from FEWEST_REPEATS to MOST_REPEATS: as many as fit in `repeat_seconds`
    repeat_seconds: float = 3
    pin_cores: bool = True  # hold a run to as many cores as it has threads

    def __post_init__(self) -> None:
        if not 0 < self.time_cap < math.inf:
            raise InputError(f"time_cap must be a positive number of seconds, not {self.time_cap}")
        if self.repeats is not None:
            whole(self.repeats, "repeats")

    def wants_another(self, runs: Sequence[float]) -> bool:
        """Whether a point whose runs took these times is run again."""
        if len(runs) < (self.repeats or FEWEST_REPEATS):
            return True
        return not self.repeats and len(runs) < MOST_REPEATS and sum(runs) + min(runs) <= self.repeat_seconds


@dataclass(frozen=True)
class Job:
    """One algorithm on one data set at one minimum count.

    The clock covers finding the itemsets, then making the rules that pass the filters in `rules`, and counting
    those that pass each named set of filters in `rule_counts`. The counts become columns of the measurement, as do
    the named numbers that `score` makes of the result, outside the clock.
    """

    algorithm: Spec  # as `contenders.resolve` takes it
    data: Dataset
    min_count: int
    options: Mapping[str, Any] = field(default_factory=dict)  # keywords for the algorithm, such as max_len
    threads: int | None = None
    start: Form = Form.ENCODED  # for whatever takes `Transactions`; from another form it ends with `to_frame()`
    rules: Mapping[str, Any] | None = None
    rule_counts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    score: Spec | None = None
    score_options: Mapping[str, Any] = field(default_factory=dict)
    check: Literal["answer", "size", "none"] = "answer"  # with "none", a function may return anything
    limits: RunLimits = RunLimits()
    setup: Spec | None = None  # makes a plug-in's input from the data, outside the clock
    warm_up: bool = True
    environment: Mapping[str, str] = field(default_factory=dict)  # variables for its process
    folder: Path | None = None  # in which it runs, and from which its paths count
