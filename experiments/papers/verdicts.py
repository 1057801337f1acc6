"""From a ratio and its 95% interval to a verdict, and from the verdicts of a claim's tests to the claim's."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from miners.experiments.report.tables import number
from miners.experiments.study.statistics import Interval


class Verdict(StrEnum):
    """From the one that decides a claim of several tests first."""

    NOT_REPRODUCED = "not reproduced"
    NOT_MEASURED = "not measured"
    INCONCLUSIVE = "inconclusive"
    REPRODUCED = "reproduced"


class Condition(StrEnum):
    """A claim is judged as published. The other two show what its verdict depends on."""

    PUBLISHED = "as published"
    TUNED = "tuned"
    WEIGHTED = "with IBM's weights"


class Band(NamedTuple):
    """The ratios that bear a claim out."""

    low: float
    high: float

    def __str__(self) -> str:
        if self.low == 0:
            return f"below {self.high:.3g}"
        return f"above {self.low:.3g}" if self.high == math.inf else f"{self.low:.3g} to {self.high:.3g}"


LESS, MORE = Band(0, 1), Band(1, math.inf)


def within(factor: float) -> Band:
    return Band(1 / factor, factor)


class Finding(NamedTuple):
    """The outcome of one test under one condition."""

    verdict: Verdict
    measured: str = "–"
    why: str = ""  # if it is inconclusive
    ratio: float = math.nan
    clearance: float = math.inf  # how far the ratio lies inside its band, as a logarithm; negative outside


UNMEASURED = Finding(Verdict.NOT_MEASURED)


@dataclass(frozen=True)
class Check:
    """One test of a claim."""

    name: str
    needs: str
    findings: Mapping[Condition, Finding]  # for the conditions that apply to it
    beside: Mapping[str, str] = field(default_factory=dict)  # further figures, by their headings

    @property
    def published(self) -> Finding:
        return self.findings[Condition.PUBLISHED]


@dataclass(frozen=True)
class Evidence:
    """All that bears on one claim."""

    checks: Sequence[Check]
    remarks: Sequence[str] = ()
    caveat: str = ""  # stands beside the verdict wherever that is given

    @property
    def verdict(self) -> Verdict:
        return overall(check.published.verdict for check in self.checks)

    @property
    def deciding(self) -> Check:
        """Of the tests that have the claim's verdict, the one that is least in its favour."""
        alike = [check for check in self.checks if check.published.verdict is self.verdict]
        return min(alike, key=lambda check: check.published.clearance)

    @property
    def n_passed(self) -> int:
        return sum(check.published.verdict is Verdict.REPRODUCED for check in self.checks)

    def verdicts_under(self, condition: Condition) -> list[Verdict]:
        """Of the tests that were run under it."""
        verdicts = [check.findings.get(condition, UNMEASURED).verdict for check in self.checks]
        return [verdict for verdict in verdicts if verdict is not Verdict.NOT_MEASURED]

    def compared_with(self, condition: Condition) -> tuple[Verdict, Verdict]:
        """The verdicts as published and under it, both from only the tests that were run under it."""
        run = [check for check in self.checks if check.findings.get(condition, UNMEASURED) != UNMEASURED]
        published, other = (
            overall(check.findings[each].verdict for check in run) for each in (Condition.PUBLISHED, condition)
        )
        return published, other


def judged(ratio: Interval, band: Band, basis: str) -> Finding:
    """Reproduced if the whole interval lies in the band, and not if none of it does. `basis` reads like "5 seeds".

    >>> [str(judged(Interval(0.9, 0.8, high), LESS, "5 seeds").verdict) for high in (0.99, 1.01)]
    ['reproduced', 'inconclusive']
    """
    clearance = min(math.log(ratio.value / band.low) if band.low else math.inf, math.log(band.high / ratio.value))
    if not ratio.is_bounded:
        why = f"{basis} cannot give an interval."
        return Finding(Verdict.INCONCLUSIVE, number(ratio.value), why, ratio.value, clearance)
    measured = f"{number(ratio.value)} ({number(ratio.low)} to {number(ratio.high)})"
    if band.low < ratio.low and ratio.high < band.high:
        return Finding(Verdict.REPRODUCED, measured, "", ratio.value, clearance)
    if ratio.low >= band.high or ratio.high <= band.low:
        return Finding(Verdict.NOT_REPRODUCED, measured, "", ratio.value, clearance)
    if band in (LESS, MORE):
        largest = number(max(ratio.high, 1 / ratio.low))
        why = f"Over {basis} the interval includes 1, so either may be ahead, by a factor of up to {largest}."
    else:
        why = f"Over {basis} the interval lies partly inside our margin, {band}, and partly outside."
    return Finding(Verdict.INCONCLUSIVE, measured, why, ratio.value, clearance)


def unless_contradicted(finding: Finding, band: Band, in_figure: float | None) -> Finding:
    """The seeds have fewer records than the paper. Their verdict stands only if the figure, at full size, agrees."""
    if in_figure is None or finding.verdict not in (Verdict.REPRODUCED, Verdict.NOT_REPRODUCED):
        return finding
    if (band.low < in_figure < band.high) == (finding.verdict is Verdict.REPRODUCED):
        return finding
    why = f'The seeds alone give "{finding.verdict}", but the figure, with more records, has {number(in_figure)}.'
    return finding._replace(verdict=Verdict.INCONCLUSIVE, why=why)


def exactly(is_true: bool, measured: str) -> Finding:
    """For counts, which have no noise."""
    return Finding(Verdict.REPRODUCED if is_true else Verdict.NOT_REPRODUCED, measured)


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=list(Verdict).index, default=Verdict.NOT_MEASURED)
