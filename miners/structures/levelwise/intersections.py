"""Counting sorted sets by intersecting bit sets of rows.

Sets with the same prefix lie side by side and share its projection, so most cost one intersection with their last
item. Where many sets share a prefix that few rows hold, its bit sets are first packed down to those rows.

The rows 012, 0123 and 013. The sets 310 and 320 share the projection of item 3, and 320 and 321 that of 3, 2:

>>> from miners.structures.inverted_index import build_index
>>> offsets, items = np.array([0, 3, 7, 10]), np.array([0, 1, 2,  0, 1, 2, 3,  0, 1, 3], np.int32)
>>> rows = IndexedRows(offsets, items, build_index(offsets, items, np.bincount(items), 4), np.empty(0, np.uint64))
>>> sets, counts = np.array([[2, 1, 0], [3, 1, 0], [3, 2, 0], [3, 2, 1]], np.int32), np.zeros(4, np.int64)
>>> add_counts(sets, rows, 0, 3, counts)
>>> counts.tolist()
[2, 2, 1, 1]
"""

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import popcount, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import lower_bound
from miners.structures.bit_sets import PLAN_WORDS, count_common, packing_cost
from miners.structures.levelwise.projection import (
    IndexedRows,
    Projections,
    extend_prefix,
    list_items,
    mask_and_bits,
    new_projections,
    pack_bit_sets,
    project_on_common_item,
    project_on_scarce_item,
)

_FIRST_ARENA_WORDS = 65_536
_LEAST_ROWS_TO_PACK = 16_384
_LEAST_WORDS_TO_PACK = 24
_LEAST_SETS_TO_PACK = 12


def add_counts(sets: Int32s, rows: IndexedRows, first_row: int, end_row: int, counts: Int64s) -> None:
    """Add each set's count in a span of rows that starts on a multiple of 64. Sets have at least two items."""
    n_items, n_words = int(sets[-1, 0]) + 1, (end_row - first_row) // 64 + 1
    # Without a plan, Numba leaves packing out of the kernel: it is slow to compile, and small data gains little.
    plan = np.empty(PLAN_WORDS * n_words, np.uint64) if len(rows.offsets) > _LEAST_ROWS_TO_PACK else None
    start, arena_words = 0, _FIRST_ARENA_WORDS
    while start < len(sets):
        projections = new_projections(rows.inverted, n_items, sets.shape[1], n_words, arena_words)
        start, needed = _count_by_first_item(sets, start, rows, first_row, end_row, projections, plan, counts)
        arena_words = 2 * needed


@kernel
def _count_by_first_item(
    sets: Int32s,
    start: int,
    rows: IndexedRows,
    first_row: int,
    end_row: int,
    projections: Projections,
    plan: Words | None,
    counts: Int64s,
) -> tuple[int, int]:
    """Count from set `start` on, while the arena is large enough. Returns the next set, and the words that it needs."""
    index, first_word = rows.inverted, first_row >> 6
    end_word = min((end_row + 63) >> 6, index.bits.shape[1])  # merged rows end early
    while start < len(sets):
        item, stop = int(np.int64(sets[start, 0])), _end_of_prefix(sets, start, 0)
        # A common item has a bit set in the index, and a scarce one the list of rows `index.rows[first:end]`.
        is_common = item < len(index.bits)
        first = lower_bound(index.rows, index.starts[item], index.starts[item + 1], first_row)
        end = lower_bound(index.rows, first, index.starts[item + 1], end_row)
        n_slots = item if is_common else list_items(projections, sets, start, stop, 0)
        width = max(end_word - first_word, 0) if is_common else (end - first) >> 6
        needed = 2 * (n_slots + 1) * (width + 2)  # twice, to leave room for packing
        if needed > len(projections.arena):
            return start, needed
        if is_common:
            project_on_common_item(projections, index, item, first_word, width)
        else:
            project_on_scarce_item(projections, rows, item, first, end, n_slots)
        if projections.layouts[0]["width"]:
            shifts = rows.shifts[first_word : end_word if is_common else 0]  # only the index has merged rows
            _count_under_item(sets, start, stop, projections, plan, n_slots, shifts, counts)
        start = stop
    return start, 0


@helper
def _count_under_item(
    sets: Int32s,
    start: int,
    stop: int,
    projections: Projections,
    plan: Words | None,
    n_slots: int,
    shifts: Words,
    counts: Int64s,
) -> None:
    """Count a span of sets that begin with the item whose projection has been made."""
    last = sets.shape[1] - 1
    for index in range(start, stop):
        n_shared = 0  # items at the front that the set before has too: their projections stand
        if index > start:
            while n_shared < last and sets[unsigned(index), n_shared] == sets[unsigned(index - 1), n_shared]:
                n_shared += 1
        for depth in range(n_shared, last):
            if depth:
                extend_prefix(projections, depth, sets[unsigned(index), depth])
            if plan is None:
                continue
            if depth < last - 1 and projections.layouts[depth]["width"] >= _LEAST_WORDS_TO_PACK and not len(shifts):
                _pack_if_it_pays(sets, index, depth, projections, plan, n_slots)
        mask, bits = mask_and_bits(projections, last - 1, sets[unsigned(index), last])
        counts[unsigned(index)] += count_common(bits, mask, shifts)


@helper
def _pack_if_it_pays(sets: Int32s, start: int, depth: int, projections: Projections, plan: Words, n_slots: int) -> None:
    """Weigh packing for the sets that share the prefix of set `start` up to `depth`."""
    n_sets, layout = _end_of_prefix(sets, start, depth) - start, projections.layouts[depth]
    if n_sets < _LEAST_SETS_TO_PACK:
        return
    width, n_rows = layout["width"], 0
    for word in range(unsigned(width)):
        n_rows += popcount(projections.masks[unsigned(depth), word])
    packed_width = (n_rows >> 6) + 1
    if 3 * packed_width > 2 * width or layout["arena_used"] + n_slots * packed_width > len(projections.arena):
        return
    n_listed = list_items(projections, sets, start, start + n_sets, depth)
    if n_sets * (width - packed_width) >= packing_cost() * n_listed * width:
        pack_bit_sets(projections, plan, depth, n_listed, n_slots, packed_width)


@helper
def _end_of_prefix(sets: Int32s, start: int, depth: int) -> int:
    """The first later set that differs from set `start` in its items up to `depth`.

    >>> _end_of_prefix(np.array([[3, 1, 0], [3, 2, 0], [3, 2, 1], [4, 2, 1]]), 1, 1)
    3
    """
    step, low, high = 1, start, len(sets)
    while high - low > 1:  # it compares whole prefixes, and gallops since most have few sets
        probe, differences = min(low + step, (low + high) >> 1), 0
        for position in range(unsigned(depth + 1)):
            differences |= sets[unsigned(probe), position] ^ sets[unsigned(start), position]
        low, high, step = (low, probe, step) if differences else (probe, high, 2 * step)
    return high
