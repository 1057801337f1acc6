"""Apriori-Inverse, MSApriori, RSAA and min-hashing."""

import math
from collections import Counter
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.algorithms.min_hashing.pairs import banding
from tests import naive

shares = st.integers(1, 20).map(lambda twentieths: Fraction(twentieths, 20))
min_counts = st.integers(1, 4)


def item_counts(rows):
    return Counter(item for row in rows for item in set(row))


def sporadic_sets(rows, ceiling, min_count):
    rare = {item for item, count in item_counts(rows).items() if count < ceiling * len(rows)}
    return {items: count for items, count in naive.frequent_sets(rows, min_count).items() if items <= rare}


def assert_sets_and_rules(found, rows, expected, max_support=None):
    assert found.to_dict() == expected
    assert naive.as_dict(found.rules(0.5)) == naive.rules(rows, expected, 0.5, max_support=max_support)


@given(naive.baskets(), shares, min_counts)
def test_inverse_finds_the_sets_of_rare_items(rows, ceiling, min_count):
    found = miners.apriori_inverse(rows, max_support=ceiling, min_count=min_count)
    assert_sets_and_rules(found, rows, sporadic_sets(rows, ceiling, min_count))


@given(naive.baskets(), shares, shares, min_counts)
def test_fixed_threshold_raises_the_ceiling_for_items_but_not_for_rules(rows, ceiling, confidence, min_count):
    found = miners.apriori_inverse(
        rows, max_support=ceiling, min_count=min_count, variant="fixed", min_confidence=confidence
    )
    assert_sets_and_rules(found, rows, sporadic_sets(rows, ceiling / confidence, min_count), ceiling)


@pytest.mark.parametrize("variant", ["adaptive", "hill-climbing"])
@given(naive.baskets(), shares, shares, min_counts)
def test_adaptive_variants_stop_at_the_first_plateau(variant, rows, ceiling, step, min_count):
    runs, raised = [sporadic_sets(rows, ceiling, min_count)], ceiling
    while len(runs) < 2 or len(runs[-1]) != len(runs[-2]):
        has_slope = variant == "hill-climbing" and len(runs) > 1 and runs[-2]
        raised += step * (Fraction(len(runs[-1]), len(runs[-2])) if has_slope else 1)
        runs.append(sporadic_sets(rows, raised, min_count))
    found = miners.apriori_inverse(rows, max_support=ceiling, min_count=min_count, variant=variant, step=step)
    assert_sets_and_rules(found, rows, runs[-1], ceiling)
    assert sum(found.stats.itemsets) == sum(map(len, runs))
    assert found.stats.passes == sum(max(map(len, run), default=0) for run in runs)


def test_inverse_wants_five_rows_by_default():
    rows = 5 * [["p"]] + 4 * [["q"]] + 20 * [["r"]]
    assert miners.apriori_inverse(rows, max_support=0.5).to_dict() == {frozenset("p"): 5}


@given(naive.baskets(), st.just(0) | shares, min_counts)
def test_msapriori_by_beta(rows, beta, min_count):
    counts, frequent = item_counts(rows), naive.frequent_sets(rows, min_count)
    expected = {items: n for items, n in frequent.items() if n >= min(beta * counts[item] for item in items)}
    assert_sets_and_rules(miners.msapriori(rows, beta=beta, min_count=min_count), rows, expected)


@given(naive.baskets(), st.dictionaries(st.integers(0, 7), shares), shares)
def test_msapriori_by_item_supports(rows, supports, rest):
    supports = {item: support for item, support in supports.items() if item in item_counts(rows)}
    expected = {
        items: count
        for items, count in naive.frequent_sets(rows, 1).items()
        if count >= len(rows) * min(supports.get(item, rest) for item in items)
    }
    assert_sets_and_rules(miners.msapriori(rows, rest, item_supports=supports), rows, expected)


def test_msapriori_on_many_rows_with_supports_unrelated_to_frequency():
    rows = naive.random_baskets(0, 4_000, [0.5] * 5 + [0.02] * 80)
    supports = pd.Series(np.random.default_rng(0).choice([0.001, 0.005, 0.1], 85))
    expected = {
        items: count
        for items, count in miners.mine(rows, 0.001).to_dict().items()
        if count >= 4_000 * min(supports[item] for item in items)
    }
    assert miners.msapriori(rows, item_supports=supports).to_dict() == expected


def test_msapriori_on_six_records():
    assert len(miners.msapriori(map(list, ["1245", "235", "1245", "1235", "12345", "234"]), 0.2, beta=0.4)) == 25


