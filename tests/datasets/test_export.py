import csv
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.datasets.export import parquet, text
from miners.datasets.files import atomic_write
from miners.errors import InputError
from miners.rules.measures import MEASURES

FORMATS = [".csv", ".jsonl", ".parquet"]
AWKWARD = ["nuts, salted", "thé", "007", "=1+1"]
LABELS = {
    "awkward": AWKWARD,
    "quoted": ['say "hi"', "back\\slash", "'=x", "null"],
    "digits": ["1", "2", "30"],
    "dates": ["2024-01-01", "2024-01-02"],
    "integers": [-5, 0, 2**40],
    "floats": [0.5, 2.0],
    "infinities": [float("inf"), 1.0, -float("inf")],
    "words for no number": ["inf", "nan", "null", "NA", "None", "Infinity", "true"],
    "booleans": [True, False],
}
each_format = pytest.mark.parametrize("extension", FORMATS)


def sets_of(labels):
    return miners.mine([labels, labels, labels[:1]], min_count=1)


def rows_of(data):
    return list(map(set, data.to_baskets()))


@each_format
@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_results_come_back_with_their_labels(tmp_path, extension, labels):
    sets, file = sets_of(labels), tmp_path / f"out{extension}"
    datasets.write(sets, file)
    back = datasets.read_itemsets(file)
    assert (back.to_dict(), back.n_rows) == (sets.to_dict(), 3)
    assert set(map(type, back.labels)) == set(map(type, labels))

    rules = sets.rules(0.5)
    assert back.rules(0.5).digest() == rules.digest()
    datasets.write(rules, file)
    pd.testing.assert_frame_equal(datasets.read_rules(file).to_frame(frozensets=True), rules.to_frame(frozensets=True))


@given(st.lists(st.text(min_size=1), min_size=1, max_size=4, unique=True), st.sampled_from(FORMATS))
def test_any_text_comes_back(tmp_path, labels, extension):
    datasets.write(sets_of(labels), tmp_path / f"out{extension}")
    assert datasets.read_itemsets(tmp_path / f"out{extension}").to_dict() == sets_of(labels).to_dict()


@each_format
def test_many_batches_give_the_frame_that_other_programs_see(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(text, "_SLICE_BYTES", 30_000)
    monkeypatch.setattr(parquet, "_SLICE_BYTES", 30_000)
    rules, file = miners.mine(datasets.generate("T5.I3.D200.N12"), 0.05).rules(0.5), tmp_path / f"out{extension}"
    datasets.write(rules, file, threads=2)
    if extension == ".csv":
        sets = dict.fromkeys(["antecedents", "consequents"], json.loads)
        seen = pd.read_csv(file, converters=sets | dict.fromkeys(MEASURES, float))  # pandas 3.0 may miss the last digit
    elif extension == ".jsonl":
        seen = pd.DataFrame(map(json.loads, file.read_text().splitlines())).fillna({"conviction": float("inf")})
    else:
        seen = pd.DataFrame(pq.read_table(file).to_pydict())
    assert len(seen) > 200
    pd.testing.assert_frame_equal(seen, pd.DataFrame(rules.to_arrow().to_pydict()), check_exact=True)


@each_format
def test_sporadic_rules_stay_sporadic(tmp_path, extension):
    baskets = [["p", "q"]] * 2 + [["r", "s"]] * 2 + [["s"]] * 6
    rules = miners.mine(baskets, min_count=2).rules(0.9, max_support=0.3)
    datasets.write(rules, tmp_path / f"out{extension}")
    back = datasets.read_rules(tmp_path / f"out{extension}").to_frame()
    assert list(back["sporadic"]) == list(rules.to_frame()["sporadic"])
    assert set(back["sporadic"]) == {"perfectly", "imperfectly"}


def test_json_lines_are_strict_json(tmp_path):
    datasets.write(sets_of(AWKWARD).rules(1), tmp_path / "out.jsonl")
    rule = json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0], parse_constant=pytest.fail)
    assert rule["conviction"] is None
    assert repr(rule["confidence"]) == "1.0"


