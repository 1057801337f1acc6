"""Files as users bring them: each is read rightly, or the advice that comes with its refusal works."""

import random
import re
import shlex
import subprocess
import sys
import warnings
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from miners import Transactions
from miners.datasets.reading import read, read_described
from miners.errors import InputError
from miners.experiments.cli.declaring import Command
from miners.experiments.cli.options import FileOptions
from miners.inputs.notes import DataWarning
from miners.inputs.questions import AmbiguousError
from tests.datasets.real_forms import real_forms
from tests.datasets.test_reading import AS_SAVED, BASKETS, TABLE, rows

CASES = Path(__file__).with_name("cases")
FORMS = real_forms(40, seed=0)


def counts(data):
    return dict(zip(data.labels, data.item_counts.tolist(), strict=True))


def question(path, **options):
    with pytest.raises(AmbiguousError) as raised:
        read_described(path, **options)
    return raised.value


def answers(path, **options):
    """The data of each choice that is offered."""
    return [read_described(path, **choice.options).data for choice in question(path, **options).choices]


def keywords_of(command_line):
    """What the command makes of its options."""
    found = {}

    def record(options: FileOptions):
        found.update(options.keywords())

    Command(record)(shlex.split(command_line), standalone_mode=False)
    return found


@pytest.fixture
def saved(tmp_path):
    def write(text, name="data.csv"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return write


@pytest.mark.uncompiled
@pytest.mark.parametrize(
    ("name", "n_rows", "n_items", "some_counts"),
    [
        ("padded_float_codes.csv", 4, 3, {101: 3, 205: 3}),
        ("tid_colon.txt", 4, 3, {"tea": 4}),
        ("id_ragged.csv", 12, 3, {"tea": 12}),
        ("last_row_sum.csv", 13, 10, {"function=sum": 1}),
        ("quoted_lists.csv", 13, 12, {"jam": 12}),
        ("indexed_lists.csv", 4, 3, {"tea": 4}),
        ("numpy_lists.csv", 4, 3, {"tea": 4}),
        ("id_pipe_lists.csv", 4, 3, {"tea": 4}),
        ("label_and_slots.csv", 4, 6, {"cough": 4, "flu": 2, "cold": 2}),
        ("table_with_a_measure.csv", 40, 14, {"weight=[89.5, inf)": 10}),
        ("orange.tab", 12, 6, {"size=big": 6, "sold=no": 6}),
        ("mixed_rows.arff", 3, 4, {"a=y": 2, "b=p": 2, "b=q, 2": 1}),
    ],
)
def test_files_that_need_no_options(name, n_rows, n_items, some_counts):
    data = read_described(CASES / name).data
    assert (len(data), data.n_items) == (n_rows, n_items)
    assert some_counts.items() <= counts(data).items()


@pytest.mark.parametrize(
    ("name", "cause", "n_rows", "right_counts"),
    [
        ("numeric_header.csv", "header", 4, {101: 3, 205: 3, 330: 2}),
        ("tid_space.txt", "column '1' may hold IDs", 12, {3: 12, 7: 9, 9: 3}),
        ("first_basket_alone.csv", "line 1 may be a header", 6, {"stock": 1, "tea": 3, "milk": 3, "jam": 3}),
        ("quantities.csv", "column 'tea' holds 2", 4, {"tea": 3, "jam": 3, "egg": 2}),
        ("onehot_with_remarks.csv", "column 'Remarks'", 6, {"tea": 4, "jam": 3, "egg": 3}),
        ("code_and_description.csv", "item: 'StockCode', 'Description'$", 2, {"tea": 2, "jam": 1}),
    ],
)
def test_files_that_are_asked_about(name, cause, n_rows, right_counts):
    assert re.search(cause, question(CASES / name).reason)
    assert (n_rows, right_counts) in [(len(data), counts(data)) for data in answers(CASES / name)]


def test_a_question_shows_each_choice_with_its_options_and_baskets():
    assert question(CASES / "code_and_description.csv").lines()[1:] == [
        "",
        "  --layout long --item StockCode",
        "      as one item a row, with 'StockCode' as the item",
        "      2 rows, 2 items: {A1, B2} {A1}",
        "",
        "  --layout long --item Description",
        "      as one item a row, with 'Description' as the item",
        "      2 rows, 2 items: {tea, jam} {tea}",
    ]


@pytest.mark.parametrize("form", FORMS + real_forms(700, seed=1), ids=lambda form: form.name)
def test_real_forms_are_read_rightly_or_the_right_reading_is_offered(saved, form):
    path, expected = saved(form.text, form.name), list(map(set, form.baskets))
    try:
        assert rows(read_described(path).data) == expected
    except AmbiguousError:
        assert form.may_ask
        assert expected in map(rows, answers(path))


TEXTS = [(form.name, form.text) for form in FORMS] + [(path.name, path.read_text()) for path in sorted(CASES.iterdir())]
CHANGES = AS_SAVED | {
    "title": lambda text: "Sales in May\n\n" + text,
    "total": lambda text: text + "Total,7\n",
    "remark": lambda text: text + "\nExported on a Monday\n",
    "few rows": lambda text: "".join(text.splitlines(keepends=True)[:4]),
    "no first row": lambda text: text.partition("\n")[2],
}


@settings(max_examples=300)
@given(
    st.sampled_from(TEXTS),
    st.lists(st.sampled_from(list(CHANGES)), max_size=2),
    st.sampled_from([None, None, None, "baskets", "long", "onehot", "table"]),
)
def test_advice_works_in_one_step(tmp_path_factory, file, changes, layout):
    name, text = file
    for change in changes:
        text = CHANGES[change](text)
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(text.encode())
    try:
        read_described(path, layout)
    except AmbiguousError as error:
        assert error.choices
        for choice in error.choices:
            assert read_described(path, **choice.options).data.preview() == choice.outcome
            assert read_described(path, **keywords_of(choice.command_line)).data.preview() == choice.outcome
    except InputError as error:
        assert "\n" not in str(error)


def test_advice_on_standard_input_tries_each_separator():
    script = "import miners.datasets\ntry: miners.datasets.read('-')\nexcept miners.InputError as e: print(*e.lines())"
    output = subprocess.check_output([sys.executable, "-c", script], input="a,b;c\nd;e,f\n" * 100_000, text=True)
    assert output.count("200,000 rows") >= 2
    assert "--separator comma" in output and "--separator semicolon" in output


PRICES = "kind,size,price\n" + "a,big,2\nb,small,3\n" * 6


@pytest.mark.parametrize("options", [{}, {"layout": "table"}])
def test_a_last_row_goes_only_on_proof(saved, options):
    assert len(read_described(CASES / "last_row_sum.csv", **options).data) == 13
    assert len(read_described(saved(PRICES + "Total,,30\n"), **options).data) == 12
    assert len(read_described(saved(PRICES + "sum,big,30\n"), **options).data) == 13
    assert list(map(len, answers(saved(PRICES + "Total,,31\n"), **options))) == [12, 13]


@pytest.mark.parametrize("first", ["stock", "product", "caviar", "B1,B2"])
@pytest.mark.parametrize("n_copies", [1, 5])
def test_a_first_basket_is_never_dropped_unasked(saved, first, n_copies):
    try:
        lengths = [len(read_described(path := saved(f"{first}\n{BASKETS * n_copies}")).data)]
    except AmbiguousError:
        lengths = list(map(len, answers(path)))
    assert 3 * n_copies + 1 in lengths


@pytest.mark.parametrize("codes", [["250.00", "401.9", "486"], ["038.9", "401.9", "486"]])
def test_numbers_that_are_spelled_like_codes_are_asked_about(saved, codes):
    codes = codes + [f"{500 + step}.{step % 9 + 1}" for step in range(12)]
    path = saved("dx,ward\n" + "".join(f"{code},{ward}\n" for code in codes for ward in "ab"))
    assert "column 'dx' may be measures or codes" in question(path).reason
    for bins in False, "none", ["none"], ["dx=none"], {"dx": False}, 4:
        assert counts(read_described(path, bins=bins).data)[f"dx={codes[0]}"] == 2


def test_numbers_in_the_order_of_their_first_use_have_no_header(saved):
    assert len(read_described(saved("0 1 2 3\n0 1 2 4\n0 1 5 4\n0 6 2 3\n", "input.dat")).data) == 4


def test_a_table_of_measures_is_no_list_of_baskets(saved):
    rows_of_measures = (f"{4 + row % 17 / 10:.1f},{row % 50 / 10:.1f},{row % 13 / 10:.1f}\n" for row in range(150))
    reading = read_described(saved("length,width,depth\n" + "".join(rows_of_measures)))
    assert (reading.layout, len(reading.data), reading.data.n_items) == ("table", 150, 12)


@pytest.mark.parametrize("seed", range(4))
def test_small_files_of_plain_baskets_lose_no_cell(saved, seed):
    """By chance, a few rows often look as if they had a title or IDs. That may earn a question, and nothing more."""
    chance, n_asked = random.Random(seed), 0
    for _ in range(50):
        spelling, size = (
            chance.choice(["item {}", "I{}", "{}", "SKU-{}", "size:{}", "{}.5"]),
            chance.choice([5, 20, 500]),
        )
        stock = [spelling.format(100 + 7 * number) for number in range(size)]
        baskets = [
            chance.sample(stock, length) for length in [3, 1, *chance.choices(range(1, 6), k=chance.randint(2, 20))]
        ]
        try:
            data = read_described(saved("".join(",".join(basket) + "\n" for basket in baskets))).data
        except AmbiguousError:
            n_asked += 1
            continue
        assert [set(map(str, row)) for row in rows(data)] == list(map(set, baskets))
    assert n_asked <= 2


def test_a_column_that_is_named_like_codes_is_asked_about(saved):
    path = saved("icd9,ward\n" + "".join(f"{400 + step}.5,{ward}\n" for step in range(12) for ward in "ab"))
    assert "column 'icd9' may be measures or codes" in question(path).reason


def test_python_says_what_the_command_says(saved):
    with pytest.warns(DataWarning, match="binned 'weight'") as warned:
        data = read(CASES / "table_with_a_measure.csv")
    assert (data.notes, warned[0].filename) == (("binned 'weight'",), __file__)
    with pytest.warns(DataWarning, match="left out 1 row with a 'qty' of 0 or less.*'Milk' and 'milk'"):
        read(saved("order,item,qty\n1,Milk,1\n1,tea,0\n2,milk,1\n"))
    with warnings.catch_warnings(action="error"):
        read(saved(BASKETS))


@pytest.mark.filterwarnings("ignore::miners.inputs.notes.DataWarning")
@pytest.mark.parametrize(
    ("text", "convert"),
    [
        ("order,item,qty\n7,tea ,1\n7,jam,0\n8,tea,2\n9,jam,-1\n", Transactions.from_long),
        ("order,item\n7,101\n7,\n8,205.0\n8,101\n", Transactions.from_long),
        (TABLE.replace(",", ", ").replace("cap, odor, ring, class", "cap,odor,ring,class"), Transactions.from_table),
        (
            "id,legs,coat\n" + "".join(f"p{n},{['4.0', '', '2.0'][n % 3]},fur\n" for n in range(12)),
            Transactions.from_table,
        ),
        ((CASES / "table_with_a_measure.csv").read_text(), Transactions.from_table),
    ],
)
def test_a_file_and_its_frame_give_the_same_data(saved, text, convert):
    of_file, of_frame = read(saved(text)), convert(pd.read_csv(saved(text)))
    assert (of_file.digest(), of_file.ids.tolist()) == (of_frame.digest(), of_frame.ids.tolist())


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("T1: tea, jam\nT2: tea\nT3: jam, tea\n", ["T1", "T2", "T3"]),
        ("TID,Item 1,Item 2\n7,tea,jam\n9,tea,\n", [7, 9]),
        ("receipt,items\nb,tea|jam\na,jam\n", ["b", "a"]),
        ("name,p,q\nAnn,1,0\nBo,1,1\n", ["Ann", "Bo"]),
        ("order,item\n007,a\n5,b\n007,b\n", ["007", "5"]),
        (BASKETS, [0, 1, 2]),
    ],
)
def test_rows_keep_their_ids(saved, text, ids):
    assert read_described(saved(text)).data.ids.tolist() == ids


