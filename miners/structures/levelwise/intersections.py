"""Counting sorted sets by intersecting bit sets of rows.

Sets with the same prefix share its intersection, a mask. Where many sets share a prefix that few rows hold, the bit
sets of their remaining items are first packed down to those rows.
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import can_extract_bits, extract_bits, popcount
from miners.runtime.jit import helper, kernel
from miners.structures.inverted_index import InvertedIndex
from miners.structures.levelwise import ZERO
from miners.structures.levelwise.pair_sweep import row_start

_FULL_WORD = np.uint64(2**64 - 1)
_ROOT = ZERO  # the depth of a set's first item
_LEAST_WORDS_TO_PACK = 24
_LEAST_SETS_TO_PACK = 12
_PACKING_COST = 3  # of one word, in intersections of one word

# The columns of `_Work.views`. The bit set in slot s is `width` words from `base + s * stride` on, in the index if
# `top`, the first free word of the arena, is 0, and otherwise in the arena.
_BASE, _STRIDE, _WIDTH, _TOP = range(4)


class Source(NamedTuple):
    """The rows and their index. If equal rows were merged, a bit in word w of a bit set counts 2^shifts[w] times."""

    offsets: Int64s
    items: Int32s
    inverted: InvertedIndex
    shifts: Words


class _Work(NamedTuple):
    sets: Int32s
    index_bits: Words  # flat
    arena: Words
    masks: Words  # for each depth, the rows that hold the prefix that ends there
    views: Int64s  # for each depth, where the bit sets are that match its mask
    slots: Int32s  # for each item, its place among the bit sets
    listed: Int32s  # the items that `_list_items` found last
    marks: Int64s  # for each item, which call of `_list_items` saw it last


@kernel
def add_counts(sets: Int32s, source: Source, first_row: int, end_row: int, counts: Int64s) -> None:
    """Add each set's count in a span of rows that starts on a multiple of 64. Sets have at least two items."""
    index, length, n_items = source.inverted, sets.shape[1], sets[-1, 0] + 1
    first_word, n_words = first_row >> 6, (end_row - first_row + 63) >> 6
    index_width = max(0, min(n_words, index.bits.shape[1] - first_word))  # merged rows end early
    masks, views = np.empty((length, n_words), np.uint64), np.empty((length, 4), np.int64)
    slots, listed, marks = np.empty(n_items, np.int32), np.empty(n_items, np.int32), np.zeros(n_items, np.int64)
    work = _Work(sets, index.bits.reshape(index.bits.size), np.empty(0, np.uint64), masks, views, slots, listed, marks)
    start = ZERO
    while start < len(sets):
        first, stop = sets[start, 0], _end_of_prefix(sets, start, _ROOT)
        is_common = first < len(index.bits)
        places = range(_place_of(index, first, first_row), _place_of(index, first, end_row))
        n_slots = first if is_common else _list_items(work, start, stop, _ROOT)
        needed = 2 * (n_slots + 1) * ((index_width if is_common else len(places) >> 6) + 2)
        if needed > len(work.arena):
            arena = np.empty(2 * needed, np.uint64)
            work = _Work(sets, work.index_bits, arena, masks, views, slots, listed, marks)
        if is_common:
            _view_index(work, first, first_word, index.bits.shape[1], index_width)
        else:
            _view_rows(work, n_slots, start, places, source)
        if views[0, _WIDTH]:
            shifts = source.shifts[first_word : first_word + (n_words if is_common else 0)]
            _count_from_view(work, start, stop, n_slots, shifts, counts)
        start = stop


