"""The hash tree of Agrawal and Srikant (1994): inner nodes hash on one item, and leaves hold candidates.

A row descends by each of its items that leaves enough after it, and is tested against the candidates in the leaves
that it reaches. The 64-bit signatures are our addition. They make most tests one instruction, and are exact for items
with a bit of their own.
"""

from typing import NamedTuple

import numpy as np

from miners.runtime.arrays import Int32s, Int64s, Ints, Words
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.structures.distinct_rows import WeightedRows

_LEAF_SIZE = 8
_EXACT_LEAF_SIZE = 64  # where signatures decide, a long leaf is quicker than another level of nodes

# A leaf holds the candidates order[start:stop]. An inner node's hash table is tables[start:stop].
NODE = np.dtype(
    [("in_all", np.uint64), ("start", np.uint32), ("stop", np.uint32), ("depth", np.uint32), ("kind", np.uint32)]
)
_INNER, _LEAF, _EXACT_LEAF = range(3)


class HashTree(NamedTuple):
    sets: Int32s
    item_bits: Words  # each item's bit in a signature
    nodes: np.ndarray  # of NODE; "in_all" has the signature bits that all candidates below the node have
    tables: Int32s  # node numbers; 0, the root's, marks an empty bucket
    order: Int32s
    signatures: Words  # in that order


class _SplitScratch(NamedTuple):
    order: Int32s
    signatures: Words
    marks: Int32s


class _Visits(NamedTuple):
    holder: Int32s  # by item: the last row that held it
    visitor: Int32s  # by node: the last row that reached it, as two items can hash to the same child
    waiting: Ints  # the inner nodes still to visit
    ends: Int64s  # for each of those, the end of the row's items that are left for it
    leaves: Ints  # those reached


