"""The second paper's algorithms as they were published, and the work that they report."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.algorithms import ALGORITHMS, PUBLISHED
from miners.algorithms.apriori import published as published_apriori
from miners.structures import metering
from tests import naive

FIGURE_3 = "T10.I5.D250000.N20+T10.I5.D250000.N500"

every = pytest.mark.parametrize("tuned", PUBLISHED)


def coded_rows(data, min_count):
    n_frequent = data.n_reaching(min_count)
    return [tuple(code for code in data.codes_of(row) if code < n_frequent) for row in data.to_baskets()]


def naive_candidates(rows, min_count):
    frequent = naive.frequent_sets(rows, min_count)
    return [s for s in naive.subsets(set().union(*rows)) if len(s) == 1 or all(s - {item} in frequent for item in s)]


def naive_p_tree(rows):
    """{set: label}. A prefix has a node if it is one item, a whole record, or a place where records part."""
    prefixes = {row[:end] for row in rows for end in range(1, len(row) + 1)}
    sets = {p for p in prefixes if len(p) == 1 or p in rows or sum(other[:-1] == p for other in prefixes) > 1}
    return {own: own[max((end for end in range(len(own)) if own[:end] in sets), default=0) :] for own in sets}


@pytest.mark.parametrize(
    ("name", "min_count", "n_sets", "updates"),
    [
        ("chess", 2_557, 8_227, 186_304),
        ("fimi-mushroom", 2_438, 2_735, 105_202),
        (FIGURE_3, 50_000, 210, 15_469_547),
        (FIGURE_3, 25_000, 2_133, 50_575_719),
    ],
)
def test_apriori_tfp_makes_the_updates_of_its_authors_program(name, min_count, n_sets, updates, request):
    if name != FIGURE_3:
        request.getfixturevalue("mirror")
    found = miners.apriori_tfp(datasets.load(name), min_count=min_count, published=True)
    assert (len(found), found.stats.updates) == (n_sets, updates)


def test_without_the_p_tree_the_same_candidates_take_more_updates():
    assert miners.apriori(datasets.load(FIGURE_3), min_count=25_000, published=True).stats.updates == 177_191_086


@pytest.mark.uncompiled
@given(naive.baskets(max_items=6), st.integers(1, 3))
def test_updates_follow_their_definitions(rows, min_count):
    data = miners.Transactions.from_baskets(rows)
    coded = coded_rows(data, min_count)
    candidates, p_tree = naive_candidates(coded, min_count), naive_p_tree(coded)
    apriori, tfp = (miner(data, min_count=min_count, published=True) for miner in (miners.apriori, miners.apriori_tfp))
    assert apriori.stats.updates == sum(naive.count(coded, candidate) for candidate in candidates)
    assert tfp.stats.updates == sum(
        x <= set(own) and max(x) in label for own, label in p_tree.items() for x in candidates
    )
    assert tfp.stats.tree_nodes == len(p_tree)

    all_common = miners.apriori_tfp(data, min_count=min_count, method=1, common=6, published=True)
    assert all_common.stats.updates == sum(
        2 ** len(own) - 2 ** (len(own) - len(label)) for own, label in p_tree.items()
    )


@pytest.mark.uncompiled
def test_the_work_of_fp_growth_on_a_worked_example():
    # The tree has the paths A:2-B:1-C:1, A:2-C:1 and B:1. B's base is A, and C's is AB and A. Each item of a base is
    # counted, and then inserted in a conditional tree. Both of those are single paths.
    stats = miners.fpgrowth(map(list, ["ABC", "AC", "B"]), min_count=1, published=True).stats
    assert (stats.tree_nodes, stats.updates) == (5, 2 * (1 + 3))
    # A base is walked twice, from the item's own nodes up. A's is empty, which one walk shows.
    assert stats.nodes_visited == 1 + 2 * (3 + 5) + (1 + 3)


@pytest.mark.uncompiled
def test_the_nodes_that_a_pass_visits():
    # The table is .A and A.BC. Pass 1 visits A, B and C; pass 2 B, BA, C, CA and CB; pass 3 C, CB and CBA.
    assert miners.apriori_tfp([list("ABC")], min_count=1, published=True).stats.nodes_visited == 3 + 5 + 3
    # So few candidates fit in the root, which the record visits once in each pass after the first.
    assert miners.apriori([list("ABC")], min_count=1, published=True).stats.nodes_visited == 2


@every
def test_the_same_sets_and_candidates_as_the_tuned_twin_on_many_items(tuned):
    # More items than the hash tree has buckets, and conditional trees that outgrow the first pool.
    rows = naive.random_baskets(0, 1_500, [0.5] * 10 + [0.02] * 290)
    assert published_apriori.MOST_BUCKETS < 300
    found, expected = (miner.run(rows, min_count=3) for miner in (PUBLISHED[tuned], ALGORITHMS[tuned]))
    assert found.to_arrow().equals(expected.to_arrow())
    assert found.stats.candidates == expected.stats.candidates
    assert found.stats.nodes_visited > 0 == expected.stats.nodes_visited
    if found.parts is not None:
        assert found.parts.digest() == expected.parts.digest()


@every
def test_work_depends_on_neither_threads_nor_repeats(tuned):
    data = miners.Transactions.from_baskets(naive.random_baskets(1, 30_000, np.linspace(0.7, 0.05, 24)))
    first, second = (PUBLISHED[tuned].run(data, min_count=100, threads=threads).stats for threads in (1, 2))
    assert (first.updates, first.nodes_visited) == (second.updates, second.nodes_visited)
    assert first.updates + first.nodes_visited > metering._STEPS_PER_CALL  # so the kernels stopped and went on


@pytest.mark.uncompiled
@pytest.mark.parametrize("method", [1, 2, 3])
@given(
    naive.baskets(max_items=6), st.integers(1, 3), st.sets(st.integers(0, 5)), st.sampled_from(["frequency", "label"])
)
def test_any_items_may_be_common(method, rows, min_count, common, order):
    common &= set().union(*rows)
    found = miners.apriori_tfp(rows, min_count=min_count, method=method, common=common, order=order, published=True)
    frequent = naive.frequent_sets(rows, min_count)
    expected = {items: count for items, count in frequent.items() if method != 3 or items - common}
    assert found.to_dict() == expected
    if method == 3:
        assert found.parts.to_dict() == {s & common: frequent[s & common] for s in expected if s & common}


@pytest.mark.parametrize("miner", ["apriori", "fpgrowth", "apriori_tfp"])
@pytest.mark.parametrize("published", ["no", 1, None])
def test_published_is_true_or_false(miner, published):
    with pytest.raises(miners.InputError, match="published must be True or False"):
        getattr(miners, miner)([[1]], min_count=1, published=published)


def test_the_inverted_index_was_not_published():
    with pytest.raises(miners.InputError, match="hash-tree"):
        miners.apriori([[1]], min_count=1, counting="inverted-index", published=True)
