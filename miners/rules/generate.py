"""The one rule generator: it runs the kernel of `splits` on threads, within the memory budget."""

import dataclasses
import functools
import itertools
import math
import threading
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from miners.core.consistency import check_rule_counts
from miners.core.itemsets import Itemsets, Level
from miners.core.set_lookup import build_lookup
from miners.core.set_table import SetTable
from miners.labels import Labels
from miners.rules.best import Best
from miners.rules.criteria import Criteria
from miners.rules.emptiness import diagnosed
from miners.rules.post_filter import PostFilter
from miners.rules.result import Rules
from miners.rules.sampling import least_count
from miners.rules.space import SearchSpace
from miners.rules.splits import MOST_MOVES, RuleColumns, SplitStack, Thresholds, n_pieces, split_sets
from miners.rules.subsets import NO_MARKS, table_with_subsets
from miners.rules.template import Template
from miners.runtime.arrays import Bools, Int32s, Words
from miners.runtime.memory import Budget
from miners.runtime.per_thread import PerThread
from miners.runtime.threads import checkpoint, run_tasks, spans, thread_count

_SPLITS_PER_TASK, _SETS_PER_TASK = 1 << 25, 1 << 13
_RULES_PER_BLOCK = 1 << 16
_MOST_RULES_PER_PIECE = 1 << MOST_MOVES
_BYTES_PER_STREAMED_RULE = 1_000  # for each rule of a block: a batch of two blocks, and tables of it
_TASKS_AHEAD, _BLOCKS_AHEAD = 4, 4  # of a stream: for each thread, and for each task
_RULES_IN_ONE_PASS = 1 << 21
_SETS_WORTH_THREADS = 2_000
_BYTES_PER_RULE = 32  # its three numbers, and room to sort it by a measure
_ALL = 2**62
_WAYS_OUT = (
    "raise min_confidence or the minimum support, set max_len, keep only the top k, take them in batches, "
    "or only count them"
)
_NOWHERE = RuleColumns(*np.empty((3, 0), np.int32))


class RuleSource(NamedTuple):
    """Itemsets to split, and the sides that their rules may have."""

    itemsets: Itemsets
    template: Template
    labels: Labels  # of the template's items
    threads: int | None
    marks: Words = NO_MARKS  # see `table_with_subsets`


