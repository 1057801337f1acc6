"""Criteria and significance by every route; selecting, indexing and combining; and why a result is empty."""

import inspect
import math
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.core.rule_keywords import RuleKeywords
from miners.rules import constrained
from miners.rules.criteria import KEYWORDS
from tests import naive, naive_rules
from tests.naive_rules import ITEMS, NAMES

# Rows are repeated so that some rules are significant, and each item has a row of its own so that it can be named.
repeated_rows = st.lists(st.tuples(st.sets(st.sampled_from(ITEMS)), st.integers(1, 12)), max_size=8).map(
    lambda kinds: [sorted(row) for row, repeats in kinds for _ in range(repeats)] + [[item] for item in ITEMS]
)
SHOP = [["bread", "butter", "jam"]] * 4 + [["bread", "butter"]] * 3 + [["bread", "tea"]] * 2 + [["tea", "milk"]] * 6


@st.composite
def item_criteria(draw):
    few, several = (st.lists(st.sampled_from(NAMES), min_size=1, max_size=size) for size in (2, 4))
    choices = dict.fromkeys(["consequent", "antecedent_has", "consequent_has"], few)
    choices |= dict.fromkeys(["antecedent_lacks", "consequent_lacks", "exclude"], few)
    choices |= dict.fromkeys(["antecedents_from", "consequents_from"], several)
    choices |= dict.fromkeys(["max_antecedent_len", "max_consequent_len"], st.integers(1, 2))
    choices["rarest_item_below"] = st.sampled_from([0.2, 0.5])
    names = draw(st.sets(st.sampled_from(list(choices)), max_size=3))
    names -= {"consequents_from", "consequent_has"} if "consequent" in names else set()
    wanted = {name: draw(choices[name]) for name in sorted(names)}
    left, right = (
        {frozenset(naive_rules.members(name)) for keyword in keywords for name in wanted.get(keyword, [])}
        for keywords in (["antecedent_has"], ["consequent", "consequent_has"])
    )
    assume(all(len(items) > 1 for items in left & right))  # one item cannot be required on both sides
    return wanted


def as_if_loaded(rules):
    frame = rules.to_frame(frozensets=True)
    return miners.Rules.from_sets(*(frame[name] for name in frame.columns[:5]), n_rows=rules.n_rows)


def every_route(rows, min_count, **wanted):
    limits = {"min_count": min_count, "min_confidence": 0}
    everything = miners.find_rules(rows, **limits)
    yield miners.find_rules(rows, **limits, **wanted)
    yield miners.find_rules(rows, **limits, **wanted, top=10**6)
    yield from miners.find_rule_batches(rows, **limits, **wanted)
    yield everything.where(**wanted)
    yield everything.top(10**6).where(**wanted)
    yield miners.find_rules(rows, **limits, top=10**6).where(**wanted)
    yield miners.mine(rows, min_count=1).rules(0).where(min_count=min_count, **wanted)
    yield as_if_loaded(everything).where(data=rows, min_count=min_count, **wanted)
    if min_count == 1:
        yield miners.mine(rows, min_count=1).rules(0, **wanted)


@settings(max_examples=100)
@given(repeated_rows, st.integers(1, 4), item_criteria())
def test_columns_patterns_and_exclusions_agree_with_the_naive_twin(rows, min_count, wanted):
    every_rule = naive.rules(rows, naive.frequent_sets(rows, min_count), 0)
    expected = {
        rule: counts for rule, counts in every_rule.items() if naive_rules.has_wanted_items(rows, *rule, wanted)
    }
    n_tests = set()
    for found in every_route(rows, min_count, **wanted):
        assert naive.as_dict(found) == expected
        n_tests.add(found.n_tests)
    (n_tests,) = n_tests - {None}
    if expected:
        possible, longest = naive_rules.possible_rules(rows, min_count, wanted), max(len(a | b) for a, b in expected)
        assert sum(n for length, n in possible.items() if length <= longest) <= n_tests <= possible.total()


