from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.algorithms.apriori_tfp import etfp
from miners.algorithms.apriori_tfp.ptree import build_table
from miners.runtime.memory import Budget
from miners.structures.distinct_rows import WeightedRows
from miners.structures.prefixes.trie import build_trie
from tests import naive

LETTERS = "ABCDEx"
EXAMPLE = ["ABC", "ABD", "ABC", "AC", "BCD", "ABCE"]

orders = st.sampled_from(["frequency", "label"])


def table_of(records):
    """The P-tree table of words, in alphabetical item order."""
    items = np.array([LETTERS.index(letter) for record in records for letter in record], np.int32)
    rows = WeightedRows(np.cumsum([0, *map(len, records)]), items, np.ones(len(records), np.int32), len(LETTERS))
    return build_table(build_trie(rows), rows)


def word(mask):
    return "".join(letter for item, letter in enumerate(LETTERS) if int(mask) >> item & 1)


def etfp_counts(records, n_common):
    totals = etfp.count_common_subsets(table_of(records), n_common, 1, Budget())
    return {word(mask): count for mask, count in enumerate(totals.tolist()) if count}


def test_the_p_tree_of_a_worked_example():
    table = table_of(EXAMPLE)
    rows = zip(table.mask[table.parent], table.mask, table.interim_count, strict=True)
    shown = [f"{word(parent)}.{word(own ^ parent)}:{count}" for parent, own, count in rows][1:]
    assert sorted(shown) == sorted([".A:5", "A.B:4", "AB.C:3", "ABC.E:1", "AB.D:1", "A.C:1", ".B:1", "B.CD:1"])


def test_the_counts_and_counters_of_a_worked_example():
    found = miners.apriori_tfp(map(list, EXAMPLE), min_count=2, order="label")
    expected = {"A": 5, "B": 5, "C": 5, "D": 2, "AB": 4, "AC": 4, "BC": 4, "BD": 2, "ABC": 3}
    assert found.to_dict() == {frozenset(items): count for items, count in expected.items()}
    assert (found.stats.candidates, found.stats.itemsets) == ([4, 6, 1], [4, 4, 1])
    assert found.stats.tree_nodes == 7  # E is not frequent


def test_etfp_counts_subsets_that_hold_only_a_part_of_the_label():
    assert etfp_counts(["ABC"], 3) == dict.fromkeys(["A", "B", "C", "AB", "AC", "BC", "ABC"], 1)


def test_etfp_counts_nodes_that_end_in_a_scarce_item():
    assert etfp_counts(["ABx"], 2) == dict.fromkeys(["A", "B", "AB"], 1)


@given(naive.baskets(), st.integers(1, 4), st.none() | st.integers(1, 4), orders)
def test_agrees_with_brute_force(rows, min_count, max_len, order):
    found = miners.apriori_tfp(rows, min_count=min_count, max_len=max_len, order=order)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, max_len)


@pytest.mark.parametrize("method", [1, 2])
@given(naive.baskets(), st.integers(1, 4), st.none() | st.integers(1, 4), st.sets(st.integers(0, 7)), orders)
def test_methods_1_and_2_find_every_set_whichever_items_are_common(method, rows, min_count, max_len, common, order):
    common &= set().union(*rows)
    found = miners.apriori_tfp(rows, min_count=min_count, max_len=max_len, method=method, common=common, order=order)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, max_len)
    assert np.array_equal(found.items, miners.mine(rows, min_count=min_count, max_len=max_len).items)


@given(naive.baskets(), st.integers(1, 4), st.sets(st.integers(0, 7)), orders)
def test_method_3_finds_the_sets_with_a_scarce_item_and_their_rules(rows, min_count, common, order):
    common &= set().union(*rows)
    frequent = naive.frequent_sets(rows, min_count)
    expected = {items: count for items, count in frequent.items() if items - common}
    found = miners.apriori_tfp(rows, min_count=min_count, method=3, common=common, order=order)
    assert found.to_dict() == expected
    assert found.parts.to_dict() == {items & common: frequent[items & common] for items in expected if items & common}
    assert naive.as_dict(found.rules(0.5)) == naive.rules(rows, expected, 0.5)


