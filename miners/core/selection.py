"""Masks, row numbers and ranges, as the `select` and `where` of every result take them."""

import sys
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miners.errors import InputError
from miners.runtime.arrays import Bools, Int64s

Range = tuple[float | None, float | None]  # inclusive; None is no limit


def picked_rows(which: Any, size: int) -> Int64s:
    """The rows, out of `size`, that a mask, a slice or row numbers pick. A pandas mask is read by its index.

    >>> import pandas as pd
    >>> picked_rows(pd.Series([True, False, False], index=[2, 0, 1]), 3), picked_rows([-1, 0], 3)
    (array([2]), array([2, 0]))
    """
    try:
        if isinstance(which, slice):
            return np.arange(*which.indices(size))
        if (pd := sys.modules.get("pandas")) and isinstance(which, pd.Series):
            which = _by_index(which.convert_dtypes() if which.dtype == object else which, size)
        picks = np.atleast_1d(which.filled(False) if np.ma.isMaskedArray(which) and which.dtype == bool else which)
    except InputError:
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"rows are picked by a Boolean mask, a slice or row numbers: {error}") from None
    if picks.ndim > 1 or (picks.size and picks.dtype.kind not in "biu"):
        raise InputError(
            f"rows are picked by a Boolean mask, a slice or row numbers, not by {picks.dtype} of shape {picks.shape}"
        )
    if picks.dtype == np.bool_:
        _require_length(len(picks), size)
        return np.flatnonzero(picks)
    if picks.size and not -size <= int(picks.min()) <= int(picks.max()) < size:
        wrong = picks.max() if int(picks.max()) >= size else picks.min()
        raise InputError(f"there is no row {wrong} among {size:,} rows, which are numbered from 0")
    rows = picks.astype(np.int64)
    rows[rows < 0] += size
    return rows


def _by_index(series: Any, size: int) -> Any:
    """A mask's values in the order of its index, which stays the row numbers when its frame is sorted."""
    if series.dtype.kind != "b":
        return series.to_numpy()
    _require_length(len(series), size)
    series = series.sort_index() if series.index.dtype.kind in "iu" else series
    if not np.array_equal(series.index, np.arange(size)):
        raise InputError("the mask's index must be the row numbers that to_frame() gave")
    return series.to_numpy(bool, na_value=False)


def _require_length(length: int, size: int) -> None:
    if length != size:
        raise InputError(
            f"the mask has {length:,} values for {size:,} rows; for a frame that was filtered, give frame[mask].index"
        )


def checked_range(bounds: Any, name: str) -> Range:
    def is_limit(bound: Any) -> bool:
        return bound is None or (isinstance(bound, Real | Decimal) and bound == bound)

    if not (isinstance(bounds, tuple | list) and len(bounds) == 2 and all(map(is_limit, bounds))):
        raise InputError(f"give {name} as (lowest, highest), with None for no limit, not {bounds!r}")
    return bounds[0], bounds[1]


def within(values: NDArray[Any], bounds: Range) -> Bools:
    """Which values lie in a range. A missing one passes no limit."""
    kept = np.ones(len(values), np.bool_)
    for bound, compare in zip(bounds, (np.greater_equal, np.less_equal), strict=True):
        if bound is not None:
            kept &= compare(values, bound)
    return kept


def lowest_first(values: NDArray[Any], k: int) -> Int64s:
    """The first `k` positions of a stable sort, without sorting them all. Missing values come last.

    >>> lowest_first(np.array([3, np.nan, 1, 3]), 2)
    array([2, 0])
    """
    if k >= len(values) or np.isnan(last := np.partition(values, k - 1)[k - 1]):
        return np.argsort(values, kind="stable")[:k]
    below = np.flatnonzero(values < last)
    ties = np.flatnonzero(values == last)[: k - len(below)]
    return np.concatenate([below[np.argsort(values[below], kind="stable")], ties])
