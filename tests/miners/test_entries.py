"""Whatever is handed to `Transactions`, the answer is right or an InputError. No kernel sees it unchecked."""

import pickle
import threading

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import miners
from miners import InputError, Transactions
from miners.inputs import objects
from miners.inputs.notes import DataWarning
from miners.inputs.questions import AmbiguousError
from tests.miners.test_table_and_long import counts, rows

pytestmark = pytest.mark.filterwarnings("ignore::miners.inputs.notes.DataWarning")

SCALARS = st.sampled_from([None, True, 0, 1, 2, -1, -(2**32) + 7, 2**31, 2**70, 0.5, np.nan, "", "a", "b", b"a"])
NESTED = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4) | st.tuples(inner, inner), max_leaves=10)
ODDITIES = [np.array(3), np.eye(2), np.ma.masked_equal([[0, 1]], 1), {"a": [1, 2]}, pa.array([[[1]]]), pa.scalar(1)]
ANYTHING = NESTED | st.sampled_from(
    [*ODDITIES, pd.DataFrame({"a": [1, None], "b": ["x", "y"]}), pd.Series([[1], None])]
)


def require_sound(data):
    """The constructor checks all that the kernels trust."""
    assert Transactions(data.offsets, data.items, data.labels, data.item_counts).digest() == data.digest()
    assert len(data.ids) == len(data)


@settings(max_examples=600)
@given(
    st.sampled_from(["from_baskets", "from_onehot", "from_table", "from_long", "take", "head"]),
    ANYTHING,
)
def test_any_argument_is_taken_or_refused(entry, argument):
    try:
        data = getattr(Transactions.from_baskets([["a"], ["a", "b"]]), entry)(argument)
    except InputError:
        return
    require_sound(data)


@settings(max_examples=400)
@given(st.data())
def test_any_options_of_a_frame_are_taken_or_refused(choose):
    frame = pd.DataFrame({"a": [1, 1, 2], "b": ["x", None, "y"], "c": [0.5, 1.5, np.inf]})
    entry, own = choose.draw(st.sampled_from([("from_table", ["bins", "missing", "like"]), ("from_long", ["item"])]))
    values = NESTED | st.dictionaries(st.sampled_from("abcd"), NESTED, max_size=2)
    options = choose.draw(
        st.dictionaries(st.sampled_from(["columns", "ignore", "transaction", *own]), values, max_size=2)
    )
    try:
        data = getattr(Transactions, entry)(frame, **options)
    except InputError:
        return
    require_sound(data)


@pytest.mark.uncompiled
@given(st.lists(st.lists(st.integers(-3, 3) | st.just(-(2**32) + 7_000_000), max_size=4), max_size=4), ANYTHING)
def test_codes_give_their_labels_or_are_refused(baskets, other):
    arguments = [np.cumsum([0, *map(len, baskets)]), [code for basket in baskets for code in basket], list("abcd")]
    assert rows(Transactions.from_codes(*arguments)) == [{"abcd"[code] for code in row if code >= 0} for row in baskets]
    for position in range(3):
        try:
            data = Transactions.from_codes(*arguments[:position], other, *arguments[position + 1 :])
        except InputError:
            continue
        require_sound(data)


def test_repeated_labels_are_refused():
    with pytest.raises(InputError, match="two items are named 'a'"):
        Transactions.from_codes([0, 2], [0, 1], ["a", "a"])


@pytest.mark.parametrize(
    "fields",
    [([0, 2], [1, 0], "ab", [1, 1]), ([0, 2], [0, 0], "a", [2]), ([0, 1], [0], "a", [9]), ([0, 1], [7], "a", [1])],
)
def test_the_constructor_refuses_what_is_not_canonical(fields):
    with pytest.raises(InputError):
        Transactions(*fields)


@pytest.mark.parametrize("picked", [[2], [-3], [True], [0.5], [[0]], np.array([2**63], np.uint64)])
def test_rows_that_are_not_there_are_refused(picked):
    with pytest.raises(InputError):
        Transactions.from_baskets([["a"], ["b"]]).take(picked)


def test_a_squeezed_row_of_one_item_is_a_basket():
    cells = np.ones((3000, 3), bool)
    cells[-1, 1:] = False
    assert counts(Transactions.from_baskets([np.argwhere(row).squeeze() for row in cells])) == {
        0: 3000,
        1: 2999,
        2: 2999,
    }


