"""What other programs write, our parsers read back: printed lists, ARFF's rows and Orange's headers."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners.datasets.reading import read_described
from miners.errors import InputError
from tests.datasets.test_reading import rows

NAMES = st.text("ab é'\",;|\\%{}[]:", min_size=1, max_size=6).map(lambda middle: f"x{middle}y")
PRINTERS = [str, json.dumps, lambda items: str(tuple(items)), lambda items: str(np.array(items))]


def read_text(folder, name, text, **options):
    (folder / name).write_text(text, encoding="utf-8")
    return rows(read_described(folder / name, **options).data)


@given(st.lists(st.lists(NAMES, max_size=12), min_size=1, max_size=5), st.sampled_from(PRINTERS))
def test_printed_lists_are_read_back(tmp_path_factory, baskets, printer):
    text = pd.Series(map(printer, baskets), name="items").to_csv(index_label="id")
    read_back = read_text(
        tmp_path_factory.getbasetemp(), "lists.csv", text, layout="baskets", item="items", header=True
    )
    assert read_back == list(map(set, baskets))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["['a', 'None', None]", "['a', nan, nan]"], [{"a", "None"}, {"a"}]),
        (["[a, None]", "[a]"], [{"a", "None"}, {"a"}]),
        (["[101, 205]", "[205.0, nan]"], [{101, 205}, {205}]),
        (["[101. 205.]", "[205.  nan]"], [{101, 205}, {205}]),
        (["[np.int64(1), np.int64(2)]", "[np.int64(2)]"], [{1, 2}, {2}]),
        (["{'a': 2, 'b': 0}", "{'b': 0.5}"], [{"a"}, {"b"}]),
    ],
)
def test_what_python_prints_beside_the_items(tmp_path, cells, expected):
    assert read_text(tmp_path, "lists.csv", pd.Series(cells, name="items").to_csv(index_label="id")) == expected


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("pairs.txt", "('t1', ['a', 'b'])\n('t2', ['a'])\n", "lists within lists"),
        ("all.txt", '[\n["a", "b"],\n["a"]\n]\n', "one list of all the baskets"),
        ("lines.jsonl", '["a", "b"]\n["a"]\n', "--format csv"),
    ],
)
def test_lists_in_other_shapes_are_refused(tmp_path, name, text, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, name, text)


def arff_word(value):
    return "?" if value is None else "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


@pytest.mark.uncompiled
@given(st.lists(NAMES, min_size=2, max_size=3, unique=True), st.data())
def test_arff_rows_are_read_back_in_any_form(tmp_path_factory, values, choose):
    records = choose.draw(st.lists(st.tuples(*[st.sampled_from([*values, None])] * 3), min_size=1, max_size=5))
    lines = ["@relation r", *(f"@attribute {name} {{{','.join(map(arff_word, values))}}}" for name in "abc"), "@data"]
    for record in records:
        if mark := choose.draw(st.sampled_from([",", ", ", " ", "\t", None])):
            line = mark.join(map(arff_word, record))
        else:
            entries = (f"{at} {arff_word(value)}" for at, value in enumerate(record) if value != values[0])
            line = "{" + ", ".join(entries) + "}"
        lines.append(line + choose.draw(st.sampled_from(["", " % it's a remark", "\n% another\n"])))
    expected = [{f"{name}={value}" for name, value in zip("abc", record, strict=True) if value} for record in records]
    assert read_text(tmp_path_factory.getbasetemp(), "rows.arff", "\n".join(lines), layout="table") == expected


@pytest.mark.parametrize("row", ["x,p,{5}", "x,p {5}", "x p {5}", "{0 x}, {5}"])
def test_an_instance_weight_is_named(tmp_path, row):
    with pytest.raises(InputError, match=r"line 5 has the instance weight \{5\}"):
        read_text(tmp_path, "rows.arff", f"@relation r\n@attribute a {{x,y}}\n@attribute b {{p,q}}\n@data\n{row}\n")


@pytest.mark.parametrize("types", ["d\td", "D\tD", "discrete\tstring", "young old\tm f"])
def test_the_types_of_orange(tmp_path, types):
    text = f"age\tsex\n{types}\n\tclass\nold\tm\nyoung\tf\n"
    assert read_text(tmp_path, "people.tab", text) == [{"age=old", "sex=m"}, {"age=young", "sex=f"}]


@pytest.mark.parametrize("empty", ["", "\t\t"])
@pytest.mark.parametrize("before", range(4))
def test_an_empty_row_in_the_header_of_orange(tmp_path, before, empty):
    lines = ["size\tcolour\tsold", "d\td\td", "\t\tclass", "big\tred\tyes", "small\tblue\tno"]
    (tmp_path / "shop.tab").write_text("\n".join([*lines[:before], empty, *lines[before:], ""]))
    assert list(map(set, read_described(tmp_path / "shop.tab").data.to_baskets())) == [
        {"size=big", "colour=red", "sold=yes"},
        {"size=small", "colour=blue", "sold=no"},
    ]
