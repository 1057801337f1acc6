"""The parsers of exported results: on the files of the first release, on impossible counts and on any damage."""

import contextlib
import json
import math
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miners
from miners import datasets
from miners.datasets.export import fimi
from miners.errors import InputError, MinersError

FORMAT_1 = Path(__file__).parent / "format_1"  # written by release 0.1.0; never regenerate them
BASKETS = [["nuts, salted", "=1+1"]] * 2 + [["thé", "007"]] * 2 + [["007"]] * 6
FORMATS = ["csv", "jsonl", "parquet"]
RESULTS = sorted(file.name for file in FORMAT_1.iterdir() if not file.name.startswith("baskets"))


@pytest.mark.parametrize("format", FORMATS)
def test_the_files_of_the_first_release_open(format):
    sets = datasets.read_itemsets(FORMAT_1 / f"itemsets.{format}")
    assert (sets.to_dict(), sets.n_rows) == (miners.mine(BASKETS, min_count=2).to_dict(), 10)
    rules = datasets.read_rules(FORMAT_1 / f"rules.{format}").to_frame()
    assert list(zip(rules["antecedents"], rules["consequents"], rules["lift"], rules["sporadic"], strict=True)) == [
        ({"nuts, salted"}, {"=1+1"}, 5, "perfectly"),
        ({"=1+1"}, {"nuts, salted"}, 5, "perfectly"),
        ({"thé"}, {"007"}, 1.25, "imperfectly"),
    ]
    assert rules["p value"][0] == pytest.approx(1 / 45)
    assert {"adjusted p value", "confidence low", "confidence high"} < set(rules)
    baskets = datasets.read(FORMAT_1 / f"baskets.{format}").to_baskets()
    assert list(map(set, baskets)) == list(map(set, BASKETS))


def test_its_other_files_open_too():
    assert (
        datasets.read_itemsets(FORMAT_1 / "itemsets.dat", 3).to_dict()
        == miners.mine([[7, 8]] * 2 + [[7]], 0.1).to_dict()
    )
    for format in ("csv", "jsonl"):
        assert datasets.read_itemsets(FORMAT_1 / f"infinite_label.{format}").labels == [1.5, math.inf]


@pytest.mark.parametrize("name", ["itemsets.csv", "itemsets.jsonl", "rules.csv", "rules.jsonl"])
def test_text_is_still_written_as_it_was(tmp_path, name):
    read = datasets.read_rules if name.startswith("rules") else datasets.read_itemsets
    datasets.write(read(FORMAT_1 / name), tmp_path / name)
    assert (tmp_path / name).read_bytes() == (FORMAT_1 / name).read_bytes()


@pytest.mark.parametrize(
    ("lines", "n_rows"),
    [
        ("1 (3000000000)\n2 (3000000000)\n1 2 (2900000000)", 4_000_000_000),
        ("1 (4294967298)", 5),
        ("1 (6)", 5),
        ("1 (0)", 5),
        ("1 (99999999999999999999999)", 5),
        ("1 (2)\n2 (9)\n1 2 (9)", 10),
        ("1 (2)\n1 2 3 (9)", 10),
        ("1 (9)\n2 (9)\n3 (9)\n1 2 (2)\n1 2 3 (9)", 10),
        ("1 2 (3)\n2 1 (4)", 10),
    ],
)
def test_impossible_itemsets_are_refused(tmp_path, lines, n_rows):
    (tmp_path / "sets.dat").write_text(lines)
    with pytest.raises(MinersError):
        datasets.read_itemsets(tmp_path / "sets.dat", n_rows)


@pytest.mark.parametrize(
    "changes",
    [
        {"count": 4},
        {"count": -1},
        {"count": 2**32 + 2},
        {"antecedent count": 11},
        {"antecedent count": 9, "consequent count": 9},
        {"consequents": ["a"]},
        {"consequents": []},
        {"consequents": [None]},
        {"consequents": "b"},
        {"sporadic": "very"},
        {"remark": "fine"},
    ],
)
def test_impossible_rules_are_refused(tmp_path, changes):
    rule = {"antecedents": ["a"], "consequents": ["b"], "count": 2, "antecedent count": 3, "consequent count": 5}
    (tmp_path / "rules.jsonl").write_text(json.dumps(rule))
    assert datasets.read_rules(tmp_path / "rules.jsonl", n_rows=10).measure("lift") == [4 / 3]
    (tmp_path / "rules.jsonl").write_text(json.dumps(rule | changes))
    with pytest.raises(InputError, match="cannot be read as rules"):
        datasets.read_rules(tmp_path / "rules.jsonl", n_rows=10)


