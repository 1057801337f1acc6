from fractions import Fraction

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.rules import constrained, generate
from miners.rules.measures import COUNT_COLUMNS, MEASURES
from tests import naive

ITEMS = range(7)
# Each item is given a row of its own, so that any of them can be named.
rows_of_all_items = naive.baskets(len(ITEMS)).map(lambda rows: [*rows, *([item] for item in ITEMS)])
some_items = st.lists(st.sampled_from(ITEMS), min_size=1, max_size=6)
thresholds = st.fixed_dictionaries({"min_count": st.integers(1, 3), "max_len": st.sampled_from([None, None, 2, 3, 4])})
RANKINGS = [*COUNT_COLUMNS, *MEASURES]


@st.composite
def criteria(draw):
    first, second, *others = draw(st.permutations(ITEMS))
    choices = {
        "lift_above": st.sampled_from([0.8, 1, 1.5]),
        "max_support": st.sampled_from([0.25, 0.5]),
        "antecedents_from": some_items,
        "consequents_from": some_items,
        "antecedent_has": st.sampled_from([[first], [first, others[0]]]),
        "consequent_has": st.sampled_from([[second], [second, others[1]]]),
        "consequent": st.sampled_from([[second], [second, others[1]]]),
        "max_antecedent_len": st.integers(1, 3),
        "max_consequent_len": st.integers(1, 2),
        "drop": st.sampled_from(["trivial", "unproductive"]),
    }
    names = draw(st.sets(st.sampled_from(list(choices)), max_size=4))
    if "consequent" in names:
        names -= {"consequents_from", "consequent_has"}
    return {"min_confidence": draw(st.sampled_from([0, 0, 0.4, 0.75, 1]))} | {
        n: draw(choices[n]) for n in sorted(names)
    }


def is_redundant(rows, antecedent, consequent, drop):
    def confidence(items):
        return Fraction(naive.count(rows, items | consequent), naive.count(rows, items))

    if drop == "trivial":
        return any(naive.count(rows, antecedent - {item}) == naive.count(rows, antecedent) for item in antecedent)
    parts = {frozenset(), *naive.subsets(antecedent)} - {antecedent}
    return drop == "unproductive" and confidence(antecedent) <= max(map(confidence, parts))


def fits(side, allowed, required, max_len):
    within = allowed is None or side <= {*allowed, *(required or [])}
    return within and side >= set(required or []) and len(side) <= (max_len or len(side))


def naive_rules(rows, limits, wanted):
    wish = wanted.get
    sets = naive.frequent_sets(rows, **limits)
    found = naive.rules(rows, sets, wish("min_confidence"), wish("lift_above"), wish("max_support"))
    return {
        (left, right): counts
        for (left, right), counts in found.items()
        if fits(left, wish("antecedents_from"), wish("antecedent_has"), wish("max_antecedent_len"))
        and fits(right, wish("consequents_from"), wish("consequent_has"), wish("max_consequent_len"))
        and right == set(wish("consequent", right))
        and not is_redundant(rows, left, right, wish("drop"))
    }


def listed(rules):
    return list(naive.as_dict(rules).items())


def in_canonical_order(rows, expected):
    code = {label: code for code, label in enumerate(miners.Transactions.from_baskets(rows).labels)}

    def place(rule):
        left, right = rule[0]
        items = sorted(left | right, key=code.get, reverse=True)
        return len(items), [code[item] for item in items], [code[item] for item in items if item in right]

    return sorted(expected.items(), key=place)


@settings(max_examples=200)
@given(rows_of_all_items, thresholds, criteria())
def test_found_rules_agree_with_the_naive_twin(rows, limits, wanted):
    expected = naive_rules(rows, limits, wanted)
    assert listed(miners.find_rules(rows, **limits, **wanted)) == in_canonical_order(rows, expected)


@settings(max_examples=100)
@given(rows_of_all_items, criteria())
def test_itemsets_take_the_same_criteria(rows, wanted):
    sets, expected = miners.mine(rows, min_count=1), naive_rules(rows, {"min_count": 1}, wanted)
    assert listed(sets.rules(**wanted)) == in_canonical_order(rows, expected)
    assert sets.count_rules(**wanted) == len(expected)


