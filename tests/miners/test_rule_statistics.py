import itertools

import numpy as np
import pytest
from scipy import stats

import miners
from tests import naive


@pytest.fixture(scope="module")
def rules():
    rows = naive.random_baskets(5, 300, [1, 0.9, 0.5, 0.4, 0.2, 0.05]) + [[4, 5]] * 12
    return miners.mine(rows, min_count=1).rules(0)


def test_p_values_and_intervals_equal_scipys(rules):
    tested = rules.select(slice(None, None, 4)).with_statistics(level=0.9).to_frame()
    for _, rule in tested.iterrows():
        both, left, right = rule["count"], rule["antecedent count"], rule["consequent count"]
        table = [[both, left - both], [right - both, rules.n_rows - left - right + both]]
        assert rule["p value"] == pytest.approx(stats.fisher_exact(table, "greater").pvalue, rel=1e-9)
        interval = stats.binomtest(both, left).proportion_ci(0.9, "wilson")
        assert (rule["confidence low"], rule["confidence high"]) == pytest.approx(tuple(interval), rel=1e-9)


@pytest.mark.parametrize("n_rows", [3, 40, 10_000, 5_000_000])
def test_p_values_hold_for_any_margins(n_rows):
    random = np.random.default_rng(0)
    left, right = random.integers(1, n_rows + 1, (2, 200))
    near = random.hypergeometric(left, n_rows - left, right) + random.integers(-3, 4, 200) * int(n_rows**0.5)
    both = near.clip(np.maximum(1, left + right - n_rows), np.minimum(left, right))
    rules = miners.Rules.from_sets([["a"]] * 200, [["b"]] * 200, both, left, right, n_rows=n_rows)
    expected = stats.hypergeom.sf(both - 1, n_rows, left, right)
    np.testing.assert_allclose(rules.with_statistics(200).measure("p_value"), expected, rtol=1e-6, atol=1e-300)


@pytest.mark.parametrize("unreported", [0, 5000])
def test_the_correction_equals_scipys(rules, unreported):
    tested = rules.with_statistics(len(rules) + unreported)
    expected = stats.false_discovery_control(np.append(tested.measure("p value"), np.ones(unreported)))[: len(rules)]
    assert expected.min() < 0.05
    np.testing.assert_allclose(tested.measure("adjusted p value"), expected, rtol=1e-9)


def test_by_default_chance_rules_are_not_discoveries():
    rules = miners.find_rules(naive.random_baskets(0, 2000, [0.01] * 300), min_count=3, min_confidence=0)
    assert len(rules.with_statistics(len(rules)).where(adjusted_p_value=(None, 0.05))) > 10
    assert len(rules.with_statistics().where(adjusted_p_value=(None, 0.05))) == 0


def test_numbers_past_the_range_of_floats_are_corrected():
    rule = miners.Rules.from_sets([["a"]], [["b"]], [1000], [1000], [1000], n_rows=2000)  # p is about 5e-601
    assert 1e-202 < rule.with_statistics(10**400).measure("adjusted p value")[0] < 1e-200
    assert rule.with_statistics(10**700).measure("adjusted p value")[0] == 1


def test_empty_rules_get_the_columns():
    assert "p value" in miners.find_rules([["a"]], 1, min_confidence=1).with_statistics().to_frame()


def test_impossible_arguments_are_named(rules):
    with pytest.raises(miners.InputError, match="each of these"):
        rules.with_statistics(3)
    with pytest.raises(miners.InputError, match="level"):
        rules.with_statistics(level=95)
    with pytest.raises(miners.InputError, match="give n_tests"):
        miners.Rules.from_sets([["a"]], [["b"]], [1], [1], [1], n_rows=2).with_statistics()


def test_items_that_were_searched_count_even_if_no_similar_pair_holds_them():
    rows = [["tea", "milk"]] * 3 + [[item] for item in range(8)]
    assert miners.similar_pairs(rows, 0.9).rules(0.5).n_tests == 10 * 9


@pytest.mark.uncompiled
@pytest.mark.parametrize("cells", list(itertools.product([0, 3, 40], [0, 7], [0, 5], [0, 60])))
def test_the_odds_ratio_and_the_relative_risk_equal_scipys(cells):
    both, only_left, only_right, neither = cells
    counts = [both], [both + only_left], [both + only_right]
    rules = miners.Rules.from_sets([["a"]], [["b"]], *counts, n_rows=sum(cells))
    rule, table = rules.with_statistics(1, level=0.9).to_frame().iloc[0], [cells[:2], cells[2:]]
    assert rule["p value"] == pytest.approx(stats.fisher_exact(table, "greater").pvalue)
    odds = stats.contingency.odds_ratio(table, kind="sample")
    assert rule["odds ratio"] == pytest.approx(odds.statistic, nan_ok=True)
    interval = odds.confidence_interval(0.9) if all(cells) else (0, np.inf)  # SciPy has NaN at one end or both
    assert tuple(rule[["odds ratio low", "odds ratio high"]]) == pytest.approx(interval)
    if both + only_left and only_right + neither:
        risk = stats.contingency.relative_risk(both, both + only_left, only_right, only_right + neither)
        interval = risk.confidence_interval(0.9) if both and only_right else (0, np.inf)  # SciPy has NaN there
        assert rule["relative risk"] == pytest.approx(risk.relative_risk, nan_ok=True)
        assert tuple(rule[["relative risk low", "relative risk high"]]) == pytest.approx(interval)
    for name in ("odds ratio low", "relative risk", "confidence high", "p value"):
        np.testing.assert_array_equal(rules.measure(name), rules.with_statistics(1).extra[name])
