import bz2
import contextlib
import csv
import dataclasses
import gzip
import io
import lzma
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import miners
from miners.datasets.reading import ReadOptions, read, read_described
from miners.datasets.reading import text as blocks
from miners.datasets.reading.dictionary import Dictionary
from miners.datasets.reading.splitting import Dialect, split_lines
from miners.errors import InputError, TooLargeError

pytestmark = pytest.mark.filterwarnings("ignore::miners.inputs.notes.DataWarning")

SHOP = [{"tea", "milk", "rye bread"}, {"tea"}, {"milk", "rye bread"}]
BASKETS = "tea,milk,rye bread\ntea\nmilk,rye bread\n"
LONG = "Order ID,Price,Product\n1,2,tea\n2,2,tea\n1,1,milk\n1,3,rye bread\n3,1,milk\n3,3,rye bread\n"
ONEHOT = ",tea,milk,rye bread\n0,1,TRUE,1\n1,1,false,0\n2,0,True,1.0\n"
TABLE = "cap,odor,ring,class\n" + "flat,none,one,edible\nbell,foul,two,poisonous\nflat,?,two,edible\n" * 4
TABLE_ROWS = [
    {"cap=flat", "odor=none", "ring=one", "class=edible"},
    {"cap=bell", "odor=foul", "ring=two", "class=poisonous"},
    {"cap=flat", "ring=two", "class=edible"},
] * 4
SAMPLES = {"baskets": (BASKETS, SHOP), "long": (LONG, SHOP), "onehot": (ONEHOT, SHOP), "table": (TABLE, TABLE_ROWS)}

AS_SAVED = {
    "plain": lambda text: text,
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "no last line end": str.rstrip,
    "semicolons": lambda text: text.replace(",", ";"),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaced": lambda text: text.replace(",", " , "),
    "quoted": lambda text: "".join('"' + line.replace(",", '","') + '"\n' for line in text.splitlines()),
    "blank rows": lambda text: text.replace("\n", "\n\n  \n") + ",,,\n",
    "last separator": lambda text: text.replace("\n", ",\n"),
    "Excel's hint": lambda text: "sep=|\n" + text.replace(",", "|"),
    "comments": lambda text: "# Exported today\n# by the till\n" + text,
    "stray byte-order mark": lambda text: text.replace("\n", "\n\ufeff", 1),
    "stray NUL": lambda text: text.replace("\n", "\n\0", 1),
}


def rows(data):
    return [set(basket) for basket in data.to_baskets()]


def save(frame, path):
    if path.suffix == ".xlsx":
        pytest.importorskip("openpyxl")
        frame.to_excel(path, index=False, startrow=2, startcol=1)
    elif path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        (frame.to_csv if path.suffix == ".csv" else frame.to_parquet)(path)