@given(naive.baskets(), st.integers(1, 3))
def test_the_cross_check_leaves_the_candidates_of_apriori(rows, min_count):
    frequent = naive.frequent_sets(rows, min_count)
    items = set().union(*frequent)
    closed_below = [s for s in naive.subsets(items) if len(s) == 1 or all(s - {item} in frequent for item in s)]
    expected = np.bincount([len(s) for s in closed_below], minlength=1)[1:].tolist()
    assert miners.apriori_tfp(rows, min_count=min_count).stats.candidates == expected


def test_only_method_1_cross_checks_sets_of_common_items():
    # x makes a frequent triple with any two of A, B and C, but ABC is not frequent.
    rows = [list("ABx"), list("ACx"), list("BCx")]
    runs = [miners.apriori_tfp(rows, min_count=1, method=method, common=list("ABC")) for method in (1, 2)]
    assert [run.stats.candidates for run in runs] == [[4, 6, 4], [4, 6, 4, 1]]
    assert runs[0].to_dict() == runs[1].to_dict()


@pytest.fixture(scope="module")
def mixed():
    """Dense items, then scarce ones on both sides of the 64 that masks hold; some of the last go together."""
    rows = naive.random_baskets(0, 3_000, [0.5] * 12 + [0.06] * 90)
    return miners.Transactions.from_baskets(rows + [[0, 1, *range(200, 207)]] * 12)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("order", ["frequency", "label"])
@pytest.mark.parametrize(("method", "common"), [(None, None), (1, 14), (2, 14), (3, 14), (3, 70), (3, 106)])
def test_more_items_than_a_mask_holds(mixed, method, common, order, threads):
    found = miners.apriori_tfp(mixed, min_count=10, method=method, common=common, order=order, threads=threads)
    expected = everything = miners.mine(mixed, min_count=10)
    if method == 3:
        expected = everything.select(everything.rarest_items() >= common)
        assert found.parts.to_dict().items() <= everything.to_dict().items()
    assert np.array_equal(found.items, expected.items)
    assert np.array_equal(found.counts, expected.counts)


def test_method_3_takes_more_common_items_than_could_be_listed():
    rows = [range(100)] * 3 + [[0, 1, 100]] * 2
    assert len(miners.apriori_tfp(rows, min_count=2, method=3, common=100)) == 4


def test_a_common_item_may_be_infrequent():
    found = miners.apriori_tfp([["a", "b"], ["a"], ["a", "c"], ["c"]], min_count=2, method=3, common=["b", "c"])
    assert found.to_dict() == {frozenset("a"): 3}


def test_the_sets_that_etfp_counts_are_candidates():
    found = miners.apriori_tfp([[item] for item in range(6)], min_count=1, method=1, common=6)
    assert found.stats.candidates == [comb(6, length) for length in range(1, 7)]
    assert found.stats.passes == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": 1, "common": 25}, "at most 24 of them, not 25: use Method 3"),
        ({"method": 2, "common": range(30)}, "not 30: use Method 3"),
        ({"method": 4}, "method must be"),
        ({"method": True}, "method must be"),
        ({"common": 2}, "give method="),
        ({"method": 3, "common": -1}, "common must be"),
        ({"method": 3, "common": 0.5}, "common must be"),
        ({"method": 3, "common": "tea"}, "common must be"),
        ({"method": 3, "common": ["tea"]}, "no item 'tea'"),
        ({"order": "random"}, "order must be"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(miners.InputError, match=message):
        miners.apriori_tfp([range(30)], min_count=1, max_len=1, **options)


def test_candidates_that_would_not_fit_are_refused():
    # Every pair is frequent and no triple is, so the result is small and pass 3 is not.
    pairs = [[first, second] for first in range(150) for second in range(first)]
    with miners.configure(memory_budget="10MB"):
        assert len(miners.apriori_tfp(pairs, min_count=1, max_len=2)) == 150 + comb(150, 2)
        with pytest.raises(miners.TooLargeError, match="candidates"):
            miners.apriori_tfp(pairs, min_count=1)
