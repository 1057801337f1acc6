"""Masks, row numbers and ranges, as the `select` and `where` of every result take them."""

import functools
import sys
import zlib
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from miners.errors import InputError
from miners.runtime.arrays import Bools, Int64s, Ints

if TYPE_CHECKING:
    import pandas as pd

Range = tuple[float | None, float | None]  # inclusive; None is no limit

_ORDER_ATTRIBUTE, _VALUES_SAMPLED = "result order", 1024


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


def mark_origin(frame: "pd.DataFrame", identity: Sequence[Ints]) -> "pd.DataFrame":
    """Let `check_origin` know the masks that are made from a result's frame. pandas hands both marks on to them.

    `identity` is the result's arrays that say which rows it has, in which order.
    """
    frame.index = _row_numbers(len(frame)).view()
    frame.attrs[_ORDER_ATTRIBUTE] = _sampled_checksum(identity)
    return frame


def check_origin(which: Any, identity: Sequence[Ints]) -> None:
    """Refuse a mask from a marked frame if its index is not this result's row numbers, though it may look like them."""
    order = getattr(which, "attrs", {}).get(_ORDER_ATTRIBUTE)
    if order is None or which.dtype.kind != "b":
        return
    if order != _sampled_checksum(identity):
        raise InputError("the mask is from the frame of another result, or of this one in another order")
    own = _row_numbers(len(which))
    if type(which.index) is type(own) and which.index.equals(own) and not which.index.is_(own):
        raise InputError(
            "the mask's frame was given a new index, as by reset_index, so its row numbers are lost: keep the index "
            "that to_frame() gave or, if the rows are still in that order, give mask.to_numpy()"
        )


@functools.cache
def _row_numbers(size: int) -> "pd.RangeIndex":
    """One index for each size, as `Index.is_` can then tell its views from an equal index that was made later."""
    import pandas as pd

    return pd.RangeIndex(size)


def _sampled_checksum(arrays: Sequence[Ints]) -> int:
    return zlib.crc32(b"".join(array[:: len(array) // _VALUES_SAMPLED + 1].tobytes() for array in arrays))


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