@pytest.fixture
def saved(tmp_path):
    def write(content, name="data.csv"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


@pytest.mark.uncompiled
@pytest.mark.parametrize("change", AS_SAVED)
@pytest.mark.parametrize("layout", SAMPLES)
def test_every_layout_is_told_however_it_was_saved(saved, layout, change):
    text, expected = SAMPLES[layout]
    reading = read_described(saved(AS_SAVED[change](text)))
    assert (reading.layout, rows(reading.data)) == (layout, expected)


@pytest.mark.parametrize("layout", ["long", "onehot", "table"])
def test_a_title_and_totals_are_left_out_and_reported(saved, layout):
    text, expected = SAMPLES[layout]
    reading = read_described(saved(f"Sales in May,,\n\n{text}Total,12,\n"))
    assert rows(reading.data) == expected
    assert "above the header" in reading.summary
    assert "totals" in reading.summary


@pytest.mark.parametrize("layout", ["long", "onehot", "table"])
@pytest.mark.parametrize("footer", ["", "\nExported on Monday\n", "Summe,12\nPage 1 of 1\n", "\n,,Total\n"])
def test_joined_exports_and_their_footer(saved, layout, footer):
    text, expected = SAMPLES[layout]
    header, body = text.split("\n", 1)
    if layout == "onehot":
        header, body = (re.sub("(?m)^[^,\n]*,", "", part) for part in (header, body))
    reading = read_described(saved(f"{header}\n{body}{body}{header}\n{body}{footer}"))
    assert rows(reading.data) == expected * (1 if layout == "long" else 3)
    assert "1 repeated header" in reading.summary
    assert ("footer" in reading.summary) == bool(footer)


@pytest.mark.parametrize("title", ["Sales in May\n", "first,second\n", "Corner shop\nMay 2024,,\n", "Sales\n\n"])
def test_a_title_above_baskets_is_asked_about(saved, title):
    path, n_lines = saved(title + BASKETS * 4), title.count("\n")
    with pytest.raises(InputError, match=f"line 1, .* may be a title or header.* --skip {n_lines} .* --skip 0 "):
        read(path)
    assert rows(read(path, skip=n_lines)) == SHOP * 4
    assert rows(read(path, skip=0))[0] == set(title.split("\n")[0].split(","))


def test_a_row_that_may_as_well_be_a_basket_is_kept_and_pointed_out(saved):
    reading = read_described(saved("Sales\n" + BASKETS + "Sold by Ann\n"))
    assert rows(reading.data) == [{"Sales"}, *SHOP, {"Sold by Ann"}]
    assert "line 1, 'Sales', may be a title" in reading.summary
    assert "line 5, 'Sold by Ann', may be a footer" in reading.summary


def test_returns_and_subtotals_are_no_purchases(saved):
    path = saved("order,item,Qty\n1,a,2\n1,b,0\n1 Total,,2\nC1,a,-2\n2,b,0.5\n3,,1\n")
    reading = read_described(path)
    assert rows(reading.data) == [{"a"}, {"b"}, set()]
    assert "1 row of subtotals; left out 2 rows with a 'Qty' of 0 or less" in reading.summary
    assert reading.data.ids.tolist() == ["1", "2", "3"]
    assert rows(read(path, ignore="qty")) == [{"a", "b"}, {"a"}, {"b"}, set()]


def test_rounded_items_are_pointed_out(saved):
    assert "rounded items such as 4.00638E+12" in read_described(saved("order,item\n1,4.00638E+12\n1,tea\n")).summary


def test_summary(saved):
    path = saved(LONG + "3,1,Milk\n")
    assert read_described(path).summary == (
        f"Read {path} as long: 3 rows, 4 items; transaction 'Order ID', item 'Product'; "
        "'milk' and 'Milk' are different items"
    )


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("p,q\n\np,q\np\n", {}, [{"p", "q"}, {"p", "q"}, {"p"}]),
        ("k,k,k,j\nj\n", {}, [{"k", "j"}, {"j"}]),
        ("p,\nq,\np,q\n", {}, [{"p"}, {"q"}, {"p", "q"}]),
        ("p,q\n" * 7 + "r\n" * 93, {}, [{"p", "q"}] * 7 + [{"r"}] * 93),
        ("Items\n" + BASKETS, {}, SHOP),
        ("Bought\na\na,b\na,b\n", {"header": True}, [{"a"}, {"a", "b"}, {"a", "b"}]),
        ("p\nq\n", {}, [{"p"}, {"q"}]),
        ("NA,None,a\nnull\n?,NA\n", {}, [{"NA", "None", "a"}, {"null"}, {"?", "NA"}]),
        ('"nuts, salted",thé,007,\'=1+1\n7\n', {}, [{"nuts, salted", "thé", "007", "=1+1"}, {"7"}]),
        ("the\u0301,a\nthé\n", {}, [{"thé", "a"}, {"thé"}]),
        ('12" pizza,"Big" Mac\ncola\n', {}, [{'12" pizza', '"Big" Mac'}, {"cola"}]),
        (
            "nuts, salted;tea\ntea\nmilk;tea\nmilk;tea;jam\n",
            {},
            [{"nuts, salted", "tea"}, {"tea"}, {"milk", "tea"}, {"milk", "tea", "jam"}],
        ),
        ("Item 1,Item 2\n5,\n5,6\n", {}, [{5}, {5, 6}]),
        ("Artikel 1,Artikel 2\na\na,b\n", {}, [{"a"}, {"a", "b"}]),
        ("p,NaN\nq,NaN\np,q\n", {"layout": "baskets"}, [{"p"}, {"q"}, {"p", "q"}]),
        ("V1,V2,V3\np,NA,NA\np,q,r\n", {}, [{"p"}, {"p", "q", "r"}]),
        ("p,NA\nq,None\n", {"layout": "baskets"}, [{"p", "NA"}, {"q", "None"}]),
        (BASKETS + "Total,3\n", {}, SHOP),
        (BASKETS + "Total,tea\n", {}, [*SHOP, {"Total", "tea"}]),
        ("['a, b', 'c']\n[]\n['c']\n", {}, [{"a, b", "c"}, set(), {"c"}]),
        ("{a,b}\n{b}\n", {}, [{"a", "b"}, {"b"}]),
        ('Items\n"a,b"\nb\n', {"item": "items"}, [{"a", "b"}, {"b"}]),
        ('"a,b"\nb\n', {"item": "1", "header": False}, [{"a", "b"}, {"b"}]),
        ("p;q\nWAHR;FALSCH\nWAHR;WAHR\n", {}, [{"p"}, {"p", "q"}]),
        ("order,date,item\n1,1 May 9:00,a\n1,1 May 9:01,b\n", {}, [{"a", "b"}]),
        ("order,date,item\n1,1 May,a\n1,2 May,b\n", {"transaction": "order"}, [{"a", "b"}]),
        ("n;c\n1,125;a\n2,5;a\n", {"bins": ["n=2,"], "ignore": "c"}, [{"n=(-inf, 2)"}, {"n=[2, inf)"}]),
        ("n\n1.125\n3\n", {"bins": ["n=2,"]}, [{"n=(-inf, 2)"}, {"n=[2, inf)"}]),
        (("Item 1,Item 2,Item 3\n" + BASKETS * 2) * 2, {}, SHOP * 4),
        ("Item(s),Item 1,Item 2\n1,a,\n2,a,b\n", {}, [{"a"}, {"a", "b"}]),
        (",0,1\n0,a,\n1,a,b\n", {}, [{"a"}, {"a", "b"}]),
        ("item1,item2\nitem3\n", {}, [{"item1", "item2"}, {"item3"}]),
        ("T1,a,b\nT2,a\n", {"layout": "baskets", "ignore": 1}, [{"a", "b"}, {"a"}]),
        ('TID,Items\n1,"a, b"\n2,\n3,a\n', {"layout": "baskets", "item": "items"}, [{"a", "b"}, set(), {"a"}]),
        ("id,x\n1,\"['a, b', 'c']\"\n", {"layout": "baskets", "item": "x"}, [{"a, b", "c"}]),
        ("p,q\n1,1\n0,0\n", {}, [{"p", "q"}, set()]),
        ("name,p,q\nAnn,1,0\nBo,1,1\n", {}, [{"p"}, {"p", "q"}]),
        ("p,q\nyes,No\n", {"layout": "onehot"}, [{"p"}]),
        ("p,q\n1,\n1,1\n", {"missing": "absent"}, [{"p"}, {"p", "q"}]),
        ("p,q\n1,\n1,1\n", {"missing": "drop"}, [{"p", "q"}]),
        ("1,0,1\n0,1,0\n", {"layout": "onehot"}, [{"1", "3"}, {"2"}]),
        ("1,a\n1,b\n2,a\n", {"layout": "long"}, [{"a", "b"}, {"a"}]),
        ("order;item;price\n1;NA;1,5\n1;007;2,5\n", {}, [{"NA", "007"}]),
        ("m,d,x\n1,1,a\n1,2,b\n1,1,c\n", {"transaction": ["m", "D"]}, [{"a", "c"}, {"b"}]),
        ("fever,rash\nyes,no\nno,yes\n", {"layout": "table"}, [{"fever=yes", "rash=no"}, {"fever=no", "rash=yes"}]),
        ("a,x\na,y\n", {"layout": "table"}, [{"1=a", "2=x"}, {"1=a", "2=y"}]),
        ("n;c\n1,5;a\n2,5;a\nNA;a\n", {"bins": ["n=2,"], "ignore": "c"}, [{"n=(-inf, 2)"}, {"n=[2, inf)"}, set()]),
        ("a,b\nb,c\na,c\n", {}, [{"a", "b"}, {"b", "c"}, {"a", "c"}]),
        ("kunde,ware\n1,a\n1,b\n2,a\n", {}, [{"a", "b"}, {"a"}]),
        ("1,a,b\n2,a\n3,c\n4,a,b,c\n5,b\n", {}, [{"a", "b"}, {"a"}, {"c"}, {"a", "b", "c"}, {"b"}]),
        ('"a,b"\nb\n"b,c,a"\n', {}, [{"a", "b"}, {"b"}, {"a", "b", "c"}]),
        ('"a,b"\nb\n"b,c,a"\n', {"list_separator": "none"}, [{"a,b"}, {"b"}, {"b,c,a"}]),
        ('Items\n"a,b"\nb\n', {}, [{"a", "b"}, {"b"}]),
        ('id,x\n1,"a,b"\n2,a\n', {"item": "x"}, [{"a", "b"}, {"a"}]),
        ("id,x\n1,a/b\n2,a\n", {"item": "x", "list_separator": "/"}, [{"a", "b"}, {"a"}]),
        ("250.0,401.9\n250.00\n", {}, [{"250.0", "401.9"}, {"250.00"}]),
        ("p,q\n3,0\n,0.5\n", {"amounts": True}, [{"p"}, {"q"}]),
        ("a,b,1\nb,2\n", {"layout": "baskets", "ignore": "last"}, [{"a", "b"}, {"b"}]),
        (BASKETS + "jam\n", {"footer": 1}, SHOP),
        ("Sales\nof May\na,b\nb\n", {"skip": 2}, [{"a", "b"}, {"b"}]),
    ],
)
@pytest.mark.uncompiled
def test_csv(saved, text, options, expected):
    assert rows(read(saved(text), **options)) == expected


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "no transactions"),
        ("fever,rash\nyes,no\nno,yes\n", {}, "--layout"),
        ("Member,Date,itemDescription\n1,May,a\n1,May,b\n", {}, "--layout"),
        ('TID,Items\n1,"a,b"\n2,a\n', {}, "--item"),
        ("Sales\n\n" + BASKETS * 2, {}, "--skip 2"),
        ("Sales\n\n" + BASKETS * 4, {"layout": "baskets"}, "--skip 2"),
        (BASKETS * 4 + "\nExported\n", {}, "line 14, 'Exported', may be a footer"),
        ('{"items": ["a", "b"]}\n', {}, "--format jsonl"),
        ("order,date,item\n1,1 May,a\n1,2 May,b\n", {}, "several values of 'date'"),
        ("order,item\n1,a\n1,b\n1.23E+15,a\n", {}, "line 4: a spreadsheet has rounded"),
        ("order,item no,x\n0,20,b\n" + "".join(f"{n},10,a\n" for n in range(5)), {}, "'item no' starts alike"),
        ("n\n987\n1.234\n", {"bins": ["n=1000,"]}, "line 3: '1.234' is not a plain number"),
        ("n;c\n987;a\n1,234;a\n", {"bins": ["n=1000,"], "header": True}, "line 3: '1,234' is not a plain number"),
        ("n;c\n9,5;a\n1.234;a\n", {"bins": ["n=1000,"]}, "line 3: '1.234' is not a plain number"),
        (TABLE, {"bins": ["cap=nan,"]}, "rising edges"),
        ("order,item,qty\n1,a,-1\n1,b,-2\n2,a,5\n", {}, "most of column 'qty' is negative"),
        (BASKETS, {"sheet": "May"}, "--sheet applies to workbooks"),
        (BASKETS, {"format": "jsonl", "skip": 1}, "--skip does not apply to jsonl"),
        ("a b c\nb c\n", {}, "--separator"),
        ("a,b;c\nd;e,f\n", {}, "--separator"),
        ("p,q\n3,1\n0,1\n0,0\n0,1\n", {}, "--layout"),
        ("p,q\n3,1\n0,1\n0,0\n0,1\n", {"layout": "onehot"}, "line 2: column 'p' holds 3"),
        ("p,q\n1,1\n1,1\n,1\n0,1\n", {}, "line 4: column 'p' has no value.*--missing absent"),
        ("p,q\n1,1\nNaN,1\n1,1\n", {"layout": "onehot"}, "line 3: column 'p' has no value"),
        ("p,p\n1,1\n", {"layout": "onehot"}, "more than one column 'p'"),
        ("order,item\n1,a\n\n1,nuts, salted\n", {}, "line 4 does not fit the 2 columns"),
        ('order,item\n1,"a\nb"\n1,c\n,d\n', {}, "line 5 has no value in the transaction column"),
        ("order,sku,description\n1,a,A\n1,b,B\n", {}, "holds the item"),
        ("x,y\nu,a\nv,b\n", {"layout": "long"}, "--header"),
        (TABLE.replace("\n", "\n(cm),(smell),(n),(kind)\n", 1), {}, "line 2 looks like a second header"),
        ("n\n1\n2\n3\n#DIV/0!\n", {"bins": 2}, "line 5: '#DIV/0!' is not a plain number"),
        ('a,b\nc,"d\ne\n', {}, "line 2 opens a quote"),
        ('a,b\nc,"d\n"e",f\n', {}, "line 2 opens a quote"),
        (b"tea,a\nth\xe9\n", {}, "line 2 is not UTF-8 text.*--encoding"),
        ("a,b\nc\n".encode("utf-16-le"), {}, "--encoding"),
        (BASKETS, {"encoding": "klingon"}, "no encoding"),
        (BASKETS, {"layout": "wide"}, "layout must be one of"),
        (BASKETS, {"sep": ";"}, "no option 'sep'"),
        (BASKETS, {"separator": "::"}, "one ASCII character"),
        (BASKETS, {"layout": "baskets", "missing": "drop"}, "--missing applies to"),
        (TABLE, {"bins": ["many"]}, "bins must look like"),
    ],
)
@pytest.mark.uncompiled
def test_csv_is_refused(saved, text, options, message):
    with pytest.raises(InputError, match=message) as error:
        read(saved(text), **options)
    assert "\n" not in str(error.value)


