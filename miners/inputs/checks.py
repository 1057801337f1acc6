"""Checks of the arrays that a user hands over. Kernels check no bounds, so nothing reaches one without them."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from miners.errors import InputError
from miners.inputs.canonical import Canonical, canonical
from miners.inputs.codes import MISSING
from miners.inputs.encoded import Encoded
from miners.runtime.arrays import Ints


def checked_codes(offsets: Any, codes: Any, labels: Any) -> Encoded:
    """Rows of positions in `labels`. Negative and masked codes are padding."""
    labels, offsets = distinct_labels(labels, "items"), _whole_numbers(offsets, "offsets")
    is_masked = np.ma.getmaskarray(codes) if isinstance(codes, np.ma.MaskedArray) else None
    codes = _whole_numbers(codes if is_masked is None else codes.filled(0), "codes")
    if not len(offsets) or offsets[0] != 0 or offsets[-1] != len(codes) or (offsets[1:] < offsets[:-1]).any():
        raise InputError("offsets must rise from 0 to the number of codes")
    if is_masked is not None:
        codes = np.where(is_masked, MISSING, codes.astype(np.int64))
    if len(codes) and codes.max() >= len(labels):
        raise InputError(f"code {codes.max()} has no label")
    if codes.dtype == np.int64:
        codes = np.maximum(codes, MISSING)  # far below zero, a code would turn positive as it is narrowed
    return Encoded(offsets, codes, labels)


def checked_canonical(offsets: Any, items: Any, labels: Any, item_counts: Any) -> Canonical:
    """The fields of `Transactions`, which must already be as `canonical` leaves them."""
    given = checked_codes(offsets, items, labels)
    rows = canonical(given)
    is_same = np.array_equal(rows.offsets, given.offsets) and np.array_equal(rows.items, given.codes)
    if not (is_same and rows.labels == list(given.labels) and np.array_equal(rows.item_counts, item_counts)):
        raise InputError(
            "the rows must ascend without repeats, in codes of falling count that agree with item_counts: "
            "Transactions.from_codes takes rows in any order"
        )
    return rows


def distinct_labels(labels: Any, what: str) -> Sequence[Hashable]:
    if isinstance(labels, range):
        return labels
    try:
        own = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
        is_distinct = len(set(own)) == len(own)
    except TypeError as error:
        raise InputError(f"labels must be a list of hashable values: {error}") from None
    if not is_distinct:
        raise InputError(f"two {what} are named {Counter(own).most_common(1)[0][0]!r}")
    return own


def _whole_numbers(values: Any, name: str) -> Ints:
    try:
        array: Ints | None = None if np.ma.is_masked(values) else np.asarray(values)
    except (TypeError, ValueError):  # a ragged list
        array = None
    if array is None or array.ndim != 1 or (len(array) and array.dtype.kind not in "iu"):
        raise InputError(f"{name} must be a flat list or array of whole numbers")
    return array.astype(array.dtype.newbyteorder("="), copy=False) if len(array) else np.zeros(0, np.int64)
