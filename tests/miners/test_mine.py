import contextlib
import inspect
from collections import Counter
from fractions import Fraction
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.algorithms.eclat import costs, cursor, root, runner
from miners.runtime.jit import IS_COMPILED
from tests import naive

max_lens = st.none() | st.integers(1, 5)

# Each shape of data steers the search to another of its forms.
SHAPES = {
    "dense, so that equal rows merge": (3000, [0.95] * 7 + [0.6] * 3, 30),
    "half full, so that bit sets are packed": (900, [0.4] * 13, 4),
    "nearly full, so that most rows are left out": (700, [0.93] * 11, 330),
    "merged and packed": (20_000, [0.3] * 12, 20),
    "sparse, so that tid-lists are read": (4000, [0.012] * 300, 2),
    "a few common items among many": (5000, [0.5] * 4 + [0.006] * 500, 3),
    "far more items than entries in a list": (3000, [0.2] * 2 + [0.0008] * 4000, 2),
    "a few rows of many items": (9, [0.3] * 40, 2),
    "more extensions than a subset table takes": (60, [0.25] * 36, 3),
}
# The same in small, for kernels that run as Python.
SMALL_SHAPES = {
    "merged and packed": (1100, [0.9] * 5 + [0.5] * 3, 150),
    "packed": (260, [0.17] * 15, 4),
    "tid-lists and pairs": (600, [0.3] * 2 + [0.02] * 60, 3),
    "far more items than entries in a tid-list": (150, [0.012] * 160, 2),
}