class RuleGenerator:
    """Splits itemsets into rules. A task is a run of sets of one length, and gives its rules in blocks."""

    def __init__(self, source: RuleSource, criteria: Criteria, space: SearchSpace | None = None) -> None:
        """Give the `space` if the itemsets are only a part of a search."""
        itemsets, template = source.itemsets, source.template
        self._source, self._criteria, self._sides = source, criteria, template.sides
        self._thresholds = criteria.thresholds(itemsets.n_rows)
        self._table = table_with_subsets(itemsets, source.threads, source.marks)._replace(labels=source.labels)
        self._lookup = lookup = build_lookup(self._table)
        self.space = space or SearchSpace(template, itemsets.min_count, functools.partial(_longest_in, self._table))
        self._post_filter = PostFilter(criteria, template.groups, lambda _: lookup, self.space.log_correction)
        self._threads = min(thread_count(source.threads), 1 + len(itemsets) // _SETS_WORTH_THREADS)
        self._tasks = [
            Level(sets[start:stop], counts[start:stop])
            for sets, counts in list(itemsets.levels())[1 : template.longest]
            for start, stop in spans(len(sets), min(_SETS_PER_TASK, max(1, _SPLITS_PER_TASK >> sets.shape[1])))
        ]
        self._budget, self._lock, self._n_held = Budget(), threading.Lock(), 0
        self._stacks = PerThread(SplitStack.empty)

    def count(self) -> int:
        total = sum(self._each_task(self._count, "counting rules"))
        return min(total, self._criteria.top or total)

    @functools.cached_property
    def least_count(self) -> int:
        """A lower bound on `count` that is all but certain. It takes a moment, however many the rules are."""
        return least_count(self._tasks, self._most_rules(), self._count)

    def rules(self) -> Rules:
        if self._criteria.top is None:
            found = self._finished(self._all())
        else:
            self.offer_to(best := Best(self._criteria.top, self._criteria.by, self._criteria.ascending))
            found = dataclasses.replace(best.rules(), subsets=self._table)
        return diagnosed(found, functools.partial(blocks_of, self._source), self._criteria, self.space)

    def nothing(self) -> Rules:
        """No rules, with the columns that these would have."""
        return self._finished(self._post_filter(self._as_rules(_NOWHERE)))

    def blocks(self) -> Iterator[Rules]:
        """The rules in their order, in blocks that may be empty and are the same for any number of threads."""
        for start, stop in spans(len(self._tasks), _TASKS_AHEAD * self._threads):
            streams = [self._blocks(task, self._thresholds) for task in self._tasks[start:stop]]
            heads = run_tasks(lambda stream: list(itertools.islice(stream, _BLOCKS_AHEAD)), streams, self._threads)
            for head, stream in zip(heads, streams, strict=True):
                yield from itertools.chain(head, stream)

    def batches(self) -> Iterator[Rules]:
        """The blocks, cut anew to one size that is worth a consumer's while. The last is shorter, but not empty."""
        size, held = 2 * self._block_size, []
        for block in filter(len, self.blocks()):
            held.append(block)
            while sum(map(len, held)) >= size:
                joined = _joined(held) if len(held) > 1 else held[0]
                yield self._finished(joined[:size])
                held = [joined[size:]]
        if any(map(len, held)):
            yield self._finished(_joined(held))

    def offer_to(self, best: Best, shortest: int = 0, watch: Callable[[int], None] = lambda n_sets: None) -> None:
        """Offer the rules of the sets with at least `shortest` items, and tell `watch` how many sets are done."""

        def offer(task: Level) -> None:
            for block in self._blocks(task, best.tightened(self._thresholds, task.sets.shape[1])):
                best.offer(self._finished(block))
                watch(0)
            watch(len(task.sets))

        best.offer(self.nothing())
        run_tasks(
            offer, [task for task in self._tasks if task.sets.shape[1] >= shortest], self._threads, "ranking rules"
        )

    @functools.cached_property
    def _block_size(self) -> int:
        """Found on first use, since asking for the free memory would add a tenth to a small job without blocks."""
        size = _RULES_PER_BLOCK
        while size > 1 and not self._budget.allows(size * _BYTES_PER_STREAMED_RULE):
            size //= 2
        return size

    @functools.cached_property
    def _rooms(self) -> PerThread[Int32s]:
        # The lambda may not refer to `self`: a cycle would keep each portion's index alive until the collector runs.
        size = self._block_size + _MOST_RULES_PER_PIECE
        return PerThread(lambda: np.empty((3, size), np.int32))

    def _all(self) -> Rules:
        if self._post_filter.is_needed:
            kept = self._each_task(self._kept_blocks, "finding rules")
            return _joined([self._post_filter(self._as_rules(_NOWHERE)), *itertools.chain(*kept)])
        # If every split would fit, as with one consequent, one pass will do. Otherwise the rules are counted first.
        rooms = self._most_rules()
        is_few = sum(rooms) <= max(_RULES_IN_ONE_PASS, len(self._source.itemsets.items))
        if not (is_few and self._budget.allows(sum(rooms) * _BYTES_PER_RULE)):
            rooms = self._each_task(lambda task: self._hold(self._split(task, _NOWHERE)), "counting rules")
        return self._as_rules(self._written(rooms))

    def _most_rules(self) -> list[int]:
        """For each task, the number of its splits."""
        return [len(sets) * _n_splits(sets.shape[1], self._sides.max_consequent_len) for sets, _ in self._tasks]

    def _count(self, task: Level) -> int:
        if self._post_filter.is_needed:
            return sum(map(len, self._blocks(task, self._thresholds)))
        return self._split(task, _NOWHERE)

    def _written(self, rooms: list[int]) -> RuleColumns:
        """Each task writes to a room of its own, and then the gaps are closed."""
        firsts = [0, *itertools.accumulate(rooms)]
        found = np.empty((3, firsts[-1]), np.int32)

        def write(task: int) -> int:
            room = RuleColumns(*found[:, firsts[task] : firsts[task + 1]])
            return self._split(self._tasks[task], room) if rooms[task] else 0

        end = 0
        for first, size in zip(
            firsts, run_tasks(write, range(len(rooms)), self._threads, "writing rules"), strict=False
        ):
            for column in found if first > end else []:
                column[end : end + size] = column[first : first + size]
            end += size
        return RuleColumns(*(found[:, :end] if 2 * end > firsts[-1] else found[:, :end].copy()))

    def _each_task(self, work: Callable[[Level], Any], title: str) -> list[Any]:
        # The longest sets have the most rules, so they bring a refusal soonest.
        return run_tasks(work, self._tasks[::-1], self._threads, title)[::-1]

    def _kept_blocks(self, task: Level) -> list[Rules]:
        return [block for block in self._blocks(task, self._thresholds) if self._hold(len(block))]

    def _hold(self, n_rules: int) -> int:
        with self._lock:
            self._n_held += n_rules
            self._budget.require(self._n_held * _BYTES_PER_RULE, f"at least {self._n_held:,} rules", _WAYS_OUT)
        return n_rules

    def _split(self, task: Level, found: RuleColumns) -> int:
        """Write all of a task's rules, or only count them."""
        stack = self._stacks.mine()
        return split_sets(*_widened(task), 0, _ALL, self._thresholds, self._sides, self._lookup, stack, found)[1]

    def _blocks(self, task: Level, thresholds: Thresholds) -> Iterator[Rules]:
        task, piece = _widened(task), 0
        while piece < n_pieces(task.sets):
            checkpoint()
            stack, room = self._stacks.mine(), self._rooms.mine()  # a stream may go on in another thread
            enough = room.shape[1] - _MOST_RULES_PER_PIECE
            piece, n_rules = split_sets(
                *task, piece, enough, thresholds, self._sides, self._lookup, stack, RuleColumns(*room)
            )
            yield self._post_filter(self._as_rules(RuleColumns(*room[:, :n_rules].copy())))

    def _as_rules(self, found: RuleColumns) -> Rules:
        sets, table = self._source.itemsets, self._table
        if not sets.is_trusted:  # each set fits its subsets, but two sides may still not fit in the rows together
            check_rule_counts(table, *found, sets.n_rows)
        return Rules(table, *found, sets.n_rows, space=self.space, subsets=table, data=sets.data, is_trusted=True)

    def _finished(self, rules: Rules) -> Rules:
        if self._criteria.max_support is None:
            return rules
        is_perfect = self._has_only_rare_items.take(rules.antecedents) & self._has_only_rare_items.take(
            rules.consequents
        )
        return dataclasses.replace(rules, perfectly_sporadic=is_perfect)

    @functools.cached_property
    def _has_only_rare_items(self) -> Bools:
        return ~self._table.holds_any(self._table.item_counts() >= self._thresholds.count_limit)


def blocks_of(source: RuleSource, criteria: Criteria) -> Iterator[Rules]:
    return RuleGenerator(source, criteria).blocks()


def _widened(task: Level) -> Level:
    """With codes of one width, so that the kernel is compiled once and not for each number of items."""
    return task._replace(sets=task.sets.astype(np.int32, copy=False))


def _n_splits(length: int, longest_consequent: int) -> int:
    return sum(math.comb(length, size) for size in range(1, min(length - 1, longest_consequent) + 1))


def _longest_in(table: SetTable, template: Template, min_count: int) -> int:
    return template.longest_in(table, min_count)


def _joined(blocks: list[Rules]) -> Rules:
    """Blocks of one generator, which share their table."""
    columns: dict[str, Any] = {
        name: np.concatenate([getattr(block, name) for block in blocks]) for name in RuleColumns._fields
    }
    extra = {name: np.concatenate([block.extra[name] for block in blocks]) for name in blocks[0].extra}
    return dataclasses.replace(blocks[0], **columns, extra=extra)
