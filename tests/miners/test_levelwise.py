"""Apriori on both counters, and the driver and counting that its relatives share."""

import math
import re
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.core.itemsets import Level, sorted_level
from miners.structures.levelwise import counting, scanning
from miners.structures.levelwise.counter import SupportCounter
from miners.structures.levelwise.counting import count_sets
from miners.structures.levelwise.driver import search
from tests import naive

either_counter = pytest.mark.parametrize("counter", ["inverted-index", "hash-tree"])

# Each reaches a path that Hypothesis's small inputs do not: rows, chances of the items, minimum count.
LARGER = {
    "packed bit sets": (20_000, [0.4] * 14, 30),
    "merged rows": (30_000, [0.97] * 10 + [0.01] * 4, 3),
    "common and scarce items": (6_000, [0.5] * 8 + [0.025] * 30, 3),
    "packed rows of scarce items": (70_000, [0.45] * 10 + [0.03] * 3, 8),
    "shared signature bits": (1_500, [0.6] * 3 + [0.04] * 150, 2),
    "thousands of items": (12_000, [0.3] * 2 + [0.0006] * 4_500, 2),
}


def assert_same(found, expected):
    assert found.sizes == expected.sizes
    assert np.array_equal(found.items, expected.items)
    assert np.array_equal(found.counts, expected.counts)


@pytest.fixture(scope="module", params=LARGER)
def larger(request):
    n_rows, chances, min_count = LARGER[request.param]
    data = miners.Transactions.from_baskets(naive.random_baskets(0, n_rows, chances))
    return data, min_count, miners.mine(data, min_count=min_count)


@either_counter
@given(naive.baskets(), st.integers(1, 5), st.none() | st.integers(1, 5))
def test_apriori_finds_the_frequent_sets(counter, rows, min_count, max_len):
    found = miners.apriori(rows, min_count=min_count, max_len=max_len, counting=counter)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, max_len)


@either_counter
def test_larger_inputs_give_the_depth_first_answer(counter, larger):
    data, min_count, expected = larger
    assert_same(miners.apriori(data, min_count=min_count, counting=counter), expected)


@either_counter
def test_the_cutting_of_the_work_changes_nothing(counter, larger, monkeypatch):
    data, min_count, expected = larger
    monkeypatch.setattr(counting, "_ROWS_PER_CALL", 2_048)
    monkeypatch.setattr(counting, "_ENTRIES_PER_SWEEP", 500)
    monkeypatch.setattr(counting, "_SETS_PER_CALL", 300)
    monkeypatch.setattr(scanning, "_ENTRIES_PER_BLOCK", 20_000)
    monkeypatch.setattr(scanning.HashTreeCounter, "batch", 3_000 + data.n_items**2 // 20)
    assert_same(miners.apriori(data, min_count=min_count, counting=counter, threads=3), expected)


@either_counter
@given(naive.baskets(), st.integers(1, 4))
def test_candidates_are_the_sets_whose_subsets_are_all_frequent(counter, rows, min_count):
    frequent = naive.frequent_sets(rows, min_count)
    items = {item for items in frequent for item in items}
    lengths = [
        len(candidate)
        for candidate in naive.subsets(items)
        if len(candidate) == 1 or all(candidate - {item} in frequent for item in candidate)
    ]
    stats = miners.apriori(rows, min_count=min_count, counting=counter).stats
    assert stats.candidates == np.bincount(lengths, minlength=2)[1:].tolist()
    assert len(stats.itemsets) == len(stats.candidates)
    assert sum(stats.itemsets) == len(frequent)


def test_the_hash_tree_reports_its_size():
    rows = naive.random_baskets(0, 200, [0.5] * 20)
    stats = miners.apriori(rows, min_count=10, counting="hash-tree").stats
    assert stats.tree_nodes > 20
    assert stats.tree_bytes > 12 * max(stats.candidates)


@pytest.mark.parametrize("length", [1, 2, 3, 5])
def test_any_sets_can_be_counted(larger, length):
    data, rng = larger[0], np.random.default_rng(length)
    sets = np.array([rng.choice(min(data.n_items, 40), length, replace=False) for _ in range(300)] * 2, np.int8)
    sets = sorted_level(Level(sets, np.zeros(len(sets)))).sets
    cells = np.asfortranarray(data.to_onehot().to_numpy()[:, :40])
    assert count_sets(data, sets).tolist() == [cells[:, items].all(axis=1).sum() for items in sets]
    assert len(count_sets(data, sets[:0])) == 0


@given(naive.baskets(), st.integers(1, 3), st.integers(0, 3))
def test_the_driver_needs_only_a_way_to_count(rows, min_count, lowest):
    data = miners.Transactions.from_baskets(rows)

    class Naive(SupportCounter):
        batch = 3

        def count(self, sets):
            return np.array([naive.count(rows, [data.labels[code] for code in items]) for items in sets], np.int64)

    levels, _ = search(Naive(), data.item_counts, min_count, lowest=lowest)
    found = miners.Itemsets.from_levels(levels, data.labels, len(data), min_count=min_count)
    kept = set(data.labels[lowest:])
    assert found.to_dict() == {items: n for items, n in naive.frequent_sets(rows, min_count).items() if items <= kept}


def test_pairs_of_many_items_are_not_listed():
    rows = np.arange(300_000).reshape(-1, 3).tolist()
    with miners.configure(memory_budget="100MB"):
        assert miners.apriori(rows, min_count=1).sizes == (300_000, 300_000, 100_000)
    with pytest.raises(miners.TooLargeError, match="inverted-index"):
        miners.apriori(rows, min_count=1, counting="hash-tree")


@either_counter
def test_a_hopeless_search_is_refused_from_its_pairs(counter):
    rows = [[item for item in range(60) if item != missing] for missing in range(60)]  # no item is implied by others
    with pytest.raises(miners.TooLargeError, match="max_len") as refusal:
        miners.apriori(rows, min_count=30, counting=counter)
    bound = float(re.search(r"([\d,.e+]+) itemsets", str(refusal.value))[1].replace(",", ""))
    assert 10**15 < bound <= sum(math.comb(60, length) for length in range(1, 31))


@either_counter
def test_a_pass_that_outgrows_the_budget_is_refused(counter):
    rows = list(combinations(range(70), 3))  # every triple just reaches the minimum, so nothing foretells them
    with miners.configure(memory_budget="3MB"), pytest.raises(miners.TooLargeError, match="pass 3"):
        miners.apriori(rows, min_count=1, counting=counter)


@either_counter
def test_candidates_beyond_the_budget_are_counted_in_batches(counter):
    rows = list(combinations(range(100), 2))
    with miners.configure(memory_budget="1MB"):
        found = miners.apriori(rows, min_count=1, counting=counter)
    assert found.sizes == (100, math.comb(100, 2))
    assert found.stats.candidates[-1] == math.comb(100, 3)


def test_an_unknown_counter_is_named():
    with pytest.raises(miners.InputError, match="'hash-tree', not 'trie'"):
        miners.apriori([[1]], 0.5, counting="trie")
