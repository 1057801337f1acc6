"""Kernels that count items and rewrite rows in the canonical codes."""

import numpy as np

from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import lowest_bit, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import sort_range

_LANES = 16  # how many codes `_place_by_rank` compares at once
_MOST_RANKED = 128
_BEYOND_ALL_CODES = 2**31 - 1


@kernel
def count_rows_per_item(offsets: Int64s, codes: Int32s, last_row: Int32s, counts: Int32s) -> None:
    """A repeated item counts once. Both arrays start as zeros, and are indexed by code + 1, with padding at 0."""
    for row in range(1, len(offsets)):
        for entry in range(unsigned(offsets[row - 1]), unsigned(offsets[row])):
            slot = np.uint32(max(codes[entry] + 1, 0))
            counts[slot] += last_row[slot] != row
            last_row[slot] = row


@helper
def _place_by_rank(values: Int32s, length: int, items: Int32s, first: int) -> None:
    """Sort a few distinct values without a branch to mispredict: each goes after as many as are smaller."""
    for lane in range(_LANES):
        values[unsigned(length + lane)] = _BEYOND_ALL_CODES
    for position in range(length):
        smaller = 0
        for block in range(0, length, _LANES):
            in_block = np.int32(0)
            for lane in range(_LANES):
                in_block = np.int32(in_block + (values[unsigned(block) + unsigned(lane)] < values[position]))
            smaller += int(in_block)
        items[unsigned(first + smaller)] = values[position]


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
        for entry in range(unsigned(offsets[row - 1]), unsigned(offsets[row])):
            slot = np.uint32(max(codes[entry] + 1, 0))
            code = new_codes[slot]
            commonest |= np.uint64(unsigned(code) < 64) << np.uint64(code & 63)
            rest[unsigned(n_rest)] = code
            n_rest += int((code >= 64) & (last_row[slot] != row))
            last_row[slot] = row
        while commonest:
            items[unsigned(end)] = lowest_bit(commonest)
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