@settings(max_examples=100)
@given(repeated_rows, st.integers(1, 4), item_criteria(), st.sampled_from([0.05, 0.7, 1]))
def test_significance_agrees_with_the_naive_twin_by_every_route(rows, min_count, wanted, level):
    possible, expected = naive_rules.possible_rules(rows, min_count, wanted), {}
    for left, right in naive.rules(rows, naive.frequent_sets(rows, min_count), 0):
        length = len(left | right)
        p_value = min(1, naive_rules.itemwise_p(rows, left, right) * possible[length] * 2 ** (length - 1))
        if naive_rules.has_wanted_items(rows, left, right, wanted) and p_value <= level:
            expected[left, right] = float(p_value)
    for found in every_route(rows, min_count, significance=level, **wanted):
        sides = [(rule.antecedent, rule.consequent) for rule in found]
        assert dict(zip(sides, found.extra["itemwise p value"], strict=True)) == pytest.approx(expected)


@given(repeated_rows, item_criteria(), st.data())
def test_a_rule_is_explained_away_exactly_if_it_is_not_found(rows, wanted, draws):
    wanted |= {"min_count": 2, "min_confidence": 0, "significance": 0.5}
    found = naive.as_dict(miners.find_rules(rows, **wanted))
    others = list(naive.rules(rows, naive.frequent_sets(rows, 1, 3), 0)) or [
        (frozenset(ITEMS[:1]), frozenset(ITEMS[1:2]))
    ]
    for rule in [*list(found)[:2], *draws.draw(st.lists(st.sampled_from(others), min_size=3, max_size=3))]:
        assert (not miners.explain_rule(rows, *rule, **wanted).reasons) == (rule in found)


@given(
    repeated_rows,
    st.sampled_from([0, 0.5, 1]),
    st.sampled_from([None, 0, 1, 1.5]),
    st.sampled_from([None, 0.3]),
    st.sampled_from([None, "trivial", "unproductive"]),
)
def test_where_takes_the_thresholds_of_a_search(rows, min_confidence, lift_above, max_support, drop):
    wanted = {"min_confidence": min_confidence, "lift_above": lift_above, "max_support": max_support, "drop": drop}
    expected = miners.find_rules(rows, 0.1, max_len=3, **wanted).to_frame(frozensets=True)
    everything = miners.mine(rows, min_count=1).rules(0)
    for found in (everything, as_if_loaded(everything).where(data=rows)):
        pd.testing.assert_frame_equal(found.where(min_support=0.1, max_len=3, **wanted).to_frame(True), expected)


@pytest.mark.uncompiled
def test_the_correction_is_the_same_by_every_route():
    rows = [["a", "b"]] * 6 + [[f"x{i}" for i in range(12)]] * 3 + [["c"]] * 11
    wanted = {"consequent": "b", "significance": 0.05}
    routes = [miners.mine(rows, min_count=3).rules(0.5, **wanted)]
    routes += [miners.find_rules(rows, min_count=3, min_confidence=0.5, top=top, **wanted) for top in (None, 1)]
    for rules in routes:
        assert rules.measure("adjusted p value") == pytest.approx([14 / math.comb(20, 6)])
        assert rules.measure("itemwise p value") == pytest.approx([2 * 14 / math.comb(20, 6)])


def test_the_number_of_tests_does_not_depend_on_the_portions(monkeypatch):
    rows, wanted = naive.random_baskets(3, 60, [0.8] * 7 + [0.2] * 3), {"consequents_from": [7, 8, 9]}
    expected = miners.mine(rows, min_count=4).rules(0, **wanted).n_tests
    monkeypatch.setattr(constrained, "_SETS_PER_PORTION", 16)
    assert miners.find_rules(rows, min_count=4, min_confidence=0, top=1, **wanted).n_tests == expected


def test_an_idle_item_is_not_significant_on_either_side():
    random = np.random.default_rng(0)
    cells = pd.DataFrame(random.random((20_000, 30)) < 0.2).add_prefix("x")
    cells["event"] = (cells.x0 & cells.x1 & (random.random(len(cells)) < 0.5)) | (random.random(len(cells)) < 0.005)
    wanted = {
        "min_count": 5,
        "min_confidence": 0,
        "max_len": 4,
        "consequent_has": "event",
        "antecedent_has": ["x0", "x1"],
    }
    assert len(miners.find_rules(cells, **wanted, drop="unproductive").where(adjusted_p_value=(None, 0.05))) > 10
    (rule,) = miners.find_rules(cells, **wanted, significance=0.05)
    assert (rule.antecedent, rule.consequent) == ({"x0", "x1"}, {"event"})


@pytest.fixture(scope="module")
def rules():
    return miners.mine(SHOP, min_count=2).rules(0.2)


