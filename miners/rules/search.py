"""Rules straight from the data, with the constraints pushed into the search for itemsets.

Only the itemsets that can give a wanted rule are mined. Those of their subsets that this misses, such as an
antecedent of common items, are then counted in the whole data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from miners.algorithms.depth_first.runner import Search
from miners.algorithms.depth_first.search import search_frequent
from miners.algorithms.outline import OutlineCollector, exact_sizes
from miners.errors import TooLargeError
from miners.itemsets import Itemsets
from miners.query import Data, Query, as_transactions, prepare
from miners.rules.best import Best
from miners.rules.criteria import Criteria, with_rare_consequents
from miners.rules.generate import RuleGenerator
from miners.rules.projection import Projection
from miners.rules.result import Rules
from miners.rules.splits import ANTECEDENT, CONSEQUENT, REQUIRED, Sides
from miners.runtime.arrays import Words
from miners.runtime.memory import Budget
from miners.runtime.progress import Progress
from miners.thresholds import Number, count_limit

_SETS_PER_BATCH = 1 << 20
_BYTES_PER_SET, _BYTES_PER_ITEM = 96, 8  # for each set in the generator's table and index, copies included


def find_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Any,
) -> Rules:
    """What `mine(data, ...).rules(min_confidence, **criteria)` gives, without the work that the criteria rule out.

    `miners.rules.criteria.Criteria` lists the criteria. `max_len` limits both sides together.

    >>> find_rules([["p", "q", "r"]], min_count=1, min_confidence=1, consequent="r", max_len=2).sides(0)
    (['p'], ['r'])
    """
    query = prepare(as_transactions(data), min_support, min_count, max_len, threads)
    wanted = Criteria(min_confidence, **criteria)
    return _RuleSearch(query, wanted, wanted.sides(query.data.labels)).rules()


def rare_rules(
    data: Data,
    min_support: Number | None = None,
    *,
    max_support: Number,
    min_confidence: Number,
    min_count: int | None = None,
    max_len: int | None = None,
    threads: int | None = None,
    **criteria: Any,
) -> Rules:
    """Every rule whose consequent is one item below `max_support`. The antecedent may hold any items.

    Only the rows of the rare items are mined. It takes the criteria of `find_rules`.

    >>> rows = [["fever", "rash", "measles"], ["fever"], ["fever"], ["rash"], ["rash"]]
    >>> rare_rules(rows, max_support=0.25, min_count=1, min_confidence=1).sides(0)
    (['rash', 'fever'], ['measles'])
    """
    query = prepare(as_transactions(data), min_support, min_count, max_len, threads)
    wanted = Criteria(min_confidence, max_support=max_support, **criteria)
    n_common = query.data.n_reaching(count_limit(len(query.data), max_support))
    return _RuleSearch(query, wanted, with_rare_consequents(wanted.sides(query.data.labels), n_common)).rules()


class _Batch(NamedTuple):
    """The sets of `part` whose first item, which has their highest code, is `first` or a later one."""

    part: Projection
    first: int
    with_empty: bool  # whether the held items alone are one of the sets


class _RuleSearch:
    def __init__(self, query: Query, criteria: Criteria, sides: Sides) -> None:
        self._query, self._criteria = query, criteria
        self._filters = criteria.filters(len(query.data), query.min_count)
        self._batch_size = _SETS_PER_BATCH
        self._required = sides.roles >= REQUIRED
        roles = np.where(np.arange(len(sides.roles)) < query.n_frequent, sides.roles, 0)
        self._sides, self._allowed = sides._replace(roles=roles), roles & (ANTECEDENT | CONSEQUENT) > 0
        left, right = roles & ANTECEDENT > 0, roles & CONSEQUENT > 0
        longest = min(sides.max_antecedent_len, left.sum()) + min(sides.max_consequent_len, right.sum())
        self._max_len = min(query.max_len, int(longest))
        # Every itemset needs an item for each side. Where that is a restriction, the search follows the scarcer side.
        choosy = [
            s for s in (left, right) if not s[self._required].any() and (self._allowed & ~self._required & ~s).any()
        ]
        self._one_of = min(choosy, key=lambda side: query.data.item_counts[side].sum(), default=None)

    def rules(self) -> Rules:
        part = Projection.whole(self._query.data).narrowed(self._allowed, self._required, self._one_of, *self._limits())
        first = 0 if self._one_of is None else int(np.append(self._one_of[part.codes], True).argmax())
        everything = _Batch(part, first, with_empty=True)
        if self._criteria.top is None:
            return self._generator(everything).rules()
        best, budget = Best(self._criteria), Budget()
        while not budget.allows(4 * self._batch_size * _BYTES_PER_SET):
            self._batch_size //= 2
        with Progress("batches of itemsets") as progress:
            for n_done, batch in enumerate(self._small_batches(everything), 1):
                self._generator(batch).offer_to(best)
                self._filters = best.tightened(self._filters)
                self._max_len = best.longest_contender(self._filters, self._max_len, self._query.data)
                progress.show(n_done)
        return best.rules()

    def _small_batches(self, batch: _Batch) -> Iterator[_Batch]:
        """Halve the range of first items until it has few sets. One item with too many is held, and its rows cut up."""
        part, first, _ = batch = self._cut(batch, batch.part.data.n_items)
        n_items = part.data.n_items
        if self._is_small(batch):
            yield batch
        elif n_items - first > 1:
            middle = (first + n_items) // 2
            yield from self._small_batches(self._cut(batch, middle))
            yield from self._small_batches(_Batch(part, middle, with_empty=False))
        else:
            is_last = np.arange(n_items) == first
            yield from self._small_batches(_Batch(part.narrowed(~is_last, is_last, None, *self._limits()), 0, True))

    def _cut(self, batch: _Batch, stop: int) -> _Batch:
        """Without the items from `stop` on, and those that a risen minimum count has ruled out."""
        counts = batch.part.data.item_counts
        kept = (np.arange(len(counts)) < stop) & (counts >= self._filters.min_count)
        part = batch.part.narrowed(kept, np.zeros_like(kept), None, *self._limits())
        return batch._replace(part=part, first=int(kept[: batch.first].sum()))

    def _limits(self) -> tuple[int, int]:
        return self._filters.min_count, self._query.threads

    def _query_of(self, part: Projection) -> Query:
        max_len = self._max_len - len(part.held)
        n_items = part.data.n_items if max_len > 0 else 0
        return Query(part.data, self._filters.min_count, max(max_len, 1), self._query.threads, n_items)

    def _is_small(self, batch: _Batch) -> bool:
        # Each held item doubles the subsets that the rules need.
        most = max(self._batch_size >> min(len(batch.part.held), 8), 1)
        query, seen = self._query_of(batch.part), []

        def count(chunks: Iterator[Words]) -> None:
            for sizes in exact_sizes(chunks, query.max_len):
                seen.append(sum(sizes))
                if sum(seen) > most:
                    raise TooLargeError

        try:
            Search(query, search_frequent).run(count, batch.first)
        except TooLargeError:
            return False
        return True

    def _generator(self, batch: _Batch) -> RuleGenerator:
        part, data, query = batch.part, self._query.data, self._query_of(batch.part)
        collector = OutlineCollector(query)
        found = collector.itemsets(Search(query, search_frequent).run(collector.collect, batch.first))
        _require_room_for_rules(found, len(part.held))
        with_empty = batch.with_empty and len(part.data) >= query.min_count and len(part.held) <= self._max_len
        levels = part.restored(
            found, np.ones(data.n_items, np.bool_) if self._one_of is None else self._one_of, with_empty
        )
        marks = self._marks(batch)
        fields = {"min_count": query.min_count, "data": data, "has_subsets": not marks.any()}
        itemsets = Itemsets.from_levels(levels, data.labels, len(data), **fields)
        return RuleGenerator(itemsets, self._criteria, self._sides, query.threads, marks)

    def _marks(self, batch: _Batch) -> Words:
        """A bit for each group of items that every set of the batch has one of."""
        marks, held = np.zeros(self._query.data.n_items, np.uint64), batch.part.held
        if self._one_of is not None:
            marks[self._one_of] = 1
        if not batch.with_empty:
            marks[batch.part.codes[batch.first :]] |= 2
        # Sets with too many held items for a word have too many subsets for any memory, and are refused.
        marks[held] |= 4 << np.arange(len(held), dtype=np.uint64)
        return marks


def _require_room_for_rules(found: Itemsets, n_held: int) -> None:
    """Refuse now what would be refused only after the subsets were counted. Each held item doubles the sets."""
    copies = 2 ** min(n_held, 64)
    needed = copies * (len(found) * _BYTES_PER_SET + len(found.items) * _BYTES_PER_ITEM)
    ways_out = "raise min_support or min_count, set max_len, or keep only the top k"
    Budget().require(needed, f"the rules of at least {copies * len(found):,} itemsets", ways_out)