@settings(max_examples=100)
@given(rows_of_all_items, thresholds, criteria(), st.sampled_from([0.2, 0.35, 0.5, 1]))
def test_rare_rules_agree_with_the_naive_twin(rows, limits, wanted, max_support):
    wanted |= {"max_support": max_support}
    expected = {
        (left, right): counts
        for (left, right), counts in naive_rules(rows, limits, wanted).items()
        if len(right) == 1 and Fraction(counts[2], len(rows)) < Fraction(str(max_support))
    }
    assert listed(miners.rare_rules(rows, **limits, **wanted)) == in_canonical_order(rows, expected)


@settings(max_examples=100)
@given(rows_of_all_items, thresholds, criteria(), st.integers(1, 12), st.data())
def test_the_top_in_small_batches_is_the_top_of_all(rows, limits, wanted, k, draws):
    by = draws.draw(st.sampled_from(["lift", "confidence", "support", "leverage"]) | st.sampled_from(RANKINGS))
    ranking = {"by": by, "ascending": draws.draw(st.sampled_from([False, False, True]))}
    expected = miners.find_rules(rows, **limits, **wanted).top(k, **ranking)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(constrained, "_SETS_PER_PORTION", draws.draw(st.sampled_from([4, 16, 1000])))
        patch.setattr(generate, "_RULES_PER_BLOCK", 23)
        found = miners.find_rules(rows, **limits, **wanted, top=k, **ranking)
    pd.testing.assert_frame_equal(found.to_frame(frozensets=True), expected.to_frame(frozensets=True))


@pytest.fixture(scope="module")
def larger():
    return miners.Transactions.from_baskets(naive.random_baskets(1, 9000, [0.9] * 3 + [0.5] * 7 + [0.03] * 20))


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "wanted",
    [
        {"consequent": 12},
        {"consequents_from": [0, 15, 20], "drop": "trivial"},
        {"antecedents_from": [3, 4, 11], "lift_above": 1},
        {"antecedent_has": 5, "max_consequent_len": 1, "drop": "unproductive"},
        {"top": 50},
        {"top": 5000, "by": "confidence"},
        {"top": 50, "by": "count", "consequents_from": range(10, 30), "where": {"lift": (1.2, None)}},
    ],
)
def test_searching_larger_data_equals_mining_it_all(larger, wanted, threads, monkeypatch):
    monkeypatch.setattr(constrained, "_SETS_PER_PORTION", 8000)
    sets, ranking = miners.mine(larger, min_count=6), {name: wanted[name] for name in wanted.keys() & {"by"}}
    expected = sets.rules(0.03, **{name: wanted[name] for name in wanted.keys() - {"top", "where"}})
    expected = expected.where(**wanted.get("where", {}))
    expected = (expected.top(wanted["top"], **ranking) if "top" in wanted else expected).to_arrow()
    assert len(expected)
    found = miners.find_rules(larger, min_count=6, min_confidence=0.03, threads=threads, **wanted)
    for rules in (found, sets.rules(0.03, threads=threads, **wanted)):
        table = rules.to_arrow()
        assert table.drop_columns(["antecedents", "consequents"]) == expected.drop_columns(
            ["antecedents", "consequents"]
        )
        assert table["consequents"][:200].to_pylist() == expected["consequents"][:200].to_pylist()


@settings(max_examples=100)
@given(rows_of_all_items, thresholds, criteria(), st.booleans(), st.data())
def test_a_rule_is_explained_away_exactly_if_it_is_not_found(rows, limits, wanted, rare, draws):
    wanted |= {"max_support": 0.4} if rare else {}
    found = naive.as_dict((miners.rare_rules if rare else miners.find_rules)(rows, **limits, **wanted))
    near_misses = list(naive.rules(rows, naive.frequent_sets(rows, 1, 4), 0)) or [({0}, {1})]
    for left, right in [*list(found)[-2:], *draws.draw(st.lists(st.sampled_from(near_misses), min_size=4, max_size=4))]:
        explanation = miners.explain_rule(rows, left, right, rare=rare, **limits, **wanted)
        assert (not explanation.reasons) == ((frozenset(left), frozenset(right)) in found), explanation
        holders = [number for number, row in enumerate(rows) if left <= set(row)]
        assert explanation.supporting_rows.tolist() == [row for row in holders if right <= set(rows[row])]
        assert explanation.contradicting_rows.tolist() == [row for row in holders if not right <= set(rows[row])]
        assert explanation.consequent_count == naive.count(rows, right)


