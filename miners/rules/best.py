"""The top k of a stream of rules, in memory proportional to k."""

import dataclasses
import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from miners.core.set_table import SetTable
from miners.core.transactions import Transactions
from miners.rules.measures import COUNT_COLUMNS
from miners.rules.result import Rules
from miners.rules.splits import Thresholds
from miners.runtime.arrays import Int32s, Int64s, Ints
from miners.runtime.jit import kernel
from miners.runtime.memory import Budget

_BYTES_PER_RULE = 400  # with its own sets, twice over, and its key for sorting


class _KthRule(NamedTuple):
    """The k-th best rule so far."""

    value: float
    both: int
    antecedent_count: int
    consequent_count: int
    length: int


class Best:
    """Takes blocks of rules from any thread. Each block is in the canonical order, but they come in any."""

    def __init__(self, k: int, by: str, ascending: bool) -> None:
        self._k, self._by, self._ascending = k, by, ascending
        self._parts: list[Rules] = []
        self._n_held, self._budget, self._lock = 0, Budget(), threading.Lock()
        self._last: _KthRule | None = None

    def offer(self, rules: Rules) -> None:
        if last := self._last:
            values = rules.measure(self._by)
            rules = rules.select(~(values > last.value if self._ascending else values < last.value))  # NaN bars nothing
        if self._parts and not len(rules):
            return
        part = _with_own_sets(rules.top(self._k, self._by, self._ascending))
        with self._lock:
            self._parts.append(part)
            self._n_held += len(part)
            held = min(self._n_held, self._k)
            self._budget.require(held * _BYTES_PER_RULE, f"the top {held:,} rules", "ask for fewer")
            if self._n_held >= (self._k if self._last is None else 2 * self._k):
                self._parts, self._n_held = [_with_own_sets(self.rules())], self._k
                rule = self._parts[0].select([-1])
                numbers = [rule.measure(name).item() for name in (self._by, *COUNT_COLUMNS)]
                self._last = _KthRule._make([*numbers, sum(map(len, rule.sides(0)))])

    def rules(self) -> Rules:
        joined = _joined(self._parts)
        return joined.select(_canonical_order(joined)).top(self._k, self._by, self._ascending)

    def tightened(self, thresholds: Thresholds, length: int = 0) -> Thresholds:
        """Thresholds for the sets of one length, or of any, that lose no rule which could still be among the best."""
        last, n_rows = self._last, thresholds.n_rows
        if last is None or self._ascending:
            return thresholds
        loses_ties = length > last.length
        if self._by in ("count", "support"):
            return thresholds._replace(min_count=max(thresholds.min_count, last.both + loses_ties))
        if self._by == "leverage":
            return _with_excess(
                thresholds, last.both * n_rows - last.antecedent_count * last.consequent_count + loses_ties
            )
        if self._by == "confidence":
            limit = 0 if loses_ties and last.both == last.antecedent_count else thresholds.count_limit
            return thresholds._replace(
                confidence_numerator=last.both, confidence_denominator=last.antecedent_count, count_limit=limit
            )
        if self._by == "lift":
            both, apart = last.both * n_rows, last.antecedent_count * last.consequent_count
            # Lift never passes 1 / support. Its threshold is strict, so ties need one that is a little lower.
            thresholds = thresholds._replace(
                count_limit=min(thresholds.count_limit, (apart - loses_ties) // last.both + 1)
            )
            if (above := both - 1 + loses_ties) * thresholds.lift_denominator > thresholds.lift_numerator * apart:
                return thresholds._replace(lift_numerator=above, lift_denominator=apart)
        return thresholds

    def longest_contender(self, thresholds: Thresholds, max_len: int, data: Transactions) -> int:
        """The longest set still worth mining. One that is longer than the k-th rule's must beat it, not only tie."""
        if self._last is None:
            return max_len
        longer = self.tightened(thresholds, max_len)
        n_items = data.n_reaching(longer.min_count) if longer.min_count < longer.count_limit else 0
        return min(max_len, max(self._last.length, n_items))


def _with_excess(thresholds: Thresholds, excess: int) -> Thresholds:
    """Thresholds for a leverage of at least `excess` / n².

    Both sides are at least as common as the rule. So a rule in b of n rows has an excess of at most b(n - b), which
    bounds b from both ends, and its confidence is at least b² / (bn - excess), which is never below 4 excess / n².
    """
    n_rows = thresholds.n_rows
    if excess <= 0:
        return thresholds._replace(min_excess=excess)
    reach = math.isqrt(max(n_rows**2 - 4 * excess, 0)) + 1
    thresholds = thresholds._replace(
        min_excess=excess,
        min_count=max(thresholds.min_count, (n_rows - reach) // 2),
        count_limit=min(thresholds.count_limit, (n_rows + reach) // 2 + 1),
    )
    if (
        confident := 4 * excess // n_rows
    ) * thresholds.confidence_denominator > thresholds.confidence_numerator * n_rows:
        return thresholds._replace(confidence_numerator=confident, confidence_denominator=n_rows)
    return thresholds


def _with_own_sets(rules: Rules) -> Rules:
    """The same rules, no longer holding on to a table of all itemsets."""
    sets, positions = np.concatenate([rules.antecedents, rules.consequents]), np.arange(2 * len(rules), dtype=np.int32)
    offsets, codes = rules.table.lists(sets)
    table = SetTable(offsets.astype(np.int64), codes, rules.table.counts[sets], rules.labels)
    return dataclasses.replace(
        rules, table=table, antecedents=positions[: len(rules)], consequents=positions[len(rules) :], subsets=None
    )


def _joined(parts: Sequence[Rules]) -> Rules:
    tables = [part.table for part in parts]
    firsts = np.cumsum([0, *(len(table.counts) for table in tables)]).tolist()
    table = SetTable(
        np.concatenate([[0], *(np.diff(table.offsets) for table in tables)]).cumsum(),
        np.concatenate([table.items for table in tables]),
        np.concatenate([table.counts for table in tables]),
        max((table.labels for table in tables), key=len),
    )
    kinds = [part.perfectly_sporadic for part in parts if part.perfectly_sporadic is not None]
    return dataclasses.replace(
        parts[0],
        table=table,
        antecedents=np.concatenate([part.antecedents + first for part, first in zip(parts, firsts, strict=False)]),
        consequents=np.concatenate([part.consequents + first for part, first in zip(parts, firsts, strict=False)]),
        counts=np.concatenate([part.counts for part in parts]),
        perfectly_sporadic=np.concatenate(kinds) if kinds else None,
        extra={name: np.concatenate([part.extra[name] for part in parts]) for name in parts[0].extra},
    )


def _canonical_order(rules: Rules) -> Ints:
    table = rules.table
    longest = int((table.lengths(rules.antecedents) + table.lengths(rules.consequents)).max(initial=0))
    keys = np.zeros((longest + 2, len(rules)), np.int64)
    _fill_keys(table.offsets, table.items, rules.antecedents, rules.consequents, keys)
    return np.lexsort(keys[::-1])


@kernel
def _fill_keys(offsets: Int64s, items: Ints, antecedents: Int32s, consequents: Int32s, keys: Int64s) -> None:
    """A column for each rule: the length of its itemset, the codes, and the consequent as a binary number."""
    for rule in range(len(antecedents)):
        left, left_end = offsets[antecedents[rule]], offsets[antecedents[rule] + 1]
        right, right_end = offsets[consequents[rule]], offsets[consequents[rule] + 1]
        keys[0, rule] = left_end - left + right_end - right
        for position in range(keys[0, rule]):
            is_right = left == left_end or (right < right_end and items[right] > items[left])
            keys[1 + position, rule] = items[right if is_right else left]
            keys[-1, rule] = 2 * keys[-1, rule] + int(is_right)
            left, right = left + 1 - int(is_right), right + int(is_right)