def test_a_file_can_be_binned_like_another(saved):
    training = read_described(CASES / "table_with_a_measure.csv").data
    held_out = read_described(saved("sex,weight,new\nmale,95,x\nmale,,y\n"), like=training).data
    assert rows(held_out) == [{"sex=male", "weight=[89.5, inf)"}, {"sex=male"}]


def test_orange_leaves_out_what_its_roles_say(saved):
    path = saved("name\tlegs\tkind\nstring\td\tcat dog\nmeta\t\tclass\nRex\t4\tdog\nTom\t4\tcat\n", "pets.tab")
    assert rows(read_described(path).data) == [{"legs=4", "kind=dog"}, {"legs=4", "kind=cat"}]


def test_adult_is_asked_about_once(mirror):
    path = mirror / "uci/adult/adult.data"
    assert "'1', '3', '11', '12', '13' may be measures or codes" in question(path).reason
    frame = pd.read_csv(path, header=None).rename(columns={0: "age", 1: "workclass", 2: "fnlwgt"})
    with pytest.raises(AmbiguousError, match="'age', 'fnlwgt', 10, 11, 12 may be") as raised:
        Transactions.from_table(frame)
    with pytest.warns(DataWarning, match="kept the numbers of 4"):
        labels = Transactions.from_table(frame, **raised.value.choices[0].options).labels
    n_values = Counter(label.partition("=")[0] for label in labels)
    assert (n_values["age"], n_values["fnlwgt"], n_values["workclass"]) == (4, 4, 8)
    assert "workclass=State-gov" in labels


@pytest.mark.parametrize(
    "text",
    ["1 2" + " -1 3" * 60 + " x\n", "a\tb\nd\td\n" + "a=b=c=d " * 60 + "x\tclass\n1\t2\n"],
    ids=["spmf", "orange"],
)
def test_a_line_that_almost_fits_a_format_does_not_hang_the_reader(saved, text):
    assert read(saved(text, "data.txt"), layout="baskets", header=None).n_items > 2


@pytest.mark.parametrize("largest", [255, 256, 65_535, 65_536, 9_999_999, 10_000_000, 123_456_789_012])
def test_item_numbers_of_any_size_keep_their_values(saved, largest):
    assert rows(read(saved(f"1 {largest}\n" * 3 + "1 2 3\n", "data.dat")))[0] == {1, largest}


def test_ranges_between_spaces_are_items_and_no_sequence(saved):
    data = read(saved("10 3-4\n11 3-4\n10 5-6 7-8\n12 1-2\n", "data.txt"))
    assert rows(data)[:2] == [{"10", "3-4"}, {"11", "3-4"}]
