"""The FP-tree with parent links: the form of the initial tree, and of conditional trees with over 64 items."""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import prefetch, unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.distinct_rows import WeightedRows
from miners.structures.prefixes.masks import MASK_ITEMS, below
from miners.structures.prefixes.tally import Tally, take_frequent, tally_item, tally_mask
from miners.structures.prefixes.trie import LOOK_AHEAD, Trie, label_range, label_starts, node_spans

_LONG_CLIMB = 12  # links, which may reach into the two cache lines before


class LinkedTree(NamedTuple):
    """One item a node. The nodes of item x are `header[x]` up to `header[x + 1]`, in place of a chain of links.

    The part of a node's path among the first 64 items is read from its `mask`, and the rest by climbing `links`.
    A row of `links` is an item and the next row towards the root; the rows of a path lie close together.
    """

    header: Int64s
    counts: Int32s
    mask: Words
    parent: Int32s  # the parent's row in `links`, or 0 if it is in the mask
    links: Int32s


def build_tree(trie: Trie, rows: WeightedRows) -> LinkedTree:
    """The rows 012, 013 and 02. Item 2 has two nodes, with the paths 0 and 01 above them:

    >>> from miners.structures.prefixes.trie import build_trie
    >>> items = np.array([0, 1, 2,  0, 1, 3,  0, 2], np.int32)
    >>> rows = WeightedRows(np.array([0, 3, 6, 8]), items, np.ones(3, np.int32), n_items=4)
    >>> tree = build_tree(build_trie(rows), rows)
    >>> sorted(map(bin, tree.mask[tree.header[2] : tree.header[3]]))
    ['0b1', '0b11']
    """
    header = label_starts(trie, rows)
    count, parent = np.empty((2, header[-1]), np.int32)
    links = np.empty((header[-1] - header[min(MASK_ITEMS, rows.n_items)] + 1, 2), np.int32)
    tree = LinkedTree(header, count, np.empty(len(count), np.uint64), parent, links)
    cursors, last_link, n_links = header.copy(), np.zeros(len(trie.parent), np.int32), 1
    for start, stop in node_spans(trie):
        n_links = _expand(trie, rows.items, start, stop, tree, cursors, last_link, n_links)
    return tree


@kernel
def _expand(
    trie: Trie, items: Int32s, start: int, stop: int, tree: LinkedTree, cursors: Int64s, last_link: Int32s, n_links: int
) -> int:
    """Give each item of some of the trie's labels a node of its own. Returns the number of links so far."""
    for branch in range(start, stop):
        above, count, mask = last_link[trie.parent[branch]], trie.counts[branch], trie.mask[branch]
        first, end = label_range(trie, items, branch)
        for entry in range(first, end):
            item = np.uint32(items[entry])
            node = np.uint64(cursors[item])
            cursors[item] += 1
            tree.counts[node], tree.parent[node], tree.mask[node] = count, above, mask & below(item)
            if item >= MASK_ITEMS:
                tree.links[n_links, 0], tree.links[n_links, 1] = item, above
                above, n_links = n_links, n_links + 1
        last_link[branch] = above
    return n_links


@helper
def _expect_path(tree: LinkedTree, node: int) -> None:
    """Start loading the links of a later node, since in a large tree each path is a miss of the cache."""
    link = tree.parent[unsigned(min(int(np.int64(node)) + 3 * LOOK_AHEAD, len(tree.parent) - 1))]
    for climbed in range(0, _LONG_CLIMB + 1, _LONG_CLIMB // 2):
        prefetch(tree.links, 2 * (link - climbed))


@helper
def tally_paths(tree: LinkedTree, item: int, min_count: int, tally: Tally) -> tuple[int, int, int]:
    """Count the items above the item's nodes. Returns its own count, the frequent ones and the links climbed."""
    support, n_seen, n_climbed = 0, 0, 0
    for node in range(unsigned(tree.header[item]), unsigned(tree.header[item + 1])):
        _expect_path(tree, node)
        weight, link = tree.counts[node], np.uint32(tree.parent[node])
        support += weight
        tally_mask(tally, tree.mask[node], item, weight)
        while link:
            n_seen = tally_item(tally, tree.links[link, 0], weight, n_seen)
            link, n_climbed = np.uint32(tree.links[link, 1]), n_climbed + 1
    return support, take_frequent(tally, item, n_seen, min_count), n_climbed


@helper
def linked_mask(tree: LinkedTree, node: int, new_bit: Words) -> np.uint64:
    """The part of a node's path that its links give, as the union of the `new_bit` of each item."""
    _expect_path(tree, node)
    mask, link = np.uint64(0), np.uint32(tree.parent[node])
    while link:
        mask |= new_bit[np.uint32(tree.links[link, 0])]
        link = np.uint32(tree.links[link, 1])
    return mask
