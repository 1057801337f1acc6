"""The projected database of each prefix of a candidate, as bit sets.

A prefix has a *mask*, the rows that hold it, and a bit set over the same rows for each item that may follow. A longer
prefix only narrows the mask and shares the bit sets, until `pack_bit_sets` squeezes out the rows that it has lost.

Three items with their bit sets in the index, and the rows that hold the prefix 2, 1:

>>> index = InvertedIndex(np.array([[0b1011], [0b1110], [0b0111]], np.uint64), np.zeros(4, np.int64), np.empty(0))
>>> projections = new_projections(index, n_items=3, length=3, n_words=1, arena_words=0)
>>> project_on_common_item(projections, index, 2, 0, 1)
>>> extend_prefix(projections, 1, 1)
>>> [bin(words[0]) for words in mask_and_bits(projections, 1, 0)]
['0b110', '0b1011']
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper
from miners.runtime.vectors import window
from miners.structures.bit_sets import intersect, pack, plan_packing
from miners.structures.inverted_index import InvertedIndex
from miners.structures.levelwise.pair_sweep import row_start

_FULL_WORD = np.uint64(2**64 - 1)

# The bit set in slot s has `width` words from `start + s * stride` on. They lie in the arena, which is free from
# `arena_used` on, or in the index if none of the arena is used.
LAYOUT = np.dtype([("start", np.int64), ("stride", np.int64), ("width", np.int64), ("arena_used", np.int64)])


class IndexedRows(NamedTuple):
    """The rows and their index. If equal rows were merged, a bit in word w of a bit set counts 2^shifts[w] times."""

    offsets: Int64s
    items: Int32s
    inverted: InvertedIndex
    shifts: Words


class Projections(NamedTuple):
    """The projections of the current candidate's prefixes. The one at depth d has the candidate's first d + 1 items."""

    masks: Words  # by depth
    layouts: np.ndarray  # of LAYOUT, by depth
    slots: Int32s  # by item: its place among the bit sets
    index_bits: Words  # flat
    arena: Words
    listed: Int32s  # the items that `list_items` found last
    listed_in: Int64s  # by item: the number of the last list that held it
    n_lists: Int64s  # one number


def new_projections(index: InvertedIndex, n_items: int, length: int, n_words: int, arena_words: int) -> Projections:
    masks, layouts = np.empty((length, n_words), np.uint64), np.empty(length, LAYOUT)
    slots, listed, arena = np.empty(n_items, np.int32), np.empty(n_items, np.int32), np.empty(arena_words, np.uint64)
    listed_in, n_lists = np.zeros(n_items, np.int64), np.zeros(1, np.int64)
    return Projections(masks, layouts, slots, index.bits.ravel(), arena, listed, listed_in, n_lists)


@helper
def mask_and_bits(projections: Projections, depth: int, item: int) -> tuple[Words, Words]:
    """Views of the mask at `depth` and of the item's bit set over the same rows."""
    layout = projections.layouts[unsigned(depth)]
    start = layout["start"] + projections.slots[np.uint32(item)] * layout["stride"]
    words = projections.arena if layout["arena_used"] else projections.index_bits
    return projections.masks[unsigned(depth)], words[unsigned(start) : unsigned(start + layout["width"])]


@helper
def list_items(projections: Projections, sets: Int32s, start: int, stop: int, depth: int) -> int:
    """List the distinct items that a span of sets has after `depth`. Return their number."""
    projections.n_lists[0] += 1
    this_list, n_listed = projections.n_lists[0], 0
    for index in range(unsigned(start), unsigned(stop)):
        for position in range(unsigned(depth + 1), unsigned(sets.shape[1])):
            item = np.uint32(sets[index, position])
            if projections.listed_in[item] != this_list:
                projections.listed_in[item], projections.listed[n_listed] = this_list, item
                n_listed += 1
    return n_listed


@helper
def project_on_common_item(projections: Projections, index: InvertedIndex, item: int, word: int, width: int) -> None:
    """Depth 0, on `width` words from `word` on. The item and all earlier ones have their bit sets in the index."""
    for earlier in range(item + 1):
        projections.slots[earlier] = earlier
    layout = projections.layouts[0]
    layout["start"], layout["stride"], layout["width"], layout["arena_used"] = word, index.bits.shape[1], width, 0
    for place in range(width):
        projections.masks[0, place] = index.bits[item, word + place]


@helper
def project_on_scarce_item(
    projections: Projections, rows: IndexedRows, item: int, first: int, end: int, n_listed: int
) -> None:
    """Depth 0, on a span of the item's list of rows. The listed items get bit sets over those that have enough."""
    arena, slots, stride = projections.arena, projections.slots, ((end - first) >> 6) + 1
    for slot in range(n_listed):
        slots[projections.listed[slot]] = slot
    for word in range(unsigned((n_listed + 1) * stride)):
        arena[word] = 0
    this_list, n_needed, n_kept = projections.n_lists[0], len(projections.masks) - 1, 0
    present = projections.listed  # the list has served its purpose
    for place in range(first, end):
        entry, n_present = row_start(rows.offsets, rows.items, rows.inverted.rows, place), 0
        while rows.items[entry] != item:
            other = np.uint32(rows.items[entry])
            present[unsigned(n_present)] = other
            n_present += projections.listed_in[other] == this_list
            entry += np.uint64(1)
        if n_present >= n_needed:
            for position in range(unsigned(n_present)):
                word = slots[np.uint32(present[position])] * stride + (n_kept >> 6)
                arena[unsigned(word)] |= np.uint64(1) << np.uint64(n_kept & 63)
            n_kept += 1
    _hold_every_row(projections, 0, 0, stride, (n_kept + 63) >> 6, n_listed + 1)


@helper
def extend_prefix(projections: Projections, depth: int, item: int) -> None:
    """The projection at `depth`, from the one before it."""
    shorter, bits = mask_and_bits(projections, depth - 1, item)
    intersect(bits, shorter, projections.masks[depth])
    projections.layouts[depth] = projections.layouts[depth - 1]


@helper
def pack_bit_sets(projections: Projections, plan: Words, depth: int, n_listed: int, n_slots: int, stride: int) -> None:
    """Give the listed items bit sets of `stride` words in the free arena, over only the rows of the mask at `depth`."""
    layout, no_shifts = projections.layouts[depth], plan[:0]
    start, mask = layout["arena_used"], projections.masks[depth, : layout["width"]]
    width = plan_packing(mask, no_shifts, plan, no_shifts)
    for place in range(n_listed):
        item = projections.listed[place]
        packed = window(projections.arena, start + projections.slots[item] * stride, width)
        pack(mask_and_bits(projections, depth, item)[1], mask, plan, packed)
    _hold_every_row(projections, depth, start, stride, width, n_slots)


@helper
def _hold_every_row(projections: Projections, depth: int, start: int, stride: int, width: int, n_slots: int) -> None:
    """Turn to new bit sets in the arena, whose rows all hold the prefix."""
    layout = projections.layouts[depth]
    layout["start"], layout["stride"], layout["width"] = start, stride, width
    layout["arena_used"] = start + n_slots * stride
    for word in range(width):
        projections.masks[depth, word] = _FULL_WORD
