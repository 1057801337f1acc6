"""Naming the threshold that left a result empty. Each is lifted in turn, to see what would pass without it."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from miners.core.display import counted
from miners.core.selection import Range
from miners.rules.criteria import Criteria
from miners.rules.measures import ITEMWISE_P
from miners.rules.space import SearchSpace
from miners.runtime.arrays import Floats

if TYPE_CHECKING:
    from miners.rules.result import Rules

RuleFinder = Callable[[Criteria], Iterable["Rules"]]  # the rules that meet some criteria, in blocks of bounded work

_MOST_BLOCKS = 512  # without a threshold, the rules can be too many to visit


class _Lifted(NamedTuple):
    name: str  # of the threshold, for the user
    criteria: Criteria  # without it
    measure: str | None = None
    aim: Range = (None, None)  # the best rule is the nearest to this


def diagnosed(rules: "Rules", find: RuleFinder, criteria: Criteria, space: SearchSpace) -> "Rules":
    """If there are no rules, let them say why when they are asked."""
    if len(rules):
        return rules
    wanted = " with the items that were asked for" if criteria.names_items or criteria.rarest_item_below else ""
    otherwise = f"no set of two or more items{wanted} was found with a count of at least {space.min_count:,}"
    return dataclasses.replace(rules, diagnose=functools.partial(why_empty, find, criteria, otherwise))


def why_empty(find: RuleFinder, criteria: Criteria, otherwise: str) -> str:
    """`otherwise` is the reason if there would be no rule without any of the thresholds either."""
    thresholds = list(_each_lifted(criteria := criteria.but(top=None)))
    if reasons := list(filter(None, (_failing_only(lifted, find) for lifted in thresholds))):
        return ". ".join(reasons)
    if not thresholds:
        return otherwise
    loosest = criteria.but(min_confidence=0, lift_above=None, max_support=None, drop=None, significance=None, where={})
    if not any(map(len, itertools.islice(find(loosest), _MOST_BLOCKS))):
        return otherwise
    return f"loosen more than one of {', '.join(lifted.name for lifted in thresholds)}"


def _each_lifted(criteria: Criteria) -> Iterator[_Lifted]:
    if criteria.min_confidence:
        yield _Lifted(
            "confidence", criteria.but(min_confidence=0), "confidence", (float(criteria.min_confidence), None)
        )
    if criteria.lift_above is not None:
        yield _Lifted("lift", criteria.but(lift_above=None), "lift", (float(criteria.lift_above), None))
    if criteria.max_support is not None:
        yield _Lifted("max_support", criteria.but(max_support=None), "support", (None, float(criteria.max_support)))
    for name, bounds in criteria.where.items():
        others = {other: criteria.where[other] for other in criteria.where.keys() - {name}}
        low, high = bounds
        is_met_by_none = low is not None and high is not None and low > high  # so no rule is the nearest
        yield _Lifted(name, criteria.but(where=others), None if is_met_by_none else name, bounds)
    if criteria.drop:
        yield _Lifted(f"being {criteria.drop}", criteria.but(drop=None))
    if criteria.significance not in (None, 1):
        yield _Lifted("significance", criteria.but(significance=1), ITEMWISE_P, (None, 0))


def _failing_only(lifted: _Lifted, find: RuleFinder) -> str | None:
    blocks, n_rules, nearest = iter(find(lifted.criteria)), 0, np.empty(0)
    for rules in itertools.islice(blocks, _MOST_BLOCKS):
        n_rules += len(rules)
        if lifted.measure:
            nearest = _nearest(np.append(rules.measure(lifted.measure), nearest), lifted.aim)
    if not n_rules:
        return None
    is_whole = next(blocks, None) is None
    text = (
        f"{'' if is_whole else 'at least '}{counted(n_rules, 'rule')} fail{'s' * (n_rules == 1)} only on {lifted.name}"
    )
    if not len(nearest):
        return text
    value = (
        f"a corrected p-value of {nearest[0]:.2g}" if lifted.measure == ITEMWISE_P else _figure(nearest[0], lifted.aim)
    )
    return f"{text}; the best {'' if is_whole else 'of those '}has {value}"


def _nearest(values: Floats, aim: Range) -> Floats:
    """The one value nearest to a range that holds none of them, or none if all are missing."""
    values, (low, high) = values[~np.isnan(values)], aim
    if not len(values):
        return values
    if low is None or high is None:
        return np.array([values.min() if low is None else values.max()])
    with np.errstate(invalid="ignore"):
        return values[[np.fmax(float(low) - values, values - float(high)).argmin()]]


def _figure(value: float, aim: Range) -> str:
    """With enough digits to tell it from the threshold."""
    if value.is_integer():
        return f"{value:,.0f}"
    return next(text for digits in range(3, 18) if float(text := f"{value:.{digits}g}") not in aim or value in aim)
