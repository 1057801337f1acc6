"""The frame of the empty set, which all threads share."""

from typing import NamedTuple

import numpy as np

from miners.algorithms.depth_first.row_lists import how_many_with_bits
from miners.algorithms.depth_first.state import FRAME, Frame, Problem, Store
from miners.algorithms.index import build_index
from miners.query import Query
from miners.runtime.arrays import Int32s, Words
from miners.runtime.jit import helper, kernel

_ROWS_WORTH_MERGING = 1024
_LONG_ROW_FACTOR = 64  # times the mean length


class Root(NamedTuple):
    problem: Problem
    store: Store
    frame: Frame


def build_root(query: Query, closing: bool) -> Root:
    data, n_frequent = query.data, query.n_frequent
    item_counts = data.item_counts[:n_frequent]
    counts = item_counts.astype(np.int32)
    if query.max_len == 1 and not closing:
        with_bits, index = 0, build_index(data.offsets[:1], data.items, item_counts[:0], 0)
    else:
        with_bits = _how_many_with_bits(counts, len(data), item_counts.sum() / max(len(data), 1), closing)
        index = build_index(data.offsets, data.items, item_counts, with_bits)
    bits, is_weighted = index.bits, False
    if 1 < with_bits <= 64 and len(data) >= _ROWS_WORTH_MERGING and query.max_len > 2:
        merged = _merge_equal_rows(bits)
        if is_weighted := 3 * merged.shape[1] < 2 * bits.shape[1]:  # weighted words cost more to count
            bits = merged
    frame = np.zeros(1, FRAME)
    frame["size"], frame["with_bits"], frame["words"] = n_frequent, with_bits, bits.shape[1]
    frame["shifts_at"] = with_bits * bits.shape[1] if is_weighted else -1
    long_row = _LONG_ROW_FACTOR * (len(data.items) // max(len(data), 1) + 1)
    problem = Problem(data.offsets, data.items, n_frequent, query.min_count, query.max_len, long_row)
    store = Store(np.arange(n_frequent, dtype=np.int32), counts, index.starts, bits.ravel(), index.rows)
    return Root(problem, store, frame)


def _merge_equal_rows(bits: Words) -> Words:
    """Bit sets over the distinct rows, and after them the shift of each word.

    A row that occurs 5 times gets one bit among the words of weight 1 and one among those of weight 4.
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
        for row in range(np.uint64(top), np.uint64(top + width)):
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


@kernel
def _how_many_with_bits(counts: Int32s, n_rows: int, row_length: float, all_or_none: bool) -> int:
    return how_many_with_bits(counts, n_rows, row_length, all_or_none)
