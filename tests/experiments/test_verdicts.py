"""The claims' verdicts, on made-up measurements."""

from pathlib import Path

import pandas as pd
import pytest

from miners.experiments.papers import claims, opening, tables
from miners.experiments.papers.part import Saved
from miners.experiments.papers.verdicts import LESS, MORE, Condition, Verdict, judged, overall, within
from miners.experiments.study import store
from miners.experiments.study.statistics import Interval

YES, NO, OPEN, UNMEASURED = Verdict.REPRODUCED, Verdict.NOT_REPRODUCED, Verdict.INCONCLUSIVE, Verdict.NOT_MEASURED
SUPPORTS = {"apriori": [0.2, 0.1, 0.02], "twenty": [0.2, 0.1, 0.02, 0.01], "forty": [0.2, 0.1, 0.07]}
SEEDS = range(5)


def run(experiment, label, support, seed, seconds, condition=Condition.PUBLISHED, rows=1000, **columns):
    """None stands for a run that passed the cap."""
    is_tuned = condition is Condition.TUNED
    return {
        "experiment": experiment,
        "curve": label + ", tuned" * is_tuned,
        "algorithm": "tfp" if is_tuned else "tfp-published",
        "data": "IBM's weights" if condition is Condition.WEIGHTED else "uniform weights",
        "x": support,
        "min_count": round(support * rows),
        "rows": rows,
        "seed": seed,
        "status": "timed out" if seconds is None else "ok",
        "seconds": seconds,
        "runs": None if seconds is None else [seconds],
        "updates": 100,
        **columns,
    }


def experiment(name, curves, condition=Condition.PUBLISHED):
    """A curve has a time for each support, or for each support and seed. Later seeds are slower for all alike."""
    return [
        run(f"claims/{name}", label, support, seed, time and time * 2**seed, condition)
        for label, points in curves.items()
        for support, point in zip(SUPPORTS.get(name, [0.2]), points, strict=False)
        for seed, time in zip(SEEDS, point if isinstance(point, list) else [point] * 5, strict=False)
    ]


def saved(rows):
    return Saved(store.to_frame(rows), Path())


def evidence(number, rows):
    return claims.CLAIMS[number].weigh(saved(rows))


def texts(blocks):
    return " ".join(getattr(block, "text", "") + " ".join(getattr(block, "entries", "")) for block in blocks)


@pytest.mark.parametrize(
    ("ratio", "band", "expected"),
    [
        ((0.97, 0.95, 0.99), LESS, YES),
        ((0.5, 0.2, 1.01), LESS, OPEN),
        ((1.02, 1.01, 1.03), LESS, NO),
        ((1.02, 1.01, 1.03), MORE, YES),
        ((1, 0.9, 1.1), within(1.25), YES),
        ((1, 0.7, 1.4), within(1.25), OPEN),
        ((1.3, 1.2, 1.4), within(1.25), OPEN),
        ((0.6, 0.5, 0.7), within(1.25), NO),
    ],
)
def test_only_a_whole_interval_decides(ratio, band, expected):
    finding = judged(Interval(*ratio), band, "5 seeds")
    assert finding.verdict is expected
    assert bool(finding.why) == (expected is OPEN)


def test_one_failed_test_decides_a_claim_and_a_missing_one_keeps_it_from_being_reproduced():
    assert overall([YES, OPEN, UNMEASURED, NO]) is NO
    assert overall([YES, UNMEASURED]) is overall([]) is UNMEASURED


