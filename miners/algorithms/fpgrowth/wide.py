"""Conditional trees of over 64 items, which are linked trees like the first.

An item's nodes are in the order of their paths, so each path of a pattern base is merged only with the one before it.
Equal prefixes that dropped items kept apart get nodes of their own. That costs less than sorting the paths, and the
search only ever sums over nodes.
"""

from typing import NamedTuple

import numpy as np

from miners.algorithms.fpgrowth.linked import LinkedTree
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.prefixes.masks import MASK_ITEMS, bit, highest_bit


class _PatternBase(NamedTuple):
    offsets: Int64s
    items: Int32s
    n_shared: Int32s  # by path: its first items that the path before has too
    cursors: Int64s  # by item: its next node
    nodes_on_path: Int32s  # by depth, for the last path
    links_on_path: Int32s


def conditional_tree(tree: LinkedTree, item: int, kept: Int32s, supports: Int32s, new_number: Int32s) -> LinkedTree:
    """The tree of the paths above the item's nodes, with only the `kept` items, numbered afresh.

    `supports` are the counts of those items on the paths, and `new_number` is all zeros.
    """
    n_paths, n_items = int(tree.header[item + 1] - tree.header[item]), len(kept)
    most = int(np.minimum(supports, n_paths).sum()) + 1
    items, counts, parent = np.empty((3, most), np.int32)
    header, cursors = np.zeros((2, n_items + 1), np.int64)
    on_path = np.zeros((2, n_items + 1), np.int32)
    base = _PatternBase(np.empty(n_paths + 1, np.int64), items, np.empty(n_paths, np.int32), cursors, *on_path)
    conditional = LinkedTree(header, counts, np.empty(most, np.uint64), parent, np.empty((most, 2), np.int32))
    _build(tree, item, kept, new_number, base, conditional)
    return conditional


@kernel
def _build(tree: LinkedTree, item: int, kept: Int32s, new_number: Int32s, base: _PatternBase, new: LinkedTree) -> None:
    _write_paths(tree, item, kept, new_number, base)
    _lay_out(base, new.header)
    n_links = 1
    for path in range(len(base.n_shared)):
        start, weight, mask = base.offsets[path], tree.counts[tree.header[item] + path], np.uint64(0)
        for depth in range(base.offsets[path + 1] - start):
            own = np.uint32(base.items[unsigned(start + depth)])
            if depth < base.n_shared[path]:
                new.counts[np.uint32(base.nodes_on_path[unsigned(depth)])] += weight
            else:
                node, above = unsigned(base.cursors[own]), base.links_on_path[unsigned(depth)]
                base.cursors[own] += 1
                new.counts[node], new.parent[node], new.mask[node] = weight, above, mask
                new.links[unsigned(n_links), 0], new.links[unsigned(n_links), 1] = own, above
                base.nodes_on_path[unsigned(depth)] = node
                base.links_on_path[unsigned(depth + 1)] = n_links if own >= MASK_ITEMS else 0
                n_links += int(own >= MASK_ITEMS)
            mask |= bit(own) if own < MASK_ITEMS else np.uint64(0)


@helper
def _write_paths(tree: LinkedTree, item: int, kept: Int32s, new_number: Int32s, base: _PatternBase) -> None:
    """Paths are read from their ends, so `base.items` is filled from its end."""
    first, n_paths, items, kept_mask = tree.header[item], len(base.n_shared), base.items, np.uint64(0)
    for rank in range(len(kept)):
        new_number[kept[rank]] = rank + 1
        kept_mask |= bit(kept[rank]) if kept[rank] < MASK_ITEMS else np.uint64(0)
    start = base.offsets[n_paths] = len(items)
    for path in range(n_paths - 1, -1, -1):
        link, mask = np.uint32(tree.parent[first + path]), tree.mask[first + path] & kept_mask
        while link:
            number = new_number[np.uint32(tree.links[link, 0])]
            items[unsigned(start - 1)] = number - 1
            start, link = start - (number > 0), np.uint32(tree.links[link, 1])
        while mask:
            last = highest_bit(mask)
            items[unsigned(start - 1)] = new_number[unsigned(last)] - 1
            start, mask = start - 1, mask ^ bit(last)
        base.offsets[path] = start
    for old in kept:
        new_number[old] = 0


@helper
def _lay_out(base: _PatternBase, header: Int64s) -> None:
    """Find what each path shares with the one before, and so how many nodes each item will have."""
    offsets, items, before = base.offsets, base.items, base.offsets[0]
    for path in range(len(base.n_shared)):
        start, end, n_shared = offsets[path], offsets[path + 1], 0
        while n_shared < min(start - before, end - start) and items[before + n_shared] == items[start + n_shared]:
            n_shared += 1
        for entry in range(unsigned(start + n_shared), unsigned(end)):
            header[np.uint32(items[entry] + 1)] += 1
        base.n_shared[path], before = n_shared, start
    for own in range(1, len(header)):
        base.cursors[own] = header[own] = header[own] + header[own - 1]
