import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.core import set_lookup as lookup
from miners.rules import measures
from miners.rules.measures import MEASURES
from tests import naive

filters = st.fixed_dictionaries(
    {
        "min_confidence": st.sampled_from([0, 0.3, 0.5, 0.75, 1]),
        "lift_above": st.sampled_from([None, 0.8, 1, 1.5]),
        "max_support": st.sampled_from([None, 0.25, 0.5]),
    }
)


@pytest.fixture(scope="module")
def rules():
    return miners.mine(naive.random_baskets(3, 200, [1, 0.7, 0.5, 0.4, 0.2, 0.1]), min_count=2).rules(0.2)


@given(naive.baskets(7), st.integers(1, 3), st.sampled_from(["frequent", "closed", "maximal"]), filters)
def test_rules_agree_with_the_naive_twin(rows, min_count, kind, options):
    sets = miners.mine(rows, min_count=min_count, kind=kind)
    expected = naive.rules(rows, sets.to_dict(), **options)
    assert naive.as_dict(sets.rules(**options)) == expected
    assert sets.count_rules(**options) == len(expected)


@given(naive.baskets(7), st.sampled_from(["frequent", "closed"]), st.integers(0, 9))
def test_selected_sets_still_give_rules(rows, kind, seed):
    sets = miners.mine(rows, min_count=1, kind=kind)
    chosen = sets.select(np.random.default_rng(seed).random(len(sets)) < 0.3)
    assert naive.as_dict(chosen.rules(0.5)) == naive.rules(rows, chosen.to_dict(), 0.5)


@given(naive.baskets(6))
def test_rules_say_how_sporadic_they_are(rows):
    frame = miners.mine(rows, min_count=1).rules(0.5, max_support=0.5).to_frame(frozensets=True)
    for rule in frame.itertuples():
        all_rare = all(2 * naive.count(rows, [item]) < len(rows) for item in rule.antecedents | rule.consequents)
        assert rule.sporadic == ("perfectly" if all_rare else "imperfectly")


@pytest.mark.contract
@pytest.mark.uncompiled
def test_the_kernel_and_numpy_give_the_same_measures(rules, monkeypatch):
    for each in (rules, rules.evaluate([[0, 1], [0, 2], [0]]), rules[:0]):  # with sides in no row, and in all rows
        by_numpy = each.to_frame()
        with monkeypatch.context() as patch:
            patch.setattr(measures, "_RULES_WORTH_KERNEL", 0)
            pd.testing.assert_frame_equal(each.to_frame(), by_numpy, check_exact=True)


def test_confidence_is_exact_at_the_boundary():
    sets = miners.mine([["p", "q"]] * 3 + [["p"], ["r"]], min_count=1)
    assert sets.count_rules(0.75) == 2
    assert sets.count_rules(Fraction(3, 4) + Fraction(1, 10**30)) == 1


def test_a_consequent_in_every_row_has_defined_measures(recwarn):
    frame = miners.mine([["u", "k"]] * 2 + [["u"]] * 2, min_count=1).rules(1).to_frame()
    rule = frame.iloc[0]
    assert (len(frame), rule["antecedents"], rule["confidence"], rule["lift"]) == (1, {"k"}, 1, 1)
    assert (rule["conviction"], rule["certainty"], rule["zhangs_metric"]) == (math.inf, 0, 0)
    assert not recwarn


def test_rules_from_maximal_sets():
    sets = miners.mine([["a", "b"], *[["a", "c"]] * 2, *[["b"]] * 2, ["c"]], min_count=1, kind="maximal")
    assert sets.to_dict() == {frozenset("ab"): 1, frozenset("ac"): 2}
    assert naive.as_dict(sets.rules(0.6))[frozenset("a"), frozenset("c")] == (2, 3, 3)


def test_sets_without_their_subsets_or_data_give_an_error():
    with pytest.raises(miners.InputError, match="every subset"):
        miners.Itemsets.from_sets([["a", "b"], ["a"]], [1, 2], n_rows=3).rules(0.5)


@pytest.mark.uncompiled
def test_keys_that_collide_are_drawn_again(monkeypatch):
    rows, random_keys = [[1, 2, 3], [1, 2], [2, 3], [1]], lookup.random_keys
    monkeypatch.setattr(lookup, "random_keys", lambda n, seed: random_keys(n, seed) if seed else np.ones(n, np.uint64))
    sets = miners.mine(rows, min_count=1)
    assert naive.as_dict(sets.rules(0.5)) == naive.rules(rows, sets.to_dict(), 0.5)


