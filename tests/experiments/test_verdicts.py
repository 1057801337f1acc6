"""The claims' verdicts, on made-up measurements."""

import math
from pathlib import Path

import pandas as pd
import pytest

from miners.experiments.papers import claims, tables
from miners.experiments.papers.part import Saved
from miners.experiments.papers.verdicts import Span, Verdict, barely_below, below, between, overall, times
from miners.experiments.study import store

HOLDS, FAILS, TOO_CLOSE, NOT_MEASURED = Verdict.HOLDS, Verdict.FAILS, Verdict.TOO_CLOSE, Verdict.NOT_MEASURED
CAP = 30


def run(experiment, curve, x, seconds, **columns):
    """A measurement with no spread. None stands for a run that passed the cap."""
    row = {"experiment": experiment, "curve": curve, "x": x, "time_cap": CAP, "size": 1, **columns}
    if seconds is None:
        return row | {"status": "timed out"}
    return row | {"status": "ok", "seconds": seconds, "seconds_min": seconds, "seconds_max": seconds}


def figure(experiment, curves):
    return [
        run(experiment, label, support, seconds)
        for label, points in curves.items()
        for support, seconds in zip([0.2, 0.03, 0.01], points, strict=False)
    ]


def verdict(number, rows):
    judge = list(claims.CLAIMS.values())[number - 1]
    return overall(check.verdict for check in judge(Saved(store.to_frame(rows), Path())))


@pytest.mark.parametrize(
    ("ratio", "expected"),
    [
        (Span.exactly(0.9), HOLDS),
        (Span.exactly(0.96), TOO_CLOSE),
        (Span.exactly(1.04), TOO_CLOSE),
        (Span.exactly(1.1), FAILS),
        (Span(0.5, 0.4, 1.01), TOO_CLOSE),
        (Span(2, 0.99, 3), TOO_CLOSE),
        (Span.exactly(1).over(Span(CAP, CAP, math.inf)), HOLDS),
        (Span(CAP, CAP, math.inf).over(Span.exactly(1)), FAILS),
    ],
)
def test_a_difference_must_exceed_five_percent_and_the_spread(ratio, expected):
    assert below(ratio) is expected


def test_ranges_and_combinations():
    assert [between(Span.exactly(x), 1, 2) for x in (0.9, 1.02, 1.5, 2.2)] == [FAILS, TOO_CLOSE, HOLDS, FAILS]
    assert [barely_below(Span.exactly(x)) for x in (0.9, 0.98, 1.02, 1.1)] == [FAILS, HOLDS, TOO_CLOSE, FAILS]
    assert overall([HOLDS, TOO_CLOSE]) is TOO_CLOSE
    assert overall([HOLDS, NOT_MEASURED]) is NOT_MEASURED
    assert overall([NOT_MEASURED, FAILS, HOLDS]) is FAILS


def test_only_the_time_cap_bounds_the_rest_of_a_curve():
    rows = figure("figure5", {"4": [1, 1, 1], "T": [2, None], "1": [2]})
    rows.append(run("figure5", "1", 0.03, None) | {"status": "out of memory"})
    frame = store.to_frame(rows)
    assert times(frame, "T")[0.01] == (CAP, CAP, math.inf)
    assert list(times(frame, "1")) == [0.2]


def test_nothing_holds_without_measurements():
    assert {verdict(number, figure("other", {"T": [1]})) for number in range(1, 11)} == {NOT_MEASURED}


