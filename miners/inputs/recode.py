"""Kernels that count items and rewrite rows in the canonical codes."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.strips import STRIP, sort_into
from miners.runtime.vectors import window

_ENTRIES_AT_ONCE = 2048  # so that they stay in the nearest cache


class _Scratch(NamedTuple):
    """For the rows that are recoded at once."""

    kept: Int32s  # their new codes
    n_kept_before: Int32s  # by entry
    in_order: Int32s


@kernel
def count_rows_per_item(offsets: Int64s, codes: Int32s, last_row: Int32s, counts: Int32s) -> None:
    """A repeated item counts once. Both arrays start as zeros, and are indexed by code + 1, with padding at 0."""
    for row in range(1, len(offsets)):
        for entry in range(unsigned(offsets[row - 1]), unsigned(offsets[row])):
            slot = np.uint32(max(codes[entry] + 1, 0))
            counts[slot] += last_row[slot] != row
            last_row[slot] = row


def recode_rows(
    offsets: Int64s, codes: Int32s, new_codes: Int32s, may_repeat: bool, end: int, ends: Int64s, items: Int32s
) -> None:
    """Write each row to `items[end:]` in ascending new codes, without repeats and without items coded -1.

    `new_codes` is indexed as in `count_rows_per_item`. `ends` gets the end of each row.

    >>> ends, items, new_codes = np.empty(2, np.int64), np.empty(3, np.int32), np.array([-1, 1, 0, -1], np.int32)
    >>> recode_rows(np.array([0, 3, 5]), np.array([0, 1, 0, 2, 0], np.int32), new_codes, True, 0, ends, items)
    >>> ends.tolist(), items.tolist()
    ([2, 3], [0, 1, 1])
    """
    room = max(_ENTRIES_AT_ONCE, int(np.diff(offsets).max(initial=0))) + STRIP
    _recode_rows(offsets, codes, new_codes, may_repeat, _Scratch(*np.empty((3, room), np.int32)), end, ends, items)


@kernel
def _recode_rows(
    offsets: Int64s,
    codes: Int32s,
    new_codes: Int32s,
    may_repeat: bool,
    scratch: _Scratch,
    end: int,
    ends: Int64s,
    items: Int32s,
) -> None:
    """Loops run over the entries of many rows at once, since each one that ends with a row is mispredicted there."""
    kept, n_kept_before, in_order = scratch
    row, n_rows = 0, len(offsets) - 1
    while row < n_rows:
        first, stop_row = offsets[unsigned(row)], row + 1
        while stop_row < n_rows and offsets[unsigned(stop_row + 1)] - first <= _ENTRIES_AT_ONCE:
            stop_row += 1
        n_entries = offsets[unsigned(stop_row)] - first
        has_gaps = _look_up(window(codes, first, n_entries), new_codes, kept)
        if has_gaps:
            _close_gaps(window(kept, 0, n_entries), n_kept_before)
        start = n_done = 0
        while row < stop_row:
            n_read = offsets[unsigned(row + 1)] - first
            stop = n_kept_before[unsigned(n_read)] if has_gaps else n_read
            sort_into(kept, start, stop - start, in_order, n_done)
            n_done += _drop_repeats(window(in_order, n_done, stop - start)) if may_repeat else stop - start
            ends[unsigned(row)] = end + n_done
            row, start = row + 1, stop
        done = window(items, end, n_done)
        for entry in range(unsigned(n_done)):
            done[entry] = in_order[entry]
        end += n_done


@helper
def _look_up(codes: Int32s, new_codes: Int32s, found: Int32s) -> bool:
    """Return whether any is -1."""
    all_bits = np.int32(0)
    for entry in range(unsigned(len(codes))):
        found[entry] = code = new_codes[np.uint32(max(codes[entry], np.int32(-1)) + 1)]
        all_bits |= code
    return bool(all_bits < 0)


@helper
def _close_gaps(codes: Int32s, n_kept_before: Int32s) -> None:
    n_kept = 0
    for entry in range(unsigned(len(codes))):
        code = codes[entry]
        n_kept_before[entry], codes[unsigned(n_kept)] = n_kept, code
        n_kept += code >= 0
    n_kept_before[unsigned(len(codes))] = n_kept


@helper
def _drop_repeats(ascending: Int32s) -> int:
    """Return how many codes are left."""
    n_left, latest = 0, -1
    for entry in range(unsigned(len(ascending))):
        ascending[unsigned(n_left)] = code = ascending[entry]
        n_left, latest = n_left + (code != latest), code
    return n_left