def test_measures_equal_mlxtends(rules):
    patterns = pytest.importorskip("mlxtend.frequent_patterns")
    sets = miners.mine(naive.random_baskets(3, 200, [1, 0.7, 0.5, 0.4, 0.2, 0.1]), min_count=2)
    with np.errstate(all="ignore"):
        theirs = patterns.association_rules(sets.to_frame(frozensets=True), min_threshold=0.2 - 1e-9)
    both = rules.to_frame(frozensets=True).merge(theirs, on=["antecedents", "consequents"], suffixes=("", " theirs"))
    assert len(both) == len(rules) == len(theirs)
    assert set(theirs.columns[2:]) == set(MEASURES)
    for name in MEASURES:
        np.testing.assert_allclose(both[name], both[f"{name} theirs"], atol=1e-9, err_msg=name)


@pytest.mark.parametrize("name", ["lift", "count", "conviction", "antecedent support"])
@pytest.mark.parametrize("ascending", [False, True])
def test_sorting_and_the_top_agree_with_pandas(rules, name, ascending):
    expected = rules.to_frame(frozensets=True).sort_values(name, ascending=ascending, kind="stable", ignore_index=True)
    pd.testing.assert_frame_equal(rules.sort(name, ascending).to_frame(frozensets=True), expected)
    pd.testing.assert_frame_equal(rules.top(7, name, ascending).to_frame(frozensets=True), expected.head(7))


def test_ranges_are_inclusive(rules):
    frame = rules.to_frame()
    chosen = rules.where(confidence=(0.5, 1), antecedent_count=(None, 20))
    assert 0 < len(chosen) == (frame["confidence"].between(0.5, 1) & (frame["antecedent count"] <= 20)).sum()
    with pytest.raises(miners.InputError, match="choose from count"):
        rules.where(lfit=(1, None))
    with pytest.raises(miners.InputError, match="lowest, highest"):
        rules.where(lift=("2", None))


def test_the_digest_ignores_order_and_sees_counts_and_direction(rules):
    frame = rules.sort("lift").to_frame()
    sides = [frame["antecedents"], frame["consequents"]]
    counts = [frame["count"], frame["antecedent count"], frame["consequent count"]]
    assert miners.Rules.from_sets(*sides, *counts, n_rows=200).digest() == rules.digest()
    assert (
        miners.Rules.from_sets(*sides, counts[0] + 1, *counts[1:], n_rows=200, check=False).digest() != rules.digest()
    )
    assert miners.Rules.from_sets(*sides[::-1], counts[0], *counts[:0:-1], n_rows=200).digest() != rules.digest()


def test_empty_results_keep_their_columns_and_types(rules):
    empty = miners.mine([["p"], ["q"]], 0.9)
    assert empty.to_frame().dtypes.equals(miners.mine([["p"]], 0.9).to_frame().dtypes)
    assert empty.rules(0.5).to_frame().dtypes.iloc[2:].equals(rules.to_frame().dtypes.iloc[2:])
    assert empty.rules(0.5).to_arrow().column_names == list(rules.to_frame().columns)


def test_too_many_rules_are_refused_but_can_be_counted():
    sets = miners.mine([range(13)], min_count=1)
    with miners.configure(memory_budget="2MB"):
        assert sets.count_rules(0.5) == 3**13 - 2**14 + 1
        with pytest.raises(miners.TooLargeError, match=r"at least [\d,]+ rules.*min_confidence"):
            sets.rules(0.5)
    with pytest.raises(miners.TooLargeError, match="itemsets"):
        miners.mine([range(60)], min_count=1, kind="maximal").rules(0.5)


def test_labels_stay_text_in_a_notebook():
    sets = miners.mine([["<script>", "b"]], min_count=1)
    for page in (sets._repr_html_(), sets.rules(1)._repr_html_()):
        assert "&lt;script&gt;" in page
        assert "<script>" not in page


@pytest.mark.parametrize("kind", ["closed", "maximal"])
def test_a_few_condensed_sets_give_rules_where_all_frequent_sets_would_not_fit(kind):
    rows = [range(40), ["tea", "milk"]]
    sets = miners.mine(rows, min_count=1, kind=kind)
    assert len(sets.select(sets.lengths() == 2).rules(1)) == 2
    assert len(miners.mine(rows, min_count=1, kind=kind, max_len=2).rules(1)) == 2
    with pytest.raises(miners.TooLargeError):
        sets.rules(1)
