"""Rules on other data: `evaluate`, `recommend`, and the IDs of a rule's rows."""

import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.rules import recommending
from tests import naive, naive_rules


@given(naive.baskets(7), naive.baskets(5), st.sampled_from(["lift", "count"]))
def test_evaluated_rules_keep_their_order_and_get_the_other_datas_counts(rows, other_rows, by):
    rules = miners.mine(rows, min_count=1, max_len=4).rules(0.5).sort(by)
    tested = rules.evaluate(other_rows)
    assert (tested.n_rows, tested.n_tests) == (len(other_rows), len(rules))
    for before, after in zip(rules, tested, strict=True):
        left, right = before.antecedent, before.consequent
        counts = [naive.count(other_rows, items) for items in (left | right, left, right)]
        assert (after.antecedent, after.consequent) == (left, right)
        assert [after.count, after.antecedent_count, after.consequent_count] == counts
    pd.testing.assert_frame_equal(rules.evaluate(rows).to_frame(), rules.to_frame())


@given(naive.baskets(5), naive.baskets(4))
def test_held_out_rules_are_corrected_for_their_own_number(rows, other_rows):
    other_rows *= 8
    tested = miners.mine(rows, min_count=2, max_len=3).rules(0.8).evaluate(other_rows)
    p_values = [naive_rules.itemwise_p(other_rows, rule.antecedent, rule.consequent) for rule in tested]
    expected = [float(min(1, p_value * len(tested))) for p_value in p_values]
    assert tested.measure("itemwise p value") == pytest.approx(expected)


@pytest.mark.uncompiled
def test_a_measure_of_nothing_over_nothing_is_missing_and_ranks_last(recwarn):
    rules = miners.Rules.from_sets([["gone"], ["a"], ["a"]], [["a"], ["gone"], ["b"]], *[[1, 1, 1]] * 3, n_rows=2)
    tested = rules.evaluate([["a", "b"], ["a"], ["c"]]).with_statistics()
    frame = tested.to_frame()
    np.testing.assert_array_equal(
        frame[["support", "confidence", "lift"]], [[0, math.nan, math.nan], [0, 0, math.nan], [1 / 3, 0.5, 1.5]]
    )
    assert frame.loc[0, ["conviction", "certainty", "zhangs_metric", "kulczynski", "odds ratio"]].isna().all()
    assert list(frame["p value"]) == pytest.approx([1, 1, 2 / 3])
    for ascending in (True, False):
        assert tested.top(2, "lift", ascending)[0].consequent == tested.sort("lift", ascending)[0].consequent == {"b"}
    assert (
        len(tested.where(min_confidence=0.1)) == len(tested.where(lift_above=0)) == len(tested.where(lift=(0, 9))) == 1
    )
    assert not recwarn


def test_a_held_out_table_needs_the_same_bins():
    random = np.random.default_rng(0)
    table = pd.DataFrame({"age": random.uniform(0, 90, 400)}).assign(old=lambda rows: rows.age > 70)
    training = miners.Transactions.from_table(table[:200], bins={"age": 3})
    rules = miners.find_rules(training, 0.05, min_confidence=0.5, antecedents_from="age")
    with pytest.raises(miners.InputError, match="like="):
        rules.evaluate(miners.Transactions.from_table(table[200:], bins={"age": 3}))
    assert rules.evaluate(miners.Transactions.from_table(table[200:], like=training)).counts.min() > 10
    young = miners.Transactions.from_table(table[table.age < 5], like=training)
    assert np.count_nonzero(rules.evaluate(young).counts) == 1


def test_an_item_is_the_same_as_a_number_and_as_text():
    rules = miners.mine([[1, 2]], 1).rules(1)
    assert rules.evaluate([["1", "2", "x"], ["1"]]).counts.tolist() == [1, 1]


def check_recommendations(rules, baskets, k, by):
    frame, order = rules.recommend(baskets, k, by=by), rules.ranking(len(rules), by, None)
    expected = naive_rules.recommendations([rules.sides(row) for row in order], baskets, k)
    assert list(zip(frame.basket, frame["item"], frame.rule, strict=True)) == [
        (*pair, order[rank]) for *pair, rank in expected
    ]
    behind = rules.to_frame().iloc[frame.rule].reset_index(drop=True)
    for name in ("antecedents", "consequents", "count", by):
        assert list(frame[name]) == list(behind[name])


@given(naive.baskets(6), naive.baskets(8), st.integers(1, 4), st.sampled_from(["confidence", "lift", "jaccard"]))
def test_recommendations_agree_with_the_naive_twin(rows, baskets, k, by):
    check_recommendations(miners.mine(rows, min_count=1, max_len=4).rules(0.3), [*baskets, [7]], k, by)


@pytest.mark.uncompiled
@pytest.mark.contract
def test_recommendations_cross_words_blocks_and_calls(monkeypatch):
    monkeypatch.setattr(recommending, "_BASKETS_PER_BLOCK", 128)
    monkeypatch.setattr(recommending, "_SUGGESTIONS_PER_CALL", 140)
    rules = miners.mine(naive.random_baskets(0, 40, [0.5] * 5), min_count=4).rules(0.3)
    check_recommendations(rules, naive.random_baskets(1, 300, [0.3] * 6), 2, "lift")


def test_too_many_recommendations_are_refused():
    rules = miners.mine([range(50)], min_count=1, max_len=2).rules(1)
    with miners.configure(memory_budget="1MB"), pytest.raises(miners.TooLargeError, match="lower k"):
        rules.recommend([[5]] * 5000, k=10**9)


def test_rows_and_baskets_go_by_the_users_ids():
    orders = pd.DataFrame({"order": list("AABBC"), "product": ["tea", "milk", "tea", "milk", "tea"]})
    data = miners.Transactions.from_long(orders, transaction="order", item="product")
    why = miners.explain_rule(data, "tea", "milk")
    assert (list(why.supporting_ids), list(why.contradicting_ids), list(why.contradicting_rows)) == (
        ["A", "B"],
        ["C"],
        [2],
    )
    assert "Supporting rows: A, B" in str(why)
    assert miners.mine(data, 0.5).rules(0.5).recommend(data)[["basket", "item"]].to_numpy().tolist() == [["C", "milk"]]