def test_an_explanation_reads_as_text():
    rows = [["tea", "milk"], ["tea"], ["salt"]]
    text = str(miners.explain_rule(rows, "tea", "milk", min_count=2, min_confidence=0.6))
    for part in ("tea -> milk", "Contradicting rows: 1", "below the minimum of 2", "1/2, is below min_confidence 0.6"):
        assert part in text
    assert "its count, 0, is below" in str(miners.explain_rule(rows, ["tea", "salt"], "milk", drop="trivial"))
    with pytest.raises(miners.InputError, match="no item on both"):
        miners.explain_rule(rows, "tea", "tea")


@given(criteria(), st.integers(2, 7))
def test_the_number_of_tests_is_that_of_all_possible_rules(wanted, max_len):
    shape = {name: wanted[name] for name in wanted.keys() - {"lift_above", "max_support", "drop"}}
    possible = miners.find_rules([ITEMS], min_count=1, max_len=max_len, **shape)
    assert possible.n_tests == len(possible)


@pytest.mark.parametrize("in_one_pass", [0, 10**9])
def test_splitting_resumes_after_a_full_block(in_one_pass, monkeypatch):
    sets = miners.mine(naive.random_baskets(2, 40, [0.8] * 8), min_count=3)
    expected = listed(sets.rules(0.6, lift_above=1))
    monkeypatch.setattr(generate, "_RULES_PER_BLOCK", 5)
    monkeypatch.setattr(generate, "_RULES_IN_ONE_PASS", in_one_pass)
    assert (
        listed(sets.rules(0.6, lift_above=1))
        == listed(sets.rules(0.6, lift_above=1, where={"count": (1, None)}))
        == expected
        != []
    )


def test_an_item_may_be_allowed_on_both_sides():
    sides = {"antecedents_from": ["p", "q"], "consequents_from": ["q", "r"]}
    found = miners.find_rules([["p", "q", "r"]] * 2, min_count=1, min_confidence=0.5, **sides)
    expected = [("p", "q"), ("p", "r"), ("q", "r"), ("pq", "r"), ("p", "qr")]
    assert set(naive.as_dict(found)) == {(frozenset(left), frozenset(right)) for left, right in expected}


def test_a_target_is_found_where_all_itemsets_would_not_fit():
    rows = [list(range(60))] * 5 + [[0, 1, "rare"]] * 2
    assert len(miners.find_rules(rows, min_count=2, min_confidence=0.1, consequent="rare")) == 3
    assert len(miners.rare_rules(rows, min_count=2, min_confidence=0.1, max_support=0.3)) == 3
    with pytest.raises(miners.TooLargeError):
        miners.find_rules(rows, min_count=2, min_confidence=0.1)


@pytest.mark.parametrize(("by", "n_items"), [("count", 40), ("lift", 40), ("confidence", 40), ("jaccard", 13)])
def test_the_top_is_found_where_all_rules_would_not_fit(by, n_items):
    rows, wanted = [range(n_items), [0, 1], [0]], {"min_count": 1, "min_confidence": 0}
    with miners.configure(memory_budget="2MB"):
        with pytest.raises(miners.TooLargeError):
            miners.find_rules(rows, **wanted)
        best = miners.find_rules(rows, **wanted, top=5, by=by)
    assert listed(best) == listed(miners.find_rules(rows, **wanted, max_len=2).top(5, by))


