"""The path-compressed prefix tree of weighted rows, found by a radix sort that starts from their first items."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Words
from miners.runtime.intrinsics import lowest_bit, popcount, prefetch, unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.threads import checkpoint, spans
from miners.structures.distinct_rows import WeightedRows
from miners.structures.prefixes.masks import MASK_ITEMS, ONE, bit

LOOK_AHEAD = 8  # how many nodes ahead a loop asks for memory

_STEPS_PER_CALL = 10_000_000
_ROWS_TO_PREFETCH = 64
_ROWS_PER_CALL = 200_000


class Trie(NamedTuple):
    """Nodes in pre-order, with the root at 0 and a one-item node under it for each first item.

    A node's set is the `length` items from `start` in the rows' items, and `counts[node]` records begin with that set.
    """

    parent: Int32s
    start: Int64s
    length: Int32s
    counts: Int32s
    mask: Words  # the set's items below 64


class _Sort(NamedTuple):
    order: Int32s  # row numbers; the rows of each group are together
    masks: Words  # by position in `order`: they spare the first levels a jump to each row
    spare_order: Int32s
    spare_masks: Words
    keys: Int32s  # by position in `order`: the row's next item, or `n_items` at its end
    sizes: Int32s  # by key; all zeros between uses
    seen: Int32s
    groups: Int32s  # a stack of (first position, end position, parent node): the nodes still to be made


def build_trie(rows: WeightedRows) -> Trie:
    """The rows 012, 013 and 02. Each node is shown as its set and its count:

    >>> items = np.array([0, 1, 2,  0, 1, 3,  0, 2], np.int32)
    >>> rows = WeightedRows(np.array([0, 3, 6, 8]), items, np.ones(3, np.int32), n_items=4)
    >>> trie = build_trie(rows)
    >>> sorted((items[start:][:n].tolist(), int(q)) for start, n, q in zip(trie.start, trie.length, trie.counts))
    [([], 3), ([0], 3), ([0, 1], 2), ([0, 1, 2], 1), ([0, 1, 3], 1), ([0, 2], 1)]
    """
    if not len(rows.weights):  # the root needs a row to stand on: an empty one that counts for nothing
        rows = rows._replace(offsets=np.zeros(2, np.int64), weights=np.zeros(1, np.int32))
    trie, sort = _allocate(rows)
    for start, stop in spans(len(rows.weights), _ROWS_PER_CALL):
        checkpoint()
        _read_masks(rows, start, stop, sort.masks)
    n_nodes, n_groups = 0, 1
    while n_groups:
        checkpoint()
        n_nodes, n_groups = _add_nodes(rows, trie, sort, n_nodes, n_groups)
    return Trie(*(column[:n_nodes] for column in trie))  # type: ignore[arg-type]


def _allocate(rows: WeightedRows) -> tuple[Trie, _Sort]:
    n_rows, n_keys = len(rows.weights), rows.n_items + 1
    most_nodes = 2 * n_rows + min(n_rows, n_keys) + 1
    parent, length, count = np.empty((3, most_nodes), np.int32)
    trie = Trie(parent, np.empty(most_nodes, np.int64), length, count, np.empty(most_nodes, np.uint64))
    spare, keys = np.empty((2, n_rows), np.int32)
    sizes, seen = np.zeros((2, n_keys + 1), np.int32)
    groups = np.empty((n_rows + 1, 3), np.int32)
    groups[0] = 0, n_rows, 0
    masks, spare_masks = np.empty((2, n_rows), np.uint64)
    return trie, _Sort(np.arange(n_rows, dtype=np.int32), masks, spare, spare_masks, keys, sizes, seen, groups)


@helper
def _item_at(rows: WeightedRows, row: int, depth: int) -> int:
    entry = rows.offsets[unsigned(row)] + depth
    is_inside = entry < rows.offsets[unsigned(row + 1)]
    return min(rows.items[unsigned(entry)], rows.n_items) if is_inside else rows.n_items


@helper
def _length_of(rows: WeightedRows, row: int, known: int) -> int:
    start, end = rows.offsets[row], rows.offsets[row + 1]
    if rows.n_items <= MASK_ITEMS:
        return known
    while end > start + known and rows.items[unsigned(end - 1)] >= rows.n_items:
        end -= 1
    return end - start  # type: ignore[no-any-return]


@kernel
def _read_masks(rows: WeightedRows, start: int, stop: int, masks: Words) -> None:
    bound = min(rows.n_items, MASK_ITEMS)
    for row in range(start, stop):
        mask = np.uint64(0)
        for entry in range(unsigned(rows.offsets[row]), unsigned(rows.offsets[row + 1])):
            if rows.items[entry] >= bound:
                break
            mask |= bit(rows.items[entry])
        masks[row] = mask


@helper
def _shared_mask(sort: _Sort, first: int, end: int) -> np.uint64:
    """The masked items that all the rows begin with."""
    differences = np.uint64(0)
    for position in range(unsigned(first), unsigned(end)):
        differences |= sort.masks[position] ^ sort.masks[first]
    return sort.masks[first] & (differences - ONE) & ~differences  # type: ignore[no-any-return]


@helper
def _read_keys(rows: WeightedRows, sort: _Sort, first: int, end: int, depth: int, mask: np.uint64) -> bool:
    """Note each row's item at `depth`, past the shared `mask`. Returns whether all go on with the same one."""
    differences = 0
    for position in range(unsigned(first), unsigned(end)):
        if rows.n_items > MASK_ITEMS and np.int64(position) + 4 * LOOK_AHEAD < end:
            prefetch(rows.offsets, sort.order[np.int64(position) + 4 * LOOK_AHEAD])
            prefetch(rows.items, rows.offsets[sort.order[np.int64(position) + 2 * LOOK_AHEAD]] + depth)
        rest = sort.masks[position] ^ mask
        if rest:
            sort.keys[position] = lowest_bit(rest)
        else:
            is_all_masked = rows.n_items <= MASK_ITEMS
            sort.keys[position] = rows.n_items if is_all_masked else _item_at(rows, sort.order[position], depth)
        differences |= sort.keys[position] ^ sort.keys[first]
    return differences == 0 and sort.keys[first] < rows.n_items


