from itertools import islice

import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners.core.query import prepare
from miners.structures import estimate
from tests import naive


@given(naive.baskets(), st.integers(1, 4), st.none() | st.integers(1, 4), st.integers(0, 3))
def test_the_bounds_stay_below_the_number_of_sets(rows, min_count, max_len, lowest):
    query = prepare(rows, None, min_count, max_len, 1)
    left_out = set(query.data.labels[:lowest])
    n_sets = sum(not items & left_out for items in naive.frequent_sets(rows, min_count, max_len))
    assert all(bound <= n_sets for _, bound in islice(estimate.estimates(query, lowest), 40))


def test_the_bound_is_close_on_independent_items():
    rows = naive.random_baskets(0, 2000, [0.5] * 30)
    n_sets = sum(miners.count_itemsets(rows, min_count=20).values())
    *_, (_, bound) = islice(estimate.estimates(prepare(rows, None, 20, None, 1)), 100)
    assert n_sets / 2 < bound < n_sets


@pytest.mark.parametrize("miner", ["mine", "fpgrowth", "apriori", "apriori_tfp"])
def test_a_hopeless_search_is_refused_before_the_budget_fills(miner, monkeypatch):
    monkeypatch.setattr(estimate, "PATIENCE_SECONDS", 0)
    rows = naive.random_baskets(0, 5000, [0.5] * 150)
    with miners.configure(memory_budget="1000GB"), pytest.raises(miners.TooLargeError, match="at least"):
        getattr(miners, miner)(rows, min_count=12)
