"""How far rules can be trusted: Fisher's exact test, Benjamini and Hochberg's correction, and intervals."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from miners.errors import InputError
from miners.rules.measures import ADJUSTED_P, STATISTICS
from miners.runtime.arrays import Floats, Int64s
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans
from miners.thresholds import Number, share, whole

USUAL_LEVEL = 0.95

_RULES_PER_CALL = 1 << 16
_REMEMBERED = 1 << 12
_BYTES_PER_RULE = 144
_NEGLIGIBLE = 1e-17


class _Margins(NamedTuple):
    """For each rule, the rows that hold both sides, the antecedent and the consequent; and all rows."""

    both: Floats
    antecedent: Floats
    consequent: Floats
    rows: float


def statistics(
    both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int, n_tests: int, level: Number
) -> dict[str, Floats]:
    """The columns `STATISTICS` for rules with these counts."""
    if whole(n_tests, "n_tests") < len(both):
        raise InputError(f"n_tests is {n_tests:,}, but each of these {len(both):,} rules is a test")
    z = _normal_quantile(level)
    Budget().require(len(both) * _BYTES_PER_RULE, f"the statistics of {len(both):,} rules", "take top(k) or where(...)")
    columns, log_p = {name: np.empty(len(both)) for name in STATISTICS}, np.empty(len(both))

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        log_p[rows] = _log_p_values(both[rows], antecedent[rows], consequent[rows], n_rows)
        for family in _WITH_INTERVALS:
            for name, values in _intervals(family, both[rows], antecedent[rows], consequent[rows], n_rows, z).items():
                columns[name][rows] = values

    run_tasks(fill, spans(len(both), _RULES_PER_CALL), None, "testing rules")
    return columns | {"p value": np.exp(log_p), ADJUSTED_P: _adjusted(log_p, n_tests)}


def one_statistic(name: str, both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int) -> Floats:
    """A column that depends on a rule's own counts alone, at the usual level."""
    if name == "p value":
        return np.exp(_log_p_values(both, antecedent, consequent, n_rows))
    family = name.removesuffix(" low").removesuffix(" high")
    return _intervals(family, both, antecedent, consequent, n_rows, _normal_quantile(USUAL_LEVEL))[name]


def _normal_quantile(level: Number) -> float:
    if (tail := float(1 - share(level, "level")) / 2) == 0:
        raise InputError("level must be below 1, such as 0.95")
    return -NormalDist().inv_cdf(tail)


def _intervals(
    family: str, both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int, z: float
) -> dict[str, Floats]:
    counts = _Margins(both.astype(float), antecedent.astype(float), consequent.astype(float), n_rows)
    with np.errstate(divide="ignore", invalid="ignore"):
        return _WITH_INTERVALS[family](counts, z)


def _confidence(counts: _Margins, z: float) -> dict[str, Floats]:
    """Wilson's interval."""
    successes, trials = counts.both, counts.antecedent
    centre, spread = successes + z * z / 2, z * np.sqrt(successes * (trials - successes) / trials + z * z / 4)
    low, high = (centre - spread) / (trials + z * z), (centre + spread) / (trials + z * z)
    confidence = successes / trials
    return {"confidence low": np.where(confidence == 0, 0, low), "confidence high": np.where(confidence == 1, 1, high)}


def _odds_ratio(counts: _Margins, z: float) -> dict[str, Floats]:
    """The sample odds ratio, with Woolf's interval."""
    both, only_left, only_right = counts.both, counts.antecedent - counts.both, counts.consequent - counts.both
    neither = counts.rows - both - only_left - only_right
    variance = 1 / both + 1 / only_left + 1 / only_right + 1 / neither
    return _around("odds ratio", both * neither / (only_left * only_right), variance, z)