@helper
def _split(sort: _Sort, first: int, end: int, end_key: int, node: int, n_groups: int) -> int:
    """Bring the rows with equal keys together, and stack a group for each key but `end_key`."""
    order, masks, spare_order, spare_masks, keys, sizes, seen, groups = sort
    n_seen = 0
    for position in range(unsigned(first), unsigned(end)):
        key = np.uint32(keys[position])
        spare_order[position], spare_masks[position], seen[unsigned(n_seen)] = order[position], masks[position], key
        n_seen += sizes[key] == 0
        sizes[key] += 1
    group_end = end
    for key in seen[:n_seen]:
        group_first = group_end - sizes[key]
        groups[n_groups, 0], groups[n_groups, 1], groups[n_groups, 2] = group_first, group_end, node
        n_groups += key != end_key
        sizes[key] = group_end = group_first
    for position in range(unsigned(first), unsigned(end)):
        key = np.uint32(keys[position])
        place = np.uint32(sizes[key])
        order[place], masks[place], sizes[key] = spare_order[position], spare_masks[position], place + 1
    for key in seen[:n_seen]:
        sizes[key] = 0
    return n_groups


@helper
def _shared_prefix(rows: WeightedRows, sort: _Sort, first: int, end: int, depth: int) -> tuple[int, np.uint64]:
    """The length and mask of the set of a node at `depth` or deeper. Leaves the keys that split its rows."""
    mask = _shared_mask(sort, first, end)
    if depth <= 1:  # the root and the one-item nodes under it do not grow
        mask = mask & ~(mask - ONE) if depth else np.uint64(0)
    length = max(depth, popcount(mask))
    if end - first == 1 and depth > 1:
        return _length_of(rows, sort.order[first], length), mask
    while _read_keys(rows, sort, first, end, length, mask) and depth > 1:
        length += 1
    return length, mask


@kernel
def _add_nodes(rows: WeightedRows, trie: Trie, sort: _Sort, node: int, n_groups: int) -> tuple[int, int]:
    """Turn stacked groups into nodes for a while. Returns the numbers of nodes and of groups left."""
    steps = 0
    while n_groups and steps < _STEPS_PER_CALL:
        n_groups -= 1
        first, end, parent = sort.groups[n_groups, 0], sort.groups[n_groups, 1], sort.groups[n_groups, 2]
        depth = trie.length[parent] + 1 if node else 0
        length, mask = _shared_prefix(rows, sort, first, end, depth)
        count = 0
        for position in range(unsigned(first), unsigned(end)):
            row = np.uint32(sort.order[position])
            count += rows.weights[row]
            if end - first <= _ROWS_TO_PREFETCH:
                prefetch(rows.items, rows.offsets[row + 1] - 1)
        trie.parent[node], trie.start[node], trie.length[node] = parent, rows.offsets[sort.order[first]], length
        trie.counts[node], trie.mask[node] = count, mask
        if end - first > 1 or depth <= 1:
            n_groups = _split(sort, first, end, rows.n_items, node, n_groups)
        node += 1
        steps += (end - first) * (length - depth + 2)
    return node, n_groups


@helper
def label_range(trie: Trie, items: Int32s, node: int) -> tuple[np.uint64, np.uint64]:
    """Where the items that a node adds to its parent begin and end. Starts loading those of a later node."""
    later = min(node + LOOK_AHEAD, len(trie.start) - 1)
    prefetch(items, trie.start[later] + trie.length[later] - 1)
    prefetch(items, trie.start[later] + trie.length[later] // 2)
    start = trie.start[node]
    return np.uint64(start + trie.length[trie.parent[node]]), np.uint64(start + trie.length[node])


def node_spans(trie: Trie) -> Iterator[tuple[int, int]]:
    """The nodes below the root, in pieces short enough for one kernel call."""
    for start, stop in spans(len(trie.parent), _ROWS_PER_CALL):
        checkpoint()
        yield max(start, 1), stop


def label_starts(trie: Trie, rows: WeightedRows) -> Int64s:
    """The running total, by item, of the labels that hold it: the offsets of a list of those labels."""
    starts = np.zeros(rows.n_items + 1, np.int64)
    for start, stop in node_spans(trie):
        _count_labels(trie, rows.items, start, stop, starts[1:])
    return starts.cumsum()


@kernel
def _count_labels(trie: Trie, items: Int32s, start: int, stop: int, counts: Int64s) -> None:
    for node in range(start, stop):
        first, end = label_range(trie, items, node)
        for entry in range(first, end):
            counts[np.uint32(items[entry])] += 1