@pytest.mark.parametrize(
    ("number", "name", "curves", "expected"),
    [
        (3, "apriori", {"A": [1, 2, 9], "T": [0.9, 1, 3]}, YES),  # the direction is judged, and not the size
        (3, "apriori", {"A": [1, 2, 9], "T": [1.1, 1, 3]}, NO),
        (3, "apriori", {"A": [1, 2, 9], "T": [[0.8, 1.2, 0.9, 1.1, 0.9], 1, 3]}, OPEN),
        (3, "apriori", {"A": [1, 2], "T": [0.5, 1]}, UNMEASURED),
        (4, "twenty", {"F": [1.1, 0.9, 5, 9], "T": [1, 1, 4, 8]}, YES),
        (4, "twenty", {"F": [1.1, 0.9, 3, 4], "T": [1, 1, 4, 8]}, NO),
        (4, "twenty", {"F": [2, 2, 5, 9], "T": [1, 1, 4, 8]}, NO),
        (5, "twenty", {"1": [2, 2, 2, 3], "T": [1, 1, 4, 8]}, YES),
        (5, "twenty", {"1": [2, 2, 5, 7], "T": [1, 1, 4, 8]}, NO),
        (9, "ordering", {"frequency": [1], "label": [2]}, YES),
        (9, "ordering", {"frequency": [1], "label": [0.8]}, NO),
        (11, "forty", {"1": [2, 0.9, 7], "T": [1, 1, 8]}, YES),
        (11, "forty", {"1": [2, 1.1, 7], "T": [1, 1, 8]}, NO),
    ],
)
def test_claims_on_one_experiment(number, name, curves, expected):
    assert evidence(number, experiment(name, curves)).verdict is expected


@pytest.mark.parametrize(("second", "expected"), [(0.99, YES), (1.01, YES), (0.8, NO), (1.2, NO)])
def test_method_2_must_be_near_method_1_on_both_figures(second, expected):
    rows = experiment("twenty", {"1": [1] * 4, "2": [1] * 4}) + experiment("forty", {"1": [1] * 3, "2": [second] * 3})
    assert evidence(6, rows).verdict is expected


@pytest.mark.parametrize(("fp_growth", "expected"), [(2, YES), (0.5, NO)])
def test_method_3_must_beat_the_fastest_of_the_others(fp_growth, expected):
    curves = {"T": [3] * 4, "1": [3] * 4, "2": [3] * 4, "3": [1] * 4}
    rows = experiment("twenty", curves | {"F": [2, 2, 2, fp_growth]}) + experiment("forty", curves)
    assert evidence(7, rows).verdict is expected


@pytest.mark.parametrize(("seconds", "expected"), [(0.1, YES), (2, NO)])
def test_curve_4_is_set_against_a_higher_support(seconds, expected):
    rows = experiment("forty", {"T": [0.01, 1, 9]}) + [
        run("claims/curve4", "4", 0.03, s, seconds * 2**s) for s in SEEDS
    ]
    assert evidence(8, rows).verdict is expected


@pytest.mark.parametrize(("power", "fp_bytes", "expected"), [(1, 9, YES), (1.5, 9, NO), (1, 0.5, NO)])
def test_the_p_tree_is_small_and_linear(power, fp_bytes, expected):
    rows = [
        run("claims/trees", label, 0.01, seed, 1, rows=n, tree_bytes=n * size, tree_seconds=n**power)
        for label, size in {"P-tree": 1, "FP-tree": fp_bytes}.items()
        for n in (1000, 8000)
        for seed in SEEDS
    ]
    assert evidence(10, rows).verdict is expected


def test_tuning_and_weights_stand_beside_the_verdict_and_do_not_change_it():
    rows = experiment("apriori", {"A": [2, 4, 10], "T": [1, 1, 1]})
    rows += experiment("apriori", {"A": [1, 1, 1], "T": [2, 2, 2]}, Condition.TUNED)
    rows += experiment("apriori", {"A": [3, 3], "T": [1, 1]}, Condition.WEIGHTED)
    weighed = claims.weighed(saved(rows))
    line = claims.summary(weighed).set_index("No.").loc[3]
    assert line[["Verdict", "Tuned", "IBM's weights"]].tolist() == [YES, NO, "reproduced (2 of 3 tests run)"]
    assert "20%: curve T / A: 0.500 (0.500 to 0.500); needs below 1" in line["Deciding test"]
    summary = texts(opening.section(saved(rows), weighed))
    assert "Claim 3, reproduced: Apriori-TFP is faster than Apriori on the merged data. It takes 10% to 50%" in summary
    assert "With our tuning, claim 3 is not reproduced. In the tests with IBM's item weights, no" in summary


def test_the_opening_says_when_a_claim_fails_only_in_part():
    rows = saved(experiment("twenty", {"F": [1, 1, 3, 4], "T": [1, 1, 4, 8]}))
    summary = texts(opening.section(rows, claims.weighed(rows)))
    assert "Of its 9 claims, we did not reproduce 1 and" in summary
    assert "Claim 4, not reproduced, though it passes 2 of its 4 tests" in summary
    assert "programs also put FP-growth ahead" in summary


