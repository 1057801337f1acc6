"""Counting all the pairs of one scarce item in a sweep over its rows, with no cell for pairs that never occur.

The rows 01, 012 and 02. Item 2 is in two rows with item 0, and in only one with item 1:

>>> from miners.structures.inverted_index import build_index
>>> offsets, items = np.array([0, 2, 5, 7]), np.array([0, 1,  0, 1, 2,  0, 2], np.int32)
>>> index, min_counts = build_index(offsets, items, np.bincount(items), 0), np.full(3, 2)
>>> pairs, counts = np.empty((2, 2), np.int32), np.empty(2, np.int64)
>>> n_pairs = sweep_pairs(offsets, items, index, (2, 3), 0, min_counts, new_sweep_scratch(3), pairs, counts)
>>> pairs[:n_pairs].tolist(), counts[:n_pairs].tolist()
([[2, 0]], [2])
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, prefetch, unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.inverted_index import InvertedIndex

_ONE = np.uint64(1)


@kernel
def add_sweep_work(offsets: Int64s, items: Int32s, work: Int64s) -> None:
    """Add to each item the number of entries that come before it in its rows."""
    for row in range(len(offsets) - 1):
        for entry in range(offsets[row], offsets[row + 1]):
            item = np.uint32(items[unsigned(entry)])
            if item >= len(work):
                break
            work[item] += entry - offsets[row]


class SweepScratch(NamedTuple):
    together: Int32s  # by item: its rows in common with the item being swept; all zeros between items
    met: Int32s  # the items with such rows
    fine: Words  # a bit for each of those that is frequent, which sorts them
    coarse: Words  # a bit for each word of `fine` that has any


def new_sweep_scratch(n_items: int) -> SweepScratch:
    fine, coarse = np.zeros((n_items >> 6) + 1, np.uint64), np.zeros((n_items >> 12) + 1, np.uint64)
    return SweepScratch(np.zeros(n_items, np.int32), np.empty(n_items + 1, np.int32), fine, coarse)


@kernel
def sweep_pairs(
    offsets: Int64s,
    items: Int32s,
    index: InvertedIndex,
    block: tuple[int, int],
    lowest: int,
    min_counts: Int64s,
    scratch: SweepScratch,
    pairs: Int32s,
    counts: Int64s,
) -> int:
    """Write the frequent pairs of each item in `block` with the earlier ones from `lowest` on. Return their number."""
    start, stop = block
    together, met, fine, coarse = scratch
    n_pairs = 0
    for first in range(start, stop):
        for place in range(_count_earlier_items(offsets, items, index, first, together, met)):
            item = met[place]
            if item >= lowest and together[item] >= min_counts[first]:
                fine[item >> 6] |= _ONE << np.uint64(item & 63)
                coarse[item >> 12] |= _ONE << np.uint64(item >> 6 & 63)
            else:
                together[item] = 0
        for place in range(_take_in_order(fine, coarse, met)):
            item = met[place]
            pairs[n_pairs, 0], pairs[n_pairs, 1], counts[n_pairs] = first, item, together[item]
            together[item] = 0
            n_pairs += 1
    return n_pairs


@helper
def row_start(offsets: Int64s, items: Int32s, rows: Int32s, place: int) -> np.uint64:
    """The first entry of `rows[place]`. The rows lie far apart, so this starts loading the ones that follow."""
    prefetch(offsets, np.int64(rows[unsigned(min(place + 16, len(rows) - 1))]))
    prefetch(items, offsets[np.uint32(rows[unsigned(min(place + 8, len(rows) - 1))])])
    return np.uint64(offsets[np.uint32(rows[unsigned(place)])])


@helper
def _count_earlier_items(
    offsets: Int64s, items: Int32s, index: InvertedIndex, first: int, together: Int32s, met: Int32s
) -> int:
    """Count the items before `first` in its rows. List them in `met`, and return their number."""
    n_met = 0
    for place in range(index.starts[first], index.starts[first + 1]):
        entry = row_start(offsets, items, index.rows, place)
        while items[entry] != first:
            item = np.uint32(items[entry])
            met[unsigned(n_met)] = item
            n_met += together[item] == 0
            together[item] += 1
            entry += _ONE
    return n_met


@helper
def _take_in_order(fine: Words, coarse: Words, out: Int32s) -> int:
    """List and clear the set bits of `fine`. `coarse` spares reading its empty words."""
    n_taken = 0
    for group in range(len(coarse)):
        words = coarse[group]
        while words:
            word = group << 6 | lowest_bit(words)
            bits = fine[word]
            while bits:
                out[n_taken] = word << 6 | lowest_bit(bits)
                n_taken += 1
                bits &= bits - _ONE
            fine[word] = coarse[group] = 0
            words &= words - _ONE
    return n_taken