@pytest.mark.parametrize("kind", ["itemsets", "rules", "transactions"])
def test_no_csv_cell_is_a_formula(tmp_path, kind):
    labels = ["=1+1", "+a", "-b", "@c"]
    sets = sets_of(labels)
    content = {"itemsets": sets, "rules": sets.rules(1), "transactions": miners.Transactions.from_baskets([labels])}
    datasets.write(content[kind], tmp_path / "out.csv")
    cells = [cell for row in csv.reader((tmp_path / "out.csv").read_text().splitlines()) for cell in row]
    assert not any(cell.startswith(tuple("=+-@")) for cell in cells)
    assert any("=1+1" in cell for cell in cells)


@each_format
def test_empty_results(tmp_path, extension):
    sets, file = miners.mine([["p"], ["q"]], 0.9), tmp_path / f"out{extension}"
    for empty, read in [(sets, datasets.read_itemsets), (sets.rules(0.5), datasets.read_rules)]:
        datasets.write(empty, file)
        columns = list(empty.to_frame())
        assert (len(read(file)), list(read(file).to_frame())) == (0, columns)
        if extension != ".jsonl":
            assert list((pd.read_csv if extension == ".csv" else pd.read_parquet)(file)) == columns


def test_fimi_itemsets(tmp_path):
    sets, file = sets_of([7, 8]), tmp_path / "out.dat"
    datasets.write(sets, file)
    assert file.read_text() == "7 (3)\n8 (2)\n8 7 (2)\n"
    assert datasets.read_itemsets(file, n_rows=3).to_dict() == sets.to_dict()
    with pytest.raises(InputError, match="give n_rows"):
        datasets.read_itemsets(file)


@each_format
@pytest.mark.parametrize("labels", ["awkward", "quoted", "dates", "integers"])
def test_transactions_come_back(tmp_path, extension, labels):
    data = miners.Transactions.from_baskets([LABELS[labels], LABELS[labels][:1], LABELS[labels]])
    datasets.write(data, tmp_path / f"out{extension}")
    assert rows_of(datasets.read(tmp_path / f"out{extension}", "baskets")) == rows_of(data)


@pytest.mark.parametrize("extension", [*FORMATS, ".dat"])
def test_generated_data_comes_back_without_options(tmp_path, monkeypatch, extension):
    monkeypatch.setattr(text, "_SLICE_BYTES", 1000)
    data = datasets.generate("T5.I3.D200.N50")
    datasets.write(data, tmp_path / f"out{extension}")
    assert datasets.read(tmp_path / f"out{extension}").digest() == data.digest()


@pytest.mark.parametrize(
    ("make", "name", "message"),
    [
        (lambda: sets_of(AWKWARD), "out.dat", "cannot hold the item 'nuts, salted'"),
        (lambda: sets_of(AWKWARD).rules(1), "out.dat", "must end in one of .csv, .jsonl, .parquet, .xlsx$"),
        (lambda: miners.Transactions.from_baskets([["a|b"]]), "out.dat", "cannot hold"),
        (lambda: sets_of([1, "1"]), "out.csv", "same text"),
        (lambda: sets_of([1]).to_dict(), "out.csv", "not frozenset"),
        (lambda: miners.Transactions.from_baskets([["a"], []]), "out.csv", "empty basket"),
    ],
)
def test_a_refusal_leaves_the_old_file(tmp_path, make, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=message):
        datasets.write(make(), tmp_path / name)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "tea,milk\nx,y\n", "no column 'itemsets'"),
        ("a.csv", 'itemsets,count,support\n"[1]",1,0.33\n"[2]",2,0.67\n', "supports do not fit"),
        ("a.csv", 'itemsets,count,support\n"[1]",1.5,0.5\n', "whole numbers"),
        ("a.jsonl", '{"itemsets": [1], "count": 1, "support": 1}\n{"itemsets": [2], "cou', "cannot be read"),
        ("a.dat", "1 2 (3)\n\n4 5\n", "line 3"),
        ("a.parquet", "not Parquet at all", "cannot be read"),
    ],
)
def test_damaged_files(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        datasets.read_itemsets(tmp_path / name)


def test_a_later_format_version_is_refused(tmp_path):
    pq.write_table(pa.table({"count": [1]}, metadata={"miners": '{"version": 2}'}), tmp_path / "a.parquet")
    with pytest.raises(InputError, match="later release"):
        datasets.read_itemsets(tmp_path / "a.parquet")


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    file, link = tmp_path / "file", tmp_path / "link"
    file.touch(mode=0o600)
    link.symlink_to(file)
    with atomic_write(link) as draft:
        draft.write_text("new")
    assert (file.read_text(), file.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)
