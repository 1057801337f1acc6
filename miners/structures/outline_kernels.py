"""Outlines: the compact form in which a depth-first search reports frequent sets, and how they are unfolded.

An outline lists the nodes of the search in pre-order, a record each: depth, item and count. A node's children have
smaller items than it, and come in ascending order. Right after a node come its own *perfect extensions*, ascending:
the smaller items that are in all its rows, and were not yet so for an ancestor. The search does not branch on them.
A node with p perfect extensions, its ancestors' included, stands for 2^p sets with the same count.

Take the rows {0, 1, 2} and {0, 2}. Under item 2, item 0 is perfect and item 1 is a child:

>>> outline = np.array([node(1, 2, 2), perfect(1, 0), node(2, 1, 1)])

`unfold` turns that into a *listing*: an outline without perfect extensions, in which each record is one set. The set
is the record's item, and that of the latest record at each smaller depth.

>>> listing = np.empty(4 + 1, np.uint64)
>>> unfold(outline, 3, new_open_nodes(most_perfect=1, max_len=3), listing)
>>> [tuple(map(int, fields(record))) for record in listing[:4]]  # {2}, {2, 0}, {2, 1} and {2, 1, 0}
[(1, 2, 2), (2, 0, 2), (2, 1, 1), (3, 0, 1)]
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Bytes, Int64s, Words
from miners.runtime.intrinsics import store_word, unsigned
from miners.runtime.jit import helper, kernel

# A node at depth d comes after 2^(d − 1) others, so no search lives to go deeper.
MAX_DEPTH = 64

_WORDS_AT_ONCE = 3
_ITEM_SHIFT, _DEPTH_SHIFT = 31, 56
_NO_ITEM = 1 << (_DEPTH_SHIFT - _ITEM_SHIFT)  # larger than any


@helper
def node(depth: int, item: int, count: int) -> np.uint64:
    """The record of a set of `depth` items."""
    return np.uint64((np.int64(depth) << _DEPTH_SHIFT) | (np.int64(item) << _ITEM_SHIFT) | np.int64(count))


@helper
def perfect(depth: int, item: int) -> np.uint64:
    """The record of a perfect extension of the node at `depth`. Its count of zero marks it."""
    return node(depth, item, 0)


@helper
def fields(record: np.uint64) -> tuple[int, int, int]:
    """The depth, item and count. From Python it also takes an array of records."""
    word = np.int64(record)
    return word >> _DEPTH_SHIFT, (word >> _ITEM_SHIFT) & (_NO_ITEM - 1), word & ((1 << _ITEM_SHIFT) - 1)  # type: ignore[return-value]


def top_level_nodes(records: Words) -> Int64s:
    """The positions of the nodes of one item."""
    return np.flatnonzero((records >> _DEPTH_SHIFT == 1) & (records & ((1 << _ITEM_SHIFT) - 1) > 0))


@kernel
def count_shapes(records: Words, are_totals: bool, n_perfect: Int64s, shapes: Int64s) -> tuple[int, int]:
    """Add to `shapes[p, d]` the nodes that have p perfect extensions and depth d. Return the largest p and d.

    `n_perfect` has the p of the latest node at each depth, and carries over between calls. If the largest p is too
    large for `shapes`, the counts are wrong. Where records `are_totals`, each stands for as many nodes as its count.

    >>> shapes, outline = np.zeros((2, 3), np.int64), np.array([node(1, 2, 2), perfect(1, 0), node(2, 1, 1)])
    >>> _ = count_shapes(outline, False, np.zeros(3, np.int64), shapes)
    >>> shapes.tolist()
    [[0, 0, 0], [0, 1, 1]]
    """
    most, deepest, last_row = 0, 0, len(shapes) - 1
    for record in records:
        depth, _, count = fields(record)
        before = n_perfect[unsigned(depth - (count > 0))]
        n_perfect[unsigned(depth)] = after = before + (count == 0)
        if not count:  # the node moves on by one row
            shapes[unsigned(min(before, last_row)), unsigned(depth)] -= 1
        shapes[unsigned(min(after, last_row)), unsigned(depth)] += count if are_totals and count else 1
        most, deepest = max(most, after), max(deepest, depth)
    return most, deepest


class OpenNodes(NamedTuple):
    """While unfolding: the latest node and its ancestors, by depth.

    `pending[first[d]:end[d]]` are the perfect extensions that may follow the node at depth d, ascending. Those before
    `next[d]` have been unfolded.
    """

    position: Int64s  # of its record in the listing
    first: Int64s
    next: Int64s
    end: Int64s
    pending: Int64s


def new_open_nodes(most_perfect: int, max_len: int) -> OpenNodes:
    pending = np.empty((most_perfect + 1) * (min(max_len, MAX_DEPTH) + 1), np.int64)
    return OpenNodes._make([*np.zeros((4, MAX_DEPTH + 2), np.int64), pending])


@helper
def _add_perfect_below(bound: int, depth: int, nodes: OpenNodes, max_len: int, listing: Words, end: int) -> int:
    """Add the sets that continue the open node at `depth` with a perfect extension below `bound`.

    Those are the node itself and all listed under it so far, with that item put in: the same records, one deeper.
    """
    level = unsigned(depth)
    while nodes.next[level] < nodes.end[level] and nodes.pending[unsigned(nodes.next[level])] < bound:
        own, listed = nodes.position[level], end
        listing[unsigned(end)] = node(depth + 1, nodes.pending[nodes.next[level]], fields(listing[own])[2])
        end += 1
        for position in range(unsigned(own + 1), unsigned(listed)):
            listing[unsigned(end)] = listing[position] + node(1, 0, 0)
            end += fields(listing[position])[0] < max_len
        nodes.next[level] += 1
    return end


@helper
def _open_node(records: Words, position: int, depth: int, inherits: bool, nodes: OpenNodes) -> int:
    """Merge the node's own perfect extensions with the smaller ones of its parent. Return the next node's position."""
    level, above = unsigned(depth), unsigned(depth - 1)
    inherited, inherited_end = nodes.first[above], nodes.next[above] if inherits else 0
    end = nodes.first[level] = nodes.next[level] = nodes.end[above]
    while True:
        has_own = position < len(records) and fields(records[unsigned(position)])[2] == 0
        own = fields(records[unsigned(position)])[1] if has_own else _NO_ITEM
        if inherited < inherited_end and nodes.pending[unsigned(inherited)] < own:
            nodes.pending[unsigned(end)] = nodes.pending[unsigned(inherited)]
            inherited += 1
        elif has_own:
            nodes.pending[unsigned(end)] = own
            position += 1
        else:
            nodes.end[level] = end
            return position
        end += 1


@kernel
def unfold(records: Words, max_len: int, nodes: OpenNodes, listing: Words) -> None:
    """List every set that the outline stands for. `listing` has one word to spare."""
    position, end, open_depth = 0, 0, 0
    while True:
        depth, item, _ = fields(records[unsigned(position)]) if position < len(records) else (1, 0, 0)
        # Deeper nodes are done with. The parent's perfect extensions take their turn among its children.
        for closing in range(open_depth, depth - 2, -1):
            end = _add_perfect_below(item if closing < depth else _NO_ITEM, closing, nodes, max_len, listing, end)
        if position == len(records):
            return
        nodes.position[unsigned(depth)], listing[unsigned(end)] = end, records[unsigned(position)]
        end += 1
        position = _open_node(records, position + 1, depth, depth < max_len, nodes)
        open_depth = depth


@kernel
def follow(listing: Words, path: Int64s) -> None:
    """Move `path`, the items of the latest set, on to the last set of a listing that continues from it."""
    wanted = MAX_DEPTH
    for position in range(len(listing) - 1, -1, -1):
        depth, item, _ = fields(listing[unsigned(position)])
        if depth <= wanted:
            path[depth - 1], wanted = item, depth - 1
            if not wanted:
                return


class Destination(NamedTuple):
    """Where sets are written. `items` is seen as bytes, so that one kernel serves every width of code."""

    items: Bytes
    counts: Int64s
    width: int


@kernel
def write_sets(listing: Words, path: Words, rows: Int64s, bytes_at: Int64s, bytes_end: Int64s, to: Destination) -> None:
    """Append each listed set to the level of its length. The three arrays are indexed by length.

    `path` holds the codes of the latest set, packed as in the result. Copying all of it is quicker than a loop of
    varying length. That runs over into the next sets' place, which is safe as far as it belongs to this task.
    """
    items, counts, width = to
    for record in listing:
        length, item, count = fields(record)
        level, last_byte = unsigned(length), (length - 1) * width
        word, shift = unsigned(last_byte >> 3), np.uint64(8 * (last_byte & 7))
        path[word] = (path[word] & ((np.uint64(1) << shift) - np.uint64(1))) | (np.uint64(item) << shift)
        at, n_bytes = bytes_at[level], length * width
        if n_bytes <= 8 * _WORDS_AT_ONCE <= bytes_end[level] - at:
            for copied in range(_WORDS_AT_ONCE):
                store_word(items, at + 8 * copied, path[copied])
        elif n_bytes + 7 <= bytes_end[level] - at:
            for copied in range((n_bytes + 7) >> 3):
                store_word(items, at + 8 * copied, path[unsigned(copied)])
        else:
            for byte in range(n_bytes):
                items[unsigned(at + byte)] = path[byte >> 3] >> np.uint64(8 * (byte & 7)) & np.uint64(255)
        bytes_at[level] = at + n_bytes
        counts[unsigned(rows[level])] = count
        rows[level] += 1