@given(naive.baskets(), shares, st.just(0) | shares, shares)
def test_rsaa(rows, one_support, relative, other_support):
    counts, (rare, common) = item_counts(rows), sorted([one_support, other_support])

    def is_wanted(items, count):
        if all(counts[item] >= common * len(rows) for item in items):
            return count >= common * len(rows)
        return count >= rare * len(rows) and max(Fraction(count, counts[item]) for item in items) >= relative

    expected = {items: count for items, count in naive.frequent_sets(rows, 1).items() if is_wanted(items, count)}
    found = miners.rsaa(rows, rare, common_support=common, min_relative_support=relative)
    assert_sets_and_rules(found, rows, expected)


@given(naive.baskets(), shares, min_counts)
def test_min_hashing_with_a_high_recall_finds_the_similar_pairs(rows, similarity, min_count):
    counts = item_counts(rows)
    expected = {
        items: both
        for items, both in naive.frequent_sets(rows, min_count, 2).items()
        if len(items) == 2 and both >= similarity * (sum(counts[item] for item in items) - both)
    }
    found = miners.similar_pairs(rows, similarity, min_count=min_count, recall=1 - 1e-9)
    assert_sets_and_rules(found, rows, expected)


@pytest.mark.parametrize(("recall", "band_size"), [(0.2, 1), (0.3, 3), (0.5, 5), (0.9, 2), (0.99, None)])
@pytest.mark.parametrize("rows_with_both", [8, 12, 16])
def test_min_hashing_recall_matches_its_formula(recall, band_size, rows_with_both):
    n_pairs, alone = 4_000, (20 - rows_with_both) // 2
    pattern = np.array(rows_with_both * [[0, 1]] + alone * [[0, 0], [1, 1]])
    codes = (pattern + 2 * np.arange(n_pairs)[:, None, None]).ravel()
    data = miners.Transactions.from_codes(np.arange(0, len(codes) + 1, 2), codes, range(2 * n_pairs))
    n_bands, size = banding(0.4, recall, band_size)
    assert 1 - (1 - 0.4**size) ** n_bands >= recall > 1 - (1 - 0.4**size) ** (n_bands - 1)

    chance = 1 - (1 - (rows_with_both / 20) ** size) ** n_bands
    n_found = len(miners.similar_pairs(data, 0.4, recall=recall, band_size=band_size))
    assert abs(n_found - n_pairs * chance) <= 1 + 4 * math.sqrt(n_pairs * chance * (1 - chance))


def test_min_hashing_depends_on_the_seed_and_not_on_the_threads():
    rows = naive.random_baskets(0, 60, [0.3] * 80)
    runs = [{"threads": 1}, {"threads": 3}, {"seed": 1}]
    one, three, other = (miners.similar_pairs(rows, 0.25, recall=0.5, **options).digest() for options in runs)
    assert one == three != other


def test_min_hashing_refuses_too_many_pairs():
    with miners.configure(memory_budget="50MB"), pytest.raises(miners.TooLargeError, match="min_count"):
        miners.similar_pairs([range(20_000)], 0.9)


@pytest.mark.parametrize(
    ("miner", "options", "cause"),
    [
        ("apriori_inverse", {"max_support": 25}, "max_support"),
        ("apriori_inverse", {"max_support": 0.5, "variant": "greedy"}, "hill-climbing, not 'greedy'"),
        ("apriori_inverse", {"max_support": 0.5, "variant": "fixed"}, "needs min_confidence"),
        ("apriori_inverse", {"max_support": 0.5, "min_confidence": 0.5}, "only for the fixed"),
        ("apriori_inverse", {"max_support": 0.5, "step": 0.1}, "only for the adaptive"),
        ("apriori_inverse", {"max_support": 0.5, "variant": "adaptive", "step": 0}, "step"),
        ("msapriori", {"min_count": 1}, "either beta"),
        ("msapriori", {"beta": 0.5, "item_supports": {}}, "either beta"),
        ("msapriori", {"min_count": 1, "beta": 2}, "beta"),
        ("msapriori", {"item_supports": {"tea": 0.5}}, "no support for 'milk'"),
        ("msapriori", {"item_supports": {"tee": 0.5}}, "did you mean 'tea'"),
        ("msapriori", {"item_supports": {"tea": 5}}, "support of 'tea'"),
        ("msapriori", {"item_supports": [0.5, 0.5]}, "not be a list"),
        ("rsaa", {"min_support": 1, "common_support": 0.5, "min_relative_support": 0.5}, "is below the minimum"),
        ("rsaa", {"min_count": 1, "common_support": 1, "min_relative_support": 50}, "min_relative_support"),
        ("similar_pairs", {"min_similarity": 0}, "min_similarity"),
        ("similar_pairs", {"min_similarity": 1e-9}, "hashes"),
        ("similar_pairs", {"min_similarity": 0.5, "recall": 1}, "recall must be below 1"),
        ("similar_pairs", {"min_similarity": 0.5, "seed": -1}, "seed"),
    ],
)
def test_bad_options_are_named(miner, options, cause):
    with pytest.raises(miners.InputError, match=cause):
        getattr(miners, miner)([["tea", "milk"], ["tea"]], **options)
