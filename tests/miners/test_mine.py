from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from tests import naive

max_lens = st.none() | st.integers(1, 5)

# Each shape of data steers the search to another of its forms.
SHAPES = {
    "dense, so that equal rows merge": (3000, [0.95] * 7 + [0.6] * 3, 30),
    "half full, so that bit sets are squeezed": (900, [0.4] * 13, 4),
    "nearly full, so that most rows are left out": (700, [0.93] * 11, 330),
    "merged and squeezed": (20_000, [0.3] * 12, 20),
    "sparse, so that lists are read": (4000, [0.012] * 300, 2),
    "a few common items among many": (5000, [0.5] * 4 + [0.006] * 500, 3),
    "far more items than entries in a list": (3000, [0.2] * 2 + [0.0008] * 4000, 2),
}


@given(naive.baskets(), st.integers(1, 5), max_lens)
def test_counting_agrees_with_the_naive_twin(rows, min_count, max_len):
    lengths = [len(items) for items in naive.frequent_sets(rows, min_count, max_len)]
    expected = {length: lengths.count(length) for length in set(lengths)}
    assert miners.count_itemsets(rows, min_count=min_count, max_len=max_len) == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_every_form_of_the_search_agrees_with_the_naive_twin(shape):
    n_rows, chances, min_count = SHAPES[shape]
    rows = naive.random_baskets(1, n_rows, chances)
    expected = naive.frequent_sets(rows, min_count)
    for max_len in (None, 2, 3):
        found = miners.mine(rows, min_count=min_count, max_len=max_len)
        assert found.to_dict() == {items: n for items, n in expected.items() if len(items) <= (max_len or 99)}
    assert miners.mine(rows, min_count=min_count, kind="closed").to_dict() == naive.closed_sets(expected)
    assert miners.mine(rows, min_count=min_count, kind="maximal").to_dict() == naive.maximal_sets(expected)


@given(naive.baskets(), st.integers(1, 5), max_lens)
def test_the_order_is_canonical(rows, min_count, max_len):
    for kind in ("frequent", "closed", "maximal"):
        for sets, _ in miners.mine(rows, min_count=min_count, max_len=max_len, kind=kind).levels():
            assert sets.tolist() == sorted(sorted(codes, reverse=True) for codes in sets.tolist())


@given(naive.baskets(), st.integers(1, 5), max_lens)
def test_closed_and_maximal_sets_agree_with_the_naive_twin(rows, min_count, max_len):
    frequent = naive.frequent_sets(rows, min_count)
    for kind, twin in [("closed", naive.closed_sets), ("maximal", naive.maximal_sets)]:
        expected = {items: n for items, n in twin(frequent).items() if len(items) <= (max_len or 99)}
        assert miners.mine(rows, min_count=min_count, max_len=max_len, kind=kind).to_dict() == expected


@pytest.mark.parametrize("min_count", [2, 3, 4])
def test_very_long_baskets_among_short_ones(min_count):
    short = naive.random_baskets(2, 3000, [0.002] * 1500)
    counts = naive.frequent_sets(short, 1)
    long = [set(range(1500))] if min_count == 2 else [set(range(1500)), set(range(0, 1500, 2))]
    totals = {items: n + sum(items <= basket for basket in long) for items, n in counts.items()}
    expected = {items: n for items, n in totals.items() if n >= min_count}
    assert miners.mine(short + long, min_count=min_count).to_dict() == expected


def test_closed_sets_may_lie_deeper_than_frequent_ones_can():
    # Within the rows of item -1, each item is in all the rows of every commoner one.
    rows = [[-1, *range(first, 100)] for first in range(100)]
    rows += [[item] for item in range(100) for _ in range(2 * (150 - item))]
    closed = miners.mine(rows, min_count=1, kind="closed").to_dict()
    assert all(closed[frozenset(row)] == first + 1 for first, row in enumerate(rows[:100]))


def test_counts_are_exact_past_64_bits():
    counts = miners.count_itemsets([range(100), range(99)], min_count=1)
    assert counts == {length: comb(100, length) for length in range(1, 101)}


def test_counting_stops_above_the_given_number():
    assert sum(miners.count_itemsets([range(10)], min_count=1, stop_above=1023).values()) == 1023
    with pytest.raises(miners.TooLargeError, match="more than 1,022"):
        miners.count_itemsets([range(10)], min_count=1, stop_above=1022)


def test_a_basket_with_too_many_subsets_is_refused():
    with pytest.raises(miners.TooLargeError, match="at least 1,099,511,627,775 itemsets"):
        miners.mine([range(40)], min_count=1)
    with pytest.raises(miners.TooLargeError, match="max_len"):
        miners.mine([range(100_000)], min_count=1)
    with pytest.raises(miners.TooLargeError, match="max_len"):
        miners.count_itemsets([range(100_000)], min_count=1)


@pytest.mark.parametrize("n_items", [128, 129, 32_768, 32_769])
def test_codes_at_the_edges_of_their_types(n_items):
    rows = np.arange(n_items + n_items % 2).reshape(-1, 2).clip(max=n_items - 1).tolist()
    assert miners.mine(rows, min_count=1).to_dict() == naive.frequent_sets(rows, 1)


def test_a_short_search_with_a_large_result_is_written_in_pieces():
    rows = [range(19), range(3, 21), range(5)]
    found, expected = miners.mine(rows, min_count=1), miners.apriori(rows, min_count=1)
    assert len(found) > 500_000
    assert np.array_equal(found.items, expected.items)
    assert np.array_equal(found.counts, expected.counts)
