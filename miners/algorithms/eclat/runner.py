"""Running a search: its tasks and threads, and the watch on its time."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from miners.algorithms.eclat.cursor import Cursor
from miners.algorithms.eclat.in_order import chained
from miners.algorithms.eclat.root import build_root
from miners.algorithms.eclat.state import Goal
from miners.core.query import Query
from miners.runtime.arrays import Ints
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, thread_count, weighted_spans
from miners.structures.estimate import Alarm, require_time

Result = TypeVar("Result")

# Work is measured in words intersected, of which a core does a few in a nanosecond.
_WORK_PER_CALL = 100_000_000
_WORK_OF_HEAD_START = 6_000_000
_TASKS_PER_THREAD, _TASKS_IN_ORDER = 12, 256
_SECONDS_TO_KNOW_THE_PACE = 0.2
_SETS_COUNTED_IN_MINUTES = 2**31
# A count that stops this soon is a glance at the data. A second of plain intersections is less than compiling the rest.
_SETS_IN_A_GLANCE, _PLAIN_WORK_OF_A_GLANCE = 1_000_000, 3_000_000_000


class Search:
    """One search for the sets whose largest item is `first_item` or a later one. A task is a range of those items.

    It hands over chunks of records. Each is valid until the next is asked for, and so must be copied to be kept.
    """

    def __init__(self, query: Query, goal: Goal, first_item: int = 0, stop_above: float = math.inf) -> None:
        """`stop_above` is the number of sets after which the caller will stop it."""
        self._query, self._first_item = query, first_item
        self._may_be_endless = stop_above > _SETS_COUNTED_IN_MINUTES
        self._root = build_root(query, goal)
        self._plain_work_left = self._root.plain_work
        if self._root.plain_work and stop_above <= _SETS_IN_A_GLANCE:
            self._plain_work_left = _PLAIN_WORK_OF_A_GLANCE
        self._cursors: list[Cursor] = []
        self._alarm = Alarm()

    def run(self, consume: Callable[[Iterator[Any]], Result]) -> list[Result]:
        """Hand each task's chunks to `consume`, on any thread. Return its results in the order of the items."""
        cursors = PerThread(self._new_cursor)
        chunks, next_item = self._head_start(cursors.mine())
        head = [consume(iter([chunk])) for chunk in chunks if len(chunk)]
        # The later items have the most below them, so they start first.
        tasks = self._tasks(next_item, _TASKS_PER_THREAD * self._query.threads)[::-1]
        results = run_tasks(
            lambda task: consume(self._chunks(cursors.mine(), *task)), tasks, self._query.threads, "mining"
        )
        return head + results[::-1]

    def in_order(self) -> Iterator[Any]:
        """The chunks of all the tasks in the order of the items, while other threads search a little ahead."""
        idle = [self._new_cursor() for _ in range(min(self._query.threads, _TASKS_IN_ORDER))]
        chunks, next_item = self._head_start(idle[-1])
        yield from chunks

        def copies(task: tuple[int, int]) -> Iterator[Ints]:
            cursor = idle.pop()
            yield from map(cursor.kept, self._chunks(cursor, *task))
            idle.append(cursor)

        yield from chained(list(map(copies, self._tasks(next_item, _TASKS_IN_ORDER))), len(idle))

    def _new_cursor(self) -> Cursor:
        self._cursors.append(cursor := Cursor(self._root))
        return cursor

    def _head_start(self, cursor: Cursor) -> tuple[list[Ints], int]:
        """The records of the items that a short call or two get through, and the next item. Small jobs need no more."""
        chunks, next_item = [], self._first_item
        for allowance in self._root.plain_work, _WORK_OF_HEAD_START:
            if allowance and next_item < self._query.n_frequent:
                cursor.start(next_item, self._query.n_frequent)
                records, next_item = cursor.settled(self._advance(cursor, allowance))
                chunks.append(records.copy())
        return chunks, next_item

    def _advance(self, cursor: Cursor, allowance: int) -> Ints:
        """A job that may be small starts with plain intersections, so that its first run compiles nothing else."""
        if (plain_work := self._plain_work_left) <= 0:
            return cursor.advance(allowance)
        records = cursor.advance(min(allowance, plain_work), with_shortcuts=False)
        self._plain_work_left -= cursor.latest_work
        return records

    def _tasks(self, first_item: int, n_tasks: int) -> list[tuple[int, int]]:
        """Shares of the entries. An item of dense data can hold much of the search, and so gets a task of its own."""
        if first_item >= self._query.n_frequent:
            return []
        if self._query.n_frequent - first_item <= 64:
            return [(item, item + 1) for item in range(first_item, self._query.n_frequent)]
        entries = np.concatenate([[0], self._root.store.counts[first_item:].cumsum()])
        n_tasks = max(n_tasks, 64 if self._query.n_frequent <= 256 else 0)
        tasks = weighted_spans(entries, max(1, int(entries[-1]) // n_tasks))
        return [(first_item + start, first_item + stop) for start, stop in tasks]

    def _chunks(self, cursor: Cursor, start: int, stop: int) -> Iterator[Ints]:
        cursor.start(start, stop)
        while not cursor.is_finished():
            checkpoint()
            yield self._advance(cursor, _WORK_PER_CALL)
            if self._may_be_endless and cursor.seconds > _SECONDS_TO_KNOW_THE_PACE and self._alarm.rings():
                self._require_time()

    def _require_time(self) -> None:
        work = sum(cursor.work for cursor in self._cursors)
        seconds = sum(cursor.seconds for cursor in self._cursors)
        seconds_per_work = seconds / work / min(self._query.threads, thread_count(None))
        works = Cursor(self._root).random_works(self._first_item)
        require_time((work * seconds_per_work for work in works), "raise min_support or min_count, or set max_len")