ARFF = """% The weather
@RELATION weather
@attribute outlook {sunny, 'light, rain'}
@attribute 'wind speed' numeric
@DATA
"""
IBM = "".join(f"{customer:10} {customer:10} {item:10}\n" for customer, item in [(1, 0), (1, 6), (2, 6)])


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("1 2 3 \n\n2\t10\n", {}, [{1, 2, 3}, {2, 10}]),
        ("1 2 3\n1 2 4\n2 3 4\n", {}, [{1, 2, 3}, {1, 2, 4}, {2, 3, 4}]),
        ("1 3\n2 3\n1 4\n", {}, [{1, 3}, {2, 3}, {1, 4}]),
        ("1 2\n1 3\n2 3\n", {"layout": "baskets"}, [{1, 2}, {1, 3}, {2, 3}]),
        ("1 2\n1 3\n2 3\n", {"layout": "long"}, [{2, 3}, {3}]),
        ("# made by hand, in May\n1 2\n2\n1 2 3\n", {}, [{1, 2}, {2}, {1, 2, 3}]),
        ("tea milk\n#tea\n", {}, [{"tea", "milk"}, {"#tea"}]),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=rye bread\n@ITEM=2=a=b\n1 2\n2 3\n", {}, [{"rye bread", "a=b"}, {"a=b", "3"}]),
        ("1 0 1\n0 0 1\n1 1 0\n", {}, [{"1", "3"}, {"3"}, {"1", "2"}]),
        (
            ARFF + "sunny 3\n'light, rain'\t4\n",
            {},
            [{"outlook=sunny", "wind speed=3"}, {"outlook=light, rain", "wind speed=4"}],
        ),
        (ARFF + "light rain\t, 3\n'it\\'s',,\n", {}, [{"outlook=light rain", "wind speed=3"}, {"outlook=it's"}]),
        (IBM, {}, [{0, 6}, {6}]),
        ("1 1 2 0 6\n2 2 1 6\n", {"format": "ibm"}, [{0, 6}, {6}]),
        (
            ARFF + "sunny,3 % calm\n% a remark\n'light, rain',?\n",
            {},
            [{"outlook=sunny", "wind speed=3"}, {"outlook=light, rain"}],
        ),
        (ARFF + "{1 3}\n{}\n", {}, [{"outlook=sunny", "wind speed=3"}, {"outlook=sunny", "wind speed=0"}]),
        ("@relation r\n@attribute p {0,1}\n@attribute q {0,1}\n@data\n{0 1, 1 1}\n{1 1}\n", {}, [{"p", "q"}, {"q"}]),
    ],
)
@pytest.mark.uncompiled
def test_formats_of_the_field(saved, text, options, expected):
    assert rows(read(saved(text, "data.txt"), **options)) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n1 3\n2 3\n", "--layout baskets.*--layout long"),
        ("1 1 2 0 6\n2 2 1 6\n", "--format ibm"),
        ("1 2 3\n4 5\n4 five\n", "line 3: 'five' is no item number"),
        ("1 -1 2 3 -1 -2\n1 -1 -2\n", "line 1: '-1' is no item number"),
        ("1 2:9:4 5\n2:3:3\n", "line 1: '2:9:4' is no item number"),
        (ARFF + "sunny,3\nsunny\n", "line 7 does not fit"),
        (ARFF + "{2 3}\n", "line 6"),
        ("@relation r\n", "@data"),
        (ARFF + "sunny,3,{5}\n", r"line 6 has the instance weight \{5\}"),
        (ARFF + "{1 3}, {0.5}\n", r"instance weight \{0.5\}"),
        (ARFF + "'sunny,3\n", "line 6 opens a quote"),
    ],
)
@pytest.mark.uncompiled
def test_formats_of_the_field_are_refused(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text, "data.dat"))


