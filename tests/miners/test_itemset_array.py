"""pandas' own test suite for extension arrays, on the column of itemsets."""

import operator

import numpy as np
import pandas as pd
import pytest
from pandas.tests.extension import base
from pandas.tests.extension.conftest import *  # noqa: F403

from miners.core.itemset_array import ItemsetArray, ItemsetDtype

A, B, C = frozenset(["tea"]), frozenset(["jam", "tea"]), frozenset(["milk", "tea"])  # in their order


def column(*cells):
    return ItemsetArray._from_sequence(cells)


@pytest.fixture
def dtype():
    return ItemsetDtype()


@pytest.fixture
def data():
    return column(*(["tea", f"item {number}", "jam"][: 2 + number % 2] for number in range(10)))


@pytest.fixture
def data_missing():
    return column(None, A)


@pytest.fixture
def data_for_sorting():
    return column(B, C, A)


@pytest.fixture
def data_missing_for_sorting():
    return column(B, None, A)


@pytest.fixture
def data_for_grouping():
    return column(B, B, None, None, A, A, B, C)


def choice(name, *values):
    """One of the fixtures that pandas keeps in its top-level conftest, which also changes Hypothesis' settings."""
    return pytest.fixture(name=name, params=values)(lambda request: request.param)


comparison_op = choice("comparison_op", operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
sort_by_key = choice("sort_by_key", None, lambda values: values)
using_nan_is_na = choice("using_nan_is_na", True)


@pytest.fixture(autouse=True)
def comparable_indexes(monkeypatch):
    """pandas' assertions index into each iterable element of an Index, which no frozenset allows."""
    assert_almost_equal = pd._libs.testing.assert_almost_equal

    def as_objects(values):
        if isinstance(values, np.ndarray) and values.dtype == object and values.ndim == 1:
            return np.fromiter(map(as_objects, values), object)
        return np.asarray(values) if isinstance(values, ItemsetArray) else values

    def patched(left, right, **options):
        return assert_almost_equal(as_objects(left), as_objects(right), **options)

    monkeypatch.setattr(pd._libs.testing, "assert_almost_equal", patched)


class TestItemsetArray(
    base.BaseCastingTests,
    base.BaseComparisonOpsTests,
    base.BaseConstructorsTests,
    base.BaseDtypeTests,
    base.BaseGetitemTests,
    base.BaseGroupbyTests,
    base.BaseIndexTests,
    base.BaseInterfaceTests,
    base.BaseMethodsTests,
    base.BaseMissingTests,
    base.BaseParsingTests,
    base.BasePrintingTests,
    base.BaseReshapingTests,
    base.BaseSetitemTests,
):
    """All of the suite that applies to values which are not numbers, less the tests named below."""

    # The dtype's text is "object" and not its name, for the sake of `read_parquet`. See test_frames.py.
    test_str = test_check_dtype = test_from_dtype = test_EA_types = None

    # Before the array is asked, pandas takes a frozenset for a list of values. It does so in object columns too.
    test_series_constructor_scalar_with_index = test_loc_setitem_with_expansion_preserves_ea_index_dtype = None
    test_setitem_loc_scalar_mixed = test_setitem_loc_scalar_multiple_homogoneous = None
    test_setitem_iloc_scalar_mixed = test_setitem_iloc_scalar_multiple_homogoneous = None
    test_setitem_mask_broadcast = test_setitem_loc_iloc_slice = None
    test_fillna_series = test_fillna_frame = test_fillna_limit_series = test_fillna_limit_frame = None
    test_fillna_copy_series = test_fillna_copy_frame = None

    # pandas skips the first for sets, and expects the second to fail for every array.
    test_diff = test_getitem_series_integer_with_missing_raises = None

    # For the same reason as above, these assign one set to several rows of the array only, and not of a Series.
    def test_setitem_slice(self, data):
        super().test_setitem_slice(data, box_in_series=False)

    def test_setitem_mask(self, data):
        super().test_setitem_mask(data, np.arange(5) < 3, box_in_series=False)

    def test_setitem_mask_boolean_array_with_na(self, data):
        super().test_setitem_mask_boolean_array_with_na(data, box_in_series=False)

    def test_setitem_integer_array(self, data):
        super().test_setitem_integer_array(data, [0, 1, 2], box_in_series=False)
