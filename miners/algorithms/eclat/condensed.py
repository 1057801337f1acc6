"""Closed and maximal itemsets, mined directly."""

import functools
import threading
from collections import Counter
from collections.abc import Iterator

import numpy as np

from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.search import search_closed
from miners.core.itemsets import Itemsets, code_type, require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.jit import kernel
from miners.runtime.memory import Budget


def mine_condensed(query: Query, maximal: bool) -> Itemsets:
    budget, lock, item_type = Budget(), threading.Lock(), code_type(query.n_frequent)
    found: Counter[int] = Counter()

    def collect(chunks: Iterator[Int32s]) -> list[Ints]:
        kept = []
        for chunk in chunks:
            kept.append(chunk)
            with lock:
                found.update(dict(enumerate(_sizes(chunk).tolist())))
                # Until they are written out, the records hold each item in four bytes.
                require_room(budget, [found[length] for length in range(1, len(found))], 2**31)
        return list(kept)

    tasks = Search(query, functools.partial(search_closed, maximal), closing=True).run(collect)
    sizes = np.array([found[length] for length in range(len(found))], np.int64)
    entries = sizes * np.arange(len(sizes))
    items, counts = np.empty(entries.sum(), item_type), np.empty(sizes.sum(), np.int64)
    next_row, next_entry = sizes.cumsum() - sizes, entries.cumsum() - entries
    for chunks in tasks:
        for chunk in chunks:
            _group_by_length(chunk, next_row, next_entry, items, counts)
        chunks.clear()
    data, by_length = query.data, sizes[1:].tolist()
    labels, stats = data.labels[: query.n_frequent], Stats(itemsets=by_length)
    return Itemsets(
        items,
        counts,
        tuple(by_length),
        labels,
        len(data),
        query.min_count,
        stats,
        has_subsets=False,
        is_trusted=True,
        data=data,
        covers_frequent=query.max_len >= query.n_frequent,
    )


@kernel
def _sizes(records: Int32s) -> Int64s:
    """How many sets of each length the records hold, up to the longest."""
    sizes, position, longest = np.zeros(len(records) + 1, np.int64), 0, 0
    while position < len(records):
        length = records[position + 1]
        sizes[length] += 1
        longest = max(longest, length)
        position += 2 + length
    return sizes[: longest + 1]


@kernel
def _group_by_length(records: Ints, next_row: Int64s, next_entry: Int64s, items: Ints, counts: Int64s) -> None:
    position = 0
    while position < len(records):
        length = records[position + 1]
        counts[next_row[length]] = records[position]
        for member in range(length):
            items[np.uint64(next_entry[length] + member)] = -records[np.uint64(position + 2 + member)]
        next_row[length] += 1
        next_entry[length] += length
        position += 2 + length
