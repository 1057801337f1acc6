"""Files for people: spreadsheets, and tables made from DataFrames."""

import csv
import json

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.core.itemset_array import ItemsetDtype
from miners.datasets.export import spreadsheet
from miners.errors import InputError, TooLargeError

TEMPTING = ["=1+1", "+a", "-b", "@c", "{=A1}", "007", "1e5", "mailto:a", "<r><t>x</t></r>", "<r>&</r>", "thé"]


def cells_of(file):
    return list(openpyxl.load_workbook(file).worksheets[0].iter_rows())


def test_a_sheet_of_rules(tmp_path):
    rules = miners.mine([["tea", "nuts, salted"]] * 2 + [["tea"], ["jam"]], min_count=2).rules(0.5).with_statistics()
    datasets.write(rules.sort("confidence"), tmp_path / "rules.xlsx")
    headings, best, other = cells_of(tmp_path / "rules.xlsx")
    names = [cell.value for cell in headings]
    assert names[:6] == ["antecedents", "consequents", "count", "support", "confidence", "lift"]
    assert sorted(names) == sorted(rules.to_frame())
    assert [cell.value for cell in best[:6]] == ['"nuts, salted"', "tea", 2, 0.5, 1, pytest.approx(4 / 3)]
    assert (best[names.index("conviction")].value, other[names.index("conviction")].value) == ("∞", 0.75 * 2)
    assert [cell.number_format[-1] for cell in best[2:6]] == ["0", "%", "%", "0"]
    book = openpyxl.load_workbook(tmp_path / "rules.xlsx")
    assert (book["Rules"].freeze_panes, book["Rules"].auto_filter.ref[:3]) == ("C2", "A1:")
    assert book["About"]["A1"].value == "2 rules, counted in 4 rows of data."


def test_items_are_plain_text(tmp_path):
    datasets.write(miners.mine([[label] for label in TEMPTING], min_count=1), tmp_path / "sets.xlsx")
    cells = [row[0] for row in cells_of(tmp_path / "sets.xlsx")[1:]]
    assert sorted(cell.value for cell in cells) == sorted(TEMPTING)
    assert {(cell.data_type, cell.quotePrefix, cell.hyperlink) for cell in cells} == {("s", True, None)}


def test_an_empty_sheet_has_its_headings(tmp_path):
    datasets.write(miners.mine([["p"], ["q"]], 0.9), tmp_path / "sets.xlsx")
    assert [[cell.value for cell in row] for row in cells_of(tmp_path / "sets.xlsx")] == [
        ["itemsets", "count", "support"]
    ]


@pytest.mark.parametrize("as_batches", [False, True])
def test_more_rows_than_excel_has_are_refused(tmp_path, as_batches):
    sets = miners.mine([range(20)], min_count=1)
    assert len(sets) == spreadsheet.MOST_ROWS
    content = [sets, sets.select([0])] if as_batches else miners.mine([range(21)], min_count=1)
    with pytest.raises(TooLargeError, match="Excel's limit of 1,048,575 rows"):
        datasets.write(content, tmp_path / "sets.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_cell_is_not_cut_short(tmp_path):
    with pytest.raises(TooLargeError, match="characters a cell"):
        datasets.write(miners.mine([["a" * 40_000]], 1.0), tmp_path / "sets.xlsx")
    assert not list(tmp_path.iterdir())


def test_a_frame_in_each_format(tmp_path):
    frame = pd.DataFrame(
        {
            "basket": [("x", 1), ("y", 2)],
            "item": ["=1+1", None],
            "antecedents": pd.Series([{"=a"}, {"b"}], dtype=ItemsetDtype()),
            "lift": [1.5, np.nan],
            "more": [{"c"}, set()],
        }
    ).set_index(pd.Index([2**60, 7], name="id"))
    names = ["id", "basket", "item", "antecedents", "lift", "more"]
    rows = [[2**60, "('x', 1)", "=1+1", ["=a"], 1.5, ["c"]], [7, "('y', 2)", None, ["b"], None, []]]
    for extension in ("csv", "jsonl", "parquet", "xlsx"):
        assert datasets.write(frame, tmp_path / f"out.{extension}") == 2
    records = [dict(zip(names, row, strict=True)) for row in rows]
    assert list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())) == records
    assert pq.read_table(tmp_path / "out.parquet").to_pylist() == records
    assert list(csv.reader((tmp_path / "out.csv").read_text().splitlines())) == [
        names,
        [str(2**60), "('x', 1)", "'=1+1", '["=a"]', "1.5", '["c"]'],
        ["7", "('y', 2)", "", '["b"]', "", "[]"],
    ]
    first = cells_of(tmp_path / "out.xlsx")[1]
    assert [cell.value for cell in first] == [str(2**60), "('x', 1)", "=1+1", "=a", 1.5, "c"]
    assert "f" not in {cell.data_type for cell in first}


@given(st.lists(st.tuples(st.text(), st.floats(allow_nan=False, allow_infinity=False), st.booleans()), min_size=1))
def test_any_cells_come_back(tmp_path, rows):
    frame = pd.DataFrame(rows, columns=["text", "support", "flag"])
    datasets.write(frame, tmp_path / "out.jsonl")
    assert [tuple(json.loads(line).values()) for line in (tmp_path / "out.jsonl").read_bytes().splitlines()] == rows
    datasets.write(frame, tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        for (text, number, _), (cell, written, _) in zip(rows, list(csv.reader(file))[1:], strict=True):
            assert cell in (text, "'" + text) and not cell.lstrip().startswith(tuple("=+-@"))
            assert float(written) == number


@pytest.mark.parametrize(
    "frame", [pd.DataFrame(), pd.DataFrame([[1, 2]], columns=["a", "a"]), pd.DataFrame({"a": [{}]})]
)
def test_frames_that_cannot_be_written(tmp_path, frame):
    with pytest.raises(InputError):
        datasets.write(frame, tmp_path / "out.csv")
