"""Ratios of times, with intervals. Noise multiplies a time, so all of this works on logarithms."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from miners.experiments.harness.jobs import Status

LEVEL = 0.95
_TRIMMED = 0.2  # of the runs at each end: one that another process disturbed must not hide a difference


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def is_bounded(self) -> bool:
        return self.low > 0 and self.high < math.inf


def paired_ratio(first: ArrayLike, second: ArrayLike, level: float = LEVEL) -> Interval:
    """The geometric mean of first / second over pairs, such as seeds, with Student's interval.

    >>> [round(each, 2) for each in paired_ratio([2.0, 4.2, 5.7], [1.0, 2.0, 3.0])]
    [2.0, 1.76, 2.26]
    """
    logs = np.log(np.asarray(first, float) / np.asarray(second, float))
    variance = logs.var(ddof=1) / len(logs) if len(logs) > 1 else math.inf
    return _interval(logs.mean(), variance, len(logs) - 1, level)


def ratio_of_runs(above: Sequence[ArrayLike], below: Sequence[ArrayLike], level: float = LEVEL) -> Interval:
    """The product of the medians of some points' runs, over that of other points', with Yuen's interval.

    That is Welch's interval for trimmed means. It is widened, if need be, to hold the ratio of the medians.

    >>> [round(each, 2) for each in ratio_of_runs([[2.0, 2.1, 1.9, 2.0, 9.0]], [[1.0, 1.1, 0.9, 1.0, 1.0]])]
    [2.0, 1.85, 2.23]
    """
    median = centre = 0.0
    variances, freedoms = [], []
    for sign, runs in [*((1, each) for each in above), *((-1, each) for each in below)]:
        logs = np.sort(np.log(np.asarray(runs, float)))
        cut = int(_TRIMMED * len(logs))
        kept = logs[cut : len(logs) - cut]
        median += sign * math.log(np.median(np.exp(logs)))
        centre += sign * kept.mean()
        squares = logs.clip(kept[0], kept[-1]).var() * len(logs)
        variances.append(squares / (len(kept) * (len(kept) - 1)) if len(kept) > 1 else math.inf)
        freedoms.append(max(len(kept) - 1, 1))
    variance = sum(variances)
    shares = [each / variance if 0 < variance < math.inf else 1 for each in variances]
    freedom = 1 / sum(share**2 / each for share, each in zip(shares, freedoms, strict=True))
    value, (_, low, high) = math.exp(median), _interval(centre, variance, freedom, level)
    return Interval(value, min(low, value), max(high, value))


def widened(ratio: Interval, errors: Sequence[float], level: float = LEVEL) -> Interval:
    """At least Student's interval for one more error like these, which are those of other ratios' logarithms.

    >>> [round(each, 2) for each in widened(Interval(1.3, 1.29, 1.7), [0.1, -0.1] * 5)]
    [1.3, 1.04, 1.7]
    """
    if not errors:
        return ratio
    _, low, high = _interval(math.log(ratio.value), float(np.square(errors).mean()), len(errors), level)
    return Interval(ratio.value, min(low, ratio.low), max(high, ratio.high))


def geometric_mean(values: ArrayLike) -> float:
    return float(np.exp(np.log(np.asarray(values, float)).mean()))


def _interval(centre: float, variance: float, freedom: float, level: float) -> Interval:
    from scipy.special import stdtrit

    half = stdtrit(freedom, (1 + level) / 2) * math.sqrt(variance) if variance < math.inf else math.inf
    with np.errstate(over="ignore"):
        return Interval(*map(float, np.exp(centre + np.array([0, -half, half]))))


def ratio_of_points(first: pd.DataFrame, second: pd.DataFrame) -> Interval | None:
    """The time of one point over another's, from their rows: one for each seed.

    The interval is over the seeds, whose times vary by the repeats' noise too, or over the repeats of a single seed.
    The cap stands in for a time that passed it, and the interval is then open at that end.
    """
    pairs = first.fillna({"seed": -1}).merge(second.fillna({"seed": -1}), on="seed", suffixes=("_0", "_1"))
    statuses = [set(pairs[f"status_{side}"]) for side in "01"]
    is_capped = [Status.TIMED_OUT in each for each in statuses]
    if pairs.empty or all(is_capped) or not set.union(*statuses) <= {Status.OK, Status.TIMED_OUT}:
        return None
    times = [pairs[f"seconds_{side}"].fillna(pairs[f"time_cap_{side}"]) for side in "01"]
    ratio = paired_ratio(times[0], times[1])
    if any(is_capped):
        return Interval(ratio.value, ratio.value, math.inf) if is_capped[0] else Interval(ratio.value, 0, ratio.value)
    return ratio if len(pairs) > 1 else ratio_of_runs(list(pairs["runs_0"]), list(pairs["runs_1"]))