@pytest.mark.parametrize("format", FORMATS)
def test_rules_that_never_apply_come_back(tmp_path, format):
    rules = miners.mine([["a", "b"]] * 2, 1.0).rules(1).evaluate([["a"], ["a"], ["c"]])
    datasets.write(rules, tmp_path / f"rules.{format}")
    assert datasets.read_rules(tmp_path / f"rules.{format}").to_frame().equals(rules.to_frame())


@pytest.mark.parametrize("format", FORMATS)
def test_statistics_come_back_even_if_infinite(tmp_path, format):
    rules = miners.mine(BASKETS, min_count=2).rules(0.1).with_statistics()
    assert math.inf in rules.measure("odds ratio")
    datasets.write(rules, tmp_path / f"rules.{format}")
    assert datasets.read_rules(tmp_path / f"rules.{format}").to_frame().equals(rules.to_frame())


def assert_sane_or_refused(file, n_rows=None):
    with contextlib.suppress(MinersError):
        if file.name.startswith("rules"):
            found = datasets.read_rules(file, n_rows)
        else:
            found = datasets.read_itemsets(file, n_rows).rules(0.01)
        frame = found.to_frame()
        assert not ((frame[["support", "confidence"]] < 0) | (frame[["support", "confidence"]] > 1)).any(axis=None)


@pytest.mark.parametrize("name", RESULTS)
@given(st.data())
@settings(max_examples=100)
def test_damage_gives_an_error_or_possible_numbers(tmp_path, name, draw):
    content = bytearray((FORMAT_1 / name).read_bytes())
    scraps = st.sampled_from(
        [b"", b"9", b"-", b"\n", b'"', b"[", b"]", b",", b".5", b"null", b"9" * 12, b"\xff", b"\0"]
    )
    for _ in range(draw.draw(st.integers(1, 2))):
        start = draw.draw(st.integers(0, len(content)))
        content[start : start + draw.draw(st.sampled_from([0, 1, 1, 1, 3, 10_000]))] = draw.draw(scraps)
    (tmp_path / name).write_bytes(content)
    assert_sane_or_refused(tmp_path / name, 3 if name.endswith(".dat") else None)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | st.integers() | st.floats() | st.sampled_from(["a", "b", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.just("a"), inner),
    max_leaves=3,
)


@given(
    st.lists(
        st.fixed_dictionaries(
            {"itemsets": st.lists(json_values, max_size=2), "count": st.integers(1, 5) | json_values},
            optional={"support": json_values},
        ),
        max_size=3,
    ),
    st.none() | st.just(5) | json_values,
    json_values,
)
@settings(max_examples=300)
def test_values_of_any_type(tmp_path, records, n_rows, metadata):
    (tmp_path / "sets.jsonl").write_text("\n".join(map(json.dumps, records)))
    assert_sane_or_refused(tmp_path / "sets.jsonl", n_rows)
    with contextlib.suppress(pa.ArrowException, OverflowError):
        table = pa.Table.from_pylist(records, metadata={"miners": json.dumps({"n_rows": metadata})})
        pq.write_table(table, tmp_path / "sets.parquet")
    assert_sane_or_refused(tmp_path / "sets.parquet", n_rows)


@given(
    st.lists(st.tuples(st.lists(st.integers(0, 10**12), max_size=4), st.integers(0, 10**12))),
    st.sampled_from([" ", "  ", "\t"]),
    st.sampled_from(["\n", "\r\n", " \n\n"]),
)
def test_fimi_lines_as_programs_space_them(tmp_path, lines, space, end):
    text = "".join(space.join([*map(str, items), f"({count})"]) + end for items, count in lines)
    (tmp_path / "sets.dat").write_bytes(text.encode())
    sets, counts = fimi.parse_itemsets(tmp_path / "sets.dat")
    assert list(zip(sets.to_pylist(), counts, strict=True)) == [line for line in lines if line[0]]


@given(st.sampled_from([None, 7, "", "a\0.csv", "out", b"a.csv", "a" * 300 + ".csv"]) | st.just("out.csv"), json_values)
def test_malformed_arguments(tmp_path, monkeypatch, path, threads):
    monkeypatch.chdir(tmp_path)
    for content in (miners.mine(BASKETS, 0.5), threads):
        with contextlib.suppress(InputError):
            assert datasets.write(content, path, threads) == len(datasets.read_itemsets(path)) == 1
    with pytest.raises(InputError):
        datasets.read_rules(path)
