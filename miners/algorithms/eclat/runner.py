"""Running a search: its tasks, each thread's arrays, and growing them."""

import threading
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from miners.algorithms.eclat.root import build_root
from miners.algorithms.eclat.search import Workspace
from miners.algorithms.eclat.state import FINISHED, FRAME, STATUS, TALLY_BLOCK, Scratch, Store
from miners.core.query import Query
from miners.runtime.arrays import Ints
from miners.runtime.threads import checkpoint, run_tasks, weighted_spans
from miners.structures.outline_kernels import MAX_DEPTH

Result = TypeVar("Result")

# Work is measured in words intersected, of which a core does a few in a nanosecond.
_WORK_PER_CALL = 100_000_000
_WORK_OF_HEAD_START = 8_000_000
_RECORDS_PER_CALL = 1 << 16
_TASKS_PER_THREAD = 12
_FIRST_STORE = 1 << 14


class Search:
    """One run of a search kernel over a query. A task is a range of top-level items."""

    def __init__(self, query: Query, kernel: Callable[..., int], closing: bool = False) -> None:
        self._query, self._kernel = query, kernel
        self._record_type = np.int32 if closing else np.uint64
        self._max_depth = min(query.max_len, int(np.diff(query.data.offsets).max(initial=0))) if closing else MAX_DEPTH
        self._root = build_root(query, closing)
        self._of_thread = threading.local()

    def run(self, consume: Callable[[Iterator[Any]], Result], first_item: int = 0) -> list[Result]:
        """Hand each task's chunks of records to `consume`, and return its results in the order of the items.

        Only the sets whose largest item is `first_item` or later are searched.
        """
        if first_item >= self._query.n_frequent:
            return []
        records, next_item = self._head_start(first_item)
        tasks = self._tasks(next_item)[::-1]  # the later items have the most below them, so they start first
        head = [consume(iter([records]))] if len(records) else []
        return head + run_tasks(lambda task: consume(self._chunks(*task)), tasks, self._query.threads, "mining")[::-1]

    def _head_start(self, first_item: int) -> tuple[Ints, int]:
        """The records of the items that one short call gets through, and the next item. Small jobs need no more."""
        self._start(first_item, self._query.n_frequent)
        records, space = self._advance(_WORK_OF_HEAD_START), self._of_thread.space
        next_item = int(space.frames["next"][0])
        if space.status["depth"][0] > 0:
            return records[: space.status["settled"][0]], next_item - 1
        return records, next_item

    def _tasks(self, first_item: int) -> list[tuple[int, int]]:
        """Shares of the entries. An item of dense data can hold much of the search, and so gets a task of its own."""
        entries = np.concatenate([[0], self._root.store.counts[first_item:].cumsum()])
        n_tasks = max(_TASKS_PER_THREAD * self._query.threads, 64 if self._query.n_frequent <= 256 else 0)
        tasks = weighted_spans(entries, max(1, int(entries[-1]) // n_tasks))
        return [(first_item + start, first_item + stop) for start, stop in tasks]

    def _chunks(self, start: int, stop: int) -> Iterator[Ints]:
        self._start(start, stop)
        while not self._is_finished():
            checkpoint()
            if len(records := self._advance(_WORK_PER_CALL)):
                yield records

    def _start(self, start: int, stop: int) -> None:
        mine = self._of_thread
        if not hasattr(mine, "space"):
            mine.space = self._new_workspace()
            mine.records = np.empty(_RECORDS_PER_CALL + self._query.n_frequent, self._record_type)
        frames = mine.space.frames
        frames[:1] = self._root.frame
        frames["next"][0], frames["branches"][0], mine.space.status["depth"] = start, stop, 0

    def _is_finished(self) -> bool:
        return bool(self._of_thread.space.status["depth"][0] == FINISHED)

    def _advance(self, allowance: int) -> Ints:
        mine, root = self._of_thread, self._root
        n_records = self._kernel(root.problem, root.store, mine.space, allowance, mine.records)
        *_, extensions, words, rows = mine.space.status.item()
        own = mine.space.own
        if extensions > len(own.items) or words > len(own.bits) or rows > len(own.rows):
            mine.space = mine.space._replace(own=Store(*map(_grown, own, [extensions] * 3 + [words, rows])))
        records: Ints = mine.records[:n_records].copy()
        return records

    def _new_workspace(self) -> Workspace:
        """The scratch arrays are sized for the worst case. Pages that are never written cost no memory."""
        n_items, n_rows = self._query.n_frequent + 1, len(self._query.data)
        n_entries = int(self._root.store.counts.sum()) + 1 if len(self._root.store.rows) else 0
        extensions = 2 * n_items + 4096
        own = Store(
            items=np.empty(extensions, np.int32),
            counts=np.empty(extensions, np.int32),
            at=np.empty(extensions, np.int64),
            bits=np.empty(_FIRST_STORE, np.uint64),
            rows=np.empty(_FIRST_STORE, np.int32),
        )
        scratch = Scratch(
            tally=np.zeros(n_items + TALLY_BLOCK, np.int32),
            position=np.full(n_items, -1, np.int32),
            entries=np.empty(n_entries, np.int32),
            owners=np.empty(n_entries, np.int32),
            long_rows=np.empty(min(n_rows, self._query.min_count), np.int32),
            kept_rows=np.empty(n_rows // 64 + 1, np.uint64),
            bit_positions=np.empty(n_rows // 64 + 1, np.int64),
        )
        frames = np.zeros(self._max_depth + 2, FRAME)
        return Workspace(own, scratch, frames, np.zeros(1, STATUS), *np.empty((2, n_items), np.int32))


def _grown(array: Any, needed: int) -> Any:
    if needed <= len(array):
        return array
    larger = np.empty(2 * needed, array.dtype)
    larger[: len(array)] = array
    return larger