LABELS = st.text('ab ,;"\n\té', min_size=1, max_size=5).filter(lambda text: text == text.strip())


@given(st.lists(st.lists(LABELS, min_size=1, max_size=4), min_size=1, max_size=8), st.sampled_from(",;\t"))
@pytest.mark.uncompiled
def test_what_the_csv_module_writes_is_read_back_across_blocks(tmp_path_factory, baskets, separator):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, delimiter=separator).writerows(baskets)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", 7)
        assert rows(read(path, "baskets", separator=separator)) == list(map(set, baskets))


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from([*"01a,,;\"\t\n\n\n #?{}[]():|'\\%é", "1.0", "NA", "order", "item", "Total", "@data"])
    ).map("".join),
    st.sampled_from([None, "baskets", "long", "onehot", "table"]),
    st.sampled_from([None, "csv", "fimi", "spmf", "ibm", "arff", "orange"]),
)
def test_any_text_is_read_or_refused_in_one_line(tmp_path_factory, text, layout, format):
    path = tmp_path_factory.getbasetemp() / "anything"
    path.write_text("@attribute a real\n@data\n" * (format == "arff") + text, encoding="utf-8")
    try:
        assert len(read(path, layout, format=format)) > 0
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.uncompiled
@given(st.lists(st.text("ab", max_size=3).flatmap(lambda end: st.sampled_from([end, "x" * 7 + end, "x" * 15 + end]))))
def test_our_dictionary_agrees_with_arrows(cells):
    split, _, _ = split_lines(",".join(["c", *cells]).encode() + b"\n" + blocks.PADDING, Dialect(ord(","), False))
    (codes, texts), (arrows_codes, arrows_texts) = (Dictionary(is_ours).encode(split) for is_ours in (True, False))
    assert (codes.tolist(), texts) == (arrows_codes.tolist(), arrows_texts)


