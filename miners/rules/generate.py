"""The one rule generator. It counts the rules first, so that they are refused or allocated before any is stored."""

import threading
from fractions import Fraction

import numpy as np

from miners.errors import InputError
from miners.itemsets import Itemsets, Level
from miners.rules.lookup import build_lookup
from miners.rules.result import Rules
from miners.rules.splits import Filters, Found, split_sets
from miners.rules.subsets import table_with_subsets
from miners.runtime.arrays import Bools
from miners.runtime.memory import Budget
from miners.runtime.threads import run_tasks, spans, thread_count
from miners.thresholds import Number, count_limit, exact, share, small_terms

_SPLITS_PER_TASK, _SETS_PER_TASK = 1 << 23, 1 << 13
_SETS_WORTH_THREADS = 2_000
_BYTES_PER_RULE = 32  # its three numbers, and room to sort it by a measure
_WAYS_OUT = "raise min_confidence or the minimum support, set max_len, ask find_rules for the top k, or only count them"


class RuleGenerator:
    def __init__(
        self,
        itemsets: Itemsets,
        min_confidence: Number,
        lift_above: Number | None,
        max_support: Number | None,
        threads: int | None,
    ) -> None:
        self._max_support = itemsets.max_support if max_support is None else max_support
        self._filters = filters_for(itemsets.n_rows, min_confidence, lift_above, self._max_support)
        self._threads = min(thread_count(threads), 1 + len(itemsets) // _SETS_WORTH_THREADS)
        self._table = table_with_subsets(itemsets)
        self._lookup = build_lookup(self._table)
        self._tasks = [
            Level(sets[start:stop], counts[start:stop])
            for sets, counts in list(itemsets.levels())[1:]
            for start, stop in spans(len(sets), min(_SETS_PER_TASK, max(1, _SPLITS_PER_TASK >> sets.shape[1])))
        ]

    def count(self) -> int:
        return sum(self._count_by_task(None))

    def rules(self) -> Rules:
        firsts = np.cumsum([0, *self._count_by_task(Budget())]).tolist()
        found = Found(*np.empty((3, firsts[-1]), np.int32))

        def write(task: int) -> None:
            part = Found(*(column[firsts[task] : firsts[task + 1]] for column in found))
            split_sets(*self._tasks[task], self._filters, self._lookup, part)

        run_tasks(write, np.flatnonzero(np.diff(firsts)).tolist(), self._threads, "writing rules")
        perfectly_sporadic = None if self._max_support is None else self._perfectly_sporadic(found)
        return Rules(self._table, *found, self._filters.n_rows, perfectly_sporadic)

    def _count_by_task(self, budget: Budget | None) -> list[int]:
        nowhere, lock, total = Found(*np.empty((3, 0), np.int32)), threading.Lock(), 0

        def count(task: Level) -> int:
            nonlocal total
            n_rules = split_sets(*task, self._filters, self._lookup, nowhere)
            with lock:
                total += n_rules
                if budget is not None:
                    budget.require(total * _BYTES_PER_RULE, f"at least {total:,} rules", _WAYS_OUT)
            return n_rules

        # The longest sets have the most rules, so they bring a refusal soonest.
        return run_tasks(count, self._tasks[::-1], self._threads, "counting rules")[::-1]

    def _perfectly_sporadic(self, found: Found) -> Bools:
        table = self._table
        singles = np.flatnonzero(np.diff(table.offsets) == 1)
        is_common = np.zeros(len(table.labels), np.uint64)
        is_common[table.items[table.offsets[singles]]] = table.counts[singles] >= self._filters.count_limit
        is_rare: Bools = table.keys(is_common) == 0
        return is_rare[found.antecedents] & is_rare[found.consequents]


def filters_for(n_rows: int, min_confidence: Number, lift_above: Number | None, max_support: Number | None) -> Filters:
    confidence = small_terms(share(min_confidence, "min_confidence", zero_allowed=True), max(n_rows, 1))
    lift = Fraction(0) if lift_above is None else min(exact(lift_above, "lift_above"), Fraction(n_rows))
    if lift < 0 or max(lift.as_integer_ratio()) >= 2**63:
        raise InputError(f"lift_above must be zero or more, with at most 18 digits, not {lift_above}")
    limit = n_rows + 1 if max_support is None else count_limit(n_rows, max_support)
    return Filters(*confidence.as_integer_ratio(), *lift.as_integer_ratio(), limit, n_rows)
