"""Bit sets in which equal rows are counted together."""

import numpy as np

from miners.runtime.arrays import Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel


def merge_equal_rows(bits: Words) -> Words:
    """At most 64 bit sets over the distinct rows, and after them the shift of each word.

    A row that occurs 5 times gets one bit among the words of weight 1 and one among those of weight 4.
    Here item 0 is in five rows, and item 1 in a sixth:

    >>> first, second, shifts = merge_equal_rows(np.array([[0b011111], [0b100000]], np.uint64))
    >>> [int((np.bitwise_count(bits) << shifts).sum()) for bits in (first, second)]
    [5, 1]
    """
    rows = np.zeros((bits.shape[1], 64), np.uint64)
    rows[:, : len(bits)] = bits.T
    _transpose_blocks(rows)
    distinct, repeats = np.unique(rows, return_counts=True)
    planes, shifts = [], []
    for shift in range(int(repeats.max()).bit_length()):
        plane = distinct[(repeats & (1 << shift)) != 0]
        planes += [plane, np.zeros(-len(plane) % 64, np.uint64)]
        shifts += [shift] * -(-len(plane) // 64)
    blocks = np.concatenate(planes).reshape(-1, 64)
    _transpose_blocks(blocks)
    return np.ascontiguousarray(np.vstack([blocks.T[: len(bits)], np.array(shifts, np.uint64)]))


@helper
def _swap_corners(block: Words, width: int, mask: int) -> None:
    for top in range(0, 64, 2 * width):
        for row in range(unsigned(top), unsigned(top + width)):
            difference = ((block[row] >> np.uint64(width)) ^ block[row + np.uint64(width)]) & np.uint64(mask)
            block[row] ^= difference << np.uint64(width)
            block[row + np.uint64(width)] ^= difference


@kernel
def _transpose_blocks(blocks: Words) -> None:
    """Transpose each row of 64 words as a square of bits, by swapping the corners of ever smaller squares."""
    for block in blocks:
        width, mask = 32, 0xFFFFFFFF
        while width:
            _swap_corners(block, width, mask)
            width >>= 1
            mask ^= mask << width
