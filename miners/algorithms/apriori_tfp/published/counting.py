"""A pass of the P-tree table through the T-tree, and ETFP."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from miners.algorithms.apriori_tfp.etfp import require_room_for_totals
from miners.algorithms.apriori_tfp.passes import Passes
from miners.algorithms.apriori_tfp.published.ptree import PlainPTable, build_plain_table
from miners.algorithms.apriori_tfp.ttree import TLevel, numbered, top_level
from miners.core.query import Query
from miners.core.stats import Stats
from miners.core.transactions import Transactions
from miners.runtime.arrays import Int32s, Int64s
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import helper, kernel
from miners.runtime.memory import Budget
from miners.structures.metering import Meter, has_time, scan
from miners.structures.prefixes.initial import require_room_for_prefixes

_NO_CHILD = 0  # node 0 is on top, so it is nobody's child
_NO_ARRAY = -1


class PlainTTree(NamedTuple):
    """Item x has node x on top. A node has an array of children, with a place for each item before its own.

    The pairs BA, CA and CB, and the candidate CBA. A set is found by its items in descending order:

    >>> pairs, triples = TLevel(np.array([0, 0, 1]), np.array([1, 2, 2])), TLevel(np.array([0]), np.array([2]))
    >>> tree = plain_t_tree([top_level(3), pairs, triples], Budget())
    >>> cb = tree.children[tree.array_start[2] + 1]
    >>> int(cb), int(tree.children[tree.array_start[cb] + 0])
    (5, 6)
    """

    array_start: Int64s  # by node: where its array begins in `children`, or _NO_ARRAY
    children: Int32s
    counts: Int32s
    to_visit: Int64s  # a stack: a node, its level, and the end of the row's items that come before its own


def plain_t_tree(t_levels: Sequence[TLevel], budget: Budget) -> PlainTTree:
    item, parent = numbered(t_levels)
    n_top, has_children = len(t_levels[0].item), np.zeros(len(item), np.bool_)
    has_children[parent[n_top:]] = True
    ends = np.cumsum(item * has_children, dtype=np.int64)
    budget.require(4 * int(ends.max(initial=0)), f"a T-tree of {len(item):,} nodes")
    array_start, children = np.where(has_children, ends - item, _NO_ARRAY), np.zeros(ends.max(initial=0), np.int32)
    children[array_start[parent[n_top:]] + item[n_top:]] = np.arange(n_top, len(item))
    to_visit = np.empty((np.count_nonzero(has_children) + 1, 3), np.int64)
    return PlainTTree(array_start, children, np.zeros(len(item), np.int32), to_visit)


class PublishedPasses(Passes):
    """Every level is counted in the same way, single items and pairs too, and the T-tree keeps all frequent sets."""

    def __init__(
        self, query: Query, data: Transactions, n_common: int, n_unreported: int, watch: Callable[[], None]
    ) -> None:
        super().__init__(query, n_common, Stats(), watch)
        started = time.perf_counter()
        rows, items = self._table = build_plain_table(data, query.n_frequent)
        self.stats.add_tree(len(rows), self._table, time.perf_counter() - started)
        require_room_for_prefixes(rows["end"] - rows["start"], rows["q"], query, n_unreported)
        # The rows that matter to the incomplete T-tree, and those that matter to the sets of common items.
        self._scarce_rows = PlainPTable(rows[items[rows["end"] - 1] >= n_common], items) if n_common else self._table
        self._common_rows = PlainPTable(rows[items[rows["label"]] < n_common] if n_common else rows[:0], items)

    def count_items(self, item_counts: Int64s) -> Int64s:
        return self.count([top_level(len(item_counts))], shortest=1)[self._n_common :].astype(np.int64)

    def count(self, t_levels: Sequence[TLevel], shortest: int, of_common_items: bool = False) -> Int32s:
        table, first_top = (self._common_rows, 0) if of_common_items else (self._scarce_rows, self._n_common)
        tree = plain_t_tree(t_levels, self.budget)

        def step(row: int, meter: Meter) -> int:
            return count_pass(table, row, tree, first_top, shortest, len(t_levels), meter)

        scan(step, len(table.rows), self.stats, f"pass {len(t_levels)}", self._watch)
        return tree.counts[sum(len(t_level.item) for t_level in t_levels[: shortest - 1]) :]

    def count_common_subsets(self) -> Int32s:
        require_room_for_totals(self._n_common, self.budget)
        table, totals = self._common_rows, np.zeros(1 << self._n_common, np.int32)

        def step(row: int, meter: Meter) -> int:
            return etfp(table, row, self._n_common, totals, meter)

        scan(step, len(table.rows), self.stats, "ETFP", self._watch)
        return totals


@kernel
def count_pass(
    table: PlainPTable, position: int, tree: PlainTTree, first_top: int, shortest: int, longest: int, meter: Meter
) -> int:
    """Go on with a pass for a while, counting the levels from `shortest` to `longest`. Returns the next row.

    A row adds its Q to the candidates that lie in its set and end in its label. Those that end earlier are counted
    by its ancestors, whose Q includes its own.
    """
    while position < len(table.rows) and has_time(meter):
        row = table.rows[position]
        for last in range(max(row["label"], row["start"] + shortest - 1), row["end"]):
            if table.items[last] >= first_top:
                _add_to_branch(tree, table.items[row["start"] : last + 1], row["q"], shortest, longest, meter)
        position += 1
    return position


@helper
def _add_to_branch(tree: PlainTTree, items: Int32s, q: int, shortest: int, longest: int, meter: Meter) -> None:
    """Descend from the top node of the last of `items`, through the earlier ones."""
    array_start, children, counts, to_visit = tree
    top, n_updates, n_visited = items[len(items) - 1], 0, 1
    if shortest == 1:
        counts[top] += q
        n_updates += 1
    to_visit[0, 0], to_visit[0, 1], to_visit[0, 2] = top, 1, len(items) - 1
    n_waiting = np.int64(array_start[top] != _NO_ARRAY)
    while n_waiting:
        n_waiting -= 1
        waiting = to_visit[unsigned(n_waiting)]
        start, level, end = array_start[unsigned(waiting[0])], waiting[1] + 1, waiting[2]
        # Take each item that leaves enough before it to reach a counted level.
        for position in range(max(shortest - level, 0), end):
            child = children[unsigned(start + items[unsigned(position)])]
            if child == _NO_CHILD:
                continue
            n_visited += 1
            if level >= shortest:
                counts[unsigned(child)] += q
                n_updates += 1
            if level < longest and array_start[unsigned(child)] != _NO_ARRAY:
                waiting = to_visit[unsigned(n_waiting)]
                waiting[0], waiting[1], waiting[2] = child, level, position
                n_waiting += 1
    meter["updates"] += n_updates
    meter["nodes_visited"] += n_visited


@kernel
def etfp(table: PlainPTable, position: int, n_common: int, totals: Int32s, meter: Meter) -> int:
    """Go on with ETFP for a while: add each row's Q to every subset of its common items that meets its label.

    A subset's place in `totals` is the sum of 2^item over its items. Returns the next row.
    """
    while position < len(table.rows) and has_time(meter):
        row, own, inherited = table.rows[position], 0, 0
        for entry in range(row["start"], row["end"]):
            if table.items[entry] < n_common:
                own += 1 << int(table.items[entry])
            if entry < row["label"]:
                inherited = own
        # The label's items are the highest, so the subsets that meet it are those placed above the parent's set.
        subset, q, n_updates = own, row["q"], 0
        while subset > inherited:
            totals[unsigned(subset)] += q
            subset, n_updates = (subset - 1) & own, n_updates + 1
        meter["updates"] += n_updates
        meter["nodes_visited"] += 1
        position += 1
    return position
