"""Itemsets and rules that were made by hand are checked before a kernel or a measure sees them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.core.set_table import SetTable
from tests import naive

pytestmark = pytest.mark.uncompiled


@pytest.mark.parametrize(
    ("sets", "counts", "n_rows", "message"),
    [
        ("a b ab", [2**31 + 5, 9, 4], 2**32, "n_rows must be"),
        ("a b ab", [11, 9, 4], 10, "from 1 to the 10 rows"),
        ("a b ab", [5, 0, 0], 10, "from 1 to the 10 rows"),
        ("a b ab", [2, 9, 9], 10, "cannot be, as its subset {a} has a count of 2"),
        ("a abc", [2, 3], 10, "cannot be, as its subset {a}"),
        ("ab abc", [2, 3], 10, "cannot be, as its subset"),
        ("a ab ba", [5, 2, 2], 10, "listed twice"),
        ("a b", [1.5, 2], 10, "whole numbers"),
        ("a b", [2**64, 2], 10, "whole numbers"),
        ("a b ab", [9, 9, 1], 10, "impossible counts"),
    ],
)
def test_impossible_itemsets_are_refused(sets, counts, n_rows, message):
    with pytest.raises(miners.InputError, match=message):
        miners.Itemsets.from_sets(list(map(list, sets.split())), counts, n_rows=n_rows).rules(0)


def test_a_wrong_answer_can_be_kept_to_be_shown():
    assert len(miners.Itemsets.from_sets([["a"], ["a"]], [7, 8], n_rows=3, check=False)) == 2


def test_counts_that_contradict_their_data_give_no_rules():
    data = miners.Transactions.from_baskets([["a", "b"], ["a"], ["a"]])
    with pytest.raises(miners.InputError, match="impossible counts"):
        miners.Itemsets.from_sets([["a", "b"]], [3], data=data).rules(0)


@pytest.mark.parametrize(
    ("items", "sizes", "message"),
    [
        ([0, 1, 9, 0], (2, 1), "positions among the 2 labels"),
        ([0, 1, 1, -1], (2, 1), "positions among the 2 labels"),
        ([0, 1, 1, 0], (1, 2), "sizes must"),
        ([1, 0, 1, 0], (2, 1), "canonical order"),
        ([0, 1, 1, 1], (2, 1), "canonical order"),
    ],
)
def test_bad_arrays_are_refused(items, sizes, message):
    with pytest.raises(miners.InputError, match=message):
        miners.Itemsets(np.array(items, np.int32), np.array([3, 2, 1]), sizes, ["a", "b"], 5, 1)


def test_sets_that_only_claim_to_hold_their_subsets_give_no_rules():
    with pytest.raises(miners.InputError, match="every subset"):
        miners.Itemsets(np.array([0, 1, 0], np.int32), np.array([3, 1]), (1, 1), ["a", "b"], 5, 1).rules(0)


@pytest.mark.parametrize(
    ("left", "right", "counts", "message"),
    [
        ("a", "b", (9, 2, 9), "impossible counts"),
        ("a", "b", (1, 9, 9), "impossible counts"),
        ("a", "b", (1, 2**40, 1), "impossible counts"),
        ("a", "b", (2**32 + 1, 2, 2), "count must be from 0"),
        ("ab", "b", (1, 1, 1), "holds an item twice"),
        ("", "b", (1, 1, 1), "needs an antecedent"),
    ],
)
def test_impossible_rules_are_refused(left, right, counts, message):
    with pytest.raises(miners.InputError, match=message):
        miners.Rules.from_sets([list(left)], [list(right)], *([count] for count in counts), n_rows=10)


@pytest.mark.parametrize(
    ("offsets", "items", "consequent"), [([0, 1, 2], [0, 5], 1), ([0, 1, 9], [0, 1], 1), ([0, 1, 2], [0, 1], 2)]
)
def test_rules_that_point_outside_their_table_are_refused(offsets, items, consequent):
    table = SetTable(np.array(offsets), np.array(items, np.int32), np.array([1, 1]), ["a", "b"])
    with pytest.raises(miners.InputError):
        miners.Rules(table, *np.array([[0], [consequent], [1]], np.int32), 5)


@given(st.lists(st.integers(1, 6), min_size=7, max_size=7))
def test_whatever_counts_are_accepted_give_possible_measures(counts):
    try:
        rules = miners.Itemsets.from_sets(list(naive.subsets("abc")), sorted(counts)[::-1], n_rows=7).rules(0)
    except miners.InputError as error:
        assert "impossible counts" in str(error)
    else:
        measures = rules.with_statistics().to_frame()[["support", "confidence", "jaccard", "p value"]]
        assert len(rules) == 12
        assert ((measures > 0) & (measures <= 1)).all(axis=None)
