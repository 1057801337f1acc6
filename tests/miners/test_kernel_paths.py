"""The named algorithms on inputs that reach the rarer paths of their kernels, and are small enough for plain Python."""

import numpy as np
import pytest

import miners
from miners.algorithms import ALGORITHMS
from miners.algorithms.apriori import published
from miners.algorithms.fpgrowth import driver
from miners.structures.levelwise import counting, intersections
from miners.structures.prefixes import masks
from tests import naive

pytestmark = [pytest.mark.uncompiled, pytest.mark.contract]

# Over 64 items, of which the rarest occur together, with and without common ones.
WIDE = [
    *([item, (item + 1) % 66, item % 3] for item in range(66) for _ in range(3)),
    *[[0, 1, 70, 71, 72, 73], [0, 70, 71, 74], [72, 73, 74, 75], [1, 2, 71, 75]] * 2,
    [99, 5, 70],  # with an item that is not frequent
]


def assert_finds_the_frequent_sets(name, rows, min_count, **options):
    found = ALGORITHMS[name].run(miners.Transactions.from_baskets(rows), min_count=min_count, threads=1, **options)
    assert found.to_dict() == naive.frequent_sets(rows, min_count, options.get("max_len"))


@pytest.mark.parametrize(
    "name", ["apriori", "apriori-hash-tree", "fpgrowth", "tfp", "fpgrowth-published", "tfp-published"]
)
def test_more_items_than_a_word_has_bits(name):
    assert_finds_the_frequent_sets(name, WIDE, 2)


@pytest.mark.parametrize("name", ["tfp-1", "tfp-2"])
def test_common_items_beside_more_than_a_word_has_bits(name):
    assert_finds_the_frequent_sets(name, [*WIDE, [0, 2, 80], [1, 2, 80], [0, 1, 80]] * 2, 2, common=5)


def test_a_cross_check_against_a_node_with_many_children():
    rows = [[item] for item in range(64)] * 30 + [[item, 100] for item in range(70, 90)] + [[80, 100, 101]]
    rows += [[item] for item in range(70, 90)] * 25
    assert_finds_the_frequent_sets("tfp", rows, 1)


def test_similar_pairs_beside_an_item_that_is_not_frequent():
    data = miners.Transactions.from_baskets([["a", "b"], ["a", "b", "c"]])
    assert miners.similar_pairs(data, 0.9, min_count=2).to_dict() == {frozenset("ab"): 2}


def test_items_that_share_a_bucket(monkeypatch):
    monkeypatch.setattr(published, "MOST_BUCKETS", 2)
    assert_finds_the_frequent_sets("apriori-published", naive.random_baskets(0, 20, [0.6] * 8), 2)


def test_a_conditional_tree_of_more_items_than_a_word_has_bits():
    rows = [[100, 101, item, (item + 1) % 70] for item in range(70)] + [[item] for item in range(70)] * 70
    assert_finds_the_frequent_sets("fpgrowth", rows, 2)


def test_conditional_trees_that_outgrow_their_pool(monkeypatch):
    monkeypatch.setattr(driver, "_FIRST_POOL_NODES", 4)
    for name in ("fpgrowth", "fpgrowth-published"):
        assert_finds_the_frequent_sets(name, naive.random_baskets(1, 12, [0.6] * 9), 1)


def test_bit_sets_that_are_packed_in_an_arena_that_grows(monkeypatch):
    monkeypatch.setattr(intersections, "_FIRST_ARENA_WORDS", 1)
    monkeypatch.setattr(intersections, "_LEAST_ROWS_TO_PACK", 0)
    monkeypatch.setattr(intersections, "_LEAST_WORDS_TO_PACK", 2)
    data = miners.Transactions.from_baskets(naive.random_baskets(2, 400, [0.8] * 11 + [0.15]))
    sets = np.array(sorted(sorted(items, reverse=True) for items in naive.subsets(range(12), 4) if len(items) == 4))
    cells = data.to_onehot().to_numpy()
    assert counting.count_sets(data, sets, 1).tolist() == [cells[:, items].all(axis=1).sum() for items in sets]


def test_merged_rows(monkeypatch):
    monkeypatch.setattr(counting, "_ROWS_WORTH_MERGING", 1)
    rows = [list(range(6))] * 512 + [list(range(4, 10))] * 512
    assert_finds_the_frequent_sets("apriori", rows, 2)
    assert len(counting.IndexCounter(miners.Transactions.from_baskets(rows))._indexed.shifts)


@pytest.mark.parametrize("has_pext", [True, False])
def test_renumbering_a_mask_with_and_without_pext(has_pext, monkeypatch):
    monkeypatch.setattr(masks, "can_extract_bits", lambda: has_pext)  # called from Python, a helper runs as Python
    for mask, kept in np.random.default_rng(0).integers(2**64, size=(20, 2), dtype=np.uint64):
        kept_items = [item for item in range(64) if int(kept) >> item & 1]
        expected = sum((int(mask) >> item & 1) << rank for rank, item in enumerate(kept_items))
        assert masks.renumbered(mask, kept) == expected
