"""The one rule generator."""

import dataclasses
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from miners.core.itemsets import Itemsets, Level
from miners.labels import Labels
from miners.rules.best import Best
from miners.rules.criteria import Criteria
from miners.rules.lookup import build_lookup
from miners.rules.redundancy import informative
from miners.rules.result import Rules
from miners.rules.space import SearchSpace
from miners.rules.splits import Filters, Found, Sides, Stack, split_sets
from miners.rules.subsets import NO_MARKS, table_with_subsets
from miners.runtime.arrays import Bools, Words
from miners.runtime.memory import Budget
from miners.runtime.threads import checkpoint, run_tasks, spans, thread_count
from miners.thresholds import Number

_SPLITS_PER_TASK, _SETS_PER_TASK = 1 << 25, 1 << 13
_STEPS_PER_CALL, _STEPS_PER_BLOCK = 1 << 21, 1 << 16
_RULES_IN_ONE_PASS = 1 << 19
_SETS_WORTH_THREADS = 2_000
_BYTES_PER_RULE = 32  # its three numbers, and room to sort it by a measure
_WAYS_OUT = "raise min_confidence or the minimum support, set max_len, keep only the top k, or only count them"
_NOWHERE = Found(*np.empty((3, 0), np.int32))


class RuleGenerator:
    """Splits itemsets into rules. A task is a run of sets of one length."""

    def __init__(
        self, itemsets: Itemsets, criteria: Criteria, sides: Sides, threads: int | None, marks: Words = NO_MARKS
    ) -> None:
        """See `table_with_subsets` for `marks`."""
        self._criteria, self._sides, self._filters = criteria, sides, criteria.filters(itemsets.n_rows)
        self._is_sifted = bool(criteria.drop or criteria.where)  # by tests that the kernel does not make
        self._table = table_with_subsets(itemsets, threads, marks)
        self._lookup = build_lookup(self._table)
        self._threads = min(thread_count(threads), 1 + len(itemsets) // _SETS_WORTH_THREADS)
        self._space = SearchSpace.of(sides, len(itemsets.sizes))
        self._tasks = [
            Level(sets[start:stop], counts[start:stop])
            for sets, counts in list(itemsets.levels())[1 : sides.max_antecedent_len + sides.max_consequent_len]
            for start, stop in spans(len(sets), min(_SETS_PER_TASK, max(1, _SPLITS_PER_TASK >> sets.shape[1])))
        ]
        self._budget, self._lock, self._n_held = Budget(), threading.Lock(), 0

    @classmethod
    def of(cls, itemsets: Itemsets, min_confidence: Number, threads: int | None, **options: Any) -> "RuleGenerator":
        criteria = Criteria(min_confidence, **options)
        if criteria.max_support is None:
            criteria = dataclasses.replace(criteria, max_support=itemsets.max_support)
        return cls(itemsets, criteria, criteria.sides(_known_labels(itemsets), only_frequent=True), threads)

    def count(self) -> int:
        def count(task: Level) -> int:
            if self._is_sifted:
                return sum(len(block.counts) for block in self._blocks(task, self._filters))
            return sum(self._split(task, _NOWHERE))

        total = sum(self._each_task(count, "counting rules"))
        return min(total, self._criteria.top or total)

    def rules(self) -> Rules:
        if self._criteria.top is None:
            return self._as_rules(self._all())
        best = Best(self._criteria)
        self.offer_to(best)
        return best.rules()

    def offer_to(self, best: Best, shortest: int = 0) -> None:
        """Offer the rules of the sets with at least `shortest` items."""

        def offer(task: Level) -> None:
            for block in self._blocks(task, best.tightened(self._filters, task.sets.shape[1])):
                best.offer(self._as_rules(block))

        best.offer(self._as_rules(_NOWHERE))  # gives an empty result its columns
        run_tasks(
            offer, [task for task in self._tasks if task.sets.shape[1] >= shortest], self._threads, "ranking rules"
        )

    def _all(self) -> Found:
        """The first rules are kept as they are found. Later ones are only counted until it is known that all fit."""

        def find(task: Level) -> tuple[int, list[Found]]:
            if self._n_held >= _RULES_IN_ONE_PASS and not self._is_sifted:
                return sum(map(self._hold, self._split(task, _NOWHERE))), []
            blocks = [block for block in self._blocks(task, self._filters) if self._hold(len(block.counts))]
            return sum(len(block.counts) for block in blocks), blocks

        outcomes = self._each_task(find, "finding rules")
        firsts = np.cumsum([0, *(size for size, _ in outcomes)]).tolist()
        found = np.empty((3, firsts[-1]), np.int32)

        def write(task: int) -> None:
            part = Found(*found[:, firsts[task] : firsts[task + 1]])
            if blocks := outcomes[task][1]:
                for column, pieces in zip(part, zip(*blocks, strict=True), strict=True):
                    np.concatenate(pieces, out=column)
                blocks.clear()
            elif len(part.counts):
                sum(self._split(self._tasks[task], part))

        run_tasks(write, range(len(outcomes)), self._threads, "writing rules")
        return Found(*found)

    def _each_task(self, work: Callable[[Level], Any], title: str) -> list[Any]:
        # The longest sets have the most rules, so they bring a refusal soonest.
        return run_tasks(work, self._tasks[::-1], self._threads, title)[::-1]

    def _hold(self, n_rules: int) -> int:
        with self._lock:
            self._n_held += n_rules
            self._budget.require(self._n_held * _BYTES_PER_RULE, f"at least {self._n_held:,} rules", _WAYS_OUT)
        return n_rules

    def _split(self, task: Level, found: Found) -> Iterator[int]:
        """Write all of a task's rules, and yield their number call by call."""
        stack = Stack.for_sets_of(task.sets.shape[1])
        while stack.place[0] < len(task.sets):
            checkpoint()
            n_rules = split_sets(*task, self._filters, self._sides, self._lookup, stack, _STEPS_PER_CALL, found)
            found = Found(*(column[n_rules:] for column in found))
            yield n_rules

    def _blocks(self, task: Level, filters: Filters) -> Iterator[Found]:
        """A task's rules, sifted, in blocks of a bounded size."""
        stack, room = Stack.for_sets_of(task.sets.shape[1]), np.empty((3, _STEPS_PER_BLOCK), np.int32)
        while stack.place[0] < len(task.sets):
            checkpoint()
            n_rules = split_sets(*task, filters, self._sides, self._lookup, stack, _STEPS_PER_BLOCK, Found(*room))
            block = Found(*room[:, :n_rules].copy())
            yield self._sift(block) if self._is_sifted else block

    def _sift(self, block: Found) -> Found:
        rules = Rules(self._table, *block, self._filters.n_rows).where(**self._criteria.where or {})
        if drop := self._criteria.drop:
            rules = rules.select(informative(rules, self._lookup, productive=drop == "unproductive"))
        return Found(rules.antecedents, rules.consequents, rules.counts)

    def _as_rules(self, found: Found) -> Rules:
        is_perfect = None
        if self._criteria.max_support is not None:
            is_perfect = self._has_only_rare_items.take(found.antecedents)
            is_perfect &= self._has_only_rare_items.take(found.consequents)
        return Rules(self._table, *found, self._filters.n_rows, is_perfect, space=self._space)

    @functools.cached_property
    def _has_only_rare_items(self) -> Bools:
        table = self._table
        singles = np.flatnonzero(np.diff(table.offsets) == 1)
        is_common = np.zeros(len(table.labels), np.uint64)
        is_common[table.items[table.offsets[singles]]] = table.counts[singles] >= self._filters.count_limit
        return table.keys(is_common) == 0  # type: ignore[no-any-return]


def _known_labels(itemsets: Itemsets) -> Labels:
    """The items that were searched. A result keeps only the labels that it uses; its source knows the others."""
    data, parts = itemsets.data, itemsets.parts
    frequent = [] if data is None else data.labels[: data.n_reaching(itemsets.min_count)]
    return max(itemsets.labels, frequent, [] if parts is None else _known_labels(parts), key=len)