@pytest.mark.uncompiled
@pytest.mark.parametrize("criterion", [{"drop": "unproductive"}, {"significance": 0.9}, {"rarest_item_below": 0.3}])
def test_loaded_rules_ask_for_their_data(rules, criterion, tmp_path):
    datasets.write(rules, tmp_path / "rules.csv")
    loaded = datasets.read_rules(tmp_path / "rules.csv")
    with pytest.raises(miners.InputError, match="give data="):
        loaded.where(**criterion)
    with pytest.raises(miners.InputError, match="not counted in that data"):
        loaded.where(**criterion, data=[["jam"], *SHOP[1:]])
    assert 0 < len(expected := rules.where(min_confidence=0.3, **criterion)) < len(rules)
    assert loaded.where(min_confidence=0.3, **criterion, data=SHOP).digest() == expected.digest()


def test_a_label_wins_over_a_column_and_a_pattern():
    rules = miners.mine([["x", "pay", "pay=low", "A*", "AB", "age=[1, 2)", "age=?"]], min_count=1, max_len=2).rules(1)

    def consequents(name):
        return {item for rule in rules.where(consequent=name, antecedent_has="x") for item in rule.consequent}

    assert (consequents("pay"), consequents("A*"), consequents("A**")) == ({"pay"}, {"A*"}, {"A*", "AB"})
    assert (consequents("age"), consequents("age=[*")) == ({"age=[1, 2)", "age=?"}, {"age=[1, 2)"})
    with pytest.raises(miners.InputError, match=r"no rule holds 'Z\*'"):
        consequents("Z*")


@pytest.mark.parametrize("keyword", ["consequent", "antecedents_from", "consequent_has", "exclude"])
def test_an_iterator_names_what_its_list_does(keyword):
    rows, wanted = [["a", "b", "c", "d"]], {"min_confidence": 0}
    sets = miners.mine(rows, min_count=1)
    for find in (sets.rules, sets.rules(0).where, lambda **criteria: miners.find_rules(rows, 1, **criteria)):
        expected = find(**wanted, **{keyword: ["b", "c"]})
        assert len(expected)
        assert find(**wanted, **{keyword: map(str.lower, "BC")}).digest() == expected.digest()
    assert miners.explain_rule(rows, iter("ab"), iter("c"), consequent=iter("c")).reasons == []


def test_the_best_come_first_everywhere(rules):
    p_values = np.sort(rules.measure("p value"))
    found = [rules.top(3, "p value"), rules.with_statistics().sort("p_value")[:3], rules.where(top=3, by="p_value")]
    found.append(miners.find_rules(SHOP, min_count=2, min_confidence=0.2, top=3, by="p value"))
    assert all(list(each.measure("p value")) == list(p_values[:3]) for each in found)
    assert rules.top(1, "p value", ascending=False).measure("p value") == p_values[-1]
    adjusted = miners.find_rules(SHOP, min_count=2, min_confidence=0.2, top=3, by="adjusted p value")
    assert list(adjusted.measure("adjusted p value")) == sorted(rules.measure("adjusted p value"))[:3]


@pytest.mark.parametrize("column", ["lift", "count"])
def test_a_sorted_frames_mask_picks_its_own_rows(rules, column):
    result = rules if column == "lift" else miners.mine(SHOP, min_count=2)
    frame = result.to_frame()
    shuffled, limit = frame.sort_values(column), frame[column].median()
    expected = frame[frame[column] > limit].reset_index(drop=True)
    mask = shuffled[column] > limit
    for which in (mask, mask.astype("boolean"), mask.astype(object), sorted(shuffled[mask].index)):
        pd.testing.assert_frame_equal(result.select(which).to_frame(), expected)
    with pytest.raises(miners.InputError, match=r"frame\[mask\].index"):
        result.select(shuffled.head(3)[column] > limit)
    with pytest.raises(miners.InputError, match="index must be the row numbers"):
        result.select(mask.set_axis(mask.index + 1))


@pytest.mark.parametrize("column", ["lift", "count"])
def test_a_mask_that_has_lost_its_row_numbers_is_refused(rules, column):
    result = rules if column == "lift" else miners.mine(SHOP, min_count=2)
    frame = result.to_frame()
    limit = frame[column].median()
    for renumbered in (frame.sort_values(column, ignore_index=True), frame.sort_values(column).reset_index()):
        with pytest.raises(miners.InputError, match="new index"):
            result.select((renumbered[column] > limit) & (renumbered["support"] > 0))
    for kept in (frame.copy(), frame.assign(more=1), frame[[column]], frame.sort_values(column).sort_index()):
        for mask in (kept[column] > limit, kept[column].apply(lambda value: value > limit), ~(kept[column] <= limit)):
            assert list(result.select(mask)) == list(result.select(frame[column].to_numpy() > limit))


