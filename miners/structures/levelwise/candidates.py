"""Apriori's join and subset pruning.

In the canonical order, the sets that add one item to the same parent lie side by side. Each set is linked to its
subsets on the level before, so pruning is an intersection of those subsets' children and needs no look-up.
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.jit import helper, kernel

NO_LINK = -1


class Family(NamedTuple):
    """How the sets of one level descend from those of the level before, their parents."""

    last_items: Int32s
    # links[s, i] is the parent that equals set s without its item i, so the last column is s's own parent. The
    # first column is NO_LINK where that subset has a higher minimum count than s, and so may be infrequent.
    links: Int32s
    first_child: Int64s  # the children of parent p are first_child[p]:first_child[p + 1]


class Extensions(NamedTuple):
    """Sets that add an item to a set of the last level, which is the last column of their links."""

    last_items: Int32s
    links: Int32s


@kernel
def family_of(last_items: Int32s, links: Int32s, n_parents: int) -> tuple[Family, Int64s]:
    """Index a level. Also give the running total, set by set, of the most candidates that the join can make."""
    first_child = np.empty(n_parents + 1, np.int64)
    child = 0
    for parent in range(n_parents + 1):
        while child < len(links) and links[child, -1] < parent:
            child += 1
        first_child[parent] = child
    joins = np.empty(len(links) + 1, np.int64)
    joins[0] = 0
    for index in range(len(links)):
        most, tail = index - first_child[links[index, -1]], links[index, 0]
        if tail != NO_LINK:
            most = min(most, first_child[tail + 1] - first_child[tail])
        joins[index + 1] = joins[index] + most
    return Family(last_items, links, first_child), joins


@kernel
def join_and_prune(family: Family, start: int, stop: int, out: Extensions) -> int:
    """Join each set in a span with its earlier siblings. Write the candidates whose subsets are all frequent."""
    last_items, links, first_child = family
    own = links.shape[1] - 1
    cursors, ends = np.empty(own, np.int64), np.empty(own, np.int64)
    n_found = 0
    for index in range(np.uint64(start), np.uint64(stop)):
        eldest = np.uint64(first_child[np.uint32(links[index, own])])
        if eldest == index:
            continue
        skipped = np.uint64(links[index, 0] == NO_LINK)
        for column in range(skipped, np.uint64(own)):
            subset = np.uint64(links[index, column])
            cursors[column], ends[column] = first_child[subset], first_child[subset + np.uint64(1)]
        for sibling in range(eldest, index):
            item, found = last_items[sibling], np.uint64(n_found)
            for column in range(skipped, np.uint64(own)):
                cursor = cursors[column] = _seek(last_items, cursors[column], ends[column], item)
                if cursor == ends[column] or last_items[np.uint64(cursor)] != item:
                    break
                out.links[found, column] = cursor
                cursors[column] = cursor + 1
            else:
                if skipped:
                    out.links[found, 0] = NO_LINK
                out.links[found, own], out.links[found, own + 1], out.last_items[found] = sibling, index, item
                n_found += 1
                continue
            if cursor == ends[column]:
                break
    return n_found


@helper
def _seek(items: Int32s, cursor: int, end: int, wanted: int) -> int:
    while cursor < end and items[np.uint64(cursor)] < wanted:
        cursor += 1
    return cursor


@kernel
def spell_out(parents: Ints, extensions: Extensions, sets: Int32s) -> None:
    """Write each extension as a row of items."""
    length = np.uint64(parents.shape[1])
    for index in range(np.uint64(len(sets))):
        parent = np.uint32(extensions.links[index, length])
        for position in range(length):
            sets[index, position] = parents[parent, position]
        sets[index, length] = extensions.last_items[index]


@kernel
def keep_frequent(sets: Int32s, counts: Int64s, extensions: Extensions, min_counts: Int64s) -> int:
    """Move the candidates that reach their first item's minimum to the front. Return how many they are."""
    n_kept = 0
    for index in range(np.uint64(len(sets))):
        if counts[index] >= min_counts[np.uint32(sets[index, 0])]:
            kept = np.uint64(n_kept)
            n_kept += 1
            if kept < index:
                counts[kept], extensions.last_items[kept] = counts[index], extensions.last_items[index]
                for position in range(np.uint64(sets.shape[1])):
                    sets[kept, position] = sets[index, position]
                    extensions.links[kept, position] = extensions.links[index, position]
    return n_kept
