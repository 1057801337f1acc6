import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners import Transactions
from miners.errors import InputError

pytestmark = pytest.mark.filterwarnings("ignore::miners.inputs.notes.DataWarning")


def rows(data):
    return [set(basket) for basket in data.to_baskets()]


def counts(data):
    return dict(zip(data.labels, data.item_counts.tolist(), strict=True))


def test_one_value_in_two_columns_is_two_items():
    data = Transactions.from_table(pd.DataFrame({"fever": ["yes", "no"], "rash": ["no", "yes"]}))
    assert rows(data) == [{"fever=yes", "rash=no"}, {"fever=no", "rash=yes"}]


@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
@pytest.mark.parametrize(("missing", "last_rows"), [("absent", [{"n=2"}]), ("item", [{"n=2", "c=?"}]), ("drop", [])])
@pytest.mark.uncompiled
def test_meanings_of_missing(dtype, missing, last_rows):
    frame = pd.DataFrame({"c": pd.Series(["NA", None], dtype=dtype), "n": [1, 2]})
    assert rows(Transactions.from_table(frame, missing=missing)) == [{"c=NA", "n=1"}, *last_rows]


@pytest.mark.parametrize("dtype", ["float64", "float32", "Int64", "int64[pyarrow]"])
def test_a_gap_does_not_change_whole_numbers(dtype):
    assert rows(Transactions.from_table({"legs": pd.Series([4, None], dtype=dtype)})) == [{"legs=4"}, set()]


def test_only_fractions_are_binned_unasked():
    frame = pd.DataFrame({"code": range(12), "weight": np.arange(12) + 0.5, "flag": [True, False] * 6})
    found = counts(Transactions.from_table(frame))
    assert found["code=11"] == 1
    assert found["flag=True"] == 6
    weights = {label: count for label, count in found.items() if label.startswith("weight")}
    assert weights == {f"weight={name}": 3 for name in ["(-inf, 3.5)", "[3.5, 6.5)", "[6.5, 9.5)", "[9.5, inf)"]}


def test_a_bin_includes_its_lower_edge():
    data = Transactions.from_table({"age": [17, 18, 64, 65, None]}, bins={"Age": [18, 65]})
    assert rows(data) == [{"age=(-inf, 18)"}, {"age=[18, 65)"}, {"age=[18, 65)"}, {"age=[65, inf)"}, set()]


def test_a_common_number_of_bins_spares_categories_and_short_scales():
    frame = pd.DataFrame({"age": range(6), "zip": pd.Categorical(range(6)), "sex": [0, 1] * 3})
    assert rows(Transactions.from_table(frame, bins=2))[0] == {"age=(-inf, 3)", "zip=0", "sex=0"}


@given(st.lists(st.integers(-5, 30), min_size=1, max_size=40), st.integers(2, 6))
def test_every_number_lies_in_its_bin(numbers, n_bins):
    data = Transactions.from_table({"x": numbers}, bins={"x": n_bins})
    assert data.n_items <= n_bins
    for number, (label,) in zip(numbers, data.to_baskets(), strict=True):
        low, high = map(float, label[3:-1].split(","))
        assert low <= number < high


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"missing": "zero"}, "absent, item, drop"),
        ({"bins": 1}, "from 2 up"),
        ({"bins": [1, 2]}, "need their column"),
        ({"bins": {"n": [2, 1]}}, "rising edges"),
        ({"bins": {"c": 2}}, "'c' cannot be binned"),
        ({"ignore": "x"}, "no column 'x'; the columns are 'c', 'n'"),
    ],
)
def test_bad_table_options(options, message):
    with pytest.raises(InputError, match=message):
        Transactions.from_table({"c": ["a", "b"], "n": [1, 2]}, **options)


def test_columns_of_one_name_or_of_lists_are_refused():
    with pytest.raises(InputError, match="more than one column 'a'"):
        Transactions.from_table(pd.DataFrame([[1, 2]], columns=["a", "a"]))
    with pytest.raises(InputError, match="'a' holds lists"):
        Transactions.from_table({"a": [[1], [2]]})


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("ab"), st.sampled_from([1, "x", (2, 3), None]))))
@pytest.mark.uncompiled
def test_long_rows_are_grouped_as_a_dict_would(entries):
    expected = {}
    for day, shop, item in entries:
        expected.setdefault((day, shop), set()).update({item} - {None})
    frame = pd.DataFrame(entries, columns=["day", "shop", "what"], dtype=object)
    assert rows(Transactions.from_long(frame, transaction=["day", "shop"], item="what")) == list(expected.values())


@pytest.mark.parametrize(
    "frame",
    [
        {"who": [7, 7, 8], "what": [1, 2, 1]},
        {"Product": [1, 2, 1], "price": [3, 3, 3], "Order ID": [7, 7, 8]},
        {"what": [1, 2, 1], "invoice": pd.Categorical([7, 7, 8], categories=[6, 7, 8])},
    ],
)
def test_long_columns_are_found_where_there_is_no_doubt(frame):
    assert rows(Transactions.from_long(frame)) == [{1, 2}, {1}]


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        ({"a": [1], "b": [1], "item": [1]}, "which column holds the transaction"),
        ({"order": [1], "sku": [1], "description": [1]}, "which column holds the item"),
        ({"order": [1, None], "item": [1, 2]}, "row 2 has no value in the transaction column 'order'"),
        ({"order": ["1", "N/A"], "item": [1, 2]}, "row 2 has no value"),
    ],
)
def test_unclear_long_frames(frame, message):
    with pytest.raises(InputError, match=message):
        Transactions.from_long(frame)
