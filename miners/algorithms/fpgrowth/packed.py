"""Conditional FP-trees of up to 64 items, in which one word holds a node's whole path.

The highest bit is the node's item and the other bits name its parent, so no links are needed. The trees of the
current branch of the search lie one after another in a shared pool of nodes.

The path 012 twice, and 02 once. The one node of item 0 gets the counts of both:

>>> forest = new_forest(16)
>>> _ = lay_out(forest, 1, 3, np.array([3, 2, 3]), 2)
>>> add_path(forest, 1, np.uint64(0b111), 2)
>>> add_path(forest, 1, np.uint64(0b101), 1)
>>> add_ancestors(forest, 1, 3)
>>> [forest.counts[forest.first[1, item] : forest.end[1, item]].tolist() for item in range(3)]
[[3], [2], [2, 1]]
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.hashing import SPREAD
from miners.runtime.intrinsics import in_range, unsigned
from miners.runtime.jit import helper
from miners.structures.outline_kernels import MAX_DEPTH
from miners.structures.prefixes.masks import MASK_ITEMS, bit, highest_bit

_DIRECT_BITS = 14
_HASH_BITS = 16


class Forest(NamedTuple):
    """The tree at each depth has the nodes `first[depth, x]` up to `end[depth, x]` for its item x."""

    path: Words
    counts: Int32s
    first: Int64s
    end: Int64s
    codes: Int32s  # [depth, x]: the item's code in the data
    n_items: Int64s
    next_item: Int64s  # the first that the search has not yet taken
    pool_end: Int64s  # where the next tree may begin
    recent: Int64s  # by the hash of a path: the node last made with that hash


def new_forest(n_nodes: int) -> Forest:
    first, end = np.empty((2, MAX_DEPTH + 2, MASK_ITEMS), np.int64)
    n_items, next_item, pool_end = np.zeros((3, MAX_DEPTH + 2), np.int64)
    codes, recent = np.empty(first.shape, np.int32), np.zeros(2**_DIRECT_BITS + 2**_HASH_BITS, np.int64)
    path, count = np.empty(n_nodes, np.uint64), np.empty(n_nodes, np.int32)
    return Forest(path, count, first, end, codes, n_items, next_item, pool_end, recent)


def enlarged(forest: Forest, n_nodes: int) -> Forest:
    """The same trees in a pool of at least `n_nodes`."""
    path, count = np.empty(2 * n_nodes, np.uint64), np.empty(2 * n_nodes, np.int32)
    path[: len(forest.path)], count[: len(forest.counts)] = forest.path, forest.counts
    return forest._replace(path=path, counts=count)


@helper
def lay_out(forest: Forest, depth: int, n_items: int, supports: Int32s, n_paths: int) -> int:
    """Begin an empty tree with room for the most nodes that each item can have. Returns where it ends."""
    start = forest.pool_end[depth - 1]
    for item in range(n_items):
        forest.first[depth, item] = forest.end[depth, item] = start
        start += min(n_paths, supports[item], 1 << item if item < _DIRECT_BITS else n_paths) + 1  # and a spare
    forest.pool_end[depth] = start
    return start  # type: ignore[no-any-return]


@helper
def add_path(forest: Forest, depth: int, path: np.uint64, weight: int) -> None:
    """Add `weight` to the last node of a path that is not empty. `add_ancestors` completes the tree.

    After a clash of hashes a path may get a second node, which shares its count with the first. That costs less
    than probing, and the search only ever sums over nodes.
    """
    hashed = bit(_DIRECT_BITS) + (path * SPREAD >> np.uint64(64 - _HASH_BITS))
    slot, item = path if path < bit(_DIRECT_BITS) else hashed, np.uint64(highest_bit(path))
    first, end, node = forest.first[depth, item], forest.end[depth, item], forest.recent[slot]
    forest.path[unsigned(end)], forest.counts[unsigned(end)] = path, 0
    node = node if in_range(node, first, end) else end
    node = node if forest.path[unsigned(node)] == path else end
    forest.counts[unsigned(node)] += weight
    forest.end[depth, item], forest.recent[slot] = end + (node == end), node


@helper
def add_ancestors(forest: Forest, depth: int, n_items: int) -> None:
    """Pass each node's count up to its parent, making the parents that are missing."""
    for item in range(n_items - 1, 0, -1):
        for node in range(unsigned(forest.first[depth, item]), unsigned(forest.end[depth, item])):
            parent = forest.path[node] ^ bit(item)
            if parent:
                add_path(forest, depth, parent, forest.counts[node])
