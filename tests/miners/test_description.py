import statistics
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners import InputError, Transactions
from miners.core.description import describe


@given(st.lists(st.sets(st.integers(0, 9)), min_size=1), st.integers(1, 12))
def test_the_figures_are_those_of_the_baskets(baskets, top):
    found = describe(Transactions.from_baskets(baskets), top)
    lengths, counts = list(map(len, baskets)), Counter(item for basket in baskets for item in basket)
    assert (found.n_rows, found.n_items, found.lengths) == (len(baskets), len(counts), Counter(lengths))
    assert (found.min_length, found.max_length) == (min(lengths), max(lengths))
    assert (found.median_length, found.mean_length) == (statistics.median(lengths), sum(lengths) / len(lengths))
    assert found.density == (sum(lengths) / (len(baskets) * len(counts)) if counts else 0)
    assert list(found.commonest.items()) == sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))[:top]
    assert repr(found).startswith("Rows")


def test_no_rows():
    assert "0 to 0, mean 0, median 0" in repr(describe(Transactions.from_baskets([])))


def test_labels_stay_text():
    found = describe(Transactions.from_baskets([["<b>", "\x1b[2J"]]))
    assert "\x1b" not in repr(found)
    assert "&lt;b&gt;" in found._repr_html_()


@pytest.mark.parametrize("top", [-1, 1.5, "3", None])
def test_top_must_be_a_count(top):
    with pytest.raises(InputError, match="top"):
        describe(Transactions.from_baskets([["a"]]), top)
