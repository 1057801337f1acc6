"""Apriori's counting as Agrawal and Srikant describe it: in each pass, every record descends a hash tree.

An interior node hashes on one item of the candidates, and a leaf lists candidates. Sets and records are both read from
their rarest item. The paper leaves the tree's shape open; ours is wide, so that few items share a bucket.

The record {0, 1, 3} holds three of the six pairs of four items:

>>> from miners.structures.metering import metered
>>> tree = build_hash_tree(np.array([[1, 0], [2, 0], [2, 1], [3, 0], [3, 1], [3, 2]], np.int32), n_items=4)
>>> counts, stats = np.zeros(6, np.int64), Stats()
>>> record = np.array([0, 3]), np.array([0, 1, 3], np.int32)
>>> _ = metered(lambda meter: count_records(tree, *record, 0, counts, meter), stats)
>>> counts.tolist(), stats.updates
([1, 0, 0, 1, 1, 0], 3)
"""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.runtime.sorting import lower_bound
from miners.structures.levelwise.counter import SupportCounter
from miners.structures.levelwise.scanning import require_few_items
from miners.structures.metering import Meter, has_time, scan

LEAF_SIZE = 4
MOST_BUCKETS = 256

_NONE = -1
_ROOT = 0
# An interior node has a row of `tables`. A leaf has none, and lists `size` candidates from `first` on.
_NODE = np.dtype([(name, np.int32) for name in ("depth", "table", "first", "size", "last_record")])


class PlainHashTree(NamedTuple):
    candidates: Int32s
    next_in_leaf: Int32s  # by candidate
    nodes: np.ndarray  # of _NODE
    tables: Int32s  # [table, bucket]: a child, or _NONE
    n_used: Int64s  # of the nodes, and of the tables
    last_holder: Int32s  # by item: the last record that held it
    to_visit: Int64s  # a stack of nodes, each with the end of the record's items that are left for it


class PublishedCounter(SupportCounter):
    """Counts every level from the pairs on in a hash tree, with the records as they are."""

    batch = 1 << 20  # like the paper's buffer: more candidates take another pass
    stats: Stats

    def __init__(self, query: Query, watch: Callable[[], None]) -> None:
        self._data, self._n_items, self._watch = query.data, query.n_frequent, watch
        # Pass 1 was made when the data was encoded, with one update for each entry.
        self.stats = Stats(updates=int(query.data.item_counts[: query.n_frequent].sum()))

    def pair_blocks(self, items: range) -> list[range]:
        require_few_items(len(items))
        return super().pair_blocks(items)

    def count(self, sets: Int32s) -> Int64s:
        counts, data, started = np.zeros(len(sets), np.int64), self._data, time.perf_counter()
        tree = build_hash_tree(sets, self._n_items)
        self.stats.add_tree(len(tree.nodes), tree[:4], time.perf_counter() - started)

        def step(row: int, meter: Meter) -> int:
            return count_records(tree, data.offsets, data.items, row, counts, meter)

        scan(step, len(data), self.stats, "scanning rows", self._watch)
        return counts


