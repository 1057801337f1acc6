"""Naive twins of the miners, written straight from the definitions, and random inputs to compare them on."""

from collections import Counter
from fractions import Fraction
from itertools import combinations

import numpy as np
from hypothesis import strategies as st


def baskets(max_items=8, max_rows=24):
    """Lists of baskets of small integers, with repeated items, equal rows and empty rows."""
    rows = st.lists(st.lists(st.integers(0, max_items - 1), max_size=max_items + 2), max_size=max_rows)
    return rows.map(lambda drawn: list(map(set, drawn)) if _could_be_one_hot(drawn) else drawn)


def _could_be_one_hot(rows):
    """The miners ask what such lists mean, and take sets as baskets."""
    return len(set(map(len, rows))) == 1 and {item for row in rows for item in row} <= {0, 1}


def random_baskets(seed, n_rows, chances):
    """Rows that hold item i with the probability `chances[i]`, for inputs larger than Hypothesis makes."""
    cells = np.random.default_rng(seed).random((n_rows, len(chances))) < np.asarray(chances)
    return [np.flatnonzero(row).tolist() for row in cells]


def subsets(items, max_len=None):
    items = list(items)
    for length in range(1, min(len(items), max_len or len(items)) + 1):
        yield from map(frozenset, combinations(items, length))


def count(rows, items):
    return sum(set(items) <= set(row) for row in rows)


def frequent_sets(rows, min_count, max_len=None):
    counts = Counter()
    for row, repeats in Counter(map(frozenset, rows)).items():
        for subset in subsets(row, max_len):
            counts[subset] += repeats
    return {items: n for items, n in counts.items() if n >= min_count}


def closed_sets(frequent):
    absorbed = {items - {item} for items, n in frequent.items() for item in items if frequent.get(items - {item}) == n}
    return {items: n for items, n in frequent.items() if items not in absorbed}


def maximal_sets(frequent):
    absorbed = {items - {item} for items in frequent for item in items}
    return {items: n for items, n in frequent.items() if items not in absorbed}


def rules(rows, sets, min_confidence, lift_above=None, max_support=None):
    """{(antecedent, consequent): (count, antecedent count, consequent count)} for the splits of `sets`."""
    counts, n_rows, found = frequent_sets(rows, 1, max(map(len, sets), default=1)), len(rows), {}
    for items in sets:
        for consequent in subsets(items):
            if not (antecedent := items - consequent):
                continue
            confidence = Fraction(counts[items], counts[antecedent])
            if (
                confidence >= Fraction(str(min_confidence))
                and (lift_above is None or confidence * n_rows / counts[consequent] > Fraction(str(lift_above)))
                and (max_support is None or Fraction(counts[items], n_rows) < Fraction(str(max_support)))
            ):
                found[antecedent, consequent] = counts[items], counts[antecedent], counts[consequent]
    return found


def as_dict(found):
    """`Rules` in the form that `rules` returns."""
    frame = found.to_frame(frozensets=True)
    sides = zip(frame["antecedents"], frame["consequents"], strict=True)
    counts = zip(frame["count"], frame["antecedent count"], frame["consequent count"], strict=True)
    result = dict(zip(sides, counts, strict=True))
    assert len(result) == len(found), "a rule is listed twice"
    return result
