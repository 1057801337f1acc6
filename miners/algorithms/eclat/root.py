"""The projected database of the empty set, which all threads share."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from miners.algorithms.eclat.costs import best_bit_sets
from miners.algorithms.eclat.search import WORK_PER_ENTRY
from miners.algorithms.eclat.state import DATABASE, Goal, Problem, Store
from miners.core.query import Query
from miners.runtime.arrays import Int32s
from miners.runtime.jit import kernel
from miners.structures.inverted_index import build_index
from miners.structures.merged_rows import merge_equal_rows

# Where intersecting all pairs of items is less work than this, nothing cleverer may be needed.
SMALL_WORK = 3_000_000
_LEAST_PLAIN_WORK, _PLAIN_WORK_PER_PAIR_WORK = 300_000, 16
# Merging equal rows pays where the search goes deep: among several common items, in many rows.
_DENSE_ITEMS, _DENSE_SHARE, _ROWS_WORTH_MERGING = 8, 0.15, 1024
_LONG_ROW_FACTOR = 64  # times the mean length


class Root(NamedTuple):
    problem: Problem
    store: Store
    database: NDArray[Any]  # one record
    plain_work: int  # to spend on plain intersections before anything else is tried


def build_root(query: Query, goal: Goal) -> Root:
    data, n_frequent, closing = query.data, query.n_frequent, goal >= Goal.CLOSED
    item_counts = data.item_counts[:n_frequent]
    counts = item_counts.astype(np.int32)
    pair_work = n_frequent**2 // 2 * (len(data) // 64 + WORK_PER_ENTRY)
    if query.max_len == 1 and not closing:
        pair_work = 0
        n_bit_sets = 0
        index = build_index(data.offsets[:1], data.items, item_counts[:0], 0)
    else:
        row_length = item_counts.sum() / max(len(data), 1)
        n_bit_sets = n_frequent if pair_work <= SMALL_WORK else _best_bit_sets(counts, len(data), row_length, closing)
        index = build_index(data.offsets, data.items, item_counts, n_bit_sets, query.threads)
    bits, n_shifts = index.bits, 0
    is_dense = n_bit_sets >= _DENSE_ITEMS and counts[_DENSE_ITEMS - 1] >= _DENSE_SHARE * len(data)
    if is_dense and n_bit_sets <= 64 and len(data) >= _ROWS_WORTH_MERGING and query.max_len > 2:
        merged = merge_equal_rows(bits)
        if 3 * merged.shape[1] < 2 * bits.shape[1]:  # weighted words cost more to count
            bits, n_shifts = merged, merged.shape[1]
    database = np.zeros(1, DATABASE)
    database["n_rows"] = len(data)
    database["n_extensions"] = n_frequent
    database["n_bit_sets"] = n_bit_sets
    database["n_words"], database["n_shifts"] = bits.shape[1], n_shifts
    long_row = _LONG_ROW_FACTOR * (len(data.items) // max(len(data), 1) + 1)
    problem = Problem(data.offsets, data.items, n_frequent, query.min_count, query.max_len, int(goal), long_row)
    store = Store(np.arange(n_frequent, dtype=np.int32), counts, index.starts, bits.ravel(), index.rows)
    # Dense data is quick only with subset tables.
    plain_work = _LEAST_PLAIN_WORK + (0 if is_dense else _PLAIN_WORK_PER_PAIR_WORK * pair_work)
    return Root(problem, store, database, plain_work if pair_work <= SMALL_WORK else 0)


@kernel
def _best_bit_sets(counts: Int32s, n_rows: int, row_length: float, all_or_none: bool) -> int:
    return best_bit_sets(counts, n_rows, row_length, all_or_none)[0]
