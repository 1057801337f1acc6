"""Frames of itemsets and rules in everyday pandas. The twin is a frame of plain frozensets, or Python's own sets."""

import io
import json
import operator
import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.core import frames
from miners.core.itemset_array import ItemsetDtype

SHOP = [["yogurt", "curd", "thé"]] * 2 + [["curd", "nuts, salted"], ["yogurt", "curd"], ["thé"]]

words = st.sampled_from(["", "a", "a\0", "a\1", "ab", "b", "é"])
numbers = st.sampled_from([-2.5, -1, 0, -0.0, 1, 1.0, 2**53, 2**53 + 1, float("inf")])
anything = words | numbers | st.sampled_from([("a", 1), b"a", frozenset("ab"), "1", 10**400])


def columns(labels, **sizes):
    return st.lists(st.frozensets(labels, max_size=3) | st.none(), **sizes)


def series(cells):
    return pd.Series(cells, dtype=ItemsetDtype())


def plain(column):
    return [cell if isinstance(cell, frozenset) else None for cell in column]


@pytest.fixture(scope="module")
def sets():
    return miners.mine(SHOP, min_count=1)


@pytest.fixture
def rules(sets):
    return sets.rules(0.1).to_frame()


@pytest.mark.uncompiled
def test_the_offsets_of_sets_that_come_by_length():
    offsets = np.empty(6, np.int32)
    frames.fill_offsets(np.array([2, 0, 3]), offsets)
    assert offsets.tolist() == [0, 1, 2, 5, 8, 11]


def test_cells_are_the_frozensets_of_the_result(sets):
    frame = sets.to_frame()
    assert frame["itemsets"].dtype == "itemset"
    assert dict(zip(frame["itemsets"], frame["count"], strict=True)) == sets.to_dict()
    assert {type(cell) for cell in sets.to_frame(frozensets=True)["itemsets"]} == {frozenset}
    assert "{curd, thé, yogurt}" in repr(frame)


@given(columns(anything))
def test_grouping(cells):
    column, present = series(cells), [cell for cell in cells if cell is not None]
    assert plain(column) == cells
    assert plain(column.drop_duplicates()) == plain(column.unique()) == list(dict.fromkeys(cells))
    assert column.value_counts().to_dict() == column.groupby(column).size().to_dict() == Counter(present)
    assert plain(pickle.loads(pickle.dumps(column[::2]))) == cells[::2]


@given(columns(words) | columns(numbers))
def test_sorting_goes_by_length_and_then_by_labels(cells):
    expected = sorted((cell for cell in cells if cell is not None), key=lambda cell: (len(cell), sorted(cell)))
    assert plain(series(cells).sort_values().dropna()) == expected
    if expected:
        assert (series(cells).min(), series(cells).max()) == (expected[0], expected[-1])
        frame = pd.DataFrame({"sets": series(cells).dropna()})
        assert plain(frame.merge(frame.drop_duplicates(), how="outer")["sets"]) == expected


@pytest.mark.parametrize("n_labels", [255, 256, 70_000])
def test_sorting_among_many_labels(n_labels):
    pairs = np.random.default_rng(0).integers(n_labels, size=(2000, 2)).tolist()
    cells = [frozenset(range(n_labels)), *map(frozenset, pairs)]
    assert list(series(cells).sort_values()) == sorted(cells, key=lambda cell: (len(cell), sorted(cell)))


def test_labels_with_one_text_are_not_saved_as_one():
    with pytest.raises(miners.InputError, match="same text"):
        series([{1, "1"}]).to_frame("sets").to_parquet()


@given(columns(anything), columns(anything))
def test_merging_columns_with_labels_of_their_own(left, right):
    frames = [pd.DataFrame({"sets": series(cells), "row": range(len(cells))}) for cells in (left, right)]
    merged = frames[0].merge(frames[1], on="sets")
    expected = [(i, j) for i, a in enumerate(left) for j, b in enumerate(right) if a == b]
    assert sorted(zip(merged["row_x"], merged["row_y"], strict=True)) == expected
    assert list(series(left).isin(series(right))) == [cell in right for cell in left]
    assert plain(pd.concat([series(left), series(right)])) == left + right


@pytest.mark.parametrize("compare", [operator.eq, operator.lt, operator.le, operator.gt, operator.ge])
@given(columns(anything, min_size=4, max_size=4), columns(anything, min_size=4, max_size=4), st.sets(anything))
def test_comparisons(compare, left, right, one):
    assert list(compare(series(left), one)) == [cell is not None and compare(cell, one) for cell in left]
    for other in (right, left):
        expected = [None not in (a, b) and compare(a, b) for a, b in zip(left, other, strict=True)]
        assert list(compare(series(left), series(other))) == expected
        assert list(series(left) != series(other)) == list(~(series(left) == series(other)))


