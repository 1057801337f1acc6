"""Kernels from a Boolean matrix to rows of codes, by way of one bit set for each column."""

import numpy as np

from miners.runtime.arrays import Bytes, Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, unsigned
from miners.runtime.jit import kernel


@kernel
def pack_row_major(cells: Bytes, eight_rows: Bytes, blocks: Words) -> None:
    """Set bit `r` of `blocks[b, c]` where `cells[64 b + r, c]` is true. The other two arrays start as zeros.

    `eight_rows` has a byte for each column: bytes fill a vector register eight times as well as words.
    """
    n_rows, n_columns = cells.shape
    for first in range(0, n_rows, 8):
        for row in range(first, min(first + 8, n_rows)):
            bit, cells_of_row = np.uint8(1 << (row & 7)), cells[row]
            for column in range(n_columns):
                eight_rows[column] |= bit if cells_of_row[column] else np.uint8(0)
        block = blocks[first >> 6]
        for column in range(n_columns):
            block[column] |= np.uint64(eight_rows[column]) << np.uint64(first & 63)
            eight_rows[column] = 0


@kernel
def unpack_rows(
    blocks: Words, columns: Int64s, scratch: tuple[Int64s, Words, Int64s], end: int, ends: Int64s, items: Int32s
) -> None:
    """Write the rows of `blocks` to `items[end:]`, each item coded by its position in `columns`."""
    cursors, words, codes = scratch
    for block in range(len(blocks)):
        n_words = 0
        for code in range(len(columns)):
            words[n_words], codes[n_words] = blocks[block, unsigned(columns[code])], code
            n_words += int(words[n_words] != 0)
        for row in range(64):
            cursors[row] = 0
        for position in range(n_words):
            word = words[position]
            for row in range(64):
                cursors[row] += np.int64((word >> np.uint64(row)) & np.uint64(1))
        for row in range(64):
            cursors[row], end = end, end + cursors[row]
            ends[64 * block + row] = end
        for position in range(n_words):
            word = words[position]
            while word:
                row_of_bit = unsigned(lowest_bit(word))
                items[unsigned(cursors[row_of_bit])] = codes[position]
                cursors[row_of_bit] += 1
                word &= word - np.uint64(1)


def scratch_for(n_columns: int) -> tuple[Int64s, Words, Int64s]:
    """For `unpack_rows`: where each of a block's rows is written, its words that are not 0, and their codes."""
    return np.zeros(64, np.int64), np.zeros(n_columns + 1, np.uint64), np.zeros(n_columns + 1, np.int64)
