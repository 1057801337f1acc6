"""Closed and maximal itemsets, mined directly."""

import dataclasses
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.state import Goal
from miners.algorithms.eclat.whole_rows import uncontained_rows
from miners.core.itemsets import Itemsets, Level, code_type, require_room
from miners.core.query import Query
from miners.core.stats import Stats
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.intrinsics import unsigned
from miners.runtime.jit import kernel
from miners.runtime.memory import Budget

Levels = dict[int, Level]  # by length, without the empty ones: sets may be very long


class Condensed:
    """One search for closed or maximal sets. At a minimum count of 1, some of them come from `whole_rows`."""

    def __init__(self, query: Query, goal: Goal) -> None:
        self._query, self._goal, self._code_type = query, goal, code_type(query.n_frequent)
        self._longest = min(query.max_len, int(np.diff(query.data.offsets).max(initial=0)))

    def search(self) -> Search:
        query = self._query
        if query.min_count == 1:
            n_frequent = query.data.n_reaching(2) if self._goal == Goal.CLOSED else 0
            query = dataclasses.replace(query, min_count=2, n_frequent=n_frequent)
        return Search(query, self._goal)

    def whole_rows(self) -> Levels:
        """The sets that `search` leaves out."""
        if self._query.min_count > 1 or not self._query.n_frequent:
            return {}
        data, repeats = self._query.data, uncontained_rows(self._query)
        lengths = np.diff(data.offsets)
        rows = np.flatnonzero((repeats == 1 if self._goal == Goal.CLOSED else repeats > 0) & (lengths <= self._longest))
        rows, levels = rows[lengths[rows].argsort(kind="stable")], {}
        present, firsts = np.unique(lengths[rows], return_index=True)
        for length, alike in zip(present.tolist(), np.split(rows, firsts)[1:], strict=True):
            sets = data.items[data.offsets[alike + 1, None] - 1 - np.arange(length)].astype(self._code_type)
            order = _sort_keys(sets).argsort()
            levels[length] = Level(sets[order], repeats[alike[order]])
        return levels

    def levels(self, records: Int32s) -> Levels:
        """Group the records of `search_closed`, which are each a count, a length and the negated items."""
        sizes = np.zeros(min(self._longest, len(records)) + 1, np.int64)
        _count_by_length(records, sizes)
        n_entries = sizes * np.arange(len(sizes))
        items, counts = np.empty(n_entries.sum(), self._code_type), np.empty(sizes.sum(), np.int64)
        row_ends, entry_ends = sizes.cumsum(), n_entries.cumsum()
        _group_by_length(records, row_ends - sizes, entry_ends - n_entries, items, counts)
        return {
            length: Level(
                items[entry_ends[length - 1] : entry_ends[length]].reshape(-1, length),
                counts[row_ends[length - 1] : row_ends[length]],
            )
            for length in np.flatnonzero(sizes).tolist()
        }

    def itemsets(self, parts: Sequence[Levels], **fields: Any) -> Itemsets:
        """Join parts that are given in the canonical order."""
        query, lengths = self._query, sorted({length for part in parts for length in part})
        levels = [part[length] for length in lengths for part in parts if length in part]
        items = np.concatenate([np.empty(0, self._code_type), *(sets.ravel() for sets, _ in levels)])
        counts = np.concatenate([np.empty(0, np.int64), *(counts for _, counts in levels)])
        sizes = [0] * max(lengths, default=0)
        for sets, _ in levels:
            sizes[sets.shape[1] - 1] += len(sets)
        labels = query.data.labels[: query.n_frequent]
        fields = fields | {"has_subsets": False, "data": query.data, "is_trusted": True}
        return Itemsets(
            items, counts, tuple(sizes), labels, len(query.data), query.min_count, Stats(itemsets=sizes), **fields
        )

    def mine(self) -> Itemsets:
        budget, lock, found = Budget(), threading.Lock(), np.zeros(self._longest + 1)

        def keep(levels: Levels) -> Levels:
            with lock:
                found[list(levels)] += [len(counts) for _, counts in levels.values()]
                # The parts and the joined result stand side by side for a moment, which the widest codes allow for.
                require_room(budget, found[1:], 2**31)
            return levels

        tasks = self.search().run(lambda chunks: [keep(self.levels(chunk)) for chunk in chunks])
        parts = [part for task in tasks for part in task]
        for length, rows in keep(self.whole_rows()).items():
            parts.append({length: _merged([part.pop(length) for part in parts if length in part], rows)})
        return self.itemsets(parts, covers_frequent=self._query.max_len >= self._query.n_frequent)


def _sort_keys(sets: Ints) -> NDArray[np.void]:
    """Each set as bytes that compare as it does."""
    keys: NDArray[np.void] = sets.astype(sets.dtype.newbyteorder(">")).view(f"V{sets.shape[1] * sets.itemsize}")
    return keys.ravel()


def _merged(parts: Sequence[Level], added: Level) -> Level:
    if not parts:
        return added
    sets, counts = map(np.concatenate, zip(*parts, strict=True))
    places = _sort_keys(sets).searchsorted(_sort_keys(added.sets))
    whole_set = f"V{sets.shape[1] * sets.itemsize}"
    merged = np.insert(sets.view(whole_set).ravel(), places, added.sets.view(whole_set).ravel())
    return Level(merged.view(sets.dtype).reshape(-1, sets.shape[1]), np.insert(counts, places, added.counts))


@kernel
def end_of_sets(records: Int32s, n_sets: int, limit: int) -> int:
    """Where the first `n_sets` end, or the first one to reach `limit` if that is sooner."""
    position = 0
    while n_sets and position < min(limit, len(records)):
        position, n_sets = position + 2 + records[unsigned(position + 1)], n_sets - 1
    return position


@kernel
def _count_by_length(records: Int32s, sizes: Int64s) -> None:
    position = 0
    while position < len(records):
        length = records[unsigned(position + 1)]
        sizes[unsigned(length)] += 1
        position += 2 + length


@kernel
def _group_by_length(records: Int32s, next_row: Int64s, next_entry: Int64s, items: Ints, counts: Int64s) -> None:
    position = 0
    while position < len(records):
        length = records[unsigned(position + 1)]
        row, entry = next_row[unsigned(length)], next_entry[unsigned(length)]
        counts[unsigned(row)] = records[unsigned(position)]
        for member in range(length):
            items[unsigned(entry + member)] = -records[unsigned(position + 2 + member)]
        next_row[unsigned(length)], next_entry[unsigned(length)] = row + 1, entry + length
        position += 2 + length