@pytest.mark.parametrize(
    "idiom",
    [
        lambda frame: frame[frame["antecedents"] == {"curd", "thé"}].index,
        lambda frame: frame[frame["antecedents"] >= {"curd"}].index,
        lambda frame: frame[frame["consequents"] != frozenset(["curd"])].index,
        lambda frame: frame[frame["antecedents"].isin([frozenset(["thé"])])].index,
        lambda frame: frame["antecedents"].apply(len),
        lambda frame: frame["antecedents"].apply(lambda cell: "thé" in cell),
        lambda frame: frame["antecedents"].apply(lambda cell: ", ".join(sorted(cell))),
        lambda frame: frame["antecedents"].apply(sorted),
        lambda frame: frame["antecedents"].apply(set),
        lambda frame: frame["antecedents"] - frame["consequents"],
        lambda frame: frame["antecedents"].astype(str).str.contains("thé"),
        lambda frame: frame.apply(lambda rule: rule["antecedents"] | rule["consequents"], axis=1),
        lambda frame: sorted(frame.explode("antecedents")[["antecedents", "count"]].values.tolist()),
        lambda frame: frame.groupby(["antecedents", "count"], sort=False)["lift"].max().items(),
        lambda frame: frame.groupby("count")["antecedents"].first(),
        lambda frame: frame.groupby("count")["antecedents"].agg(list),
        lambda frame: frame.groupby("count")["antecedents"].nunique(),
        lambda frame: frame.drop_duplicates(["consequents", "count"]).index,
        lambda frame: frame.merge(
            frame, left_on=["antecedents", "consequents"], right_on=["consequents", "antecedents"]
        )["lift_y"],
        lambda frame: frame.merge(frame.astype({"antecedents": object}), on="antecedents")["lift_y"],
        lambda frame: [
            frame.pivot(index="antecedents", columns="consequents", values="lift").stack().dropna().to_dict()
        ],
        lambda frame: frame.set_index("consequents").loc[[frozenset(["nuts, salted"])], "lift"],
        lambda frame: [sorted(rule["antecedents"]) for rule in json.loads(frame.to_json(orient="records"))],
        lambda frame: frame["antecedents"].describe()[["count", "unique", "freq"]],
    ],
)
def test_idioms_give_what_they_give_on_plain_frozensets(sets, rules, idiom):
    expected = list(idiom(sets.rules(0.1).to_frame(frozensets=True)))
    assert expected
    assert list(idiom(rules)) == expected


def test_mlxtend_makes_our_rules_from_our_frame(sets, rules):
    theirs = pytest.importorskip("mlxtend.frequent_patterns").association_rules(sets.to_frame(), min_threshold=0.1)
    merged = rules.merge(theirs, on=["antecedents", "consequents"])
    assert len(merged) == len(rules) == len(theirs)
    np.testing.assert_allclose(merged["lift_x"], merged["lift_y"])


def test_assigning_changes_neither_the_result_nor_other_frames(sets):
    found = sets.rules(0.1)
    digest, frame = found.digest(), found.to_frame()
    before = frame.copy(deep=False)
    frame.at[0, "antecedents"] = frozenset(["new"])
    assert frame["antecedents"][0] == {"new"} != before["antecedents"][0]
    assert found.digest() == digest


def test_csv(tmp_path, sets, rules):
    assert '"[""curd"", ""nuts, salted""]"' in sets.to_frame().to_csv()
    rules.to_csv(tmp_path / "rules.csv")
    back = pd.read_csv(tmp_path / "rules.csv", dtype=dict.fromkeys(["antecedents", "consequents"], "itemset"))
    pd.testing.assert_frame_equal(back[rules.columns], rules)
    assert datasets.read_rules(tmp_path / "rules.csv").digest() == sets.rules(0.1).digest()


@given(columns(words) | columns(st.integers(-3, 3)))
def test_parquet_gives_the_column_back(cells):
    frame = pd.DataFrame({"sets": series(cells)})
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(frame.to_parquet(row_group_size=3))), frame)


def test_parquet_opens_without_this_package(tmp_path, sets, rules):
    rules.sort_values("lift").to_parquet(tmp_path / "rules.parquet")
    script = (
        "import json, sys, pandas; frame = pandas.read_parquet('rules.parquet').sort_index();"
        "assert 'miners' not in sys.modules; print(json.dumps([sorted(cell) for cell in frame['antecedents']]))"
    )
    printed = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=True).stdout
    assert json.loads(printed) == list(map(sorted, rules["antecedents"]))
    assert datasets.read_rules(tmp_path / "rules.parquet").digest() == sets.rules(0.1).digest()


def test_no_cell_is_made_for_grouping_sorting_or_merging(rules, monkeypatch):
    monkeypatch.setattr("miners.core.frames.python_cells", lambda *_: pytest.fail("cells were made"))
    sides = ["antecedents", "consequents"]
    assert (
        len(rules.merge(rules, on=sides)) == len(rules.sort_values("antecedents").drop_duplicates(sides)) == len(rules)
    )
    assert rules.groupby("consequents").size().sum() == len(rules) > len(rules.drop_duplicates("consequents"))
    assert (rules["antecedents"].map(len) >= (rules["antecedents"] >= {"curd"})).all()


@pytest.mark.parametrize("cell", ["tea", 7, {"tea": 1}, [["tea"]]])
def test_what_is_no_set_is_refused(cell):
    with pytest.raises(TypeError):
        series([cell])


def test_a_label_in_place_of_a_set_gets_a_hint(rules):
    with pytest.raises(TypeError, match=r"such as \{'curd'\}"):
        rules["antecedents"].ge("curd")
