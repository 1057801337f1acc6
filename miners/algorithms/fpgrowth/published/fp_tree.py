"""The FP-tree: one item a node, and a header table whose node-links chain the nodes of each item.

The records ABC, ABD, ABC, AC, BCD and ABCE, in which E is not frequent. C ends the paths ABC, AC and BC:

>>> from miners.core.query import prepare
>>> trees = build_fp_tree(prepare(map(list, "ABC ABD ABC AC BCD ABCE".split()), None, 2, None, 1), Stats())
>>> node = trees.headers[0, 2]["first_node"]
>>> while node != NO_NODE:
...     item, count, parent, *_, node = trees.nodes[node]
...     print("ABCD"[item], count, "under", "ABCD"[trees.nodes[parent]["item"]])
C 1 under B
C 1 under A
C 3 under B
"""

import time
from typing import NamedTuple

import numpy as np

from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.limits import require_at_most
from miners.runtime.memory import Budget
from miners.runtime.sorting import lower_bound
from miners.structures.metering import Meter, has_time, scan
from miners.structures.outline_kernels import MAX_DEPTH

NO_NODE = 0  # as a parent, it is the root

_MOST_NODES = 2**31 - 1
_NODE = np.dtype([(name, np.int32) for name in ("item", "count", "parent", "first_child", "sibling", "node_link")])
_HEADER = np.dtype([(name, np.int32) for name in ("item", "support", "first_node", "under_root")])
_EXTENT = np.dtype([(name, np.int64) for name in ("first_node", "end_node", "n_items", "next_item", "is_single_path")])


class FPTrees(NamedTuple):
    """The first tree, at depth 0, and the conditional trees of the pattern being grown, in one pool of nodes."""

    nodes: np.ndarray  # of _NODE
    headers: np.ndarray  # of _HEADER, by depth and then by ascending item
    extents: np.ndarray  # of _EXTENT, by depth
    header_of: Int32s  # by item: its place in the header table of the tree being built


def build_fp_tree(query: Query, stats: Stats) -> FPTrees:
    """The paper's Algorithm 1. The items are already in the order of falling frequency."""
    started, data, n_items = time.perf_counter(), query.data, query.n_frequent
    supports, n_depths = data.item_counts[:n_items], min(query.max_len, MAX_DEPTH) + 1
    headers, extents = np.zeros((n_depths, n_items), _HEADER), np.zeros(n_depths, _EXTENT)
    headers[0]["item"], headers[0]["support"] = np.arange(n_items), supports
    extents[0] = 1, 1, n_items, 0, True
    trees = FPTrees(np.zeros(1, _NODE), headers, extents, np.arange(n_items, dtype=np.int32))
    trees = with_room(trees, 1 + int(supports.sum()))

    def step(row: int, meter: Meter) -> int:
        return _insert_records(trees, data.offsets, data.items, row, meter)

    scan(step, len(data), Stats(), "building the FP-tree", lambda: None)
    nodes = trees.nodes[1 : extents[0]["end_node"]]
    stats.add_tree(len(nodes), [nodes, headers[0]], time.perf_counter() - started)
    return trees


def with_room(trees: FPTrees, n_nodes: int) -> FPTrees:
    """The same trees in a pool of `n_nodes`."""
    Budget().require(n_nodes * _NODE.itemsize, f"FP-trees of up to {n_nodes:,} nodes")
    require_at_most(n_nodes, _MOST_NODES, "nodes reserved for the FP-trees")
    nodes, n_used = np.empty(n_nodes, _NODE), trees.extents["end_node"].max()
    nodes[:n_used] = trees.nodes[:n_used]
    return trees._replace(nodes=nodes)


@kernel
def _insert_records(trees: FPTrees, offsets: Int64s, items: Int32s, row: int, meter: Meter) -> int:
    while row < len(offsets) - 1 and has_time(meter):
        frequent_end = lower_bound(items, offsets[row], offsets[row + 1], len(trees.header_of))
        insert_tree(trees, 0, items[offsets[row] : frequent_end], 1, meter)
        row += 1
    return row


@helper
def insert_tree(trees: FPTrees, depth: int, path: Int32s, count: int, meter: Meter) -> None:
    """Add `count` to the nodes along a path of ascending items, and make those that are missing."""
    nodes, extent, parent, n_passed = trees.nodes, trees.extents[depth], NO_NODE, 0
    for item in path:
        header = trees.headers[unsigned(depth), unsigned(trees.header_of[unsigned(item)])]
        child = header["under_root"] if parent == NO_NODE else nodes[unsigned(parent)]["first_child"]
        while child != NO_NODE and nodes[unsigned(child)]["item"] != item:
            child = nodes[unsigned(child)]["sibling"]
            n_passed += 1
        if child == NO_NODE:
            child = extent["end_node"]
            new = nodes[unsigned(child)]
            new["item"], new["count"], new["parent"], new["first_child"] = item, 0, parent, NO_NODE
            new["node_link"], header["first_node"] = header["first_node"], child
            if parent == NO_NODE:
                new["sibling"], header["under_root"] = NO_NODE, child
            else:
                new["sibling"], nodes[unsigned(parent)]["first_child"] = nodes[unsigned(parent)]["first_child"], child
            extent["is_single_path"] &= child == extent["first_node"] or parent == child - 1
            extent["end_node"] += 1
        nodes[unsigned(child)]["count"] += count
        parent = child
    meter["updates"] += len(path)
    meter["nodes_visited"] += len(path) + n_passed
