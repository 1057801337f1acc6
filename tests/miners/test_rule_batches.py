"""Rules as a stream, and the paths of the kernels that only long sets or constrained searches take."""

import gc
import itertools
import math
import weakref

import pytest

import miners
from miners.rules import constrained, generate, sampling, splits
from tests import naive

ROWS = naive.random_baskets(1, 400, [0.85] * 4 + [0.5] * 8 + [0.05] * 6)


def in_order(batches):
    return [rule for batch in batches for rule in naive.as_dict(batch).items()]


@pytest.mark.parametrize("wanted", [{}, {"drop": "trivial", "max_support": 0.1}, {"consequent": 5}, {"top": 9}])
def test_batches_are_the_rules_in_their_order_for_any_threads(wanted, monkeypatch):
    for name, size in {
        "_RULES_PER_BLOCK": 500,
        "_SETS_PER_TASK": 200,
        "_SETS_WORTH_THREADS": 1,
    }.items():
        monkeypatch.setattr(generate, name, size)
    sets = miners.mine(ROWS, min_count=30)
    expected, shapes = in_order([sets.rules(0.6, **wanted)]), set()
    for threads in (1, 3):
        batches = list(miners.find_rule_batches(ROWS, min_count=30, min_confidence=0.6, threads=threads, **wanted))
        assert in_order(batches) == in_order(sets.rule_batches(0.6, threads=threads, **wanted)) == expected != []
        shapes.add(tuple(map(len, batches)))
    assert len(shapes) == 1
    assert max(shapes.pop()) <= 1000


@pytest.mark.parametrize("wanted", [{}, {"rare": True, "max_support": 0.6}])
def test_batches_come_where_not_even_the_itemsets_fit(wanted):
    limits = {"min_count": 2, "min_confidence": 0.9}
    find = miners.rare_rules if wanted else miners.find_rules
    limits |= {"max_support": 0.6} if wanted else {}
    expected = find(ROWS, **limits)
    with miners.configure(memory_budget="400kB"):
        with pytest.raises(miners.TooLargeError, match="batches"):
            find(ROWS, **limits)
        runs = [list(miners.find_rule_batches(ROWS, threads=threads, **limits | wanted)) for threads in (1, 3)]
    assert len(runs[0]) > 1
    assert [batch.digest() for batch in runs[0]] == [batch.digest() for batch in runs[1]]
    assert sum(int(batch.digest(), 16) for batch in runs[0]) % 2**64 == int(expected.digest(), 16)
    assert {batch.n_tests for batch in runs[0][:2]} == {expected.n_tests}


def test_bad_criteria_are_refused_before_the_first_batch_is_asked_for():
    with pytest.raises(miners.InputError, match="lift_above"):
        miners.find_rule_batches(ROWS, 0.5, min_confidence=0.5, lift_above=-1)


@pytest.mark.parametrize("wanted", [{"max_consequent_len": 2}, {"max_antecedent_len": 2, "consequent_has": 17}])
def test_sets_that_are_split_in_pieces_give_their_rules_in_order(wanted):
    sets = miners.mine([range(18), range(17), range(1, 18), [0]], min_count=1)
    longest = sets.select([-1])
    assert len(longest[0].items) > splits.MOST_MOVES
    rules = longest.rules(0, **wanted)
    code = {label: code for code, label in enumerate(sets.labels)}
    places = [sum(2 ** code[item] for item in rule.consequent) for rule in rules]
    assert places == sorted(set(places))
    assert len(rules) == (18 + 153 if "max_consequent_len" in wanted else 17 + 136)
    assert longest.count_rules(0) == len(longest.rules(0)) == 2**18 - 2


@pytest.mark.uncompiled
@pytest.mark.contract
@pytest.mark.parametrize(("min_confidence", "lift_above"), list(itertools.product([0, 0.7], [None, 1.1])))
def test_every_path_of_the_splitting_kernel(min_confidence, lift_above, monkeypatch):
    if not hasattr(splits.split_sets, "py_func"):  # compiled code has the constant built in
        monkeypatch.setattr(splits, "MOST_MOVES", 3)
    rows = naive.random_baskets(2, 14, [0.9, 0.8, 0.7, 0.7, 0.5]) + [[0, 1, 2, 3, 4]] * 2
    sets = miners.mine(rows, min_count=2)
    expected = naive.rules(rows, sets.to_dict(), min_confidence, lift_above)
    assert naive.as_dict(sets.rules(min_confidence, lift_above=lift_above)) == expected
    assert sets.count_rules(min_confidence, lift_above=lift_above) == len(expected)
    without_last = {rule: counts for rule, counts in expected.items() if 4 not in rule[0] | rule[1]}
    assert naive.as_dict(sets.rules(min_confidence, lift_above=lift_above, exclude=4)) == without_last


@pytest.mark.uncompiled
@pytest.mark.contract
@pytest.mark.parametrize(
    "wanted", [{"consequent": 3}, {"consequents_from": [3, 4], "drop": "unproductive"}, {"top": 4, "by": "leverage"}]
)
def test_every_path_of_a_constrained_search(wanted, monkeypatch):
    monkeypatch.setattr(constrained, "_SETS_PER_PORTION", 8)
    rows = naive.random_baskets(5, 24, [0.8, 0.7, 0.6, 0.5, 0.4])
    expected = in_order([miners.mine(rows, min_count=2).rules(0).where(min_confidence=0.3, **wanted)])
    assert in_order([miners.find_rules(rows, min_count=2, min_confidence=0.3, **wanted)]) == expected != []


@pytest.mark.parametrize("top", [None, 3])
def test_a_portion_is_let_go_without_the_garbage_collector(top, monkeypatch):
    indexes, build, n_alive = [], generate.build_lookup, []

    def watched(table):
        n_alive.append(sum(index() is not None for index in indexes))
        lookup = build(table)
        indexes.append(weakref.ref(lookup.slots))
        return lookup

    monkeypatch.setattr(generate, "build_lookup", watched)
    gc.disable()
    try:
        with miners.configure(memory_budget="400kB"):
            assert sum(map(len, miners.find_rule_batches(ROWS, min_count=2, min_confidence=1, top=top, by="jaccard")))
    finally:
        gc.enable()
    assert len(indexes) > 10
    assert max(n_alive) <= 1


@pytest.mark.parametrize("wanted", [{}, {"max_consequent_len": 1}, {"drop": "trivial"}, {"lift_above": 1000}])
def test_a_stream_knows_about_how_long_it_will_be(wanted, monkeypatch):
    monkeypatch.setattr(sampling, "_SECONDS_SAMPLING", math.inf)
    monkeypatch.setattr(sampling, "_MOST_DRAWS", 500)
    sets = miners.mine(ROWS, min_count=4)
    batches, n_rules = sets.rule_batches(0.3, **wanted), sets.count_rules(0.3, **wanted)
    next(batches)
    assert n_rules / 2 <= batches.n_sets_at_least() <= n_rules
