"""How far rules can be trusted: Fisher's exact test, Benjamini and Hochberg's correction, and Wilson's interval."""

import math
from statistics import NormalDist

import numpy as np

from miners.errors import InputError
from miners.runtime.arrays import Floats, Int64s
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans
from miners.thresholds import Number, share, whole

STATISTICS = ("p value", "adjusted p value", "confidence low", "confidence high")

_RULES_PER_CALL = 1 << 16
_REMEMBERED = 1 << 12
_BYTES_PER_RULE = 96
_NEGLIGIBLE = 1e-17


def statistics(
    both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int, n_tests: int, level: Number
) -> dict[str, Floats]:
    """The columns `STATISTICS` for rules with these counts."""
    if whole(n_tests, "n_tests") < len(both):
        raise InputError(f"n_tests is {n_tests:,}, but each of these {len(both):,} rules is a test")
    if (tail := float(1 - share(level, "level")) / 2) == 0:
        raise InputError("level must be below 1, such as 0.95")
    z = -NormalDist().inv_cdf(tail)
    Budget().require(len(both) * _BYTES_PER_RULE, f"the statistics of {len(both):,} rules", "take top(k) or where(...)")
    log_p, low, high = (np.empty(len(both)) for _ in range(3))

    def fill(span: tuple[int, int]) -> None:
        rows = slice(*span)
        _fisher(both[rows], antecedent[rows], consequent[rows], n_rows, log_p[rows])
        low[rows], high[rows] = _wilson(both[rows], antecedent[rows], z)

    run_tasks(fill, spans(len(both), _RULES_PER_CALL), None, "testing rules")
    return dict(zip(STATISTICS, (np.exp(log_p), _adjusted(log_p, n_tests), low, high), strict=True))


def _wilson(successes: Int64s, trials: Int64s, z: float) -> tuple[Floats, Floats]:
    centre, spread = successes + z * z / 2, z * np.sqrt(successes * (trials - successes) / trials + z * z / 4)
    total = trials + z * z
    return (centre - spread) / total, np.where(successes == trials, 1, (centre + spread) / total)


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
def _log_p(both: int, left: int, right: int, n_rows: int) -> float:
    if both <= max(0, left + right - n_rows):
        return 0.0
    if both * n_rows > left * right:
        return min(0.0, _log_tail(both, left, right, n_rows))
    # The terms must fall, so sum the other tail: more of the antecedent's rows lie outside the consequent's.
    return math.log1p(-math.exp(_log_tail(left - both + 1, left, n_rows - right, n_rows)))


@kernel
def _fisher(both: Int64s, antecedent: Int64s, consequent: Int64s, n_rows: int, log_p: Floats) -> None:
    """Rules often share their three counts, so each looks for an earlier rule with the same."""
    earlier = np.zeros(_REMEMBERED, np.int64)
    for rule in range(len(both)):
        slot = (both[rule] * 7919 + antecedent[rule] * 104_729 + consequent[rule]) & (_REMEMBERED - 1)
        twin = earlier[slot]
        has_same_sides = antecedent[twin] == antecedent[rule] and consequent[twin] == consequent[rule]
        if rule and has_same_sides and both[twin] == both[rule]:
            log_p[rule] = log_p[twin]
        else:
            log_p[rule], earlier[slot] = _log_p(both[rule], antecedent[rule], consequent[rule], n_rows), rule
