"""Whatever a named algorithm is given as an option, it gives true counts or an InputError."""

import inspect
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miners
from tests import naive

REQUIRED = {
    "apriori": {},
    "fpgrowth": {},
    "apriori_tfp": {"method": 3},
    "apriori_inverse": {"max_support": 0.6},
    "msapriori": {"beta": 0.5},
    "rsaa": {"common_support": 1, "min_relative_support": 0.5},
    "similar_pairs": {"min_similarity": 0.4},
}
NUMBERS = [0, 1, 2, 3, -1, 0.5, 1.0, 2.0, 1e-300, 10**30, float("nan"), float("inf"), Fraction(1, 3), np.int8(2)]
WORDS = ["", "2", "hash-tree", "label", "fixed", "adaptive", "hill-climbing", b"x"]
OTHERS = [None, True, False, [], [0], [[0]], {0: 0.5}, {0: "x"}, {9: 1}, np.array([0, 1]), object()]


@pytest.mark.parametrize("name", REQUIRED)
@settings(max_examples=200)
@given(rows=naive.baskets(max_items=5, max_rows=8), choices=st.data())
def test_any_options_give_true_counts_or_an_input_error(name, rows, choices):
    miner = getattr(miners, name)
    keywords = st.sampled_from(list(inspect.signature(miner).parameters)[1:])
    odd = choices.draw(st.dictionaries(keywords, st.sampled_from([*NUMBERS, *WORDS, *OTHERS]), min_size=1, max_size=2))
    try:
        found = miner(rows, **{"min_count": 1, **REQUIRED[name], **odd})
    except miners.InputError:
        return
    assert found.to_dict().items() <= naive.frequent_sets(rows, 1).items()