def test_many_items_of_all_lengths_stay_apart(saved, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 18)
    baskets = [[f"{'x' * (number % 40)}{number}", f"{number % 7}{'y' * 8}"] for number in range(20_000)]
    baskets.append(["z" * 200_000])
    assert rows(read(saved("\n".join(map(",".join, baskets))), "baskets")) == list(map(set, baskets))


@pytest.mark.uncompiled
def test_lines_are_counted_across_blocks(saved, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 64)
    with pytest.raises(InputError, match="line 102 has no value"):
        read(saved("order,item\n" + "1,a\n" * 100 + ",b\n"))
    with pytest.raises(InputError, match="line 101 is not UTF-8"):
        read(saved(b"1,a\n" * 100 + b"\xff\n"))


def zipped(content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("folder/shop.csv", content)
    return buffer.getvalue()


COMPRESSORS = {
    "GZ": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": zipped,
}


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_compressed_files_are_read_whole_or_not_at_all(saved, extension):
    packed = COMPRESSORS[extension](LONG.encode())
    assert rows(read(saved(packed, f"data.csv.{extension}"))) == SHOP
    with pytest.raises(InputError, match="cannot be read"):
        read(saved(packed[:-12], f"data.csv.{extension}"))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_encodings(saved, encoding):
    assert rows(read(saved("thé,a\na\n".encode(encoding)), encoding=encoding)) == [{"thé", "a"}, {"a"}]


def test_missing_files_and_folders(tmp_path):
    for path in tmp_path, tmp_path / "absent.csv":
        with pytest.raises(InputError, match="cannot be read"):
            read(path)


@pytest.mark.parametrize("extension", ["csv", "parquet", "jsonl", "xlsx"])
def test_a_file_past_the_budget_is_refused(tmp_path, extension):
    path = tmp_path / f"data.{extension}"
    save(pd.DataFrame({"order": [1] * 3000, "item": "tea"}), path)
    with miners.configure(memory_budget="40kB"), pytest.raises(TooLargeError, match="memory budget"):
        read(path)


@pytest.mark.parametrize("layout", SAMPLES)
def test_standard_input_is_read_without_pandas(layout):
    script = "import sys, miners.datasets as d; print(len(d.read('-')), 'pandas' in sys.modules)"
    text, expected = SAMPLES[layout]
    output = subprocess.check_output([sys.executable, "-c", script], input=text, text=True)
    assert output == f"{len(expected)} False\n"


@pytest.mark.parametrize("layout", ["long", "onehot", "table"])
@pytest.mark.parametrize("extension", ["parquet", "jsonl", "xlsx"])
def test_typed_formats(tmp_path, layout, extension):
    text, expected = SAMPLES[layout]
    frame, path = pd.read_csv(io.StringIO(text), na_values="?"), tmp_path / f"data.{extension}"
    save(frame, path)
    assert rows(read(path)) == expected


def test_parquet_lists_and_nullable_integers(tmp_path):
    pq.write_table(pa.table({"id": [1, 2, 3], "items": [[5, 6], [], [6, None]]}), path := tmp_path / "a.parquet")
    assert rows(read(path)) == [{5, 6}, set(), {6}]
    pq.write_table(pa.table({"order": [1, 1], "item": [2**60 + 1, None]}), path)
    assert rows(read(path)) == [{2**60 + 1}]


def test_one_of_several_sheets_must_be_named(tmp_path):
    pytest.importorskip("openpyxl")
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        for name in "May", "June":
            pd.DataFrame([[name, "tea"], ["tea", None]]).to_excel(book, sheet_name=name, index=False, header=False)
    with pytest.raises(InputError, match="'May', 'June' with --sheet"):
        read(path)
    assert rows(read(path, sheet="june")) == [{"June", "tea"}, {"tea"}]


@pytest.mark.parametrize("extension", ["parquet", "jsonl", "xlsx", "json"])
def test_files_that_are_not_what_they_are_called(saved, extension):
    with pytest.raises(InputError, match="cannot be read"):
        read(saved(BASKETS, f"data.{extension}"))


@pytest.mark.parametrize(
    ("name", "layout", "n_rows", "n_items"),
    [
        ("samples/groceries.csv", "baskets", 9835, 169),
        ("samples/BreadBasket_DMS.csv", "long", 9531, 95),
        ("samples/basket_analysis.csv", "onehot", 999, 16),
        ("samples/mushrooms.csv", "table", 8124, 118),
        ("samples/supermarket.arff", "table", 4627, 124),
        ("samples/contextPasquierWithNames.txt", "baskets", 5, 5),
        ("samples/ibm-quest-output.txt", "long", 85, 10),
        ("fimi/chess.dat", "baskets", 3196, 75),
    ],
)
def test_public_files(mirror, name, layout, n_rows, n_items):
    if not (mirror / name).exists():
        pytest.skip(f"the mirror has no {name}")
    reading = read_described(mirror / name)
    assert (reading.layout, len(reading.data), reading.data.n_items) == (layout, n_rows, n_items)


NUMBERS = st.integers(0, 99) | st.sampled_from([0, 131_072, 9_999_999, 10_000_000, 2**70])


@pytest.mark.uncompiled
@pytest.mark.contract
@given(
    st.lists(st.lists(NUMBERS, max_size=30), max_size=8),
    st.sampled_from([" ", "  ", " \t"]),
    st.sampled_from(["\n", " \n", "\r\n"]),
    st.sampled_from([16, 1 << 20]),
)
def test_numbers_between_spaces_are_read_as_python_would(tmp_path_factory, baskets, blank, line_end, block_bytes):
    baskets = [[1, 2, 3]] * 9 + baskets
    path = tmp_path_factory.getbasetemp() / "numbers.dat"
    path.write_bytes(
        line_end.join((" " if row < 9 else blank).join(map(str, each)) for row, each in enumerate(baskets)).encode()
    )
    label = str if any(2**70 in basket for basket in baskets) else int
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "BLOCK_BYTES", block_bytes)
        assert rows(read(path, "baskets", format="fimi")) == [set(map(label, basket)) for basket in baskets if basket]


@pytest.mark.parametrize(("last", "expected"), [("7 007", {"7", "007"}), ("7 150000", {7, 150_000})])
def test_numbers_that_are_not_their_own_codes_far_down_a_file(saved, monkeypatch, last, expected):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 14)
    data = read(saved("1 2 3\n4 2\n" * 40_000 + last, "data.dat"))
    assert (len(data), rows(data.take([-1]))) == (80_001, [expected])


@given(
    st.dictionaries(
        st.sampled_from([option.name for option in dataclasses.fields(ReadOptions)]),
        st.sampled_from(
            [None, True, 0, 1, -1, 2.5, "", "1", "cap", "table", "none", [], ["cap"], [3], {"cap": 2}, b"x"]
        ),
        max_size=3,
    ),
    st.sampled_from(list(SAMPLES)),
)
@settings(max_examples=400)
def test_any_options_are_followed_or_refused(tmp_path_factory, options, layout):
    path = tmp_path_factory.getbasetemp() / "options.csv"
    path.write_text(SAMPLES[layout][0])
    with contextlib.suppress(InputError):
        assert len(read(path, **options)) > 0