@pytest.mark.parametrize(
    ("number", "experiments", "curves", "expected"),
    [
        (3, "3", {"A": [20, None], "T": [1, 2, 3]}, HOLDS),
        (3, "3", {"A": [2, 4, 6], "T": [1, 2, 3]}, FAILS),
        (4, "4", {"F": [1.1, 2, 9], "T": [1, 2, 3]}, HOLDS),
        (4, "4", {"F": [1.1, 2, 1], "T": [1, 2, 3]}, FAILS),
        (4, "4", {"F": [2, 2, 9], "T": [1, 2, 3]}, FAILS),
        (5, "4", {"1": [2, 2, 2], "T": [1, 2, 3]}, HOLDS),
        (5, "4", {"1": [1, 2, 2], "T": [1, 2, 3]}, TOO_CLOSE),
        (5, "4", {"1": [2, 2, 4], "T": [1, 2, 3]}, FAILS),
        (6, "45", {"2": [0.98, 1.96, None], "1": [1, 2, 29]}, HOLDS),
        (6, "45", {"2": [2, 2], "1": [1, 2]}, FAILS),
        (7, "45", {"3": [1, 1, 5], "T": [2, None], "1": [3, 3, None]}, HOLDS),
        (7, "45", {"3": [1, 4, 5], "T": [2, None], "1": [3, 3, None]}, FAILS),
        (8, "5", {"4": [1, 1, 20], "3": [1, None]}, HOLDS),
        (8, "5", {"4": [1, 5, 20], "3": [1, 10]}, FAILS),
        (8, "5", {"4": [1, 5, 20], "3": [1, None]}, TOO_CLOSE),
    ],
)
def test_claims_on_the_figures(number, experiments, curves, expected):
    assert verdict(number, [row for digit in experiments for row in figure(f"figure{digit}", curves)]) == expected


@pytest.mark.parametrize(
    ("apriori_digest", "apriori_seconds", "expected"), [(7, 99, HOLDS), (8, 99, FAILS), (7, 2, FAILS)]
)
def test_claim_1_needs_the_same_rules_and_much_less_time(apriori_digest, apriori_seconds, expected):
    rows = [
        run("table1", method, name, seconds, extras={"sporadic_rules": 3, "sporadic_digest": digest})
        for name in tables.DATASETS
        for method, seconds, digest in [("inverse", 1, 7), ("apriori", apriori_seconds, apriori_digest)]
    ]
    assert verdict(1, rows) == expected


@pytest.mark.parametrize(("rules", "passes", "expected"), [(10, 5, HOLDS), (11, 9, FAILS), (9, 3, FAILS)])
def test_claim_2_needs_the_most_rules_and_the_fewest_passes(rules, passes, expected):
    methods = {"fixed": (10, 4), "adaptive": (8, 8), "hill-climbing": (rules, passes)}
    rows = [
        run("table2", method, name, 1, passes=n_passes, extras={"rules": n_rules})
        for name in tables.DATASETS
        for method, (n_rules, n_passes) in methods.items()
    ]
    assert verdict(2, rows) == expected


@pytest.mark.parametrize(("seconds", "expected"), [(0.5, HOLDS), (0.9, FAILS), (0.1, FAILS)])
def test_claim_9_needs_about_half(seconds, expected):
    assert verdict(9, figure("claims/ordering", {"frequency": [seconds], "label": [1]})) == expected


@pytest.mark.parametrize(("power", "fp_factor", "expected"), [(1, 2, HOLDS), (2, 2, FAILS), (1, 0.5, FAILS)])
def test_claim_10_needs_a_smaller_tree_and_linear_growth(power, fp_factor, expected):
    rows = [
        run("claims/trees", tree, n, n**power, rows=n, tree_bytes=factor * n)
        for tree, factor in [("P-tree", 1), ("FP-tree", fp_factor)]
        for n in (100, 200, 400)
    ]
    assert verdict(10, rows) == expected


def test_the_account_of_differences_follows_the_cells():
    def account(*cells):
        rows = [["zoo", "fixed", "rules", a, b, "equal" if a == b else "differs", longest] for a, b, longest in cells]
        (bullets,) = tables.account(pd.DataFrame(rows, columns=[*tables.CSV_COLUMNS, "longest"], dtype=object))
        return " ".join(bullets.entries)

    explained = account((5, 5, 4), (10, 20, 6), (9, 8, 6))
    assert all(words in explained for words in ("1 of 3", "2.00", "6 or more", "likely cause", "misprint"))
    assert "likely cause" not in account((5, 5, 7), (10, 20, 6))
    assert "misprint" not in account((5, 5, 4))