def test_a_tuple_that_is_a_label_names_one_item():
    rows = [[("a", "b"), "a", "b", "c"]]
    assert miners.find_rules(rows, 1, min_confidence=1, consequent=("a", "b")).sides(0)[1] == [("a", "b")]
    assert set(miners.find_rules(rows, 1, min_confidence=1, consequent=["a", "b"]).sides(0)[1]) == {"a", "b"}


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ({"consequent": "mlik"}, "did you mean 'milk'"),
        ({"antecedent_has": "tea", "consequent": "tea"}, "both sides"),
        ({"consequent": "tea", "consequents_from": "milk"}, "whole consequent"),
        ({"top": 0}, "top must be"),
        ({"top": 1, "by": "lfit"}, "no measure"),
        ({"where": {"lfit": (1, None)}}, "no measure"),
        ({"drop": True}, "trivial or unproductive"),
        ({"max_antecedent_len": -1}, "max_antecedent_len"),
    ],
)
def test_bad_criteria_are_named(wanted, message):
    with pytest.raises(miners.InputError, match=message):
        miners.find_rules([["tea", "milk"]], min_count=1, min_confidence=0.5, **wanted)


def test_itemsets_pass_over_an_allowed_item_that_is_too_rare():
    sets = miners.mine([["tea", "milk"], ["tea", "milk", "salt"]], min_count=2)
    assert len(sets.rules(1, consequents_from=["milk", "salt"])) == 1
    with pytest.raises(miners.InputError, match="no itemset holds 'salt'"):
        sets.rules(1, consequent="salt")


@pytest.mark.parametrize("batch", [16, 1000])
@pytest.mark.parametrize("by", ["count", "lift", "confidence"])
def test_the_top_keeps_the_number_of_tests_of_the_whole_search(by, batch, monkeypatch):
    rows, wanted = naive.random_baskets(3, 60, [0.8] * 9), {"min_count": 4, "min_confidence": 0.5}
    everything = miners.find_rules(rows, **wanted)
    monkeypatch.setattr(constrained, "_SETS_PER_PORTION", batch)
    assert miners.find_rules(rows, **wanted, top=3, by=by).n_tests == everything.n_tests


def test_the_number_of_tests_errs_on_the_strict_side_where_itemsets_go_uncounted(monkeypatch):
    rows, wanted = naive.random_baskets(3, 60, [0.6] * 9), {"min_count": 6, "min_confidence": 0.5}
    everything = miners.find_rules(rows, **wanted)
    monkeypatch.setattr(constrained, "_SETS_MEASURED", 10)
    best = miners.find_rules(rows, **wanted, top=3)
    assert listed(best) == listed(everything.top(3))
    assert best.n_tests > everything.n_tests


@pytest.mark.parametrize("top", [1, 40, 5000])
@pytest.mark.parametrize("required", [{}, {"consequent": 0}])
def test_the_top_is_the_same_when_short_sets_come_first(top, required, monkeypatch):
    rows, wanted = naive.random_baskets(4, 50, [0.85] * 11), {"min_count": 3, "min_confidence": 0.9, **required}
    expected = listed(miners.find_rules(rows, **wanted).top(top))
    monkeypatch.setattr(constrained, "_SETS_PER_PORTION", 600)
    assert listed(miners.find_rules(rows, **wanted, top=top)) == expected


def test_an_explanation_takes_a_searchs_arguments_and_quotes_its_minimum():
    why = miners.explain_rule([["tea", "milk"]], "tea", "milk", min_count=500, threads=1)
    assert why.reasons == ["its count, 1, is below the minimum of 500"]


def test_ranges_written_as_text_are_refused():
    with pytest.raises(miners.InputError, match="where must map measures to ranges"):
        miners.find_rules([["tea", "milk"]], min_count=1, min_confidence=1, where="lift > 2")


def test_the_top_by_leverage_ends_on_dense_data_at_a_low_count(mirror):
    chess = datasets.load("chess")
    best = miners.find_rules(chess, min_count=5, min_confidence=0, top=10, by="leverage")
    assert listed(best) == listed(miners.mine(chess, 0.58).rules(0.9, top=10, by="leverage"))


@pytest.mark.parametrize("wanted", [{}, {"consequents_from": [0, 1]}])
def test_a_search_for_the_top_that_would_take_years_is_refused(wanted):
    rows = naive.random_baskets(0, 200, [0.9] * 70)
    with pytest.raises(miners.TooLargeError, match=r"would take about .* set max_len"):
        miners.find_rules(rows, min_count=5, min_confidence=0, top=10, by="jaccard", **wanted)
