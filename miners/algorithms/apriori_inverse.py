"""Apriori-Inverse and its three variants (Koh and Rountree, PAKDD 2005, doi:10.1007/11430919_13)."""

from collections.abc import Callable
from fractions import Fraction
from typing import Literal, get_args

from miners.core.itemsets import Itemsets
from miners.core.query import Data, prepare
from miners.core.stats import Stats
from miners.errors import InputError
from miners.structures.estimate import SizeWatch
from miners.structures.levelwise.counting import IndexCounter
from miners.structures.levelwise.driver import search
from miners.thresholds import Number, count_limit, share

Variant = Literal["fixed", "adaptive", "hill-climbing"]

DEFAULT_MIN_COUNT = 5
DEFAULT_STEP = Fraction(1, 100)


def apriori_inverse(
    data: Data,
    min_support: Number | None = None,
    *,
    max_support: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    variant: Variant | None = None,
    min_confidence: Number | None = None,
    step: Number | None = None,
) -> Itemsets:
    """The sets of items that are each below `max_support`, and are together in at least `min_count` rows (default 5).

    A variant admits somewhat commoner items, to find imperfectly sporadic rules too. "fixed" raises the items'
    ceiling to `max_support / min_confidence`. "adaptive" raises it by `step` (default 0.01) until a run finds nothing
    new, and "hill-climbing" takes longer steps while the result grows. Rules always stay below `max_support`.

    >>> rare = apriori_inverse(8 * [["bread"]] + 2 * [["bread", "caviar", "vodka"]], max_support=0.25, min_count=2)
    >>> sorted(map(sorted, rare.to_dict()))
    [['caviar'], ['caviar', 'vodka'], ['vodka']]
    """
    ceiling = share(max_support, "max_support")
    _check_options(variant, min_confidence, step)
    first_ceiling = ceiling / share(1 if min_confidence is None else min_confidence, "min_confidence")
    first_step = DEFAULT_STEP if step is None else share(step, "step")
    if min_support is None and min_count is None:
        min_count = DEFAULT_MIN_COUNT
    query = prepare(data, min_support, min_count, max_len, threads)
    rows, stats = query.data, Stats()
    counter = IndexCounter(rows, query.n_frequent, query.threads)

    def run(item_ceiling: Fraction) -> Itemsets:
        n_too_common = rows.n_reaching(count_limit(len(rows), item_ceiling)) if item_ceiling <= 1 else 0
        item_counts = rows.item_counts[: query.n_frequent]
        watch = SizeWatch(query, n_too_common)
        levels, work = search(counter, item_counts, query.min_count, query.max_len, n_too_common, watch)
        stats.candidates += work.candidates
        stats.itemsets += work.itemsets
        return Itemsets.from_levels(
            levels, rows.labels, len(rows), min_count=query.min_count, stats=stats, max_support=ceiling
        )

    if variant in ("adaptive", "hill-climbing"):
        return _climb_to_plateau(run, ceiling, first_step, follows_slope=variant == "hill-climbing")
    return run(first_ceiling)


def _check_options(variant: Variant | None, min_confidence: Number | None, step: Number | None) -> None:
    if not isinstance(variant, str | None) or variant not in (None, *get_args(Variant)):
        raise InputError(f"variant must be one of {', '.join(get_args(Variant))}, not {variant!r}")
    if variant == "fixed" and min_confidence is None:
        raise InputError("the fixed variant needs min_confidence: its ceiling is max_support / min_confidence")
    if variant != "fixed" and min_confidence is not None:
        raise InputError("min_confidence is only for the fixed variant here; give it to .rules() to make rules")
    if variant in (None, "fixed") and step is not None:
        raise InputError("step is only for the adaptive and hill-climbing variants")


def _climb_to_plateau(
    run: Callable[[Fraction], Itemsets], ceiling: Fraction, step: Fraction, follows_slope: bool
) -> Itemsets:
    """Search again and again under a rising ceiling, until a run finds as many sets as the one before."""
    n_before, stride = len(run(ceiling)), step
    while True:
        ceiling += stride
        found = run(ceiling)
        if len(found) == n_before:
            return found
        if follows_slope:
            stride = step * Fraction(len(found), n_before or len(found))
        n_before = len(found)
        del found  # it would double the next run's memory
