"""Outlines: the compact form in which a depth-first search reports frequent sets, and how they are unfolded.

An outline lists the nodes of the search in pre-order, one word each: depth, item and count. A node's children have
smaller items than it, and come in ascending order. Right after a node come its own *perfect* items, ascending:
those smaller items that are in all its rows, and were not yet so for an ancestor. The search does not branch on
them. A node with p perfect items, its ancestors' included, stands for 2^p sets with the same count.
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bytes, Floats, Int64s, Words
from miners.runtime.intrinsics import store_word
from miners.runtime.jit import helper, kernel

# A node at depth d comes after 2^(d − 1) others, so no search lives to go deeper.
MAX_DEPTH = 64

_WORDS_AT_ONCE = 3
_ITEM_SHIFT, _DEPTH_SHIFT = 31, 56
_NO_ITEM = 1 << (_DEPTH_SHIFT - _ITEM_SHIFT)


@helper
def node(depth: int, item: int, count: int) -> np.uint64:
    """The record of a set of `depth` items."""
    return np.uint64((np.int64(depth) << _DEPTH_SHIFT) | (np.int64(item) << _ITEM_SHIFT) | np.int64(count))


@helper
def perfect(depth: int, item: int) -> np.uint64:
    """The record of a perfect item of the node at `depth`. Its count of zero marks it."""
    return node(depth, item, 0)


@helper
def fields(record: np.uint64) -> tuple[int, int, int]:
    """The depth, item and count."""
    word = np.int64(record)
    return word >> _DEPTH_SHIFT, (word >> _ITEM_SHIFT) & (_NO_ITEM - 1), word & ((1 << _ITEM_SHIFT) - 1)  # type: ignore[return-value]


def top_level_nodes(records: Words) -> Int64s:
    """The positions of the nodes of one item."""
    return np.flatnonzero((records >> _DEPTH_SHIFT == 1) & (records & ((1 << _ITEM_SHIFT) - 1) > 0))


@kernel
def count_shapes(records: Words, perfect_at_depth: Int64s) -> Int64s:
    """How many nodes have p perfect items and depth d, at [p, d]. `perfect_at_depth` carries over between calls."""
    n_perfect = np.empty(len(records), np.int32)
    owner, most, deepest = 0, 0, 0
    for position in range(len(records)):
        depth, _, count = fields(records[position])
        if count:
            owner = position
        perfect_at_depth[depth] = perfect_at_depth[depth - 1] if count else perfect_at_depth[depth] + 1
        n_perfect[owner] = perfect_at_depth[depth]
        most, deepest = max(most, perfect_at_depth[depth]), max(deepest, depth)
    shapes = np.zeros((most + 1, deepest + 1), np.int64)
    for position in range(len(records)):
        depth, _, count = fields(records[position])
        if count:
            shapes[n_perfect[position], depth] += 1
    return shapes


@kernel
def add_sizes(shapes: Floats, sizes: Floats) -> None:
    """Turn `sizes`, all zeros, into the number of sets of each length that the nodes stand for.

    These are the coefficients of the sum of x^d (1 + x)^p over the nodes, found by Horner's rule.
    """
    for n_perfect in range(len(shapes) - 1, -1, -1):
        for length in range(len(sizes) - 1, 0, -1):
            sizes[length] += sizes[length - 1]
        for depth in range(shapes.shape[1]):
            sizes[depth] += shapes[n_perfect, depth]


class _Path(NamedTuple):
    """The open nodes, by depth. Each has an ascending run in `pending`: the perfect items that may follow it."""

    position: Int64s  # of its record in the unfolded list
    first: Int64s
    next: Int64s
    end: Int64s
    pending: Int64s


@helper
def _add_perfect_below(bound: int, depth: int, path: _Path, max_len: int, sets: Words, end: int) -> int:
    """Add the sets that continue the open node at `depth` with a perfect item below `bound`.

    Those are the node itself and all listed under it so far, with that item put in.
    """
    while path.next[depth] < path.end[depth] and path.pending[path.next[depth]] < bound:
        own, listed = path.position[depth], end
        sets[end] = node(depth + 1, path.pending[path.next[depth]], fields(sets[own])[2])
        end += 1
        for position in range(np.uint64(own + 1), np.uint64(listed)):
            sets[np.uint64(end)] = sets[position] + node(1, 0, 0)
            end += fields(sets[position])[0] < max_len
        path.next[depth] += 1
    return end


@helper
def _open_node(records: Words, position: int, depth: int, inherits: bool, path: _Path) -> int:
    """Merge the node's own perfect items with the smaller ones of its parent. Return the next node's position."""
    inherited, inherited_end = path.first[depth - 1], path.next[depth - 1] if inherits else 0
    end = path.first[depth] = path.next[depth] = path.end[depth - 1]
    while True:
        has_own = position < len(records) and fields(records[position])[2] == 0
        own = fields(records[position])[1] if has_own else _NO_ITEM
        if inherited < inherited_end and path.pending[inherited] < own:
            path.pending[end] = path.pending[inherited]
            inherited += 1
        elif has_own:
            path.pending[end] = own
            position += 1
        else:
            path.end[depth] = end
            return position
        end += 1


@kernel
def unfold(records: Words, max_len: int, most_perfect: int, sets: Words) -> None:
    """List every set that the outline stands for as a node, in pre-order. `sets` has one word to spare."""
    by_depth = np.zeros((4, MAX_DEPTH + 2), np.int64)
    pending = np.empty((most_perfect + 1) * (min(max_len, MAX_DEPTH) + 1), np.int64)
    path = _Path(by_depth[0], by_depth[1], by_depth[2], by_depth[3], pending)
    position, end, open_depth = 0, 0, 0
    while True:
        depth, item, _ = fields(records[position]) if position < len(records) else (1, 0, 0)
        for closing in range(open_depth, depth - 2, -1):
            end = _add_perfect_below(item if closing < depth else _NO_ITEM, closing, path, max_len, sets, end)
        if position == len(records):
            return
        path.position[depth], sets[end] = end, records[position]
        end += 1
        position = _open_node(records, position + 1, depth, depth < max_len, path)
        open_depth = depth


class Destination(NamedTuple):
    """Where sets are written. `items` is seen as bytes, so that one kernel serves every width of code."""

    items: Bytes
    counts: Int64s
    width: int


@kernel
def write_sets(sets: Words, path: Words, rows: Int64s, bytes_at: Int64s, bytes_end: Int64s, to: Destination) -> None:
    """Append each unfolded set to the level of its length. The three arrays are indexed by length.

    `path` holds the codes of the latest set, packed as in the result. Copying all of it is quicker than a loop of
    varying length. That runs over into the next sets' place, which is safe as far as it belongs to this task.
    """
    items, counts, width = to
    for record in sets:
        length, item, count = fields(record)
        level, last_byte = np.uint64(length), (length - 1) * width
        word, shift = np.uint64(last_byte >> 3), np.uint64(8 * (last_byte & 7))
        path[word] = (path[word] & ((np.uint64(1) << shift) - np.uint64(1))) | (np.uint64(item) << shift)
        at, n_bytes = bytes_at[level], length * width
        if n_bytes <= 8 * _WORDS_AT_ONCE <= bytes_end[level] - at:
            for copied in range(_WORDS_AT_ONCE):
                store_word(items, at + 8 * copied, path[copied])
        else:
            for byte in range(n_bytes):
                items[np.uint64(at + byte)] = path[byte >> 3] >> np.uint64(8 * (byte & 7))
        bytes_at[level] = at + n_bytes
        counts[np.uint64(rows[level])] = count
        rows[level] += 1
