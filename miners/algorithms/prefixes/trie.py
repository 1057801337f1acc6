"""The path-compressed prefix tree of weighted rows, found by a radix sort that starts from their first items."""

from typing import NamedTuple

import numpy as np

from miners.algorithms.prefixes.masks import MASK_ITEMS, bit
from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.jit import helper, kernel
from miners.runtime.threads import checkpoint

_STEPS_PER_CALL = 10_000_000


class Rows(NamedTuple):
    """Rows of ascending items, each standing for `weights[row]` records. Items from `n_items` on are ignored."""

    offsets: Int64s
    items: Int32s
    weights: Int32s
    n_items: int


class Trie(NamedTuple):
    """Nodes in pre-order, with the root at 0 and a one-item node under it for each first item.

    A node's set is the `length` items from `start` in the rows' items, and `count` records begin with that set.
    """

    parent: Int32s
    start: Int64s
    length: Int32s
    count: Int32s
    mask: Words  # the set's items below 64


class _Sort(NamedTuple):
    order: Int32s  # row numbers; the rows of each group are together
    spare: Int32s
    keys: Int32s  # by position in `order`: the row's next item, or `n_items` at its end
    sizes: Int32s  # by key; all zeros between uses
    seen: Int32s
    groups: Int32s  # a stack of (first position, end position, parent node): the nodes still to be made


def build_trie(rows: Rows) -> Trie:
    trie, sort = _allocate(rows)
    n_nodes, n_groups = 0, 1
    while n_groups:
        checkpoint()
        n_nodes, n_groups = _add_nodes(rows, trie, sort, n_nodes, n_groups)
    return Trie(*(column[:n_nodes] for column in trie))  # type: ignore[arg-type]


def _allocate(rows: Rows) -> tuple[Trie, _Sort]:
    n_rows, n_keys = len(rows.weights), rows.n_items + 1
    most_nodes = 2 * n_rows + min(n_rows, n_keys) + 1
    parent, length, count = np.empty((3, most_nodes), np.int32)
    trie = Trie(parent, np.empty(most_nodes, np.int64), length, count, np.empty(most_nodes, np.uint64))
    spare, keys = np.empty((2, n_rows), np.int32)
    sizes, seen = np.zeros((2, n_keys + 1), np.int32)
    groups = np.empty((n_rows + 1, 3), np.int32)
    groups[0] = 0, n_rows, 0
    return trie, _Sort(np.arange(n_rows, dtype=np.int32), spare, keys, sizes, seen, groups)


@helper
def _item_at(rows: Rows, row: int, depth: int) -> int:
    entry = rows.offsets[np.uint64(row)] + depth
    is_inside = entry < rows.offsets[np.uint64(row + 1)]
    return min(rows.items[np.uint64(entry)], rows.n_items) if is_inside else rows.n_items  # type: ignore[no-any-return]


@helper
def _read_keys(rows: Rows, sort: _Sort, first: int, end: int, depth: int) -> bool:
    """Note each row's item at `depth`. Returns whether all the rows go on with the same one."""
    common, differences = _item_at(rows, sort.order[first], depth), 0
    for position in range(np.uint64(first), np.uint64(end)):
        sort.keys[position] = _item_at(rows, sort.order[position], depth)
        differences |= sort.keys[position] ^ common
    return differences == 0 and common < rows.n_items


@helper
def _split(sort: _Sort, first: int, end: int, end_key: int, node: int, n_groups: int) -> int:
    """Bring the rows with equal keys together, and stack a group for each key but `end_key`."""
    order, spare, keys, sizes, seen, groups = sort
    n_seen = 0
    for position in range(np.uint64(first), np.uint64(end)):
        key = np.uint32(keys[position])
        spare[position], seen[np.uint64(n_seen)] = order[position], key
        n_seen += sizes[key] == 0
        sizes[key] += 1
    group_end = end
    for key in seen[:n_seen]:
        group_first = group_end - sizes[key]
        groups[n_groups, 0], groups[n_groups, 1], groups[n_groups, 2] = group_first, group_end, node
        n_groups += key != end_key
        sizes[key] = group_end = group_first
    for position in range(np.uint64(first), np.uint64(end)):
        key = np.uint32(keys[position])
        order[np.uint32(sizes[key])] = spare[position]
        sizes[key] += 1
    for key in seen[:n_seen]:
        sizes[key] = 0
    return n_groups


@kernel
def _add_nodes(rows: Rows, trie: Trie, sort: _Sort, node: int, n_groups: int) -> tuple[int, int]:
    """Turn stacked groups into nodes for a while. Returns the numbers of nodes and of groups left."""
    steps = 0
    while n_groups and steps < _STEPS_PER_CALL:
        n_groups -= 1
        first, end, parent = sort.groups[n_groups, 0], sort.groups[n_groups, 1], sort.groups[n_groups, 2]
        start = rows.offsets[sort.order[first]] if first < end else 0
        inherited, mask = (trie.length[parent], trie.mask[parent]) if node else (np.int32(0), np.uint64(0))
        length = inherited + (node > 0)
        if end - first == 1 and parent:
            while _item_at(rows, sort.order[first], length) < rows.n_items:
                length += 1
        elif first < end:
            while _read_keys(rows, sort, first, end, length) and parent:
                length += 1
            n_groups = _split(sort, first, end, rows.n_items, node, n_groups)
        for entry in range(np.uint64(start + inherited), np.uint64(start + length)):
            mask |= bit(rows.items[entry]) if rows.items[entry] < MASK_ITEMS else np.uint64(0)
        count = 0
        for position in range(np.uint64(first), np.uint64(end)):
            count += rows.weights[np.uint32(sort.order[position])]
        trie.parent[node], trie.start[node], trie.length[node] = parent, start, length
        trie.count[node], trie.mask[node] = count, mask
        node += 1
        steps += (end - first) * (length - inherited + 1)
    return node, n_groups


@helper
def label_range(trie: Trie, node: int) -> tuple[np.uint64, np.uint64]:
    """Where the items that a node adds to its parent begin and end in the rows' items."""
    start = trie.start[node]
    return np.uint64(start + trie.length[trie.parent[node]]), np.uint64(start + trie.length[node])


@kernel
def label_starts(trie: Trie, items: Int32s, n_items: int) -> Int64s:
    """The running total, by item, of the labels that hold it: the offsets of a list of those labels."""
    starts = np.zeros(n_items + 1, np.int64)
    for node in range(1, len(trie.parent)):
        first, end = label_range(trie, node)
        for entry in range(first, end):
            starts[np.uint32(items[entry] + 1)] += 1
    for item in range(n_items):
        starts[item + 1] += starts[item]
    return starts