@pytest.mark.parametrize("shortened", ["baskets", "basket"])
def test_lists_that_shrink_while_they_are_read(shortened):
    class Shrinking:
        def __hash__(self):
            del (baskets if shortened == "baskets" else last)[1:]
            return 0

    baskets = [[Shrinking()], *[["a"]] * 1000, last := ["b"] * 1000]
    require_sound(data := Transactions.from_baskets(baskets))
    assert len(data) == len(baskets)


def test_a_list_that_another_thread_shortens():
    baskets = [{row % 7, 9} for row in range(200_000)]
    thread = threading.Thread(target=lambda: [baskets.pop() for _ in range(199_000)])
    thread.start()
    data = Transactions.from_baskets(baskets)
    thread.join()
    assert counts(data)[9] == len(data) >= 1000


@given(st.lists(st.lists(st.integers(-2, 2**40) | st.text("aé", max_size=30), max_size=5), max_size=6))
def test_the_plain_path_gives_the_same_data(baskets):
    expected = Transactions.from_baskets(list(map(set, baskets))).digest()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(objects, "can_read_in_place", lambda: False)
        assert Transactions.from_baskets(list(map(set, baskets))).digest() == expected


@pytest.mark.parametrize(("place", "shift"), [("_TUPLE_ITEMS_AT", -8), ("_LIST_ITEMS_AT", 8), ("_DIGITS_AT", -8)])
def test_another_layout_of_objects_is_noticed(monkeypatch, place, shift):
    assert objects.can_read_in_place.__wrapped__()
    monkeypatch.setattr(objects, place, getattr(objects, place) + shift)
    assert not objects.can_read_in_place.__wrapped__()


def test_masked_cells_are_missing():
    cells = np.ma.array([[1, 1], [1, 0]], mask=[[0, 1], [0, 0]])
    with pytest.raises(InputError, match=r"column 1 is masked in row 0.*filled"):
        miners.mine(cells, min_count=1)
    assert (
        rows(Transactions.from_baskets(cells + 5)) == rows(Transactions.from_baskets(list(cells + 5))) == [{6}, {5, 6}]
    )
    assert rows(Transactions.from_table(cells)) == [{"0=1"}, {"0=1", "1=0"}]
    assert rows(Transactions.from_codes([0, 2], cells[0] - [1, 0], "ab")) == [{"a"}]


def test_a_damaged_sparse_matrix_is_refused():
    matrix = sparse.csr_array(np.eye(2))
    matrix.indices[1] = 10**6
    with pytest.raises(InputError, match="damaged"):
        Transactions.from_onehot(matrix)


def test_zero_has_no_sign():
    assert counts(Transactions.from_baskets(pa.array([[0.0], [-0.0]]))) == {0.0: 2}
    for frame in (
        pa.table({"n": [1, 2], "x": [-0.0, 0.0]}),
        pd.DataFrame({"n": [1, 2], "x": [-0.0, 0.0]}).astype({"x": "double[pyarrow]"}),
    ):
        assert counts(Transactions.from_table(frame, columns="x")) == {"x=0": 2}
        assert counts(Transactions.from_long(frame)) == {0.0: 2}


@pytest.mark.parametrize(
    "flags",
    [
        [[1, 0, 1], [1, 1, 0]],
        [[True, False, True], [True, True, False]],
        [[1, 0], [1, 1]],
        [[True, False], [False, True]],
        [[1, 0], [0, 1]],
        [[True, True], [True, True]],
    ],
)
def test_lists_of_flags_are_asked_about(flags):
    with pytest.raises(InputError, match=r"may be one-hot.*from_onehot"):
        miners.mine(flags, min_count=1)
    assert rows(Transactions.from_onehot(flags)) == [set(np.flatnonzero(row)) for row in flags]
    assert rows(Transactions.from_baskets(list(map(set, flags)))) == list(map(set, flags))


@pytest.mark.parametrize(
    "flags", [[[1, 0, None], [1, 1, 0]], [["1", "0", "1"], ["1", "1", "0"]], [["True", "False"]] * 2]
)
def test_flags_with_gaps_or_as_text_are_asked_about(flags):
    with pytest.raises(InputError, match="may be one-hot"):
        miners.mine(flags, min_count=1)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_padded_frame_gives_the_labels_of_its_file(make):
    assert repr(Transactions.from_baskets(make({"a": [205, None], "b": [101, 205]})).labels) == "[205, 101]"
    assert counts(Transactions.from_baskets(make({"a": ["tea", "jam "], "b": [" jam", " "]}))) == {"jam": 2, "tea": 1}


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_with_a_column_of_lists_gets_a_way_out(make):
    with pytest.raises(InputError, match=r"column 'items' holds lists.*that column alone"):
        miners.mine(make({"items": [["a", "b"], ["a"]]}), min_count=1)