def build_tree(sets: Int32s, item_bits: Words, shared_bits: np.uint64) -> HashTree:
    """From one leaf of all candidates, split each that is too long. `shared_bits` stand for several items.

    Here every pair of six items is a candidate. The root hashes their first items, 1 to 5, to five leaves:

    >>> pairs = np.array([(a, b) for a in range(6) for b in range(a)], np.int32)
    >>> tree = build_tree(pairs, np.ones(6, np.uint64), shared_bits=np.uint64(1))
    >>> [pairs[tree.order[leaf["start"] : leaf["stop"]]].tolist() for leaf in tree.nodes[1:4]]
    [[[1, 0]], [[2, 0], [2, 1]], [[3, 0], [3, 1], [3, 2]]]
    """
    n_sets, length = sets.shape
    nodes = np.empty(1 + n_sets + length * (n_sets // _LEAF_SIZE), NODE)
    tables = np.empty(4 * length * n_sets, np.int32)
    tree = HashTree(sets, item_bits, nodes, tables, np.arange(n_sets, dtype=np.int32), np.zeros(n_sets, np.uint64))
    scratch = _SplitScratch(
        np.empty_like(tree.order), np.empty_like(tree.signatures), np.zeros(len(item_bits), np.int32)
    )
    n_nodes, n_buckets = _split_long_leaves(tree, shared_bits, scratch)
    return tree._replace(nodes=nodes[:n_nodes], tables=tables[:n_buckets])


@kernel
def _split_long_leaves(tree: HashTree, shared_bits: np.uint64, scratch: _SplitScratch) -> tuple[int, int]:
    for index in range(len(tree.sets)):
        for position in range(tree.sets.shape[1]):
            tree.signatures[index] |= tree.item_bits[tree.sets[index, position]]
    n_nodes, n_buckets, current, root = 1, 0, 0, tree.nodes[0]
    root["start"], root["stop"], root["depth"] = 0, len(tree.sets), 0
    while current < n_nodes:
        if _classify(tree, current, shared_bits) == _INNER:
            n_nodes, n_buckets = _split(tree, current, n_nodes, n_buckets, scratch)
        current += 1
    return n_nodes, n_buckets


@helper
def _classify(tree: HashTree, number: int, shared_bits: np.uint64) -> int:
    node = tree.nodes[number]
    in_all, in_any = ~np.uint64(0), np.uint64(0)
    for place in range(node["start"], node["stop"]):
        in_all &= tree.signatures[place]
        in_any |= tree.signatures[place]
    is_exact = not in_any & shared_bits
    is_short = node["stop"] - node["start"] <= (_EXACT_LEAF_SIZE if is_exact else _LEAF_SIZE)
    kind = (_EXACT_LEAF if is_exact else _LEAF) if is_short or node["depth"] == tree.sets.shape[1] else _INNER
    node["in_all"], node["kind"] = in_all, kind
    return kind


@helper
def _split(tree: HashTree, number: int, n_nodes: int, n_buckets: int, scratch: _SplitScratch) -> tuple[int, int]:
    """Deal a node's candidates out to new children, by the hash of their next item. Return the new totals."""
    node = tree.nodes[number]
    start, stop, depth = np.int64(node["start"]), np.int64(node["stop"]), node["depth"]
    n_distinct, size = 0, 2
    for place in range(start, stop):
        scratch.order[place], scratch.signatures[place] = tree.order[place], tree.signatures[place]
        item = tree.sets[tree.order[place], depth]
        n_distinct += scratch.marks[item] != number + 1
        scratch.marks[item] = number + 1
    while size < 2 * n_distinct:
        size *= 2
    table = tree.tables[n_buckets : n_buckets + size]
    for bucket in range(size):
        table[bucket] = 0
    for place in range(start, stop):
        table[tree.sets[scratch.order[place], depth] & (size - 1)] += 1
    end = start
    for bucket in range(size):
        if table[bucket]:
            child = tree.nodes[n_nodes]
            child["start"], child["stop"], child["depth"] = end, end, depth + 1
            end += table[bucket]
            table[bucket] = n_nodes
            n_nodes += 1
    for place in range(start, stop):
        child = tree.nodes[table[tree.sets[scratch.order[place], depth] & (size - 1)]]
        tree.order[child["stop"]], tree.signatures[child["stop"]] = scratch.order[place], scratch.signatures[place]
        child["stop"] += 1
    node["start"], node["stop"] = n_buckets, n_buckets + size
    return n_nodes, n_buckets + size


def count_rows(tree: HashTree, rows: WeightedRows, start: int, stop: int, counts: Int32s) -> None:
    """Add the weight of each row in a span to the candidates that it holds. `counts` is in the tree's order."""
    holder, visitor = np.zeros(len(tree.item_bits), np.int32), np.zeros(len(tree.nodes), np.int32)
    waiting, leaves = np.empty((2, len(tree.nodes) + 1), np.uint32)
    _descend(
        tree, rows, start, stop, _Visits(holder, visitor, waiting, np.empty(len(waiting), np.int64), leaves), counts
    )


@kernel
def _descend(tree: HashTree, rows: WeightedRows, start: int, stop: int, visits: _Visits, counts: Int32s) -> None:
    nodes, length = tree.nodes, tree.sets.shape[1]
    holder, visitor, waiting, ends, leaves = visits
    for row in range(start, stop):
        first, mark, absent = rows.offsets[row], row + 1, ~np.uint64(0)
        for entry in range(unsigned(first), unsigned(rows.offsets[row + 1])):
            holder[np.uint32(rows.items[entry])] = mark
            absent &= ~tree.item_bits[np.uint32(rows.items[entry])]
        waiting[0], ends[0], leaves[0] = 0, rows.offsets[row + 1], 0
        n_done, n_waiting = np.uint64(0), np.uint64(nodes[0]["kind"] == _INNER)
        n_leaves = np.uint64(1) - n_waiting
        while n_done < n_waiting:
            node, end = nodes[waiting[n_done]], ends[n_done]
            n_done += np.uint64(1)
            table, hash_mask = node["start"], np.uint32(node["stop"] - node["start"] - 1)
            # Later items come first. If two share a child, the one that goes down has the most items left.
            for entry in range(end - 1, first + length - np.int64(node["depth"]) - 2, -1):
                child = np.uint32(tree.tables[table + (np.uint32(rows.items[unsigned(entry)]) & hash_mask)])
                is_new = (child != 0) & (visitor[child] != mark) & (nodes[child]["in_all"] & absent == 0)
                is_inner = nodes[child]["kind"] == _INNER
                visitor[child], waiting[n_waiting], ends[n_waiting], leaves[n_leaves] = mark, child, entry, child
                n_waiting += np.uint64(is_new & is_inner)  # without branches, which would be mispredicted
                n_leaves += np.uint64(is_new & ~is_inner)
        for place in range(n_leaves):
            _test_leaf(tree, leaves[place], absent, holder, mark, rows.weights[row], counts)


@helper
def _test_leaf(
    tree: HashTree, number: int, absent: np.uint64, holder: Int32s, mark: int, weight: int, counts: Int32s
) -> None:
    leaf = tree.nodes[number]
    places = range(unsigned(leaf["start"]), unsigned(leaf["stop"]))
    if leaf["kind"] == _EXACT_LEAF:
        for place in places:
            counts[place] += weight * (tree.signatures[place] & absent == 0)
        return
    for place in places:
        if not tree.signatures[place] & absent:
            index, is_held = np.uint32(tree.order[place]), True
            for position in range(unsigned(tree.sets.shape[1])):
                is_held &= holder[np.uint32(tree.sets[index, position])] == mark
            counts[place] += weight * is_held
