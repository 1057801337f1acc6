"""Cutting a column of numbers into ranges."""

import contextlib
import itertools
import math
import re
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from miners.errors import InputError
from miners.inputs.codes import MISSING
from miners.inputs.grid import NO_VALUE, Column
from miners.runtime.arrays import Floats, Ints

Cut = int | Sequence[float]  # a number of bins of about equal counts, the edges between bins, or False for none

_FORMATTED_NUMBER = re.compile(r"[-$€£]?\d[\d.,'\s]*[$€£%]?")
_DECIMAL_COMMA = re.compile(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))")  # 1,234 alone could be either
_BELOW_A_MILLION = re.compile(r"-?(0|[1-9]\d{0,2}(\.\d{3})?)")
_LEADING_ZERO = re.compile(r"^0\d", re.MULTILINE)
_PROBED_VALUES = 20
_MOST_DECIMALS_OF_CODES = 4


def numbers_in(column: Column) -> tuple[Floats, list[int]] | None:
    """Each value as a number (NaN for "NA" and its like), and the codes of the values that are something else.

    None if the column is not mostly numbers.
    """
    values = column.values
    if values.dtype.kind in "iuf":
        return values.astype(np.float64), []
    probed = [text for value in values[:_PROBED_VALUES] if (text := str(value).casefold()) not in NO_VALUE]
    if 2 * sum(_number(text) is not None or bool(_FORMATTED_NUMBER.fullmatch(text)) for text in probed) <= len(probed):
        return None
    texts = list(map(str, values))
    with contextlib.suppress(ValueError):
        numbers = np.array(texts, np.float64)
        grouped = _grouped_by_points(texts, numbers)
        numbers[grouped] = np.nan
        return numbers, grouped
    has_decimal_commas = any(map(_DECIMAL_COMMA.fullmatch, texts))
    parsed = [_number(text, has_decimal_commas) for text in texts]
    return np.array(parsed, np.float64), [code for code, number in enumerate(parsed) if number is None]


def _grouped_by_points(texts: list[str], numbers: Floats) -> list[int]:
    """The codes of values such as 1.234 among others such as 987, which are thousands in much of the world."""
    if not all(map(_BELOW_A_MILLION.fullmatch, texts)):
        return []
    has_point = np.array(["." in text for text in texts])
    return np.flatnonzero(has_point).tolist() if (numbers[~has_point] >= 100).any() else []


def _number(text: str, has_decimal_commas: bool = True) -> float | None:
    text = text.strip().casefold()
    if has_decimal_commas and "." in text and _BELOW_A_MILLION.fullmatch(text):
        return None
    try:
        return math.nan if text in NO_VALUE else float(text.replace(",", ".") if has_decimal_commas else text)
    except ValueError:
        return None


def is_spelled_like_codes(column: Column) -> bool:
    """Whether zeros that no number needs are written in some values only, as in 038.9, or 250.00 beside 401.9."""
    if column.values.dtype != object:
        return False
    texts = [text for text in map(str, column.values) if text.casefold() not in NO_VALUE]
    decimals = {text.partition(".")[2] for text in texts if text != "0"}
    may_be_codes = max(map(len, decimals), default=0) <= _MOST_DECIMALS_OF_CODES and "-" not in "".join(texts)
    is_as_python_prints = "" not in decimals and not any(part.endswith("0") for part in decimals - {"0"})
    pads_some = any(part.endswith("0") for part in decimals) and len(set(map(len, decimals))) > 1
    return bool(_LEADING_ZERO.search("\n".join(texts))) or (may_be_codes and pads_some and not is_as_python_prints)


def edges_of(column: Column, numbers: Floats, how: Cut) -> Floats:
    return _equal_count_edges(column, numbers, int(how)) if isinstance(how, Integral) else np.asarray(how, np.float64)


def cut(numbers: Floats, edges: Floats) -> tuple[Ints, list[str]]:
    """The bin of each number, and the name of each bin. A bin includes its lower edge.

    >>> cut(np.array([17, 18, np.nan]), np.array([18.0]))
    (array([ 0,  1, -1]), ['(-inf, 18)', '[18, inf)'])
    """
    bins = np.where(np.isnan(numbers), MISSING, np.searchsorted(edges, numbers, side="right"))
    bounds = ["-inf", *(np.format_float_positional(edge, trim="-") for edge in edges), "inf"]
    names = [f"[{low}, {high})" for low, high in itertools.pairwise(bounds)]
    names[0] = "(" + names[0][1:]
    return bins, names


def checked_cut(how: Any) -> Cut:
    """A cut as the user gave it. False, 0 and "none" all stand for no bins."""
    if isinstance(how, Integral | str) and how in (0, "none"):
        return False
    if isinstance(how, Integral) and int(how) >= 2:
        return int(how)
    with contextlib.suppress(ValueError):  # a ragged list
        edges = np.asarray(how)
        if edges.ndim == 1 and edges.size and edges.dtype.kind in "iuf" and (np.diff(edges, prepend=-np.inf) > 0).all():
            return edges.tolist()  # type: ignore[no-any-return]
    raise InputError(f"bins must be a whole number from 2 up, a column's rising edges, or False for none, not {how!r}")


def _equal_count_edges(column: Column, numbers: Floats, n_bins: int) -> Floats:
    """Edges are values of the column, so equal values share a bin and ties can leave fewer bins."""
    counts = np.bincount(column.codes + 1, minlength=len(numbers) + 1)[1:]
    order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
    if len(order) <= n_bins:
        return np.unique(numbers[order])[1:]
    rows_up_to = np.cumsum(counts[order])
    last_of_bin = np.searchsorted(rows_up_to * n_bins, rows_up_to[-1] * np.arange(1, n_bins))
    return np.unique(numbers[order[np.minimum(last_of_bin + 1, len(order) - 1)]])
