"""Whatever one argument of an entry for rules is, the answer is a result that can be used or an error of ours."""

import contextlib
import functools
import inspect
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners

pytestmark = pytest.mark.contract

ROWS = [["a", "b", "c"], ["a", "b"], ["a", "c"], ["b"], ["d"]]
ODD_SCALARS = [
    *(None, True, False, -1, 0, 1, 2, 2**31, 2**70, -(2**70), np.int8(1), np.uint64(2)),
    *(0.5, 1.5, -0.5, 1e-320, 1e300, np.nan, np.inf, np.float32(0.5), Fraction(1, 3), Decimal("0.5"), Decimal("nan")),
    *(
        "",
        "a",
        "z",
        "*",
        "[",
        "2",
        "lift",
        "p value",
        "adjusted p value",
        "itemwise p value",
        "trivial",
        b"a",
        1j,
        pd.NA,
    ),
]
ODD_COLLECTIONS = [[], (), {}, {"a"}, np.array([1, 2]), np.array(["a"]), np.array(1), pd.Series(["a", "b"]), object()]
scalars = st.sampled_from(ODD_SCALARS)
odd_values = st.one_of(
    scalars,
    st.sampled_from(ODD_COLLECTIONS),
    st.lists(scalars | st.lists(scalars, max_size=2), max_size=2),
    st.tuples(scalars, scalars),
    st.dictionaries(st.sampled_from(["lift", "count", "odds ratio", "z", 1]), st.tuples(scalars, scalars), max_size=1),
)


def sets():
    return miners.mine(ROWS, min_count=1)


def rules():
    return sets().rules(0)


SEARCH = {"data": ROWS, "min_count": 1, "min_confidence": 0}
ENTRIES = {  # each with arguments that it accepts
    "find_rules": lambda: (miners.find_rules, SEARCH),
    "find_rules, top": lambda: (miners.find_rules, SEARCH | {"top": 2}),
    "find_rule_batches": lambda: (miners.find_rule_batches, SEARCH),
    "rare_rules": lambda: (miners.rare_rules, SEARCH | {"max_support": 0.5}),
    "explain_rule": lambda: (functools.partial(miners.explain_rule, ROWS, "a", "b"), {"min_count": 1}),
    "explain_rule, sides": lambda: (lambda left="a", right="b": miners.explain_rule(ROWS, left, right), {}),
    "Itemsets.rules": lambda: (sets().rules, {"min_confidence": 0}),
    "Itemsets.count_rules": lambda: (sets().count_rules, {"min_confidence": 0}),
    "Itemsets.where": lambda: (sets().where, {}),
    "Itemsets.select": lambda: (sets().select, {"which": [0]}),
    "Itemsets.from_sets": lambda: (miners.Itemsets.from_sets, {"sets": [["a"]], "counts": [1], "n_rows": 2}),
    "Rules.where": lambda: (rules().where, {}),
    "Rules.select": lambda: (rules().select, {"which": [0]}),
    "Rules.top": lambda: (rules().top, {"k": 2}),
    "Rules.measure": lambda: (rules().measure, {"name": "lift"}),
    "Rules.with_statistics": lambda: (rules().with_statistics, {}),
    "Rules.evaluate": lambda: (rules().evaluate, {"data": ROWS}),
    "Rules.recommend": lambda: (rules().recommend, {"baskets": ROWS}),
    "Rules.from_sets": lambda: (
        miners.Rules.from_sets,
        {"antecedents": [["a"]], "consequents": [["b"]], "n_rows": 4}
        | {"counts": [1], "antecedent_counts": [2], "consequent_counts": [2]},
    ),
    "Transactions.describe": lambda: (miners.Transactions.from_baskets(ROWS).describe, {}),
}


def keywords_of(function):
    parameters = inspect.signature(function).parameters.values()
    return [each.name for each in parameters if each.kind != each.VAR_KEYWORD and each.name not in ("check", "rare")]


def use(result):
    for part in result if hasattr(result, "__next__") else [result]:
        assert repr(part)
        if isinstance(part, miners.Rules | miners.Itemsets):
            assert len(part.to_frame()) == len(part)


@pytest.mark.parametrize("entry", ENTRIES)
@given(st.data(), odd_values)
def test_an_odd_argument_gives_a_result_or_an_input_error(entry, draws, value):
    function, arguments = ENTRIES[entry]()
    keyword = draws.draw(st.sampled_from(keywords_of(function)))
    with contextlib.suppress(miners.InputError):
        use(function(**arguments | {keyword: value}))


@pytest.mark.parametrize("entry", ENTRIES)
def test_the_usual_arguments_are_accepted(entry):
    function, arguments = ENTRIES[entry]()
    use(function(**arguments))
