"""Kernels that count items and rewrite rows in the canonical codes."""

import numpy as np

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import lowest_bit
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import sort_range

_LANES = 16  # how many codes `_place_by_rank` compares at once
_MOST_RANKED = 128
_BEYOND_ALL_CODES = 2**31 - 1


@kernel
def count_rows_per_item(offsets: Int64s, codes: Int32s, last_row: Int32s, counts: Int32s) -> None:
    """A repeated item counts once. Both arrays start as zeros, and are indexed by code + 1, with padding at 0."""
    for row in range(1, len(offsets)):
        for entry in range(np.uint64(offsets[row - 1]), np.uint64(offsets[row])):
            slot = np.uint32(max(codes[entry] + 1, 0))
            counts[slot] += last_row[slot] != row
            last_row[slot] = row


@helper
def _place_by_rank(values: Int32s, length: int, items: Int32s, first: int) -> None:
    """Sort a few distinct values without a branch to mispredict: each goes after as many as are smaller."""
    for lane in range(_LANES):
        values[np.uint64(length + lane)] = _BEYOND_ALL_CODES
    for position in range(length):
        smaller = 0
        for block in range(0, length, _LANES):
            in_block = np.int32(0)
            for lane in range(_LANES):
                in_block = np.int32(in_block + (values[np.uint64(block) + np.uint64(lane)] < values[position]))
            smaller += int(in_block)
        items[np.uint64(first + smaller)] = values[position]


@kernel
def recode_rows(
    offsets: Int64s,
    codes: Int32s,
    new_codes: Int32s,
    last_row: Int32s,
    rest: Int32s,
    end: int,
    ends: Int64s,
    items: Int32s,
) -> None:
    """Write each row to `items[end:]` in ascending new codes, without repeats and without items coded -1.

    `new_codes` and `last_row` are indexed as in `count_rows_per_item`. `rest` is scratch space for one row.
    """
    for row in range(1, len(offsets)):
        # The 64 commonest items sort themselves in a word.
        commonest, n_rest = np.uint64(0), 0
        for entry in range(np.uint64(offsets[row - 1]), np.uint64(offsets[row])):
            slot = np.uint32(max(codes[entry] + 1, 0))
            code = new_codes[slot]
            commonest |= np.uint64(np.uint32(code) < 64) << np.uint64(code & 63)
            rest[np.uint64(n_rest)] = code
            n_rest += (code >= 64) & (last_row[slot] != row)
            last_row[slot] = row
        while commonest:
            items[np.uint64(end)] = lowest_bit(commonest)
            commonest &= commonest - np.uint64(1)
            end += 1
        if n_rest > _MOST_RANKED:
            for position in range(n_rest):
                items[end + position] = rest[position]
            sort_range(items, end, end + n_rest)
        elif n_rest:
            _place_by_rank(rest, n_rest, items, end)
        end += n_rest
        ends[row - 1] = end


def scratch_row(n_items: int) -> Int32s:
    """The `rest` array for `recode_rows`."""
    return np.empty(n_items + _LANES + 1, np.int32)
