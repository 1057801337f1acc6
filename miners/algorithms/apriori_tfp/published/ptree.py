"""The P-tree, built one record at a time, and its table.

A node's *set* is a prefix of some records, and its *label* is what it adds to its parent's set. Its interim count Q is
the number of records that begin with the set. Each first item has a node of its own on top. The paper writes a row of
the table as the parent's set, a dot and the label:

>>> from miners import Transactions
>>> table = build_plain_table(Transactions.from_baskets(map(list, "ABC ABD ABC AC BCD ABCE".split())), n_items=5)
>>> spelled = "".join("ABCDE"[item] for item in table.items)
>>> sorted(f"{spelled[start:label]}.{spelled[label:end]}:{q}" for start, label, end, q in table.rows)
['.A:5', '.B:1', 'A.B:4', 'A.C:1', 'AB.C:3', 'AB.D:1', 'ABC.E:1', 'B.CD:1']
"""

from typing import NamedTuple

import numpy as np

from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.sorting import lower_bound
from miners.structures.metering import Meter, has_time, scan

_NO_NODE = 0
# The set is `length` items from `start` in the data. The label begins `n_inherited` items in, with `item`.
_NODE = np.dtype(
    [("start", np.int64), *((name, np.int32) for name in ("length", "n_inherited", "item", "q", "child", "sibling"))]
)
_ROW = np.dtype([(name, np.int64) for name in ("start", "label", "end", "q")])


class PlainPTable(NamedTuple):
    """A row's set is `items[start:end]`, and its label `items[label:end]`. A row comes after its parent's."""

    rows: np.ndarray  # of _ROW
    items: Int32s


class _PTree(NamedTuple):
    nodes: np.ndarray  # of _NODE
    top: Int32s  # by item: its node on top
    n_nodes: Int64s  # one number
    items: Int32s  # the data's


def build_plain_table(data: Transactions, n_items: int) -> PlainPTable:
    """The table of the records' items below `n_items`."""
    most_nodes = 1 + 2 * len(data)  # a record adds its own node, and one on top or where it branches off
    tree = _PTree(np.empty(most_nodes, _NODE), np.zeros(n_items, np.int32), np.ones(1, np.int64), data.items)

    def step(row: int, meter: Meter) -> int:
        return _add_records(tree, data.offsets, row, meter)

    scan(step, len(data), Stats(), "building the P-tree", lambda: None)
    lengths = tree.nodes["length"][1 : tree.n_nodes[0]]
    table = PlainPTable(np.empty(len(lengths), _ROW), np.empty(lengths.sum(dtype=np.int64), np.int32))
    _tabulate(tree, np.empty(len(lengths) + 1, np.int32), table)
    return table


@kernel
def _add_records(tree: _PTree, offsets: Int64s, row: int, meter: Meter) -> int:
    while row < len(offsets) - 1 and has_time(meter):
        length = lower_bound(tree.items, offsets[row], offsets[row + 1], len(tree.top)) - offsets[row]
        if length:
            meter["nodes_visited"] += add_record(tree, offsets[row], length)
        row += 1
    return row


@helper
def add_record(tree: _PTree, start: int, length: int) -> int:
    """Add one to Q from the top down to the record's own node. Returns the number of nodes visited."""
    nodes, items, n_visited = tree.nodes, tree.items, 1
    if tree.top[items[start]] == _NO_NODE:
        tree.top[items[start]] = _new_node(tree, start, 1, 0, _NO_NODE)
    node = nodes[tree.top[items[start]]]
    node["q"] += 1
    while node["length"] < length:
        shared, child = int(np.int64(node["length"])), int(np.int64(node["child"]))
        while child != _NO_NODE and nodes[unsigned(child)]["item"] != items[start + shared]:
            child, n_visited = int(np.int64(nodes[unsigned(child)]["sibling"])), n_visited + 1
        if child == _NO_NODE:
            child = node["child"] = _new_node(tree, start, length, shared, int(np.int64(node["child"])))
        node, shared, n_visited = nodes[child], shared + 1, n_visited + 1
        while shared < min(node["length"], length) and items[node["start"] + shared] == items[start + shared]:
            shared += 1
        if shared < node["length"]:  # the record leaves within the label, whose rest moves to a node below
            rest = _new_node(tree, node["start"], int(np.int64(node["length"])), shared, _NO_NODE)
            nodes[rest]["q"], nodes[rest]["child"] = node["q"], node["child"]
            node["length"], node["child"] = shared, rest
        node["q"] += 1
    return n_visited


@helper
def _new_node(tree: _PTree, start: int, length: int, n_inherited: int, sibling: int) -> int:
    node = tree.nodes[tree.n_nodes[0]]
    node["start"], node["length"], node["n_inherited"] = start, length, n_inherited
    node["item"], node["q"], node["child"], node["sibling"] = tree.items[start + n_inherited], 0, _NO_NODE, sibling
    tree.n_nodes[0] += 1
    return int(tree.n_nodes[0] - 1)


@kernel
def _tabulate(tree: _PTree, to_visit: Int32s, table: PlainPTable) -> None:
    n_rows, end = 0, 0
    for top in tree.top:
        to_visit[0], n_waiting = top, np.int64(top != _NO_NODE)
        while n_waiting:
            n_waiting -= 1
            node, row = tree.nodes[to_visit[n_waiting]], table.rows[n_rows]
            row["start"], row["label"], row["end"] = end, end + node["n_inherited"], end + node["length"]
            row["q"] = node["q"]
            for position in range(node["length"]):
                table.items[unsigned(end + position)] = tree.items[unsigned(node["start"] + position)]
            n_rows, end = n_rows + 1, row["end"]
            for linked in (node["sibling"], node["child"]):
                to_visit[n_waiting] = linked
                n_waiting += linked != _NO_NODE
