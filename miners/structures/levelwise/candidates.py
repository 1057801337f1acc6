"""Apriori's candidates: the join and the pruning of apriori-gen.

In the canonical order, siblings, the sets that add one item to the same parent, lie side by side. Each set is linked
to its subsets on the level before, so pruning is an intersection of those subsets' children and needs no look-up.

Of four items, the pairs 10, 20, 21, 30 and 31 are frequent. A pair's subsets are single items, so its links are its
items, the other way round. The join makes 210 and 310; with 32 frequent it would also make 320 and 321.

>>> pairs = np.array([[1, 0], [2, 0], [2, 1], [3, 0], [3, 1]], np.int32)
>>> siblings, joins = group_siblings(Extensions(pairs[:, 1].copy(), pairs[:, ::-1].copy()), n_parents=4)
>>> found = Extensions(np.empty(joins[-1], np.int32), np.empty((joins[-1], 3), np.int32))
>>> triples = np.empty((apriori_gen(siblings, 0, len(pairs), np.empty((2, 3), np.int64), found), 3), np.int32)
>>> extend_sets(pairs, found, triples)
>>> triples.tolist()
[[2, 1, 0], [3, 1, 0]]
>>> pairs[found.links[1]].tolist()
[[1, 0], [3, 0], [3, 1]]
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel

NO_LINK = -1


class Extensions(NamedTuple):
    """Sets that each add one item to a set of the level before, their parent."""

    last_items: Int32s
    # links[s, i] is the set of the level before that equals s without its item i, so the last column is s's parent.
    # The first column is NO_LINK where that subset has a higher minimum count than s, and so may be infrequent.
    links: Int32s


class Siblings(NamedTuple):
    """A level's `Extensions`, by parent: the children of parent p are `first_child[p]` up to `first_child[p + 1]`."""

    last_items: Int32s
    links: Int32s
    first_child: Int64s


def group_siblings(level: Extensions, n_parents: int) -> tuple[Siblings, Int64s]:
    """Also gives the running total, set by set, of the most candidates that the join can make."""
    siblings, joins = Siblings(*level, np.empty(n_parents + 1, np.int64)), np.zeros(len(level.links) + 1, np.int64)
    _find_siblings(siblings, joins)
    return siblings, joins


@kernel
def _find_siblings(siblings: Siblings, joins: Int64s) -> None:
    _, links, first_child = siblings
    child = 0
    for parent in range(len(first_child)):
        while child < len(links) and links[child, -1] < parent:
            child += 1
        first_child[parent] = child
    for index in range(len(links)):
        most, tail = index - first_child[links[index, -1]], links[index, 0]
        if tail != NO_LINK and first_child[tail + 1] - first_child[tail] < most:
            most = first_child[tail + 1] - first_child[tail]
        joins[index + 1] = joins[index] + most


@kernel
def apriori_gen(siblings: Siblings, start: int, stop: int, scratch: Int64s, out: Extensions) -> int:
    """Join each set in a span with its earlier siblings. Write the candidates whose subsets are all frequent."""
    last_items, links, first_child = siblings
    own = links.shape[1] - 1
    cursors, ends = scratch[0], scratch[1]  # for each other subset of the set, its children not yet passed
    n_found = 0
    for index in range(unsigned(start), unsigned(stop)):
        eldest = unsigned(first_child[np.uint32(links[index, own])])
        if eldest == index:
            continue
        skipped = unsigned(links[index, 0] == NO_LINK)
        for column in range(skipped, unsigned(own)):
            subset = links[index, column]
            cursors[column], ends[column] = first_child[unsigned(subset)], first_child[unsigned(subset + 1)]
        for sibling in range(eldest, index):
            item, found = last_items[sibling], unsigned(n_found)
            for column in range(skipped, unsigned(own)):
                cursor, end = cursors[column], ends[column]
                while cursor < end and last_items[unsigned(cursor)] < item:
                    cursor += 1
                if cursor == end or last_items[unsigned(cursor)] != item:
                    cursors[column] = cursor
                    break  # pruned
                out.links[found, column] = cursor
                cursors[column] = cursor + 1
            else:
                if skipped:
                    out.links[found, 0] = NO_LINK
                out.links[found, own], out.links[found, own + 1], out.last_items[found] = sibling, index, item
                n_found += 1
                continue
            if cursor == end:  # that subset has no child for a later sibling either
                break
    return n_found


@kernel
def extend_sets(parents: Ints, extensions: Extensions, sets: Int32s) -> None:
    """Write the first `len(sets)` extensions as rows of items. Of their links, only the parent is read."""
    length, own = unsigned(parents.shape[1]), unsigned(extensions.links.shape[1] - 1)
    for index in range(unsigned(len(sets))):
        parent = np.uint32(extensions.links[index, own])
        for position in range(length):
            sets[index, position] = parents[parent, position]
        sets[index, length] = extensions.last_items[index]


@kernel
def keep_frequent(sets: Int32s, counts: Int64s, extensions: Extensions, min_counts: Int64s) -> int:
    """Move the candidates that reach their first item's minimum to the front. Return how many they are."""
    n_kept = 0
    for index in range(unsigned(len(sets))):
        if counts[index] >= min_counts[np.uint32(sets[index, 0])]:
            kept = unsigned(n_kept)
            n_kept += 1
            if kept < index:
                counts[kept], extensions.last_items[kept] = counts[index], extensions.last_items[index]
                for position in range(unsigned(sets.shape[1])):
                    sets[kept, position] = sets[index, position]
                    extensions.links[kept, position] = extensions.links[index, position]
    return n_kept
