"""ETFP: the counts of all subsets of the common items, from the P-tree's interim counts.

Each node adds its count to every subset of its common items that meets its label. As printed, the algorithm
takes only the subsets that contain the label, and skips nodes that end in a scarce item; both lose counts.
"""

import numpy as np

from miners.algorithms.apriori_tfp.ptree import PTable
from miners.core.itemsets import Level, require_room
from miners.core.query import Query
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.intrinsics import lowest_bit, popcount
from miners.runtime.jit import kernel
from miners.runtime.memory import Budget
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import run_tasks, weighted_spans
from miners.structures.prefixes.masks import LANES, ONE, add_to_lanes, below

MAX_COMMON = 24

_SUBSETS_PER_TASK = 50_000_000
_LOW_ITEMS = np.uint64(LANES - 1)
# The subsets of the first three items lie side by side, and are counted together. Bit s of entry m says that s ⊆ m.
_SUBSET_LANES = np.array([sum(1 << s for s in range(LANES) if s & m == s) for m in range(LANES)], np.uint64)


def count_common_subsets(table: PTable, n_common: int, threads: int, budget: Budget) -> Int32s:
    """The count of each subset of the first `n_common` items, indexed by its bit mask. The empty set gets 0."""
    size = max(1 << n_common, LANES)
    work = np.zeros(len(table.mask) + 1, np.int64)
    _add_up_subsets(table, n_common, work)
    tasks = weighted_spans(work, _SUBSETS_PER_TASK)
    require_room_for_totals(n_common, budget)
    threads = threads if budget.allows(4 * size * min(threads, len(tasks))) else 1
    counts = PerThread(lambda: np.zeros(size, np.int32))
    run_tasks(lambda task: _add_to_subsets(table, *task, n_common, counts.mine()), tasks, threads, "ETFP")
    totals, *others = counts.all()
    for other in others:
        totals += other
    return totals


def require_room_for_totals(n_common: int, budget: Budget) -> None:
    budget.require(4 << n_common, f"the counts of all subsets of {n_common} common items", "use method=3")


def frequent_subsets(totals: Int32s, query: Query, budget: Budget) -> list[Level]:
    """The frequent sets among those counted. Ascending masks are in the canonical order already."""
    masks = np.flatnonzero(totals >= query.min_count)
    lengths = np.bitwise_count(masks)
    sizes = np.bincount(lengths)[1 : query.max_len + 1].tolist()
    require_room(budget, sizes, query.n_frequent)
    levels = []
    for length in range(1, len(sizes) + 1):
        chosen = masks[lengths == length]
        levels.append(Level(np.empty((len(chosen), length), np.int8), totals[chosen]))
        _write_items(chosen, levels[-1].sets)
    return levels


@kernel
def _add_up_subsets(table: PTable, n_common: int, work: Int64s) -> None:
    for row in range(len(table.mask)):
        own, inherited = table.mask[row] & below(n_common), table.mask[table.parent[row]] & below(n_common)
        work[row + 1] = work[row] + (1 << popcount(own)) - (1 << popcount(inherited))


@kernel
def _add_to_subsets(table: PTable, start: int, stop: int, n_common: int, totals: Int32s) -> None:
    for row in range(start, stop):
        own, inherited = table.mask[row] & below(n_common), table.mask[table.parent[row]] & below(n_common)
        amount, lanes = table.interim_count[row], _SUBSET_LANES[own & _LOW_ITEMS]
        # The label's items come after the parent's, so the subsets that meet it are those above the parent's set.
        high, subset = own & ~_LOW_ITEMS, own & ~_LOW_ITEMS
        while subset > inherited:
            add_to_lanes(totals, np.int64(subset), lanes, amount)
            subset = (subset - ONE) & high
        add_to_lanes(totals, 0, lanes & ~_SUBSET_LANES[inherited & _LOW_ITEMS], amount)


@kernel
def _write_items(masks: Int64s, sets: Ints) -> None:
    for row in range(len(masks)):
        rest = np.uint64(masks[row])
        for column in range(sets.shape[1] - 1, -1, -1):
            sets[row, column] = lowest_bit(rest)
            rest &= rest - ONE
