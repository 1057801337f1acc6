"""Mining only the itemsets that can give a wanted rule, all at once or a part at a time.

Those of their subsets that this misses, such as an antecedent of common items, are counted later in the whole data.
"""

import threading
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from miners.algorithms.eclat.runner import Search
from miners.algorithms.eclat.search import search_frequent
from miners.core.itemsets import Itemsets
from miners.core.query import Query
from miners.errors import TooLargeError
from miners.rules.projection import Projection
from miners.rules.splits import ANTECEDENT, CONSEQUENT, REQUIRED, Sides
from miners.runtime.arrays import Words
from miners.runtime.memory import Budget
from miners.structures.outline import OutlineCollector, exact_sizes

BYTES_PER_SET, _BYTES_PER_ITEM = 96, 8  # for each set in the generator's table and index, copies included

_MOST_HALVINGS = 8


class Batch(NamedTuple):
    """The sets of `part` whose first item, which has their highest code, is `first` or a later one."""

    part: Projection
    first: int
    with_empty: bool  # whether the held items alone are one of the sets


class ConstrainedSearch:
    """`min_count` may be raised and `max_len` lowered between batches."""

    def __init__(self, query: Query, sides: Sides) -> None:
        self.data, self.threads, self.min_count = query.data, query.threads, query.min_count
        required = sides.roles >= REQUIRED
        roles = np.where(np.arange(len(sides.roles)) < query.n_frequent, sides.roles, 0)
        self.sides = sides._replace(roles=roles)
        left, right = roles & ANTECEDENT > 0, roles & CONSEQUENT > 0
        longest = min(sides.max_antecedent_len, left.sum()) + min(sides.max_consequent_len, right.sum())
        self.max_len = min(query.max_len, int(longest))
        # Every itemset needs an item for each side. Where that is a restriction, the search follows the scarcer side.
        allowed = left | right
        choosy = [side for side in (left, right) if not side[required].any() and (allowed & ~required & ~side).any()]
        self._one_of = min(choosy, key=lambda side: self.data.item_counts[side].sum(), default=None)
        part = Projection.whole(self.data).narrowed(allowed, required, self._one_of, self.min_count, self.threads)
        first = 0 if self._one_of is None else int(np.append(self._one_of[part.codes], True).argmax())
        self.everything = Batch(part, first, with_empty=True)

    def mine(self, batch: Batch) -> tuple[Itemsets, Words]:
        """A batch's sets in the codes of the whole data, and their marks for `table_with_subsets`."""
        part, data, query = batch.part, self.data, self._query_of(batch.part)
        collector = OutlineCollector(query)
        found = collector.itemsets(Search(query, search_frequent).run(collector.collect, batch.first))
        _require_room_for_rules(found, len(part.held))
        with_empty = batch.with_empty and len(part.data) >= self.min_count and len(part.held) <= self.max_len
        one_of = np.ones(data.n_items, np.bool_) if self._one_of is None else self._one_of
        levels, marks = part.restored(found, one_of, with_empty), self._marks(batch)
        fields = {"min_count": self.min_count, "data": data, "has_subsets": not marks.any()}
        return Itemsets.from_levels(levels, data.labels, len(data), **fields), marks

    def sizes(self, batch: Batch, most: int, max_len: int | None = None) -> Counter[int] | None:
        """How many sets a batch has of each length, without the held items; None if there are more than `most`."""
        query, lock = self._query_of(batch.part, max_len), threading.Lock()
        totals: Counter[int] = Counter()

        def count(chunks: Iterator[Words]) -> None:
            for sizes in exact_sizes(chunks, query.max_len):
                with lock:
                    totals.update(dict(enumerate(sizes)))
                    if totals.total() > most:
                        raise TooLargeError

        try:
            Search(query, search_frequent).run(count, batch.first)
        except TooLargeError:
            return None
        return +totals

    def small_batches(self, batch: Batch, size: int) -> Iterator[Batch]:
        """Halve the range of first items until it has few sets. One item with too many is held, and its rows cut up."""
        part, first, _ = batch = self._cut(batch, batch.part.data.n_items)
        n_items = part.data.n_items
        # Each held item doubles the subsets that the rules need.
        if self.sizes(batch, max(size >> min(len(part.held), _MOST_HALVINGS), 1)) is not None:
            yield batch
        elif n_items - first > 1:
            middle = (first + n_items) // 2
            yield from self.small_batches(self._cut(batch, middle), size)
            yield from self.small_batches(Batch(part, middle, with_empty=False), size)
        else:
            is_last = np.arange(n_items) == first
            rows_of_last = part.narrowed(~is_last, is_last, None, self.min_count, self.threads)
            yield from self.small_batches(Batch(rows_of_last, 0, with_empty=True), size)

    def _cut(self, batch: Batch, stop: int) -> Batch:
        """Without the items from `stop` on, and those that a risen minimum count has ruled out."""
        counts = batch.part.data.item_counts
        kept = (np.arange(len(counts)) < stop) & (counts >= self.min_count)
        part = batch.part.narrowed(kept, np.zeros_like(kept), None, self.min_count, self.threads)
        return batch._replace(part=part, first=int(kept[: batch.first].sum()))

    def _query_of(self, part: Projection, max_len: int | None = None) -> Query:
        max_len = (max_len or self.max_len) - len(part.held)
        n_items = part.data.n_items if max_len > 0 else 0
        return Query(part.data, self.min_count, max(max_len, 1), self.threads, n_items)

    def _marks(self, batch: Batch) -> Words:
        """A bit for each group of items that every set of the batch has one of."""
        marks, held = np.zeros(self.data.n_items, np.uint64), batch.part.held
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
    needed = copies * (len(found) * BYTES_PER_SET + len(found.items) * _BYTES_PER_ITEM)
    ways_out = "raise min_support or min_count, set max_len, or keep only the top k"
    Budget().require(needed, f"the rules of at least {copies * len(found):,} itemsets", ways_out)