def test_the_mask_of_rules_in_another_order_is_refused(rules):
    with pytest.raises(miners.InputError, match="another order"):
        rules.select(rules.sort("lift").to_frame().lift > 2)
    assert len(rules.select(rules.evaluate(SHOP[:9]).to_frame()["count"] > 0)) == len(rules.where(exclude="milk"))


@pytest.mark.parametrize(
    "which", [[99], [-99], [True], [0.5], "ab", [[0]], None, {1}, slice("a"), slice(0, 1, 0), [2**70]]
)
def test_rows_that_do_not_exist_are_refused(rules, which):
    for result in (rules, miners.mine(SHOP, min_count=2)):
        with pytest.raises(miners.InputError):
            result.select(which)


@pytest.mark.uncompiled
def test_results_can_be_indexed_sliced_and_iterated(rules):
    listed, frame = list(rules), rules.to_frame(frozensets=True)
    assert [(rule.antecedent, rule.lift) for rule in listed] == list(zip(frame.antecedents, frame.lift, strict=True))
    assert (rules[-1], list(rules[1:7:2]), list(rules[::-1])) == (listed[-1], listed[1:7:2], listed[::-1])
    sets = miners.mine(SHOP, min_count=2)
    assert {each.items: each.count for each in sets} == sets.to_dict()
    assert (sets[0].items, sets[0].support, list(sets[2:4])) == ({"bread"}, 0.6, [sets[2], sets[-len(sets) + 3]])
    for result in (rules, sets):
        with pytest.raises(IndexError):
            result[len(result)]


@given(naive.baskets(5), naive.baskets(5))
def test_results_are_intersected_and_subtracted_by_their_labels(rows, other_rows):
    sets, others = miners.mine(rows, min_count=1), miners.mine(other_rows, min_count=1)
    for ours, theirs, as_dict in (
        (sets, others, miners.Itemsets.to_dict),
        (sets.rules(0.5), others.rules(0.5), naive.as_dict),
    ):
        shared = as_dict(theirs).keys()
        assert list(as_dict(ours & theirs).items()) == [pair for pair in as_dict(ours).items() if pair[0] in shared]
        assert list(as_dict(ours - theirs).items()) == [pair for pair in as_dict(ours).items() if pair[0] not in shared]


@given(repeated_rows, st.lists(st.sampled_from(NAMES), min_size=3, max_size=3), st.sampled_from(["frequent", "closed"]))
def test_itemsets_take_the_criteria_that_fit_them(rows, names, kind):
    sets, (first, second, third) = miners.mine(rows, min_count=1, kind=kind), map(naive_rules.members, names)
    tests = [
        ({"has": names[0], "exclude": names[1]}, lambda items, n: items & first and not items & second),
        (
            {"items_from": names[1:], "has": names[0]},
            lambda items, n: items & first and items <= first | second | third,
        ),
        ({"min_len": 2, "max_len": 3, "count": (2, 9)}, lambda items, n: 2 <= len(items) <= 3 and 2 <= n <= 9),
        ({"min_support": 0.25, "max_support": 0.5}, lambda items, n: len(rows) <= 4 * n < 2 * len(rows)),
        ({"rarest_item_below": 0.25}, lambda items, n: any(4 * naive.count(rows, [x]) < len(rows) for x in items)),
    ]
    for wanted, test in tests:
        assert sets.where(**wanted).to_dict() == {items: n for items, n in sets.to_dict().items() if test(items, n)}
    assert sorted(sets.where(top=2).counts) == sorted(sets.counts)[-2:]


