"""What every algorithm of the registry must do. A new registry line is tested here without further work."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import miners
from miners.algorithms import ALGORITHMS, Family
from miners.experiments.harness import oracle
from tests import naive

pytestmark = pytest.mark.contract


def each(keep):
    chosen = [algorithm for algorithm in ALGORITHMS.values() if keep(algorithm)]
    return pytest.mark.parametrize("algorithm", chosen, ids=lambda algorithm: algorithm.name)


every = each(lambda algorithm: True)
every_itemset_miner = each(lambda algorithm: not algorithm.makes_rules)
every_complete_miner = each(lambda algorithm: algorithm.family is Family.ALL)

# Values under which each family is a proper, non-empty part of the frequent sets on small random inputs.
SMALL = {"common": 3, "max_support": 0.5, "common_support": 0.6, "min_similarity": 0.4}


def small_options(algorithm):
    return algorithm.options(**{name: value for name, value in SMALL.items() if name in algorithm.defaults})


def is_allowed(options, rows, min_count):
    """RSAA refuses a lower threshold for common items than for rare ones."""
    return "common_support" not in options or min_count <= options["common_support"] * len(rows)


def naive_family(family, rows, min_count, options, largest_count):
    """The definition of each family, in terms of counts alone."""
    frequent = naive.frequent_sets(rows, min_count)
    item_counts = {item: naive.count(rows, [item]) for row in rows for item in row}
    common = sorted(item_counts, key=lambda item: (-item_counts[item], item))[: options.get("common", 0)]

    def value(name):
        return Fraction(str(options[name]))

    def is_kept(items, count):
        least, most = min(map(item_counts.get, items)), max(map(item_counts.get, items))
        match family:
            case Family.WITH_SCARCE_ITEM:
                return not items <= set(common)
            case Family.RARE_ITEMS:
                return most < value("max_support") * len(rows)
            case Family.NEARLY_RARE_ITEMS:
                return most < value("max_support") / value("min_confidence") * len(rows)
            case Family.GROWING_RARE_ITEMS:
                return most < value("max_support") * len(rows) or most <= largest_count
            case Family.ITEM_SUPPORTS:
                return count >= value("beta") * least
            case Family.RELATIVE_SUPPORT:
                common_count = value("common_support") * len(rows)
                return count >= (common_count if least >= common_count else value("min_relative_support") * least)
            case Family.SIMILAR_PAIRS:
                return len(items) == 2 and count >= value("min_similarity") * (least + most - count)
        return True

    condense = {Family.CLOSED: naive.closed_sets, Family.MAXIMAL: naive.maximal_sets}.get(family, dict)
    longest = options.get("max_len") or len(item_counts)
    return {items: n for items, n in condense(frequent).items() if len(items) <= longest and is_kept(items, n)}


def spelled(sets):
    return {"".join(sorted(items)): count for items, count in sets.to_dict().items()}


def spelled_rules(rules):
    return {f"{''.join(sorted(left))}>{''.join(sorted(right))}" for left, right in naive.as_dict(rules)}


def baskets(text):
    return [list(word.strip("-")) for word in text.split()]


@pytest.mark.uncompiled
@every_itemset_miner
@settings(max_examples=30)
@given(rows=naive.baskets().filter(any), min_count=st.integers(1, 4), max_len=st.none() | st.integers(1, 4))
def test_returns_its_part_of_the_frequent_sets(algorithm, rows, min_count, max_len):
    options = small_options(algorithm) | {"max_len": max_len}
    assume(is_allowed(options, rows, min_count))
    found = algorithm.run(rows, min_count=min_count, **options)
    largest_count = int(found.counts.max(initial=0))
    expected = naive_family(algorithm.family, rows, min_count, options, largest_count)
    assert len(found) == len(found.to_dict())
    assert found.to_dict().items() <= expected.items() if algorithm.approximate else found.to_dict() == expected

    question = oracle.Question(miners.Transactions.from_baskets(rows), min_count, options, largest_count)
    assert oracle.expected(algorithm.family, question).to_dict() == expected


@pytest.mark.uncompiled
@every
@settings(max_examples=10)
@given(rows=naive.baskets(max_items=6).filter(any), min_count=st.integers(1, 3))
def test_gives_the_rules_of_its_sets(algorithm, rows, min_count):
    options = small_options(algorithm)
    assume(is_allowed(options, rows, min_count))
    found = algorithm.run(rows, min_count=min_count, **options)
    if algorithm.makes_rules:
        every_rule = naive.rules(rows, naive.frequent_sets(rows, min_count), options["min_confidence"])
        limit = options["max_support"] * len(rows)
        expected = {sides: n for sides, n in every_rule.items() if len(sides[1]) == 1 and n[2] < limit}
    else:
        expected = naive.rules(rows, found.to_dict(), 0.6, max_support=options.get("max_support"))
        assert found.count_rules(0.6) == len(expected)
    assert naive.as_dict(found if algorithm.makes_rules else found.rules(0.6)) == expected


@every
def test_result_does_not_depend_on_threads_or_the_form_of_the_input(algorithm):
    rows = naive.random_baskets(1, 40_000, np.linspace(0.7, 0.02, 26))
    data = miners.Transactions.from_baskets(rows)
    options = small_options(algorithm) | ({"min_confidence": 0.45} if algorithm.makes_rules else {})
    first, *others = [
        algorithm.run(given, min_count=300, threads=threads, **options).to_arrow()
        for given, threads in [(data, 1), (data, 2), (data, 5), (rows, 2), (data.to_onehot(), 2)]
    ]
    assert len(first) > 0
    assert all(other.select([0, 1, 2]).equals(first.select([0, 1, 2])) for other in others)


@every_complete_miner
def test_order_is_the_same_for_every_algorithm(algorithm):
    data = miners.Transactions.from_baskets(naive.random_baskets(2, 3000, np.linspace(0.8, 0.01, 30)))
    found, expected = algorithm.run(data, min_count=150), miners.mine(data, min_count=150)
    assert found.to_arrow().equals(expected.to_arrow())
    assert found.digest() == expected.digest()


@pytest.mark.uncompiled
@every_complete_miner
@pytest.mark.parametrize(
    ("rows", "threshold", "expected"),
    [
        ("pq " * 7 + "r " * 93, {"min_support": 0.07}, {"p": 7, "q": 7, "pq": 7, "r": 93}),
        ("kkkj j j j", {"min_count": 1}, {"k": 1, "j": 4, "jk": 1}),
        ("pq pq - -", {"min_support": 0.5}, {"p": 2, "q": 2, "pq": 2}),
        ("pq pq - -", {"min_support": 0.51}, {}),
        ("xyz xyz xy x", {"min_count": 2}, {"x": 4, "y": 3, "z": 2, "xy": 3, "xz": 2, "yz": 2, "xyz": 2}),
    ],
    ids=["boundary", "repeated item", "empty baskets", "empty baskets count", "item in every basket"],
)
def test_awkward_inputs(algorithm, rows, threshold, expected):
    assert spelled(algorithm.run(baskets(rows), **threshold)) == expected


@every_complete_miner
def test_padding_is_no_item(algorithm):
    found = algorithm.run([["p", np.nan], ["q", np.nan], ["p", "q"]], min_count=1)
    assert spelled(found) == {"p": 2, "q": 2, "pq": 1}


@pytest.mark.uncompiled
@every_complete_miner
@pytest.mark.filterwarnings("error")
def test_rules_at_the_boundaries(algorithm):
    assert spelled_rules(algorithm.run(baskets("pq pq pq p r"), min_count=1).rules(0.75)) == {"p>q", "q>p"}
    rules = algorithm.run(baskets("uk uk u u"), min_count=1).rules(1)
    assert spelled_rules(rules) == {"k>u"}
    assert rules.to_frame()[["confidence", "lift"]].to_numpy().tolist() == [[1, 1]]


@every_complete_miner
def test_long_sets_are_not_cut_off(algorithm):
    assert len(algorithm.run([list(range(12))], min_count=1)) == 4095
    assert len(algorithm.run([list(range(12))], min_count=1, max_len=2)) == 78


@each(lambda algorithm: algorithm.family not in (Family.CLOSED, Family.MAXIMAL, Family.SIMILAR_PAIRS))
def test_a_result_too_large_is_refused_with_its_size_and_the_ways_out(algorithm):
    rows = [list(range(40)), *[[]] * 9]
    with miners.configure(memory_budget="200MB"), pytest.raises(miners.TooLargeError, match=r"\d.*max_len"):
        algorithm.run(rows, min_count=1)


@every
def test_an_empty_result_has_the_usual_columns_and_types(algorithm):
    rows, options = baskets("pq pq r s t u v w x y"), small_options(algorithm)
    empty, usual = (algorithm.run(rows, min_count=min_count, **options) for min_count in (5, 1))
    assert len(empty) == 0 < len(usual)
    assert empty.to_frame().dtypes.to_dict() == usual.to_frame().dtypes.to_dict()
    if not algorithm.makes_rules:
        assert empty.rules(0.5).to_frame().dtypes.to_dict() == usual.rules(0.5).to_frame().dtypes.to_dict()


@every
@pytest.mark.parametrize("rows", [[], [[], []]], ids=["no rows", "no items"])
def test_data_without_items_gives_nothing(algorithm, rows):
    assert len(algorithm.run(rows, min_count=1)) == 0


@every
@pytest.mark.parametrize(
    "options",
    [
        *({"min_support": support} for support in (0, -1, 30, float("nan"))),
        {"min_support": 0.5, "min_count": 1},
        {"min_count": 0},
        {"min_count": 1, "max_len": 0},
        {"min_count": 1, "threads": 0},
    ],
    ids=str,
)
def test_bad_options_get_the_same_error(algorithm, options):
    with pytest.raises(miners.InputError) as expected:
        miners.mine(baskets("pq p"), **options)
    with pytest.raises(miners.InputError) as raised:
        algorithm.run(baskets("pq p"), **options)
    assert str(raised.value) == str(expected.value)


@every
@pytest.mark.parametrize("column", [[3, 0, 0, 0], [1, 1, np.nan, 0]], ids=["quantity", "missing"])
def test_a_one_hot_column_with_other_values_is_named(algorithm, column):
    with pytest.raises(miners.InputError, match="pears"):
        algorithm.run(pd.DataFrame({"quinces": [1, 0, 1, 1], "pears": column}), min_count=1)