def _relative_risk(counts: _Margins, z: float) -> dict[str, Floats]:
    """The consequent's share of the rows with the antecedent over its share of the others, with Katz's interval."""
    only_right, others = counts.consequent - counts.both, counts.rows - counts.antecedent
    variance = (1 / counts.both - 1 / counts.antecedent) + (1 / only_right - 1 / others)
    return _around("relative risk", counts.both * others / (counts.antecedent * only_right), variance, z)


def _around(name: str, ratio: Floats, log_variance: Floats, z: float) -> dict[str, Floats]:
    """An empty cell makes the variance infinite, and the interval then says nothing."""
    factor, is_bounded = np.exp(z * np.sqrt(log_variance)), np.isfinite(log_variance)
    low, high = np.where(is_bounded, ratio / factor, 0), np.where(is_bounded, ratio * factor, np.inf)
    return {name: ratio, f"{name} low": low, f"{name} high": high}


_WITH_INTERVALS = {"confidence": _confidence, "odds ratio": _odds_ratio, "relative risk": _relative_risk}


def _log_p_values(both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int) -> Floats:
    log_p = np.empty(len(both))
    for start, stop in spans(len(both), _RULES_PER_CALL):
        counts = both[start:stop], antecedent[start:stop], consequent[start:stop]
        _fisher(*counts, n_rows, np.zeros(_REMEMBERED, np.int64), log_p[start:stop])
    return log_p


def _adjusted(log_p: Floats, n_tests: int) -> Floats:
    """Tests that gave no rule count with a p-value of 1. In logarithms, as either factor can pass a float's range."""
    order = np.argsort(log_p)
    scaled = log_p[order] + (math.log(n_tests) - np.log(np.arange(1, len(log_p) + 1)))
    adjusted = np.empty_like(log_p)
    adjusted[order] = np.exp(np.minimum.accumulate(scaled[::-1])[::-1].clip(max=0))
    return adjusted


@helper
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1.0) - math.lgamma(k + 1.0) - math.lgamma(n - k + 1.0)


@helper
def _log_tail(least: int, left: int, right: int, n_rows: int) -> float:
    """The log of the chance that random sets of `left` and `right` rows share at least `least`, past the mode."""
    total, term = 1.0, 1.0
    for shared in range(least, min(left, right)):
        term *= (left - shared) * (right - shared) / ((shared + 1) * (n_rows - left - right + shared + 1))
        total += term
        if term < total * _NEGLIGIBLE:
            break
    first = _log_choose(left, least) + _log_choose(n_rows - left, right - least) - _log_choose(n_rows, right)
    return first + math.log(total)


@helper
def fisher_log_p(both: int, left: int, right: int, n_rows: int) -> float:
    """The log of the chance that random sets of `left` and `right` rows share at least `both`.

    >>> round(math.exp(fisher_log_p(2, 2, 2, 4)), 4)  # one of the six pairs of rows
    0.1667
    """
    if both <= max(0, left + right - n_rows):
        return 0.0
    if both * n_rows > left * right:
        return min(0.0, _log_tail(both, left, right, n_rows))
    # The terms must fall, so sum the other tail: more of the antecedent's rows lie outside the consequent's.
    return math.log1p(-math.exp(_log_tail(left - both + 1, left, n_rows - right, n_rows)))


@kernel
def _fisher(both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int, earlier: Int64s, log_p: Floats) -> None:
    """Rules often share their three counts, so each looks for an earlier rule with the same."""
    for rule in range(len(both)):
        slot = (both[rule] * 7919 + antecedent[rule] * 104_729 + consequent[rule]) & (_REMEMBERED - 1)
        twin = earlier[slot]
        has_same_sides = antecedent[twin] == antecedent[rule] and consequent[twin] == consequent[rule]
        if rule and has_same_sides and both[twin] == both[rule]:
            log_p[rule] = log_p[twin]
        else:
            log_p[rule], earlier[slot] = fisher_log_p(both[rule], antecedent[rule], consequent[rule], n_rows), rule
