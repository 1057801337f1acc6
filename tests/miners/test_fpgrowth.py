import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.algorithms.fpgrowth import driver
from tests import naive


def assert_same_arrays(found, expected):
    assert found.sizes == expected.sizes
    assert np.array_equal(found.items, expected.items)
    assert np.array_equal(found.counts, expected.counts)


@given(naive.baskets(), st.integers(1, 4), st.none() | st.integers(1, 4))
def test_agrees_with_brute_force(rows, min_count, max_len):
    found = miners.fpgrowth(rows, min_count=min_count, max_len=max_len)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, max_len)


@given(naive.baskets(), st.integers(1, 4))
def test_the_tree_has_a_node_for_each_prefix_of_frequent_items(rows, min_count):
    data = miners.Transactions.from_baskets(rows)
    ranked = [[code for code in data.codes_of(row) if data.item_counts[code] >= min_count] for row in data.to_baskets()]
    prefixes = {tuple(row[:end]) for row in ranked for end in range(1, len(row) + 1)}
    assert miners.fpgrowth(data, min_count=min_count).stats.tree_nodes == len(prefixes)


@pytest.mark.parametrize("n_items", [63, 64, 65, 66, 130])
@pytest.mark.parametrize(("min_count", "max_len"), [(1, 3), (2, None)])
def test_item_numbers_around_the_width_of_a_mask(n_items, min_count, max_len):
    rows = naive.random_baskets(n_items, 150, [5 / n_items] * n_items) + [[item] for item in range(n_items)] * 2
    found = miners.fpgrowth(rows, min_count=min_count, max_len=max_len)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, max_len)


@pytest.mark.parametrize("threads", [1, 3])
def test_wide_conditional_trees_within_each_other(threads, monkeypatch):
    widths, conditional_tree = [], driver.conditional_tree

    def watched(tree, *arguments):
        widths.append(len(tree.header) - 1)
        return conditional_tree(tree, *arguments)

    monkeypatch.setattr(driver, "conditional_tree", watched)
    rows = naive.random_baskets(0, 60, [0.6] * 76)
    found = miners.fpgrowth(rows, min_count=4, max_len=4, threads=threads)
    assert min(widths) < 76 == max(widths)
    assert_same_arrays(found, miners.mine(rows, min_count=4, max_len=4))


@pytest.mark.parametrize("threads", [1, 3])
def test_trees_that_outgrow_the_first_pool_and_clash_in_the_hash_table(threads):
    rows = naive.random_baskets(1, 20_000, [0.4] * 30 + [0.02] * 100)
    assert_same_arrays(miners.fpgrowth(rows, 0.008, threads=threads), miners.mine(rows, 0.008))


def test_the_pairs_of_one_long_basket_are_refused_with_their_number():
    with miners.configure(memory_budget="1GB"), pytest.raises(miners.TooLargeError, match="5,000,050,000 itemsets"):
        miners.fpgrowth([range(100_000)], min_count=1, max_len=2)