@helper
def _place_of(index: InvertedIndex, item: int, row: int) -> int:
    """Where the item's list reaches `row`."""
    low, high = index.starts[item], index.starts[item + 1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if index.rows[middle] < row else (low, middle)
    return int(low)


@helper
def _end_of_prefix(sets: Int32s, start: int, depth: int) -> int:
    """The first later set that differs from set `start` in its items up to `depth`."""
    step, low, high = 1, start, len(sets)
    while high - low > 1:  # gallop, then bisect
        probe, differences = min(low + step, (low + high) >> 1), 0
        for position in range(np.uint64(depth + 1)):
            differences |= sets[np.uint64(probe), position] ^ sets[np.uint64(start), position]
        low, high, step = (low, probe, step) if differences else (probe, high, 2 * step)
    return high


@helper
def _mark(work: _Work, start: int, depth: int) -> int:
    return 1 + start * int(work.sets.shape[1]) + depth


@helper
def _list_items(work: _Work, start: int, stop: int, depth: int) -> int:
    """List the distinct items that a span of sets has after `depth`. Return their number."""
    mark, n_listed = _mark(work, start, depth), 0
    for index in range(np.uint64(start), np.uint64(stop)):
        for position in range(np.uint64(depth + 1), np.uint64(work.sets.shape[1])):
            item = np.uint32(work.sets[index, position])
            if work.marks[item] != mark:
                work.marks[item], work.listed[n_listed] = mark, item
                n_listed += 1
    return n_listed


@helper
def _set_view(work: _Work, depth: int, base: int, stride: int, width: int, top: int) -> None:
    view = work.views[depth]
    view[_BASE], view[_STRIDE], view[_WIDTH], view[_TOP] = base, stride, width, top


@helper
def _mask_and_bits(work: _Work, depth: int, item: int) -> tuple[Words, Words]:
    """Views of the mask at `depth` and of the item's bit set over the same rows."""
    view = work.views[np.uint64(depth)]
    begin = view[_BASE] + work.slots[np.uint32(item)] * view[_STRIDE]
    words = work.arena if view[_TOP] else work.index_bits
    return work.masks[np.uint64(depth)], words[np.uint64(begin) : np.uint64(begin + view[_WIDTH])]


@helper
def _view_index(work: _Work, first: int, first_word: int, stride: int, width: int) -> None:
    """Start from a common item: it and all earlier items have their bit sets in the index."""
    for item in range(first + 1):
        work.slots[item] = item
    _set_view(work, _ROOT, first_word, stride, width, ZERO)
    mask, own = _mask_and_bits(work, _ROOT, first)
    for word in range(np.uint64(width)):
        mask[word] = own[word]


@helper
def _view_rows(work: _Work, n_slots: int, start: int, places: range, source: Source) -> None:
    """Start from a scarce item: make bit sets of the listed items over those of its rows that could hold a set."""
    offsets, items, first, mark = source.offsets, source.items, work.sets[start, 0], _mark(work, start, _ROOT)
    stride, others = (len(places) >> 6) + 1, work.sets.shape[1] - 1
    for slot in range(n_slots):
        work.slots[work.listed[slot]] = slot
    for word in range(np.uint64((n_slots + 1) * stride)):
        work.arena[word] = 0
    present, n_kept = work.listed, 0  # the list has served its purpose
    for place in places:
        entry, n_present = row_start(offsets, items, source.inverted.rows, place), np.uint64(0)
        while items[entry] != first:
            item = np.uint32(items[entry])
            present[n_present] = item
            n_present += np.uint64(work.marks[item] == mark)
            entry += np.uint64(1)
        if n_present >= others:
            for position in range(n_present):
                slot = work.slots[np.uint32(present[position])]
                work.arena[np.uint64(slot * stride + (n_kept >> 6))] |= np.uint64(1) << np.uint64(n_kept & 63)
            n_kept += 1
    width = (n_kept + 63) >> 6
    _set_view(work, _ROOT, ZERO, stride, width, (n_slots + 1) * stride)
    for word in range(width):
        work.masks[0, word] = _FULL_WORD


@helper
def _count_from_view(work: _Work, start: int, stop: int, n_slots: int, shifts: Words, counts: Int64s) -> None:
    """Count a span of sets that begin with the item whose view has been made."""
    sets, last = work.sets, work.sets.shape[1] - 1
    for index in range(start, stop):
        shared = ZERO
        if index > start:
            while shared < last and sets[np.uint64(index), shared] == sets[np.uint64(index - 1), shared]:
                shared += 1
        for depth in range(shared, last):
            if depth:
                _extend_prefix(work, depth, sets[np.uint64(index), depth])
            if depth < last - 1 and work.views[depth, _WIDTH] >= _LEAST_WORDS_TO_PACK and not len(shifts):
                _pack_if_it_pays(work, index, depth, n_slots)
        mask, bits = _mask_and_bits(work, last - 1, sets[np.uint64(index), last])
        counts[np.uint64(index)] += _count_both(mask, bits, shifts)


@helper
def _count_both(mask: Words, bits: Words, shifts: Words) -> int:
    count = 0
    if len(shifts):
        for word in range(np.uint64(len(bits))):
            count += popcount(mask[word] & bits[word]) << np.int64(shifts[word])
    else:
        for word in range(np.uint64(len(bits))):
            count += popcount(mask[word] & bits[word])
    return count


@helper
def _extend_prefix(work: _Work, depth: int, item: int) -> None:
    shorter, bits = _mask_and_bits(work, depth - 1, item)
    view, longer = work.views[depth - 1], work.masks[depth]
    for word in range(np.uint64(len(bits))):
        longer[word] = shorter[word] & bits[word]
    _set_view(work, depth, view[_BASE], view[_STRIDE], view[_WIDTH], view[_TOP])


@helper
def _pack_if_it_pays(work: _Work, start: int, depth: int, n_slots: int) -> None:
    """Pack the bit sets that are used under the prefix of set `start` down to the rows that hold the prefix."""
    stop = _end_of_prefix(work.sets, start, depth)
    if not can_extract_bits() or stop - start < _LEAST_SETS_TO_PACK:
        return
    width, base, n_rows = work.views[depth, _WIDTH], work.views[depth, _TOP], 0
    mask = work.masks[depth, :width]
    for word in range(np.uint64(width)):
        n_rows += popcount(mask[word])
    stride = (n_rows >> 6) + 1
    if 3 * stride > 2 * width or base + n_slots * stride > len(work.arena):
        return
    n_listed = _list_items(work, start, stop, depth)
    if (stop - start) * (width - stride) < _PACKING_COST * n_listed * width:
        return
    for item in work.listed[:n_listed]:
        _pack(mask, _mask_and_bits(work, depth, item)[1], work.arena[base + work.slots[item] * stride :])
    _set_view(work, depth, base, stride, stride, base + n_slots * stride)
    for word in range(stride):
        mask[word] = _FULL_WORD


@helper
def _pack(mask: Words, bits: Words, packed: Words) -> None:
    """Write the bits that `mask` selects, side by side. Free of branches, which would be mispredicted."""
    position, pending = np.uint64(0), np.uint64(0)
    for word in range(np.uint64(len(bits))):
        chosen, shift = extract_bits(bits[word], mask[word]), position & np.uint64(63)
        pending |= chosen << shift
        packed[position >> np.uint64(6)] = pending
        size = np.uint64(popcount(mask[word]))
        overflow = chosen >> np.uint64(1) >> (np.uint64(63) - shift)
        pending = overflow if shift + size >= np.uint64(64) else pending
        position += size
    packed[position >> np.uint64(6)] = pending
