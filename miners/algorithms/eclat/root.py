"""The frame of the empty set, which all threads share."""

from typing import NamedTuple

import numpy as np

from miners.algorithms.eclat.costs import how_many_with_bits
from miners.algorithms.eclat.state import FRAME, Frame, Problem, Store
from miners.core.query import Query
from miners.runtime.arrays import Int32s
from miners.runtime.jit import kernel
from miners.structures.inverted_index import build_index
from miners.structures.merged_rows import merge_equal_rows

# Merging equal rows pays where the search goes deep: among several common items, in many rows.
_DENSE_ITEMS, _DENSE_SHARE, _ROWS_WORTH_MERGING = 8, 0.15, 1024
_LONG_ROW_FACTOR = 64  # times the mean length


class Root(NamedTuple):
    problem: Problem
    store: Store
    frame: Frame


def build_root(query: Query, closing: bool) -> Root:
    data, n_frequent = query.data, query.n_frequent
    item_counts = data.item_counts[:n_frequent]
    counts = item_counts.astype(np.int32)
    if query.max_len == 1 and not closing:
        with_bits, index = 0, build_index(data.offsets[:1], data.items, item_counts[:0], 0)
    else:
        with_bits = _how_many_with_bits(counts, len(data), item_counts.sum() / max(len(data), 1), closing)
        index = build_index(data.offsets, data.items, item_counts, with_bits)
    bits, is_weighted = index.bits, False
    is_dense = _DENSE_ITEMS <= with_bits <= 64 and counts[_DENSE_ITEMS - 1] >= _DENSE_SHARE * len(data)
    if is_dense and len(data) >= _ROWS_WORTH_MERGING and query.max_len > 2:
        merged = merge_equal_rows(bits)
        if is_weighted := 3 * merged.shape[1] < 2 * bits.shape[1]:  # weighted words cost more to count
            bits = merged
    frame = np.zeros(1, FRAME)
    frame["size"], frame["with_bits"], frame["words"] = n_frequent, with_bits, bits.shape[1]
    frame["shifts_at"] = with_bits * bits.shape[1] if is_weighted else -1
    frame["pairs_at"] = -1
    long_row = _LONG_ROW_FACTOR * (len(data.items) // max(len(data), 1) + 1)
    problem = Problem(data.offsets, data.items, n_frequent, query.min_count, query.max_len, long_row)
    store = Store(np.arange(n_frequent, dtype=np.int32), counts, index.starts, bits.ravel(), index.rows)
    return Root(problem, store, frame)


@kernel
def _how_many_with_bits(counts: Int32s, n_rows: int, row_length: float, all_or_none: bool) -> int:
    return how_many_with_bits(counts, n_rows, row_length, all_or_none)[0]