def test_loaded_itemsets_ask_for_the_counts_of_their_items():
    pairs = miners.Itemsets.from_sets([["bread", "jam"], ["bread", "tea"]], [4, 2], n_rows=len(SHOP))
    with pytest.raises(miners.InputError, match="give data="):
        pairs.where(rarest_item_below=0.3)
    assert pairs.where(rarest_item_below=0.3, data=SHOP).to_dict() == {frozenset(["bread", "jam"]): 4}


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ({"consequent": "jam", "min_confidence": 0.9}, "3 rules fail only on confidence; the best has 0.571"),
        ({"consequent": "jam", "lift_above": 5}, "3 rules fail only on lift; the best has 2.14"),
        ({"where": {"count": (7.5, 20)}}, "16 rules fail only on count; the best has 7"),
        ({"consequent": "jam", "significance": 1e-6}, "only on significance; the best has a corrected p-value of 0.21"),
        (
            {"consequent": "jam", "antecedent_has": ["bread", "butter"], "drop": "trivial"},
            "1 rule fails only on being trivial",
        ),
        ({"consequent": "jam", "min_confidence": 0.9, "lift_above": 5}, "loosen more than one of confidence, lift"),
        ({"consequent": "jam", "antecedent_has": "milk"}, "that were asked for"),
    ],
)
def test_an_empty_result_names_the_threshold_that_emptied_it(wanted, reason):
    wanted, sets = {"min_confidence": 0} | wanted, miners.mine(SHOP, min_count=2)
    found = [miners.find_rules(SHOP, min_count=2, top=top, **wanted) for top in (None, 3)]
    for empty in [*found, sets.rules(**wanted), *sets.rule_batches(**wanted), sets.rules(0).where(**wanted)]:
        assert not len(empty)
        assert reason in repr(pickle.loads(pickle.dumps(empty)))
    assert sets.rules(0).why_empty is None


def test_the_reason_is_found_quickly_among_very_many_rules():
    empty = miners.mine([range(18), [0], [1]], min_count=1).rules(0, lift_above=3)
    assert empty.why_empty.startswith("at least ")
    assert "count of at least 9" in miners.find_rules(SHOP, min_count=9, min_confidence=0.5).why_empty


def test_signatures_spell_out_every_criterion(rules):
    assert RuleKeywords.__annotations__.keys() == KEYWORDS
    sets = miners.mine(SHOP, 0.5)
    searches = [miners.find_rules, miners.find_rule_batches, miners.rare_rules, miners.explain_rule]
    for function in [*searches, sets.rules, sets.count_rules, sets.rule_batches, rules.where]:
        assert inspect.signature(function).parameters.keys() > KEYWORDS
    with pytest.raises(TypeError, match="consequents"):
        sets.rules(0.5, consequents="tea")


junk = st.sampled_from(
    [None, 0, -1, 1, 2, 0.5, 2**70, math.nan, math.inf, True, "", "tea", "*", "lift", "trivial", b"x", (), [[]], [None],
     (1, 2), ("a", None), {}, {"lift": (1, None)}, {"lift": 2}, {3: 4}, np.array([1, 2]), np.array(1), object()]
)  # fmt: skip


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from([*sorted(KEYWORDS), "min_confidence", "threads"]), junk, min_size=1, max_size=2),
    junk,
)
def test_malformed_arguments_give_an_input_error(rules, criteria, other):
    sets, criteria = miners.mine(SHOP, min_count=2), {"min_confidence": 0.5} | criteria
    calls = [
        lambda: repr(miners.find_rules(SHOP, min_count=2, **criteria)),
        lambda: miners.rare_rules(SHOP, min_count=2, **{"max_support": 0.5} | criteria),
        lambda: list(miners.find_rule_batches(SHOP, min_count=2, **criteria)),
        lambda: miners.explain_rule(SHOP, other, "jam", **criteria),
        lambda: miners.explain_rule(SHOP, "bread", "jam", **criteria),
        lambda: sets.count_rules(**criteria),
        lambda: repr(rules.where(**criteria)),
        lambda: rules.where(lift=other),
        lambda: rules.where(data=other, max_len=other),
        lambda: rules.select(other),
        lambda: rules.top(other, criteria.get("by", "lift"), criteria.get("ascending")),
        lambda: rules.with_statistics(other),
        lambda: rules.evaluate(other),
        lambda: rules.recommend(SHOP, other, by=criteria.get("by", "lift")),
        lambda: sets.select(other),
        *(lambda name=name: sets.where(**{name: other}) for name in inspect.signature(sets.where).parameters),
        lambda: miners.Itemsets.from_sets([["a"]], other, n_rows=3),
        lambda: miners.Itemsets.from_sets(other, [1], n_rows=other),
        lambda: miners.Rules.from_sets([["a"]], [["b"]], [1], [other], [1], n_rows=other),
    ]
    for call in calls:
        try:
            call()
        except miners.InputError as error:
            assert str(error)