def test_a_lazy_frame_gets_a_way_out():
    with pytest.raises(InputError, match="collect"):
        miners.mine(pl.LazyFrame({"tea": [True]}), min_count=1)


def test_pairs_of_an_id_and_a_basket_are_asked_about():
    pairs = [("t1", ("a", "b")), ("t2", ("a",))]
    with pytest.raises(InputError, match=r"an ID and its items.*Series\(dict\(pairs\)\)"):
        miners.mine(pairs, min_count=1)
    data = Transactions.from_baskets(pd.Series(dict(pairs)))
    assert (counts(data), data.ids.tolist()) == ({"a": 2, "b": 1}, ["t1", "t2"])


@pytest.mark.parametrize("make", [pl.DataFrame, pa.table, pa.record_batch])
def test_polars_and_arrow_tables_are_as_pandas_frames(make):
    flags, long = {"tea": [True, True], "jam": [1, 0]}, {"order": [1, 1, 2], "item": [2**60 + 1, None, 5]}
    assert miners.mine(make(flags), min_count=1).to_dict() == miners.mine(pd.DataFrame(flags), min_count=1).to_dict()
    assert Transactions.from_table(make(flags)).digest() == Transactions.from_table(pd.DataFrame(flags)).digest()
    assert rows(Transactions.from_long(make(long))) == [{2**60 + 1}, {5}]
    assert rows(Transactions.from_baskets(make({"x": [["a", "b"], []]})["x"])) == [{"a", "b"}, set()]


def test_ids_are_kept_by_parts_and_by_pickling():
    frame = pd.DataFrame({"day": [1, 1, 2, 2], "till": ["a", "b", "a", "a"], "item": list("pqpq")})
    data = pickle.loads(pickle.dumps(Transactions.from_long(frame, transaction=["day", "till"])))
    assert data.ids.tolist() == [(1, "a"), (1, "b"), (2, "a")]
    assert (data.take([2, 0]).ids.tolist(), data.head(1).ids.tolist()) == ([(2, "a"), (1, "a")], [(1, "a")])
    assert Transactions.from_baskets([[1], [2], [3]]).take([False, True, True]).ids.tolist() == [1, 2]
    flags = pd.DataFrame({"p": [1, None, 0]}, index=["x", "y", "z"])
    assert Transactions.from_table(flags).take(flags.sort_values("p").p > 0).ids.tolist() == ["x"]
    assert Transactions.from_table(flags, missing="drop").ids.tolist() == ["x", "z"]
    assert Transactions.from_onehot(flags.fillna(0)).ids.tolist() == ["x", "y", "z"]


def test_a_table_like_another_has_its_bins_and_columns():
    training = Transactions.from_table({"age": range(100), "n": [1, 2] * 50, "x": "a"}, bins={"age": 2}, ignore="x")
    held_out = Transactions.from_table({"age": [1, 2, 99.5], "n": [1, 7, None], "x": "a"}, like=training.head(5))
    assert rows(held_out) == [{"age=(-inf, 50)", "n=1"}, {"age=(-inf, 50)", "n=7"}, {"age=[50, inf)"}]
    with pytest.raises(InputError, match="none of the columns 'age', 'n'"):
        Transactions.from_table({"y": [1]}, like=training)


def test_text_is_never_binned_unasked():
    codes = ["250.00", "401.9", "486", *(f"{414 + step}.01" for step in range(60))]
    for bins in None, 4:
        assert counts(Transactions.from_table({"dx": codes * 2}, bins=bins)) == {f"dx={code}": 2 for code in codes}


def test_many_whole_numbers_are_asked_about_once():
    frame = pd.DataFrame({"age": [*range(60)] * 2, "zip": [*range(100, 160)] * 2, "pay": [0.5, 1.5] * 60})
    with pytest.raises(AmbiguousError, match="'age', 'zip' may be measures or codes") as raised:
        Transactions.from_table(frame, bins={"pay": [1]})
    assert [Transactions.from_table(frame, **each.options).n_items for each in raised.value.choices] == [10, 122, 2]
    assert Transactions.from_table(frame, bins=False).n_items == 122


def test_a_long_frame_loses_its_returns_and_says_so():
    frame = pd.DataFrame({"order": [1, 1, 2], "item": ["a", "b", "a"], "Quantity": [1, 0, -1]})
    with pytest.warns(DataWarning, match="left out 2 rows with a 'Quantity' of 0 or less"):
        assert rows(Transactions.from_long(frame)) == [{"a"}]
    assert rows(Transactions.from_long(frame, ignore="Quantity")) == [{"a", "b"}, {"a"}]
