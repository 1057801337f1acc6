"""Claims 3 to 10, by Coenen and Leng, judged on their figures and on two experiments of their own."""

import functools
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from miners.experiments.harness.jobs import Status
from miners.experiments.papers.checks import FAR, far_below, faster_everywhere, in_total, unmeasured
from miners.experiments.papers.part import QUICK_RECORDS, Saved
from miners.experiments.papers.verdicts import Check, Span, Times, above, barely_below, below, between, times

HIGH, LOW = 0.10, 0.02  # high supports are from the first up, and low ones from the second down
LEVEL = 1.25  # two times within this factor are level
HALF = 1 / 3, 2 / 3  # "about half"
LINEAR = 0.8, 1.2  # the exponents that count as linear growth

ORDERING, ORDERING_DATA, ORDERING_SUPPORT = "claims/ordering", "fimi-mushroom", 0.2
TREES, QUICK_TREES = "claims/trees", {"quest": {"D": [QUICK_RECORDS // divisor for divisor in (8, 4, 2, 1)]}}

_FIGURES_OF_METHODS = {"figure4": "Figure 4", "figure5": "Figure 5"}


def tfp_is_far_faster_than_apriori(saved: Saved) -> Iterator[Check]:
    tfp, apriori = (_curve(saved, "figure3", label) for label in "TA")
    yield faster_everywhere("Figure 3: T is faster than A at each support", tfp, apriori, _percent)
    finished = {support: tfp[support] for support in tfp if support in apriori and not apriori[support].is_capped}
    yield in_total(f"T takes under 1/{FAR} of A's time in all, as far as A goes", finished or tfp, apriori, far_below)


def fpgrowth_falls_behind(saved: Saved) -> Iterator[Check]:
    tfp, level = _curve(saved, "figure4", "T"), functools.partial(between, lowest=1 / LEVEL, highest=LEVEL)
    test = f"Figure 4, {HIGH:.0%} and above: F is within a factor of {LEVEL} of T"
    yield in_total(test, _curve(saved, "figure4", "F", lowest=HIGH), tfp, level)
    test = f"{LOW:.0%} and below: F is slower than T"
    yield in_total(test, _curve(saved, "figure4", "F", highest=LOW), tfp, above)


def method_1_pays_off_at_low_support(saved: Saved) -> Iterator[Check]:
    tfp = _curve(saved, "figure4", "T")
    test = f"Figure 4, {HIGH:.0%} and above: curve 1 is slower than T"
    yield in_total(test, _curve(saved, "figure4", "1", lowest=HIGH), tfp, above)
    test = f"{LOW:.0%} and below: curve 1 is faster than T"
    yield in_total(test, _curve(saved, "figure4", "1", highest=LOW), tfp, below)


def method_2_gains_little(saved: Saved) -> Iterator[Check]:
    for figure, title in _FIGURES_OF_METHODS.items():
        test = f"{title}: curve 2 takes 95% to 100% of the time of curve 1"
        second, first = (_finished(_curve(saved, figure, label)) for label in "21")
        yield in_total(test, second, first, barely_below)


def method_3_is_fastest(saved: Saved) -> Iterator[Check]:
    for figure, title in _FIGURES_OF_METHODS.items():
        test = f"{title}: curve 3 is faster than the best curve that finds all frequent sets"
        check = faster_everywhere(test, _curve(saved, figure, "3"), _best(saved, figure, "FT12"), _percent)
        yield check._replace(measured=check.measured + _answer_sizes(saved.rows(figure)))


def curve_4_stays_low(saved: Saved) -> Iterator[Check]:
    test = f"Figure 5, 3% and above: the slowest point of curve 4 is under 1/{FAR} of the best other curve at 3%"
    fourth = _curve(saved, "figure5", "4", lowest=0.03)
    slowest: Times = {0.03: max(fourth.values())} if 0.03 in fourth else {}
    yield in_total(test, slowest, _best(saved, "figure5", "T123"), far_below)


def ordering_saves_half(saved: Saved) -> Iterator[Check]:
    test = f"{ORDERING_DATA} at {ORDERING_SUPPORT:.0%}: by frequency, T takes 1/3 to 2/3 of its time by item number"
    by_frequency, by_label = (_curve(saved, ORDERING, order) for order in ("frequency", "label"))
    yield in_total(test, by_frequency, by_label, lambda ratio: between(ratio, *HALF))


def p_tree_is_small_and_linear(saved: Saved) -> Iterator[Check]:
    rows = saved.rows(TREES)
    p_tree, fp_tree = (rows[(rows["curve"] == tree) & (rows["status"] == Status.OK)] for tree in ("P-tree", "FP-tree"))
    test = "On Figure 4's data, the P-tree has fewer bytes than the FP-tree"
    if len(p_tree) < 2 or len(p_tree) + len(fp_tree) < len(rows):
        yield unmeasured(test)
        return
    ours, theirs = (Span.exactly(tree["tree_bytes"].iloc[-1] / 1e6) for tree in (p_tree, fp_tree))
    yield Check(test, f"{ours.text(' MB')} against {theirs.text(' MB')}", below(ours.over(theirs)))

    n_rows, sizes = p_tree["rows"].tolist(), [Span.exactly(size / 1e6) for size in p_tree["tree_bytes"]]
    yield _grows_linearly("size", n_rows, sizes, " MB")
    yield _grows_linearly("building time", n_rows, list(times(p_tree, "P-tree").values()), " s")


def _grows_linearly(what: str, n_rows: list[int], spans: list[Span], unit: str) -> Check:
    """Fit a power of the rows. Its spread comes from the steepest and the flattest line that the repeats allow."""
    values, lows, highs = np.log(spans).T
    is_larger = np.log(n_rows) > np.log(n_rows).mean()
    lines = values, np.where(is_larger, lows, highs), np.where(is_larger, highs, lows)
    exponent = Span(*(float(np.polyfit(np.log(n_rows), line, 1)[0]) for line in lines))
    measured = f"{spans[0].text(unit)} at {n_rows[0]:,} rows, {spans[-1].text(unit)} at {n_rows[-1]:,}"
    test = f"Its {what} grows as the rows to a power of {LINEAR[0]} to {LINEAR[1]}"
    return Check(test, f"{measured}; power {exponent.text('')}", between(exponent, *LINEAR))


def _curve(saved: Saved, experiment: str, label: str, lowest: float = 0, highest: float = math.inf) -> Times:
    return {x: span for x, span in times(saved.rows(experiment), label).items() if lowest <= float(x) <= highest}


def _finished(curve: Times) -> Times:
    return {x: span for x, span in curve.items() if not span.is_capped}


def _best(saved: Saved, figure: str, labels: str) -> Times:
    """At each support, the fastest of some curves."""
    best: Times = {}
    for label in labels:
        for support, span in _curve(saved, figure, label).items():
            best[support] = min(span, best.get(support, span))
    return best


def _answer_sizes(rows: pd.DataFrame) -> str:
    """Method 3 answers a smaller question: how much smaller, at the lowest support where both sizes are known."""
    finished = rows[rows["status"] == Status.OK]
    third, full = finished[finished["curve"] == "3"], finished[~finished["curve"].isin(["3", "4"])]
    both = third.merge(full, on="x", suffixes=("", "_full")).sort_values("x").to_dict("records")
    return "".join(
        f". At {_percent(run['x'])} it finds {run['size']:,.0f} of the {run['size_full']:,.0f} sets" for run in both[:1]
    )


def _percent(support: float | str) -> str:
    return f"{support:.0%}"
