import pickle
import subprocess
import sys
from collections import Counter

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import miners
from miners import InputError, Transactions
from tests import naive


def as_sets(data):
    return [set(row) for row in data.to_baskets()]


@given(st.lists(st.lists(st.integers(-3, 400), max_size=300), max_size=12))
@pytest.mark.uncompiled
def test_rows_are_sorted_sets_in_codes_of_falling_count(rows):
    rows = [*rows, list(range(len(rows) * 30, 0, -1))]  # long enough for every way of sorting a row
    data = Transactions.from_baskets(rows)
    counts = Counter(item for row in rows for item in set(row))
    assert data.labels == sorted(counts, key=lambda item: (-counts[item], item))
    assert data.item_counts.tolist() == [counts[item] for item in data.labels]
    assert data.to_baskets() == [sorted(set(row), key=data.labels.index) for row in rows]


BASKET_FORMS = {
    "tuples": lambda rows: tuple(map(tuple, rows)),
    "sets": lambda rows: list(map(set, rows)),
    "generators": lambda rows: (iter(row) for row in rows),
    "arrays": lambda rows: [np.array(row, int) for row in rows],
    "series": pd.Series,
    "arrow": pa.array,
    "arrow chunks": lambda rows: pa.chunked_array([rows[:3], rows[3:]]),
    "arrow series": lambda rows: pd.Series(rows, dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
    "padded frame": lambda rows: pd.DataFrame([row + [None] * (6 - len(row)) for row in rows], dtype=object),
}


@pytest.mark.parametrize("form", BASKET_FORMS)
@pytest.mark.uncompiled
def test_every_form_of_baskets_gives_the_same_data(form):
    rows = naive.random_baskets(0, 40, [0.4] * 6)
    assert Transactions.from_baskets(BASKET_FORMS[form](rows)).digest() == Transactions.from_baskets(rows).digest()


ONEHOT_FORMS = {
    "row-major": np.ascontiguousarray,
    "column-major": np.asfortranarray,
    "strided": lambda cells: np.repeat(cells, 2, axis=1)[:, ::2],
    "floats": lambda cells: cells.astype(float),
    "frame": pd.DataFrame,
    "nullable": lambda cells: pd.DataFrame(cells).astype("boolean"),
    "arrow-backed": lambda cells: pd.DataFrame(cells).astype("bool[pyarrow]"),
    "categorical": lambda cells: pd.DataFrame(cells).astype("category"),
    "mixed": lambda cells: pd.DataFrame(cells).astype({0: int, 1: object, 2: "Int8"}),
    "sparse frame": lambda cells: pd.DataFrame(cells).astype(pd.SparseDtype(bool, False)),
    "sparse frame of absences": lambda cells: pd.DataFrame(cells).astype(pd.SparseDtype(bool, True)),
    "csr": sparse.csr_array,
    "coo": lambda cells: sparse.coo_matrix(cells.astype(int)),
}


@pytest.mark.parametrize("form", ONEHOT_FORMS)
@pytest.mark.parametrize("n_rows", [0, 1, 63, 64, 130])
@pytest.mark.uncompiled
def test_every_form_of_one_hot_gives_the_same_data(form, n_rows):
    cells = np.random.default_rng(0).random((n_rows, 70)) < 0.05
    rows = [np.flatnonzero(row).tolist() for row in cells]
    assert Transactions.from_onehot(ONEHOT_FORMS[form](cells)).digest() == Transactions.from_baskets(rows).digest()
    assert miners.mine(ONEHOT_FORMS[form](cells), min_count=2).to_dict() == naive.frequent_sets(rows, 2)


def test_input_that_spans_several_tasks():
    cells = np.random.default_rng(1).random((30_001, 300)) < 0.05
    expected = Transactions.from_baskets([np.flatnonzero(row).tolist() for row in cells])
    assert np.array_equal(expected.to_onehot().sort_index(axis=1), cells)
    assert Transactions.from_onehot(cells).digest() == expected.digest()
    assert Transactions.from_onehot(np.asfortranarray(cells)).digest() == expected.digest()


@pytest.mark.parametrize("form", [pd.DataFrame, lambda cells: pd.DataFrame(cells).astype(pd.SparseDtype(float, 0))])
def test_one_hot_cells_other_than_zero_and_one_name_their_column(form):
    with pytest.raises(InputError, match=r"'p' holds '3"):
        Transactions.from_onehot(form({"o": [1, 0, 0, 0], "p": [3, 0, 0, 0]}))
    with pytest.raises(InputError, match=r"'p' has a missing value in row 2.*fillna"):
        Transactions.from_onehot(form({"o": [1, 0, 0, 0], "p": [1, 1, np.nan, 0]}))


def test_frames_that_are_not_one_hot_get_a_way_out():
    with pytest.raises(InputError, match=r"'p' has a missing value"):
        miners.mine(pd.DataFrame({"p": pd.array([True, None])}), 0.5)
    with pytest.raises(InputError, match=r"'fever' holds 'yes'.*from_table"):
        miners.mine(pd.DataFrame({"fever": ["yes", "no"]}), 0.5)
    with pytest.raises(InputError, match="two one-hot columns are named 'p'"):
        miners.mine(pd.DataFrame([[1, 0]], columns=["p", "p"]), 0.5)


@pytest.mark.parametrize("padding", [None, float("nan"), "", pd.NA, pd.NaT])
def test_padding_is_no_item(padding):
    assert as_sets(Transactions.from_baskets([["p", padding], [padding], ["p", "q"]])) == [{"p"}, set(), {"p", "q"}]


@pytest.mark.parametrize(
    "labels",
    [[1, "1", 2.5], [("a", 1), ("b", 2)], [frozenset("ab"), "c"], [2**70, -1], [b"a", b"b"], [0.5, 1.5], ["é", "007"]],
)
def test_labels_come_back_as_given(labels):
    sets = miners.mine([labels], min_count=1)
    for cell in (sets.to_frame()["itemsets"].iloc[-1], sets.to_frame(frozensets=True)["itemsets"].iloc[-1]):
        assert {(type(label), label) for label in cell} == {(type(label), label) for label in labels}


@pytest.mark.parametrize(
    ("baskets", "message"),
    [
        (["tea", "milk"], "basket 0 must be a list"),
        ([["tea"], 3], "basket 1 must be a list"),
        ([{"tea": 0}], "basket 0 must be a list"),
        ([["tea"], [["milk"]]], "basket 1 holds an item that is not hashable"),
        ("baskets.csv", "datasets.read"),
    ],
)
def test_what_is_not_baskets_is_refused(baskets, message):
    with pytest.raises(InputError, match=message):
        miners.mine(baskets, 0.5)


def test_codes_without_labels_are_refused():
    with pytest.raises(InputError, match="code 2 has no label"):
        Transactions.from_codes(np.array([0, 1]), np.array([2]), ["a"])
    with pytest.raises(InputError, match="offsets"):
        Transactions.from_codes(np.array([0, 5]), np.array([0]), ["a"])


def test_parts_of_the_data_and_pickling():
    data = pickle.loads(pickle.dumps(Transactions.from_baskets([["a"], ["b", "c"], [], ["c"]])))
    assert as_sets(data.take([3, 1])) == [{"c"}, {"b", "c"}]
    assert as_sets(data.take([False, True, False, True])) == [{"b", "c"}, {"c"}]
    assert (len(data.head(-1)), len(data.take([]))) == (3, 0)
    assert (as_sets(data.head(1)), data.head(1).labels) == ([{"a"}], ["a"])


def test_the_order_does_not_depend_on_the_hash_seed():
    code = "import miners; print(miners.mine([set('abcdef'), {frozenset('xyz'), frozenset('uvw')}], 0.5).to_arrow())"
    runs = [subprocess.check_output([sys.executable, "-c", code], env={"PYTHONHASHSEED": seed}) for seed in "12"]
    assert runs[0] == runs[1]


def test_writing_to_a_frame_leaves_the_result_alone():
    sets = miners.mine([["a"]], min_count=1)
    frame = sets.to_frame()
    frame.loc[0, "count"] = 9
    assert sets.to_dict() == {frozenset("a"): 1}


@given(st.lists(st.lists(st.text("a\0é\ud800", max_size=26) | st.integers(-2, 2**64), max_size=5), max_size=8))
def test_labels_that_nearly_agree_are_told_apart(rows):
    rows = [*rows, ["x" * 22 + "a", "x" * 22 + "é", "x" * 22 + "\x01", "x" * 22 + "A"]] * 8
    rows += [["x" * before + "y" + "x" * after for before in range(0, 51, 7)] for after in range(9)] * 2
    assert as_sets(Transactions.from_baskets(rows)) == [set(row) - {""} for row in rows]