def build_hash_tree(candidates: Int32s, n_items: int) -> PlainHashTree:
    n_candidates, length = candidates.shape
    n_buckets = min(1 << (n_items - 1).bit_length(), MOST_BUCKETS)
    most_tables = 1 + length * (n_candidates // (LEAF_SIZE + 1))  # each has more candidates below it than a leaf
    nodes = np.empty(most_tables + n_candidates, _NODE)
    tree = PlainHashTree(
        candidates,
        np.empty(n_candidates, np.int32),
        nodes,
        np.empty((0, n_buckets), np.int32),
        np.array([1, 0]),
        np.full(n_items, _NONE, np.int32),
        np.empty((len(nodes), 2), np.int64),
    )
    nodes[_ROOT] = 0, _NONE, _NONE, 0, _NONE
    budget, n_added = Budget(), 0
    while n_added < n_candidates:
        n_tables = 2 * len(tree.tables) + length
        budget.require(4 * n_tables * n_buckets, f"the hash tree of {n_candidates:,} candidates")
        tree = tree._replace(
            tables=np.pad(tree.tables, ((0, n_tables - len(tree.tables)), (0, 0)), constant_values=_NONE)
        )
        n_added = _add_candidates(tree, n_added)
    return tree._replace(nodes=nodes[: tree.n_used[0]], tables=tree.tables[: tree.n_used[1]])


@kernel
def _add_candidates(tree: PlainHashTree, start: int) -> int:
    """Add candidates from `start` on, while there are tables left. Returns the next."""
    length = tree.candidates.shape[1]
    for candidate in range(start, len(tree.candidates)):
        if tree.n_used[1] + length > len(tree.tables):
            return candidate
        leaf = _add_below(tree, _ROOT, candidate)
        while tree.nodes[leaf]["size"] > LEAF_SIZE and tree.nodes[leaf]["depth"] < length:
            leaf = _make_interior(tree, leaf)
    return len(tree.candidates)


@helper
def _bucket(tree: PlainHashTree, item: int) -> int:
    return int(item & (tree.tables.shape[1] - 1))


@helper
def _add_below(tree: PlainHashTree, node: int, candidate: int) -> int:
    """Go down by the hash of one item after another, and add the candidate to the leaf there. Returns that leaf."""
    nodes = tree.nodes
    while nodes[node]["table"] != _NONE:
        table, depth = tree.tables[nodes[node]["table"]], nodes[node]["depth"]
        bucket = _bucket(tree, tree.candidates[candidate, depth])
        if table[bucket] == _NONE:
            table[bucket], leaf = tree.n_used[0], nodes[tree.n_used[0]]
            leaf["depth"], leaf["size"] = depth + 1, 0
            leaf["table"] = leaf["first"] = leaf["last_record"] = _NONE
            tree.n_used[0] += 1
        node = table[bucket]
    tree.next_in_leaf[candidate], nodes[node]["first"] = nodes[node]["first"], candidate
    nodes[node]["size"] += 1
    return node


@helper
def _make_interior(tree: PlainHashTree, leaf: int) -> int:
    """Deal a leaf's candidates out to new leaves. Returns the last of those, the only one that can be too long."""
    tree.nodes[leaf]["table"], candidate, last = tree.n_used[1], int(np.int64(tree.nodes[leaf]["first"])), leaf
    tree.n_used[1] += 1
    while candidate != _NONE:
        following = int(np.int64(tree.next_in_leaf[candidate]))
        last, candidate = _add_below(tree, leaf, candidate), following
    return last


@kernel
def count_records(tree: PlainHashTree, offsets: Int64s, items: Int32s, row: int, counts: Int64s, meter: Meter) -> int:
    """Count the candidates in the records from `row` on, for a while. Returns the next record."""
    while row < len(offsets) - 1 and has_time(meter):
        frequent_end = lower_bound(items, offsets[row], offsets[row + 1], len(tree.last_holder))
        subset(tree, items[offsets[row] : frequent_end], row, counts, meter)
        row += 1
    return row


@helper
def subset(tree: PlainHashTree, record: Int32s, row: int, counts: Int64s, meter: Meter) -> None:
    """The paper's subset function: add one to each candidate that the record holds."""
    nodes, to_visit, length = tree.nodes, tree.to_visit, tree.candidates.shape[1]
    for item in record:
        tree.last_holder[unsigned(item)] = row
    to_visit[0, 0], to_visit[0, 1] = _ROOT, len(record)
    n_waiting, n_updates, n_visited = 1, 0, 0
    while n_waiting:
        n_waiting -= 1
        node, end = nodes[unsigned(to_visit[unsigned(n_waiting), 0])], to_visit[unsigned(n_waiting), 1]
        n_visited += 1
        if node["table"] == _NONE:
            n_updates += _count_leaf(tree, node["first"], row, counts)
            continue
        # Hash on each item that leaves enough others to complete a candidate.
        for position in range(end - 1, length - node["depth"] - 2, -1):
            child = tree.tables[unsigned(node["table"]), unsigned(_bucket(tree, record[unsigned(position)]))]
            if child != _NONE and nodes[unsigned(child)]["last_record"] != row:  # two items may hash alike
                nodes[unsigned(child)]["last_record"] = row
                to_visit[unsigned(n_waiting), 0], to_visit[unsigned(n_waiting), 1] = child, position
                n_waiting += 1
    meter["updates"] += n_updates
    meter["nodes_visited"] += n_visited


@helper
def _count_leaf(tree: PlainHashTree, candidate: int, row: int, counts: Int64s) -> int:
    """Test a leaf's candidates, from its first, against the record. Returns how many it holds."""
    n_held = 0
    while candidate != _NONE:
        is_held = True
        for position in range(unsigned(tree.candidates.shape[1])):
            is_held &= tree.last_holder[unsigned(tree.candidates[unsigned(candidate), position])] == row
        counts[unsigned(candidate)] += is_held
        n_held += is_held
        candidate = tree.next_in_leaf[unsigned(candidate)]
    return n_held