@pytest.fixture(autouse=True, params=["as chosen", "with all shortcuts"], scope="module")
def shortcuts(request):
    """Small jobs take plain intersections only, and would test little else."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "with all shortcuts":
            patch.setattr(root, "SMALL_WORK", -1)
            patch.setattr(runner, "_WORK_OF_HEAD_START", 300)
            patch.setattr(runner, "_WORK_PER_CALL", 20_000)
            patch.setattr(cursor, "_FIRST_STORE", 1)
        yield


def assert_agrees_with_the_naive_twin(rows, min_count, max_lens):
    frequent = naive.frequent_sets(rows, min_count)
    twins = {"frequent": frequent, "closed": naive.closed_sets(frequent), "maximal": naive.maximal_sets(frequent)}
    for max_len in max_lens:
        for kind, twin in twins.items():
            expected = {items: n for items, n in twin.items() if len(items) <= (max_len or 999)}
            found = miners.mine(rows, min_count=min_count, max_len=max_len, kind=kind)
            assert (found.to_dict(), len(found)) == (expected, len(expected))
            for sets, _ in found.levels():
                assert sets.tolist() == sorted(sorted(codes, reverse=True) for codes in sets.tolist())
        lengths = Counter(length for length in map(len, frequent) if length <= (max_len or 999))
        assert miners.count_itemsets(rows, min_count=min_count, max_len=max_len) == lengths


@pytest.mark.contract
@pytest.mark.uncompiled
@given(naive.baskets(), st.integers(1, 5), max_lens)
def test_every_kind_agrees_with_the_naive_twin(rows, min_count, max_len):
    assert_agrees_with_the_naive_twin(rows, min_count, [max_len])


@pytest.mark.contract
@pytest.mark.parametrize(
    "shape", [*SHAPES, *(pytest.param(name, marks=pytest.mark.uncompiled) for name in SMALL_SHAPES)]
)
def test_every_form_of_the_search_agrees_with_the_naive_twin(shape):
    n_rows, chances, min_count = (SHAPES | SMALL_SHAPES)[shape]
    assert_agrees_with_the_naive_twin(
        naive.random_baskets(1, n_rows, chances), min_count, [None, 2, 3][: 1 + 2 * (shape in SHAPES)]
    )


@pytest.mark.uncompiled
@pytest.mark.parametrize("dear", [["_PER_INTERSECTION"], ["_PER_INTERSECTION", "_PER_CELL"], ["_PER_TABLE"]])
def test_the_costs_do_not_change_the_answer(dear, monkeypatch):
    """As Python, small data can be steered to pair counts, to tid-lists, and away from subset tables."""
    for name in dear * (not IS_COMPILED):  # a kernel would keep the changed cost in its cache
        monkeypatch.setattr(costs, name, 1e9)
    assert_agrees_with_the_naive_twin(naive.random_baskets(4, 90, [0.4] * 9), 3, [None])


@pytest.mark.uncompiled
def test_long_rows_are_searched_and_not_read():
    short = [[item, 1000 + item % 3] for item in range(0, 300, 2)] + [[]] * 9000
    rows = [*short, range(300), range(100, 400)]
    closed = {frozenset(range(100, 300)): 2} | {frozenset([1000 + rest]): 50 for rest in range(3)}
    closed |= {frozenset([item]): 2 + (item >= 100) for item in range(0, 300, 2)}
    assert miners.mine(rows, min_count=2, kind="closed").to_dict() == closed


@pytest.mark.parametrize("min_count", [1, 2])
@pytest.mark.parametrize("n_other_rows", [0, 50_000])
def test_closed_sets_of_long_rows_take_work_in_proportion(min_count, n_other_rows, monkeypatch):
    def work_for(length):
        made = []
        monkeypatch.setattr(runner, "Cursor", lambda start: made.append(cursor.Cursor(start)) or made[-1])
        rows = [range(length), range(length), range(length // 2), *[[-1]] * n_other_rows]
        found = miners.mine(rows, min_count=min_count, kind="closed", threads=1).to_dict()
        assert (found[frozenset(range(length))], found[frozenset(range(length // 2))]) == (2, 3)
        return sum(each.work for each in made)

    work_for(2000)  # a call that compiles is not counted
    assert 0 < work_for(8000) < 6 * work_for(2000)


@pytest.mark.parametrize("function", [miners.mine, miners.mine_batches, miners.count_itemsets])
@given(naive.baskets(), st.data())
def test_any_argument_gives_a_result_or_a_clear_error(function, rows, data):
    names = sorted(inspect.signature(function).parameters.keys() - {"data"})
    values = st.sampled_from([None, -1, 0, 1, 2, 0.5, 2**70, float("nan"), "2", "closed", [], True])
    keywords = {"min_count": 2} | data.draw(st.dictionaries(st.sampled_from(names), values, max_size=2))
    with contextlib.suppress(miners.MinersError):
        result = function(rows, **keywords)
        n_sets = (
            sum(result.values())
            if isinstance(result, dict)
            else sum(map(len, [result] if function is miners.mine else result))
        )
        assert n_sets <= len(naive.frequent_sets(rows, 1))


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


def test_a_basket_with_too_many_subsets_is_refused(monkeypatch):
    monkeypatch.setattr(runner, "_WORK_OF_HEAD_START", 10**6)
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


@pytest.mark.uncompiled
def test_rows_with_equal_signatures_are_still_compared():
    rows = [[0, *range(first, 600, 2)] for first in (1, 2)] + [[0, 1, 2], [0, 1, 3]]
    assert set(miners.mine(rows, min_count=1, kind="maximal").to_dict()) == set(map(frozenset, rows[:3]))


def test_a_glance_at_small_data_needs_no_shortcuts(monkeypatch):
    """They would double the time to the first answer, which is a table of such counts."""
    rows = naive.random_baskets(0, 500, [0.8] * 19)
    expected = miners.count_itemsets(rows, min_count=2)
    monkeypatch.setattr(root, "SMALL_WORK", 10**6)
    monkeypatch.setattr(cursor, "_new_shortcuts", None)
    assert miners.count_itemsets(rows, min_count=2, stop_above=1_000_000) == expected


@pytest.mark.parametrize("huge", [10**400, Fraction(10**400, 3)], ids=["int", "fraction"])
def test_a_threshold_beyond_the_floats_is_refused(huge):
    with pytest.raises(miners.InputError, match="min_support is too large"):
        miners.mine([["a"]], huge)


@pytest.mark.parametrize("n_long_rows", [2, 20])
def test_items_that_long_rows_share_and_that_each_have_a_row_of_their_own(n_long_rows):
    rows = [range(600)] * n_long_rows + [[item] for item in range(600)] + [[]] * 20_000
    closed = {frozenset(range(600)): n_long_rows} | {frozenset([item]): n_long_rows + 1 for item in range(600)}
    assert miners.mine(rows, min_count=n_long_rows, kind="closed").to_dict() == closed
