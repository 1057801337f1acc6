"""From noisy times to verdicts. A difference counts only if it exceeds both 5% and the spread of the repeats."""

import math
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from miners.experiments.harness.jobs import Status
from miners.experiments.report.tables import number

MARGIN = 1.05


class Verdict(StrEnum):
    """From the one that decides a claim of several parts first."""

    FAILS = "does not hold"
    NOT_MEASURED = "not measured"
    TOO_CLOSE = "too close to call"
    HOLDS = "holds"


class Check(NamedTuple):
    """One testable part of a claim."""

    test: str
    measured: str
    verdict: Verdict


class Span(NamedTuple):
    """A median, with the least and the most that the repeats allow. A run that passed the cap has no most."""

    value: float
    low: float
    high: float

    @classmethod
    def exactly(cls, value: float) -> "Span":
        return cls(value, value, value)

    @property
    def is_capped(self) -> bool:
        return self.high == math.inf

    def over(self, other: "Span") -> "Span":
        return Span(self.value / other.value, self.low / other.high, self.high / other.low)

    def text(self, unit: str = " s") -> str:
        bound = "over " if self.is_capped else "under " if self.low == 0 else ""
        has_spread = not bound and number(self.low) != number(self.high)
        return f"{bound}{number(self.value)}{unit}" + (f" ({number(self.low)} to {number(self.high)})" * has_spread)


Times = dict[float | str, Span]


def times(rows: pd.DataFrame, curve: str) -> Times:
    """A curve's times, by swept value. Where it has ended at the time cap, the cap is a lower bound."""
    runs = {run["x"]: run for run in rows[rows["curve"] == curve].to_dict("records")}
    found, cap = {}, None
    for x in rows["x"].unique():  # in the order of the sweep
        run = runs.get(x)
        if run and run["status"] == Status.OK:
            found[x] = Span(run["seconds"], run["seconds_min"], run["seconds_max"])
        elif cap := (run["status"] == Status.TIMED_OUT and run["time_cap"] if run else cap):
            found[x] = Span(cap, cap, math.inf)
    return found


def shared(first: Times, second: Times) -> list[float | str]:
    """The swept values at which two curves can be compared: both ran, and at least one of them ended."""
    return [x for x in first if x in second and not (first[x].is_capped and second[x].is_capped)]


def total(spans: Iterable[Span]) -> Span:
    return Span(*map(math.fsum, zip(*spans, strict=True)))


def below(ratio: Span, limit: float = 1) -> Verdict:
    if ratio.high < limit and ratio.value * MARGIN < limit:
        return Verdict.HOLDS
    if ratio.low > limit and ratio.value > limit * MARGIN:
        return Verdict.FAILS
    return Verdict.TOO_CLOSE


def above(ratio: Span, limit: float = 1) -> Verdict:
    verdict = below(ratio, limit)
    return {Verdict.HOLDS: Verdict.FAILS, Verdict.FAILS: Verdict.HOLDS}.get(verdict, verdict)


def between(ratio: Span, lowest: float, highest: float) -> Verdict:
    return overall([above(ratio, lowest), below(ratio, highest)])


def barely_below(ratio: Span) -> Verdict:
    """No more than 1, but within the margin of it: so small a gain shows only if every repeat has it."""
    if ratio.low * MARGIN >= 1 and ratio.high <= 1:
        return Verdict.HOLDS
    return Verdict.TOO_CLOSE if below(ratio) is Verdict.TOO_CLOSE else Verdict.FAILS


def whether(is_true: bool) -> Verdict:
    return Verdict.HOLDS if is_true else Verdict.FAILS


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index, default=Verdict.NOT_MEASURED)
