"""The kernels that write text. Their twins are Python's own `repr`, `str` and `join`."""

import json
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from miners.datasets.export.lines import FLOATS, INTEGERS, SETS, WORDS, PackedTexts, TextColumn, make_lines

pytestmark = pytest.mark.contract


def written(numbers):
    column = TextColumn(FLOATS, np.array(numbers, np.float64).view(np.int64))
    return bytes(make_lines([column], ["", " "], PackedTexts.of([]), 0, ["nan", "inf", "-inf"])).decode().split()


def assert_as_repr(numbers):
    texts = written(numbers)
    assert list(map(Decimal, texts)) == [Decimal(repr(float(number))) for number in numbers]
    assert {type(json.loads(text)) for text in texts} == {float}


@pytest.mark.uncompiled
def test_the_forms_of_floats():
    texts = "0.0 -0.0 1.0 250.0 0.1 -12.5 0.000001 1e-7 9999999999.0 1e+10 1.25e+22 5e-324 inf -inf nan 0.1 1.0 1.0"
    assert written(list(map(float, texts.split()))) == texts.split()


@pytest.mark.uncompiled
@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=1))
def test_floats_get_the_digits_of_repr(numbers):
    assert_as_repr([*numbers, 2.0**-44, 2**53 + 2, 1 / 3, 2 / 3, 562949953421312.25, -1.2345678901234567e-6, *numbers])


def test_floats_of_every_size():
    random = np.random.default_rng(0)
    powers = np.concatenate([2.0 ** np.arange(-1074, 1024), [float(f"1e{power}") for power in range(-323, 309)]])
    any_bits = random.integers(0, 0x7FF << 52, 50_000).view(np.float64)
    ratios = random.integers(1, 10**5, 50_000) / random.integers(1, 10**5, 50_000)
    assert_as_repr(np.concatenate([powers, np.nextafter(powers, 0), np.nextafter(powers, np.inf), any_bits, ratios]))
    as_released = pa.array(ratios).cast(pa.string()).to_pylist()
    assert [text.removesuffix(".0") for text in written(ratios)] == as_released


texts = st.text(max_size=40)


@pytest.mark.uncompiled
@given(
    st.lists(texts, min_size=3, max_size=3),
    st.lists(st.tuples(st.lists(st.integers(0, 2)), st.integers(1 - 2**63, 2**63 - 1), st.integers(0, 2)), min_size=1),
    st.lists(texts, min_size=5, max_size=5),
)
def test_lines(labels, rows, joints):
    sets, numbers, words = zip(*rows, strict=True)
    as_sets = TextColumn(
        SETS, np.cumsum([0, *map(len, sets)]), np.array([code for codes in sets for code in codes], np.int8)
    )
    columns = [
        TextColumn(INTEGERS, np.array(numbers)),
        as_sets,
        TextColumn(WORDS, np.array(words), words=labels),
        as_sets,
    ]
    lines = make_lines(columns, joints, PackedTexts.of([label + ", " for label in labels]), 2, ["", "", ""])
    expected = ""
    for codes, number, word in rows:
        members = ", ".join(labels[code] for code in codes)
        expected += "".join(map(str.__add__, joints, [str(number), members, labels[word], members, ""]))
    assert bytes(lines).decode() == expected