@pytest.mark.parametrize(
    ("over_seeds", "in_figure", "expected"), [(1, 1, YES), (1, 3, OPEN), (3, 1, OPEN), (3, 3, NO), (1, None, YES)]
)
def test_a_verdict_on_fewer_records_stands_only_if_the_figure_agrees(over_seeds, in_figure, expected):
    rows = experiment("apriori", {"A": [2, 4, 8], "T": [over_seeds, 1, 1]})
    rows += [run("figure3", label, 0.2, 0, time, rows=9000) for label, time in {"A": 2, "T": in_figure}.items()]
    found = evidence(3, rows)
    assert found.verdict is expected
    assert ("the figure, with more records" in claims.deciding_test(found)) == (expected is OPEN)


@pytest.mark.parametrize(
    ("point", "why"),
    [
        ([1, 1, None, 1, 1], "On 1 of 5 seeds a run passed a cap"),
        ([1], "1 seed cannot give an interval"),
        ([1.9, 2.1, 2, 2.2, 1.8], "Over 5 seeds the interval includes 1"),
        ([1.9, 2.1, 2, 2.2, 1.8], "Their updates differ by less than 2%"),
    ],
)
def test_each_inconclusive_verdict_is_explained(point, why, monkeypatch):
    monkeypatch.setattr(claims, "CLAIMS", {3: claims.CLAIMS[3]})
    rows = experiment("apriori", {"A": [2, 4, 8], "T": [point, 1, 1]})
    assert evidence(3, rows).verdict is OPEN
    frames = [block.frame for block in claims.section(saved(rows)) if hasattr(block, "frame")]
    ((test, condition, reason),) = next(frame for frame in frames if "Why" in frame).to_numpy()
    assert (test, condition) == ("Figure 3, 20%: curve T / A", "as published")
    assert why in reason


def test_without_measurements_there_is_no_verdict():
    weighed = claims.weighed(saved([]))
    assert {own.verdict for own in weighed.values()} == {UNMEASURED}
    assert "reproduce" not in texts(opening.section(saved([]), weighed))


@pytest.mark.parametrize(("digest", "seconds", "expected"), [(7, 1, YES), (8, 1, NO), (7, 20, NO)])
def test_apriori_inverse_must_find_the_same_rules_sooner(digest, seconds, expected):
    rows = [
        {"experiment": "table1", "curve": curve, "x": name, "status": "ok", "seconds": time}
        | {"runs": [time, 1.1 * time, 0.9 * time], "extras": {"sporadic_digest": own, "sporadic_rules": 3}}
        for name in tables.DATASETS
        for curve, time, own in [("inverse", seconds, digest), ("apriori", 10, 7)]
    ]
    assert evidence(1, rows).verdict is expected


@pytest.mark.parametrize(("climbing_rules", "expected"), [(10, YES), (11, NO)])
def test_the_verdict_on_fixed_threshold_says_what_it_rests_on(climbing_rules, expected):
    rows = [
        {
            "experiment": "table2",
            "curve": curve,
            "x": name,
            "status": "ok",
            "passes": passes,
            "extras": {"rules": rules},
        }
        for name in tables.DATASETS
        for curve, passes, rules in [("fixed", 3, 10), ("adaptive", 6, 5), ("hill-climbing", 6, climbing_rules)]
    ]
    found = evidence(2, rows)
    assert found.verdict is expected
    assert "our own Hill Climbing step, and the paper's Flag row contradicts it" in found.caveat
    assert "13,021 rules for Hill Climbing, and 12,979 for Fixed Threshold" in found.remarks[-1]


def test_the_account_of_differences_follows_the_cells():
    def account(*cells):
        rows = [["zoo", "fixed", "rules", a, b, "equal" if a == b else "differs", longest] for a, b, longest in cells]
        (bullets,) = tables.account(pd.DataFrame(rows, columns=[*tables.CSV_COLUMNS, "longest"], dtype=object))
        return " ".join(bullets.entries)

    explained = account((5, 5, 4), (10, 20, 6), (9, 8, 6))
    assert all(words in explained for words in ("1 of 3", "2.00", "6 or more", "likely cause", "misprint"))
    assert "likely cause" not in account((5, 5, 7), (10, 20, 6))
    assert "misprint" not in account((5, 5, 4))
